// MatrixTile, the part of a matrix product that 32 work-items compute together.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <kiln/group/async_copy.hpp>
#include <kiln/group/feed.hpp>
#include <kiln/group/local_matrix.hpp>
#include <kiln/group/team_tile.hpp>
#include <kiln/group/tensor_core.hpp>
#include <kiln/group/wgmma.hpp>

namespace kiln {

/// The type in which products of `T` are summed: `float` for `half` and `bfloat16`, and 32 bits for bytes.
template <class T>
using SumOf =
    std::conditional_t<detail::ShortFloat<T>, float, std::conditional_t<sizeof(T) == 1, std::int32_t, T>>;

/// Where a `MatrixTile` may use tensor cores, if the device has them.
enum class TensorCores : std::uint8_t {
  never,  ///< Ordinary arithmetic only.
  exact,  ///< For `half` and `bfloat16`, whose products lose nothing there.
  tf32,   ///< Also for `float`, whose factors are then rounded to 11 significant bits.
  fp64,   ///< As `exact`, and from compute capability 9.0 also for real and complex `double`, with no loss.
};

namespace detail::matrix {

template <class T>
concept Float64 = std::same_as<T, double> || (Complex<T> && sizeof(T) == 16);

template <class T>
concept TensorElement = Floating<T> || Float64<T>;

template <class T>
constexpr bool uses_tensor_cores(const Target& target, TensorCores allowed) {
  return has_ampere_ptx(target) && ((ShortFloat<T> && allowed != TensorCores::never) ||
                                    (std::same_as<T, float> && allowed == TensorCores::tf32) ||
                                    (Float64<T> && allowed == TensorCores::fp64 && target.ptx >= 90));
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

}  // namespace detail::matrix

/// `sum + a * b`, in a form that contracts to fused operations alone.
template <class T>
constexpr Val<T> add_product(const Val<T>& sum, const Val<T>& a, const Val<T>& b) {
  if constexpr (requires { a.imag(); }) {
    // Intel's CPU compiler gets some real parts wrong when it does the contraction itself. It also plays
    // other vendors' GPUs in the tests, and those all have fused operations.
    const Target& target = detail::current_recorder()->module().target;
    if (target.math != Math::strict && target.ptx == 0 &&
        (target.vendor == Vendor::intel || target.kind == DeviceKind::gpu)) {
      return {fma(-a.imag(), b.imag(), fma(a.real(), b.real(), sum.real())),
              fma(a.imag(), b.real(), fma(a.real(), b.imag(), sum.imag()))};
    }
    return {sum.real() + a.real() * b.real() - a.imag() * b.imag(),
            sum.imag() + a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return sum + a * b;
  }
}

/// Sums of products of `T`, in the registers of a *team*: 32 work-items whose `local_id(0) / 32` is the same.
/// The group's first dimension must be a multiple of 32, and a team makes each call together.
template <class T>
class MatrixTile : public TeamTile<SumOf<T>> {
  using Base = TeamTile<SumOf<T>>;
  friend detail::TileAccess;
  using Base::k_, Base::lane_, Base::layout_, Base::values_;
  using Fragments = std::vector<detail::matrix::Fragment<T>>;

 public:
  using Sum = SumOf<T>;  ///< The type of the tile's elements.
  using Base::rows, Base::columns;

  /// A work-item's share of one slice of both factors, in registers.
  class Factors {
   public:
    // With no move, assignment goes value by value, and so works inside device loops.
    Factors(const Factors&) = default;
    Factors& operator=(const Factors&) = default;
    ~Factors() = default;

   private:
    friend MatrixTile;
    Factors(Builder& k, bool exists) : exists_(k.var(exists)) {}

    Val<bool> exists_;
    std::vector<Val<Sum>> left_, right_;
    Fragments left_fragments_, right_fragments_;
  };

  /// A tile of zeros. Both extents must be multiples of 16, from 16 to 256.
  MatrixTile(Builder& k, int height, int width, TensorCores allowed = TensorCores::exact)
      : Base(k, layout_for(k, height, width, allowed), [&](int /*i*/) { return k.var(Sum{}); }) {}

  using Base::operator=;

  /// Adds the product of `a`, which has `depth` columns, and `b`. For `half` and `bfloat16`, `depth` is a
  /// multiple of 16, and for other types on tensor cores of 8.
  void multiply_add(const LocalMatrix<T>& a, const LocalMatrix<T>& b, int depth) {
    for_slices(depth, [&](const Val<int>& first) { multiply_add(factors(a, b, first)); });
  }

  /// Adds the product of a tile, such as `cast<half>` of other sums, and `b`. On tensor cores, a tile of
  /// `half` or `bfloat16` stays in its registers. The whole group makes the call together.
  void multiply_add(const TeamTile<T>& a, const LocalMatrix<T>& b,
                    detail::Where where = detail::Where::current()) {
    check_factor(a);
    if constexpr (detail::ShortFloat<T>) {
      if (layout_.on_tensor_cores && a.layout_.on_tensor_cores) {
        check(b);
        for (int first = 0; first < a.columns(); first += slice_depth()) {
          Factors slice(k_, true);
          slice.left_fragments_ = fragments_of(a, first);
          slice.right_fragments_ =
              load_fragments(b.transposed(), detail::matrix::Side::right, columns(), first);
          multiply_add(slice);
        }
        return;
      }
    }
    using namespace detail::collective;
    const Scope scope(k_, "a product with a tile", where);
    const int pitch = a.columns() + copy_width<T>, chunks = rows() * pitch / copy_width<T>;
    const auto shared = local_scratch<detail::matrix::Chunk>(k_, group_size(k_) / Base::team_size * chunks);
    const LocalMatrix<T> left{
        (shared + index_in_group(k_) / Base::team_size * chunks).template reinterpret<T>(), pitch, 1};
    a.store([&](const Val<int>& i, const Val<int>& j) -> Val<T>& { return *left.from(i, j).data; });
    k_.barrier();
    multiply_add(left, b, a.columns());
  }

  /// Adds a product of two stages of a `Pipeline`. The teams' tiles cover it in their order, row after
  /// row. The whole group makes the call together.
  void multiply_add(const Stage<T>& a, const Stage<T>& b, detail::Where where = detail::Where::current()) {
    const detail::collective::Scope scope(k_, "a product of stages", where);
    add_stages(a, b, team_for(a.is_for_engine_), 0, where);
  }

  /// Adds such a product for each pair of the tiles that the job has left in two feeds, until either has
  /// none. The products overlap the copies, and each other.
  template <std::same_as<T> U>
  void multiply_add(const Feed<U>& a, const Feed<U>& b, detail::Where where = detail::Where::current()) {
    if (!a.form().is_for_engine)
      return add_slices(
          a, b, [&](const Factors& slice, const Val<int>& /*term*/) { multiply_add(slice); }, where);
    const bool overlaps = rows() == 16 && suits_wgmma(a.options_.tf32, !a.is_transposed_) &&
                          suits_wgmma(b.options_.tf32, b.is_transposed_) && a.options_.stages > 1 &&
                          b.options_.stages > 1 &&
                          (b.is_transposed_ ? b.options_.rows : b.options_.columns) == columns();
    const Val<int> team = team_for(true);
    const auto use = [&](const detail::pipeline::Pair& pair) {
      add_stages(a.stage_at(pair.left), b.stage_at(pair.right), team, overlaps ? 1 : 0, where);
    };
    const auto finish = [&] {
      if constexpr (detail::matrix::WgmmaElement<T>) {
        if (overlaps) detail::matrix::await_wgmma(k_, values_);
      }
    };
    detail::pipeline::take_pairs(*a.ring_, *b.ring_, {use, finish, 1, overlaps}, where);
  }

  /// Adds those products with `sum = step(sum, a, b)` for each term, or for each of the first `terms`. That
  /// leaves out the zeros beyond the views' edges. The tile needs `TensorCores::never`.
  template <std::same_as<T> U, std::invocable<const Val<Sum>&, const Val<Sum>&, const Val<Sum>&> Step>
  void multiply_add(const Feed<U>& a, const Feed<U>& b, const Step& step,
                    const std::optional<Val<int>>& terms = {},
                    detail::Where where = detail::Where::current()) {
    const auto add = [&](const Factors& slice, const Val<int>& term) {
      if (!terms) return multiply_add(slice, step);
      k_.if_(term < *terms, [&] { multiply_add(slice, step); });
    };
    add_slices(a, b, add, where);
  }

  /// Adds the product of a tile and a stage. The whole group makes the call together.
  void multiply_add(const TeamTile<T>& a, const Stage<T>& b, detail::Where where = detail::Where::current()) {
    detail::Access::recorder(k_).locate(where);
    check_factor(a);
    detail::matrix::check_product(a.rows(), a.columns(), b.rows(), b.columns(), rows(), columns());
    if constexpr (detail::ShortFloat<T>) {
      if (a.layout_.on_tensor_cores && b.is_for_engine_ && suits_wgmma(false, false)) {
        const detail::collective::Scope scope(k_, "a product with a stage", where);
        return add_by_wgmma(b.matrix(), a.columns(), [&](int first) { return fragments_of(a, first); });
      }
    }
    multiply_add(a, b.matrix(), where);
  }

  /// Adds the product with `sum = step(sum, a, b)` for each term. The tile needs `TensorCores::never`.
  void multiply_add(const LocalMatrix<T>& a, const LocalMatrix<T>& b, int depth, const auto& step) {
    for_slices(depth, [&](const Val<int>& first) { multiply_add(factors(a, b, first), step); });
  }

  /// A product is a sum of slices, each of this many columns of `a` and rows of `b`. A kernel that takes them
  /// one by one can load the next while it multiplies, even across a barrier.
  [[nodiscard]] int slice_depth() const {
    return layout_.on_tensor_cores ? detail::matrix::fragment_depth<T> : 1;
  }

  /// Loads the slice that starts at column `first` of `a`, which is a multiple of `slice_depth()`.
  [[nodiscard]] Factors factors(const LocalMatrix<T>& a, const LocalMatrix<T>& b,
                                const Val<int>& first) const {
    return factors_at({a, 0}, {b.transposed(), 0}, first);
  }

  /// A slice that adds nothing, whatever the step, to start a loop that loads one slice ahead.
  [[nodiscard]] Factors zero_factors() const {
    Factors zeros(k_, false);
    const auto fill = [](auto& values, int count, const auto& make) {
      values.reserve(static_cast<std::size_t>(count));
      for (int i = 0; i < count; ++i) values.push_back(make());
    };
    if (layout_.on_tensor_cores) {
      fill(zeros.left_fragments_, rows() / 16, [&] { return detail::matrix::zero_fragment<T>(k_); });
      fill(zeros.right_fragments_, columns() / 16, [&] { return detail::matrix::zero_fragment<T>(k_); });
    } else {
      fill(zeros.left_, layout_.down.count(), [&] { return k_.var(Sum{}); });
      fill(zeros.right_, layout_.across.count(), [&] { return k_.var(Sum{}); });
    }
    return zeros;
  }

  /// Adds the product of one slice, with `sum = step(sum, a, b)` for each term if a step is given.
  void multiply_add(const Factors& slice) {
    if (!layout_.on_tensor_cores) return add_products(slice, add_product<Sum>);
    if constexpr (detail::matrix::TensorElement<T>) {
      check_shape(slice.left_fragments_.size() * 16, slice.right_fragments_.size() * 16);
      Val<Sum>* sums = values_.data();
      for (const auto& x : slice.left_fragments_) {
        for (const auto& y : slice.right_fragments_) {
          for (std::size_t part = 0; part < 2; ++part, sums += 4)
            detail::matrix::mma<T>(k_, sums, x, y, part);
        }
      }
    }
  }
  void multiply_add(const Factors& slice, const auto& step) {
    if (layout_.on_tensor_cores) detail::refuse("a tile with a step of its own needs TensorCores::never");
    k_.if_(slice.exists_, [&] { add_products(slice, step); });
  }

 private:
  static detail::matrix::TileLayout layout_for(const Builder& k, int rows, int columns, TensorCores allowed) {
    if (rows < 16 || columns < 16 || rows % 16 != 0 || columns % 16 != 0 || rows > 256 || columns > 256) {
      detail::refuse("a matrix tile's rows and columns must be multiples of 16, from 16 to 256");
    }
    if (k.required_local_size()[0] == 0 || k.required_local_size()[0] % Base::team_size != 0) {
      detail::refuse(
          "a matrix tile needs whole teams: first call k.require_local_size with a multiple of 32");
    }
    return detail::matrix::TileLayout::of_product(
        rows, columns, detail::matrix::uses_tensor_cores<T>(k.target(), allowed), sizeof(T) == 4);
  }

  /// The rows of a factor from `top` on, with the summed index as its column.
  struct Band {
    LocalMatrix<T> matrix;
    Val<int> top;
  };

  /// Each factor's band for a team, of those that cover the product of two stages.
  [[nodiscard]] std::pair<Band, Band> bands_of(const Stage<T>& a, const Stage<T>& b,
                                               const Val<int>& team) const {
    const auto band = [](const LocalMatrix<T>& m, const Val<int>& index, int height) {
      // Moving the address costs the loads nothing, but a swizzled line can start only at a whole panel.
      if (m.swizzled && m.row_stride == 1 && height % (8 * copy_width<T>) != 0)
        return Band{m, index * height};
      return Band{m.from(index * height, 0), 0};
    };
    const int across = teams_across(a, b);
    return {band(a.matrix(), team / across, rows()),
            band(b.matrix().transposed(), across == 1 ? Val<int>(0) : team % across, columns())};
  }

  /// Refuses stages whose product the teams' tiles do not cover.
  [[nodiscard]] int teams_across(const Stage<T>& a, const Stage<T>& b) const {
    const int teams = detail::collective::group_size(k_) / Base::team_size;
    const int across = std::gcd(teams, std::max(b.columns() / columns(), 1));
    detail::matrix::check_product(a.rows(), a.columns(), b.rows(), b.columns(), teams / across * rows(),
                                  across * columns());
    check_depth(a.columns());
    return across;
  }

  [[nodiscard]] Val<int> team_for(bool is_for_engine) const {
    return is_for_engine ? detail::matrix::uniform_team(k_) : k_.template local_id<int>(0) >> 5;
  }

  [[nodiscard]] Factors factors_at(const Band& a, const Band& b, const Val<int>& first) const {
    check(a.matrix);
    check(b.matrix);
    Factors loaded(k_, true);
    if constexpr (detail::matrix::TensorElement<T>) {
      if (layout_.on_tensor_cores) {
        loaded.right_fragments_ =
            load_fragments(b.matrix, detail::matrix::Side::right, columns(), first, b.top);
        loaded.left_fragments_ = load_fragments(a.matrix, detail::matrix::Side::left, rows(), first, a.top);
        return loaded;
      }
    }
    loaded.left_ = load_share(a.matrix, layout_.down, lane_ >> 3, first, a.top);
    loaded.right_ = load_share(b.matrix, layout_.across, lane_ & 7, first, b.top);
    return loaded;
  }

  /// Calls `add` for each slice of the pairs of tiles, with the number of its first term. It lags one slice
  /// behind the loads, so there is work to do while those are under way, even across a barrier.
  template <class U>
  void add_slices(const Feed<U>& a, const Feed<U>& b, FunctionRef<void(const Factors&, const Val<int>&)> add,
                  const detail::Where& where) {
    const int depth = a.is_transposed_ ? a.options_.rows : a.options_.columns, slices = depth / slice_depth();
    const Val<int> team = team_for(a.form().is_for_engine);
    const bool lags = std::max(rows(), columns()) <= 128;  // Else the registers cannot hold two slices.
    Factors pending = zero_factors();
    Val<int> term = k_.var(0);
    const auto use = [&](const detail::pipeline::Pair& pair) {
      const auto bands = bands_of(a.stage_at(pair.left), b.stage_at(pair.right), team);
      const auto take = [&](const Val<int>& slice, std::optional<int> portion) {
        const Factors next = factors_at(bands.first, bands.second, slice * slice_depth());
        if (portion) pair.copy(*portion);
        if (lags) add(pending, term);
        pending = next;
        term = pair.number * depth + slice * slice_depth();
        if (!lags) add(pending, term);
      };
      for (int i = 0; i < pair.portions; ++i) take(i, i);
      detail::matrix::repeat(k_, slices - pair.portions,
                             [&](const Val<int>& i) { take(pair.portions + i, {}); });
    };
    const auto finish = [&] {
      if (lags) add(pending, term);
    };
    detail::pipeline::take_pairs(*a.ring_, *b.ring_, {use, finish, slices}, where);
  }

  /// Whether `wgmma` can read a factor in one of Hopper's rings. It cannot transpose elements of 32 bits, and
  /// would cut their digits off in place of rounding them.
  [[nodiscard]] bool suits_wgmma(bool is_tf32, bool is_dense_along_sums) const {
    return layout_.on_tensor_cores &&
           detail::collective::group_size(k_) % detail::matrix::warpgroup_size == 0 &&
           (detail::ShortFloat<T> || (is_tf32 && is_dense_along_sums));
  }

  /// `pending` products may go on afterwards, if `wgmma` reads both factors itself.
  void add_stages(const Stage<T>& a, const Stage<T>& b, const Val<int>& team, int pending,
                  const detail::Where& where) {
    using namespace detail::matrix;
    detail::Access::recorder(k_).locate(where);
    const int depth = a.columns();
    if constexpr (WgmmaElement<T>) {
      const LocalMatrix<T>&left = a.matrix(), &right = b.matrix();
      if (teams_across(a, b) == 1 && b.is_for_engine_ && suits_wgmma(b.is_tf32(), right.row_stride == 1)) {
        if (rows() == 16 && suits_wgmma(a.is_tf32(), left.column_stride == 1))
          return wgmma(k_, values_, operand_of(left.from((team >> 2) * 64, 0)),
                       operand_of(right.transposed()), depth, pending);
        return add_by_wgmma(right, depth, [&](int first) {
          return load_fragments(left, Side::left, rows(), first, team * rows());
        });
      }
    }
    const auto bands = bands_of(a, b, team);
    for_slices(depth,
               [&](const Val<int>& first) { multiply_add(factors_at(bands.first, bands.second, first)); });
  }

  /// `slice(first)` gives the left factor's fragments from that column on.
  void add_by_wgmma(const LocalMatrix<T>& b, int depth, const auto& slice) {
    std::vector<std::vector<Val<std::uint32_t>>> bands(static_cast<std::size_t>(rows() / 16));
    for (int first = 0; first < depth; first += slice_depth()) {
      for (auto band = bands.begin(); const auto& fragment : slice(first)) {
        for (const auto& word : fragment) band->push_back(word);
        ++band;
      }
    }
    const std::size_t count = values_.size() / bands.size();
    for (std::size_t i = 0; i < bands.size(); ++i) {
      detail::matrix::wgmma(k_, std::span(values_).subspan(i * count, count), bands[i],
                            detail::matrix::operand_of(b.transposed()));
    }
  }

  void check_factor(const TeamTile<T>& a) const {
    if (a.rows() != rows() || a.columns() == 1)
      detail::refuse("a tile that is a factor needs as many rows as the product, and more than one column");
  }

  /// The sums of two neighbouring `mma`s lie in the lanes just as the left factor of another does.
  [[nodiscard]] Fragments fragments_of(const TeamTile<T>& a, int first) const {
    Fragments fragments;
    fragments.reserve(static_cast<std::size_t>(rows() / 16));
    for (int row = 0; row < rows() / 8; row += 2) {
      const auto pair = [&](int down, int across) {
        const int i = a.layout_.index(row + down, first / 4 + across);
        return k_.var(bit_cast<std::uint32_t>(Val<Vec<T, 2>>(a[i], a[i + 1])));
      };
      fragments.push_back({pair(0, 0), pair(1, 0), pair(0, 2), pair(1, 2)});
    }
    return fragments;
  }

  static void check(const LocalMatrix<T>& m) {
    const bool has_unit_stride = m.row_stride == 1 || m.column_stride == 1;
    if (!has_unit_stride || m.row_stride * m.column_stride % ((m.swizzled ? 8 : 1) * copy_width<T>) != 0) {
      detail::refuse(
          "a local matrix needs one stride of 1, and one that is a multiple of 16 bytes, or if it is "
          "swizzled of 128");
    }
  }

  void check_shape(std::size_t height, std::size_t width) const {
    if (static_cast<int>(height) != rows() || static_cast<int>(width) != columns()) {
      detail::refuse(
          "a matrix tile takes only factors that were loaded by a tile of the same shape and kind");
    }
  }

  void add_products(const Factors& slice, const auto& step) {
    check_shape(slice.left_.size() * 4, slice.right_.size() * 8);
    auto sum = values_.begin();
    for (const auto& x : slice.left_) {
      for (const auto& y : slice.right_) {
        *sum = k_.var(step(*sum, x, y));  // In place, so that the factors are not all held at once.
        ++sum;
      }
    }
  }

  void check_depth(int depth) const {
    if (depth < 0 || depth % slice_depth() != 0) {
      detail::refuse(
          "a product's depth must be 0 or more, and on tensor cores a multiple of 16 for half, else of 8");
    }
  }

  void for_slices(int depth, const auto& body) const {
    check_depth(depth);
    detail::matrix::repeat(k_, depth / slice_depth(), [&](const Val<int>& i) { body(i * slice_depth()); });
  }

  template <int Run>
  void load_run(std::vector<Val<Sum>>& values, const Local<T>& first) const {
    const auto run = k_.var(*first.template reinterpret<Vec<T, Run>>());
    for (int i = 0; i < Run; ++i) values.push_back(run[i]);
  }

  [[nodiscard]] std::vector<Val<Sum>> load_share(const LocalMatrix<T>& m, const detail::matrix::Share& share,
                                                 const Val<int>& rank, const Val<int>& column,
                                                 const Val<int>& top) const {
    std::vector<Val<Sum>> values;
    values.reserve(static_cast<std::size_t>(share.count()));
    while (std::ssize(values) < share.count()) {
      const Local<T> first =
          m.at(rank * share.run, 0, top + share.offset(static_cast<int>(values.size())), column);
      if constexpr (std::floating_point<T>) {
        if (m.row_stride == 1) {
          share.run == 4 ? load_run<copy_width<T>>(values, first) : load_run<2>(values, first);
          continue;
        }
      }
      if constexpr (detail::Complex<T> && sizeof(T) == 8) {
        if (m.row_stride == 1) {
          const auto pair = k_.var(*first.template reinterpret<Vec<float, 4>>());
          for (const int i : {0, 2}) values.push_back(k_.var(Val<T>(pair[i], pair[i + 1])));
          continue;
        }
      }
      values.push_back(k_.var(detail::as<Sum>(*first)));
    }
    if constexpr (detail::Complex<T>) {
      for (Val<T>& z : values) {
        if (m.conjugate) z.imag(-z.imag());
      }
    }
    return values;
  }

  [[nodiscard]] Fragments load_fragments(const LocalMatrix<T>& m, detail::matrix::Side side, int extent,
                                         const Val<int>& first, const Val<int>& top = 0) const {
    Fragments fragments;
    fragments.reserve(static_cast<std::size_t>(extent / 16));
    for (int i = 0; i < extent; i += 16)
      fragments.push_back(detail::matrix::load_fragment(k_, m, side, lane_, top + i, first));
    return fragments;
  }
};

namespace detail {

template <class T>
inline constexpr bool is_tile<MatrixTile<T>> = true;

}  // namespace detail
}  // namespace kiln
