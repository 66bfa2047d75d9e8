// Passes matrices, pivots and the outcome of a factorization to the dense kernels.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/linalg/factorizations.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <vector>

namespace kiln::detail::linalg::dense {

enum class Method : std::uint8_t { cholesky, lu };

inline int power_from(int least) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(least))); }

/// `wanted`, a power of two, or the largest one that the call can launch.
inline int group_up_to(const Call& call, int wanted) {
  return static_cast<int>(
      std::bit_floor(std::min(call.target().max_group_size, static_cast<std::size_t>(wanted))));
}

inline bool is_cpu(const Call& call) { return call.target().kind == DeviceKind::cpu; }

/// Whether the driver runs a loop of any length to its end.
inline bool finishes_long_loops(const Call& call) {
  return call.queue().device().limits().loop_passes == SIZE_MAX;
}

/// The most rows that one work-item should work through in memory. Beyond them `gemm` is faster, or the
/// driver would end the loops early.
inline int serial_limit(const Call& call) { return finishes_long_loops(call) ? 256 : 48; }

/// The 32-bit registers that an element takes.
template <class T>
inline constexpr int words_of = static_cast<int>(sizeof(T)) / 4;

/// The registers of a work-item that matrix elements may fill. Operands and addresses take the rest, of 255
/// on NVIDIA's GPUs and 128 on Intel's.
inline int element_registers(const Target& target) {
  if (target.ptx != 0) return 192;
  return target.kind == DeviceKind::gpu && target.vendor == Vendor::intel ? 32 : 64;
}

/// Requires groups of `items`. Intel's GPUs whose narrowest subgroups have 16 lanes give only those all
/// registers.
inline void require_group(Builder& k, int items) {
  k.require_local_size(items);
  if (element_registers(k.target()) == 32 && (k.target().subgroup_sizes & (8 | 16)) == 16 && items % 16 == 0)
    k.require_subgroup_size(16);
}

/// A row of traced values, by a signed index. Assigning to an element works in device loops.
template <class T>
struct Registers {
  std::vector<Val<T>> values;

  /// The variables `make(0)` to `make(count - 1)`.
  Registers(Builder& k, int count, const std::invocable<int> auto& make) {
    values.reserve(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i) values.push_back(k.var<T>(make(i)));
  }
  Val<T>& operator[](int i) { return values[static_cast<std::size_t>(i)]; }
  const Val<T>& operator[](int i) const { return values[static_cast<std::size_t>(i)]; }
  [[nodiscard]] int size() const { return static_cast<int>(values.size()); }
};

template <class T>
int rows_of(const Batch<T>& a) {
  return static_cast<int>(a.extent(1));
}
template <class T>
int columns_of(const Batch<T>& a) {
  return static_cast<int>(a.extent(2));
}

/// The indices from `begin` up to, and without, `end`.
struct Interval {
  int begin, end;
};

template <class T>
Batch<T> block_of(const Batch<T>& a, Interval rows, Interval columns) {
  return a.template slice<1>(rows.begin, rows.end).template slice<2>(columns.begin, columns.end);
}

/// Column-major matrices of scratch memory, whose columns are aligned for `gemm`.
template <class T>
Batch<T> scratch_batch(const Queue& queue, std::size_t count, int rows, int columns) {
  const std::int64_t height = parts_of(rows, 4) * 4, size = height * columns;
  return view(make_scratch<T>(queue, count * static_cast<std::size_t>(size), uninitialized),
              {count, rows, columns}, {size, 1, height});
}

/// A batch among the arguments of a `Call`, which writes it unless `T` is const. Strides of 1 are baked in.
template <class T>
class BatchSlot {
 public:
  BatchSlot(Call& call, const Batch<T>& a, const char* name)
      : elements_(add(call, a.footprint(), name)),
        layout_(
            call.value(Layout{static_cast<std::int64_t>(a.origin()), a.stride(0), a.stride(1), a.stride(2),
                              rows_of(a), columns_of(a), static_cast<std::int64_t>(a.extent(0))},
                       "layout")),
        has_dense_rows_(a.stride(2) == 1),
        has_dense_columns_(a.stride(1) == 1) {
    call.key(has_dense_rows_, has_dense_columns_);
  }

  [[nodiscard]] Val<std::size_t> count(const Frame& f) const {
    return cast<std::size_t>(f.value(layout_)[6]);
  }

  [[nodiscard]] Val<std::int64_t> matrix_stride(const Frame& f) const { return f.value(layout_)[1]; }

  [[nodiscard]] InMemory<T> at(Frame& f, const Val<std::size_t>& matrix) const {
    const Val<Layout> layout = f.value(layout_);
    const Val<std::int64_t> one = 1;
    return {f.builder(),
            data(f) + f.builder().var(layout[0] + cast<std::int64_t>(matrix) * layout[1]),
            has_dense_columns_ ? one : layout[2],
            has_dense_rows_ ? one : layout[3],
            cast<int>(layout[4]),
            cast<int>(layout[5])};
  }

