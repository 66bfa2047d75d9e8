#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <kiln/group/async_copy.hpp>
#include <kiln/group/local_matrix.hpp>
#include <kiln/group/tensor_core.hpp>

namespace kiln {

/// The type in which products of `T` are summed.
template <class T>
using SumOf = std::conditional_t<std::same_as<T, half>, float, T>;

/// Where a `MatrixTile` may use tensor cores, if the device has them.
enum class TensorCores : std::uint8_t {
  never,
  exact,  ///< For `half`, whose products lose nothing there.
  tf32,   ///< Also for `float`, whose factors are then rounded to 11 significant bits.
};

namespace detail::matrix {

template <class T>
constexpr bool uses_tensor_cores(const Target& target, TensorCores allowed) {
  return has_ampere_ptx(target) && ((std::same_as<T, half> && allowed != TensorCores::never) ||
                                    (std::same_as<T, float> && allowed == TensorCores::tf32));
}

/// Calls `body` with 0 to `count - 1`. NVIDIA's compiler overlaps the loads of unrolled code;
/// a CPU's would take seconds over it, and gain nothing.
void repeat(Builder& k, int count, const auto& body) {
  if (k.target().ptx != 0) {
    for (int i = 0; i < count; ++i) body(Val<int>(i));
  } else if (k.target().kind == DeviceKind::gpu) {
    for (auto i : k.range(0, count).unroll(4)) body(i);
  } else {
    for (auto i : k.range(0, count)) body(i);
  }
}

/// `sum + a * b`, in a form that contracts to fused operations alone.
template <class T>
constexpr Val<T> add_product(const Val<T>& sum, const Val<T>& a, const Val<T>& b) {
  if constexpr (requires { a.imag(); }) {
    return {sum.real() + a.real() * b.real() - a.imag() * b.imag(),
            sum.imag() + a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return sum + a * b;
  }
}

}  // namespace detail::matrix

/// Sums of products of `T`, in the registers of a *team*: 32 work-items whose `local_id(0) / 32` is the same.
/// The group's first dimension must be a multiple of 32, and a team makes each call together.
template <class T>
class MatrixTile {
 public:
  using Sum = SumOf<T>;
  static constexpr int team_size = 32;

  /// A tile of zeros. Both extents are multiples of 16.
  MatrixTile(Builder& k, int rows, int columns, TensorCores allowed = TensorCores::exact)
      : k_(k),
        lane_(k.local_id<int>(0) & (team_size - 1)),
        rows_(rows),
        columns_(columns),
        on_tensor_cores_(detail::matrix::uses_tensor_cores<T>(k.target(), allowed)) {
    if (rows < 16 || columns < 16 || rows % 16 != 0 || columns % 16 != 0 || rows > 256 || columns > 256) {
      detail::refuse("a matrix tile's rows and columns must be multiples of 16, from 16 to 256");
    }
    if (k.required_local_size()[0] == 0 || k.required_local_size()[0] % team_size != 0) {
      detail::refuse(
          "a matrix tile needs whole teams: first call k.require_local_size with a multiple of 32");
    }
    sums_.reserve(static_cast<std::size_t>(size()));
    for (int i = 0; i < size(); ++i) sums_.push_back(k.var(Sum{}));
  }

  /// How many elements each work-item holds. Which they are depends on the target, but an element with an
  /// even number has an even column, and the next is its right neighbour.
  [[nodiscard]] int size() const { return rows_ * columns_ / team_size; }
  [[nodiscard]] Val<Sum>& operator[](int i) { return sums_.at(static_cast<std::size_t>(i)); }
  [[nodiscard]] Val<int> row(int i) const {
    if (on_tensor_cores_) return (lane_ >> 2) + (i / (columns_ / 2) * 16 + i % 4 / 2 * 8);
    return (lane_ >> 3) * down().run + down().offset(i / across().count);
  }
  [[nodiscard]] Val<int> column(int i) const {
    if (on_tensor_cores_) return (lane_ & 3) * 2 + (i % (columns_ / 2) / 4 * 8 + i % 2);
    return (lane_ & 7) * across().run + across().offset(i % across().count);
  }

  /// Reads the tile from, or writes it to, anything that has elements `m(row, column)`, such as a view.
  void load(const auto& m) {
    for (int i = 0; i < size(); ++i) (*this)[i] = detail::as<Sum>(m(row(i), column(i)));
  }
  void store(const auto& m) {
    for (int i = 0; i < size(); ++i) m(row(i), column(i)) = (*this)[i];
  }