 private:
  using Layout = std::array<std::int64_t, 7>;

  static auto add(Call& call, const Slice<T>& elements, const char* name) {
    if constexpr (std::is_const_v<T>) {
      return call.read(elements, name);
    } else {
      return call.write(elements, name);
    }
  }
  [[nodiscard]] Global<T> data(const Frame& f) const {
    if constexpr (std::is_const_v<T>) {
      return f.read(elements_).data();
    } else {
      return f.write(elements_).data();
    }
  }

  ArraySlot<std::remove_const_t<T>> elements_;
  ValueSlot<Layout> layout_;
  bool has_dense_rows_, has_dense_columns_;
};

/// A slot for a batch that only some calls have.
template <class T>
std::optional<BatchSlot<T>> optional_slot(Call& call, const std::optional<Batch<T>>& a, const char* name) {
  call.key(a.has_value());
  if (!a) return std::nullopt;
  return BatchSlot<T>(call, *a, name);
}

/// Writes a matrix's `info` if the caller asked for it, and else makes a failure an error at the next wait.
class Outcome {
 public:
  Outcome(Call& call, Method method, const std::optional<Slice<int>>& info) : method_(method) {
    call.key(method, info.has_value());
    if (info) info_ = call.write(*info, "info");
  }

  void report(Frame& f, const Val<std::size_t>& matrix, const Val<int>& info) const {
    if (info_) {
      f.write(*info_)[matrix] = info;
      return;
    }
    f.builder().enforce(
        info == 0,
        method_ == Method::lu
            ? "matrix {} is singular or not finite at column {}, and any others were still "
              "factored; give lu an info array to find all such matrices without an error"
            : "matrix {} is not positive definite or not finite at column {}, and any others were "
              "still factored; give cholesky an info array to find all such matrices without an error",
        matrix, info - 1);
  }

 private:
  Method method_;
  std::optional<ArraySlot<int>> info_;
};

/// Keeps the first failure of a matrix in its `info`, given that of a strip with `offset` columns before it.
inline void note_failure(Builder& k, Val<int>& info, const Val<int>& offset, const Val<int>& found) {
  k.if_(found != 0 && info == 0, [&] { info = offset + found; });
}

/// The row that the caller's pivots exchange with row `j`. One that does not exist is reported, and gives
/// `j`.
inline Val<int> checked_pivot(const InMemory<const int>& pivots, const Val<std::size_t>& matrix,
                              const Val<int>& j) {
  Builder& k = pivots.k;
  const auto row = k.var(pivots(j, 0));
  const auto exists = k.var(cast<unsigned>(row) < cast<unsigned>(pivots.rows));
  k.enforce(exists,
            "matrix {} has the pivot {}, which is none of its rows, so its solution is wrong; pass the "
            "pivots that lu wrote, which count from 0",
            matrix, row);
  return k.var(select(exists, row, j));
}

/// Calls `body(frame, matrix, row, column)` for each element of a batch of this shape. Neighbouring
/// work-items take 8 columns of a few rows, which uses whole sectors of memory whether rows or columns are
/// dense.
void for_each_element(Call& call, const std::array<std::size_t, 3>& shape, const auto& body) {
  const std::size_t across = shape[2] == 1 ? 1 : 8, strips = parts_of(shape[2], across);
  const auto extents = call.value(std::array{shape[0], shape[1], shape[2], strips}, "extents");
  call.key(across);
  call.fit_groups([&] {
    const int group = group_up_to(call, 128);
    call.key(group);
    call.launch_by_key(grid(shape[0] * strips * shape[1] * across), [&](Frame& f) {
      Builder& k = f.builder();
      k.require_local_size(group);
      const auto n = f.value(extents);
      const auto line = k.global_id(0) / across, strip = line / n[1], matrix = strip / n[3];
      const auto column = (strip - matrix * n[3]) * across + k.global_id(0) % across;
      k.if_(matrix < n[0] && column < n[2],
            [&] { body(f, matrix, cast<int>(line - strip * n[1]), cast<int>(column)); });
    });
  });
}

/// With `only_lower`, the upper triangle is not read, and becomes zero.
template <class T>
void copy_batch(const Batch<T>& to, const std::type_identity_t<Batch<const T>>& from,
                bool only_lower = false) {
  Call call(to.queue(), "dense_copy");
  const BatchSlot source(call, from, "from");
  const BatchSlot target(call, to, "to");
  call.key(only_lower);
  for_each_element(call, to.shape(), [&](Frame& f, const auto& m, const auto& i, const auto& j) {
    target.at(f, m)(i, j) = select(j <= i || !only_lower, source.at(f, m)(i, j), Val<T>());
  });
}

}  // namespace kiln::detail::linalg::dense