  /// Adds the product of `a`, which has `depth` columns, and `b`. For `half`, `depth` is a multiple of 16,
  /// and for TF32 of 8.
  void multiply_add(const LocalMatrix<T>& a, const LocalMatrix<T>& b, int depth) {
    if constexpr (std::same_as<Sum, float>) {
      if (on_tensor_cores_) return multiply_fragments(a, b.transposed(), depth);
    }
    multiply_add(a, b, depth, detail::matrix::add_product<Sum>);
  }

  /// The same, with `sum = step(sum, a, b)` for each product. The tile must not be on tensor cores.
  void multiply_add(const LocalMatrix<T>& a, const LocalMatrix<T>& b, int depth, const auto& step) {
    if (on_tensor_cores_) detail::refuse("a tile with a step of its own needs TensorCores::never");
    check(a);
    check(b);
    const auto left = a.from((lane_ >> 3) * down().run, 0);
    const auto right = b.transposed().from((lane_ & 7) * across().run, 0);
    detail::matrix::repeat(k_, depth, [&](const Val<int>& l) {
      const auto xs = load_share(left.from(0, l), down());
      const auto ys = load_share(right.from(0, l), across());
      auto sum = sums_.begin();
      for (const auto& x : xs) {
        for (const auto& y : ys) {
          *sum = k_.var(step(*sum, x, y));  // In place, so that the factors are not all held at once.
          ++sum;
        }
      }
    });
  }

 private:
  /// Without tensor cores the lanes form 4 rows of 8, and take turns at runs that one load can fetch.
  struct Share {
    int lanes;
    int count;
    int run = sizeof(T) == 4 && count % 4 == 0 ? 4 : 2;

    [[nodiscard]] int offset(int i) const { return i / run * run * lanes + i % run; }
  };
  [[nodiscard]] Share down() const { return {4, rows_ / 4}; }
  [[nodiscard]] Share across() const { return {8, columns_ / 8}; }

  static void check(const LocalMatrix<T>& m) {
    const bool has_unit_stride = m.row_stride == 1 || m.column_stride == 1;
    if (!has_unit_stride || m.row_stride * m.column_stride % copy_width<T> != 0) {
      detail::refuse("a local matrix needs one stride of 1, and one that is a multiple of 16 bytes");
    }
  }

  template <int Run>
  void load_run(std::vector<Val<Sum>>& values, const Local<T>& first) const {
    const auto run = k_.var(*first.template reinterpret<Vec<T, Run>>());
    for (int i = 0; i < Run; ++i) values.push_back(run[i]);
  }

  [[nodiscard]] std::vector<Val<Sum>> load_share(const LocalMatrix<T>& m, const Share& share) const {
    std::vector<Val<Sum>> values;
    values.reserve(static_cast<std::size_t>(share.count));
    while (std::ssize(values) < share.count) {
      const Local<T> first = m.at(share.offset(static_cast<int>(values.size())), 0);
      if constexpr (std::floating_point<T>) {
        if (m.row_stride == 1) {
          share.run == 4 ? load_run<copy_width<T>>(values, first) : load_run<2>(values, first);
          continue;
        }
      }
      values.push_back(k_.var(detail::as<Sum>(*first)));
    }
    return values;
  }

  void multiply_fragments(const LocalMatrix<T>& a, const LocalMatrix<T>& b, int depth) {
    namespace matrix = detail::matrix;
    check(a);
    check(b);
    if (depth % matrix::fragment_depth<T> != 0) {
      detail::refuse("on tensor cores, a product's depth must be a multiple of 16 for half, and 8 for float");
    }
    const auto left = matrix::lane_origin(a, lane_);
    const auto right = matrix::lane_origin(b, lane_);
    for (int l = 0; l < depth; l += matrix::fragment_depth<T>) {
      std::vector<matrix::Fragment> ys;
      ys.reserve(static_cast<std::size_t>(columns_ / 16));
      for (int j = 0; j < columns_; j += 16) ys.push_back(matrix::load_fragment(k_, right, j, l));
      Val<float>* sums = sums_.data();
      for (int i = 0; i < rows_; i += 16) {
        const auto x = matrix::load_fragment(k_, left, i, l);
        for (const auto& y : ys) {
          for (std::size_t part = 0; part < 2; ++part, sums += 4) matrix::mma<T>(k_, sums, x, y, part);
        }
      }
    }
  }

  Builder& k_;
  Val<int> lane_;
  int rows_;
  int columns_;
  bool on_tensor_cores_;
  std::vector<Val<Sum>> sums_;
};

}  // namespace kiln
