#pragma once

// From one pass to the launch of its kernel.

#include <optional>

#include "algo/fft_kernels.hpp"

namespace kiln::detail::fft {

template <class T>
struct Pass {
  std::size_t elements;
  PassShape shape;
  Source<T> source;
  Sink<T> sink;
  std::optional<Map<T>> filter;

  [[nodiscard]] std::size_t lines() const { return elements / static_cast<std::size_t>(shape.length); }
};

/// A pass with all its arguments. What its ports refer to must outlive it.
template <class T>
class PassLaunch {
 public:
  /// `input_bytes` is what the pass loads if it is the first, and else null.
  PassLaunch(const Queue& queue, const Planner& planner, Tables<T>& tables, const Pass<T>& pass,
             const Region* input_bytes)
      : call_(queue, pass.filter ? "fft_convolve" : "fft"),
        bound_{pass.shape,
               planner.layout(pass.shape.length, pass.shape.loads_across(), pass.filter.has_value()),
               call_.value(pass.lines(), "lines"),
               pass.source.bind(call_),
               pass.sink.bind(call_),
               pass.filter ? pass.filter->bind(call_) : nullptr,
               {},
               {}},
        is_simd_(planner.policy.simd) {
    const PassShape& shape = pass.shape;
    const FftPolicy& policy = planner.policy;
    bind_tables(tables);

    const auto per_group = static_cast<std::size_t>(bound_.layout.lines);
    const std::size_t group = is_simd_ ? 1 : per_group * static_cast<std::size_t>(bound_.layout.items);
    items_ = (pass.lines() + per_group - 1) / per_group * group;

    const Target& target = planner.target;
    if (input_bytes != nullptr && policy.prefetch != 0 && target.ptx >= 90 && !target.checked &&
        !shape.loads_across()) {
      distance_ = std::size_t{1024} * static_cast<std::size_t>(policy.prefetch * target.compute_units);
      share_ = input_bytes->size() / pass.lines() * per_group;
      ahead_ = call_.read<std::uint8_t>(*input_bytes, algo::Reach::anywhere, "ahead");
    }
    call_.key(shape.axis, shape.stride, shape.length, shape.span, policy.radix, policy.group, policy.columns,
              is_simd_, distance_, share_);
  }

  /// Builds the kernel and checks its arguments, but runs nothing.
  void check() const { launch(0); }
  void enqueue() const { launch(items_); }

 private:
  using Table = typename BoundPass<T>::Table;

  void bind_tables(Tables<T>& tables) {
    const auto bind = [&](const Region& table) {
      return call_.read<std::complex<T>>(table, algo::Reach::anywhere, "twiddles");
    };
    for (const Stage& stage : bound_.layout.stages)
      bound_.twiddles.push_back(stage.span == 1 ? Table() : bind(tables.twiddles(stage)));
    const auto span = static_cast<std::size_t>(bound_.shape.span);
    if (span > 1) bound_.roots = bind(tables.roots(span * static_cast<std::size_t>(bound_.shape.length)));
  }

  void launch(std::size_t items) const {
    Call(call_).launch(grid(items), [&](Frame& frame) {
      if (distance_ != 0) prefetch_share(frame.builder(), frame.read(ahead_), share_, distance_);
      if (is_simd_)
        record_simd_kernel(frame, bound_);
      else
        GroupKernel<T>::record(frame, bound_);
    });
  }

  Call call_;
  BoundPass<T> bound_;
  bool is_simd_;
  std::size_t items_ = 0;
  std::size_t distance_ = 0;  ///< In bytes, by which the cache runs ahead; 0 if it does not.
  std::size_t share_ = 0;     ///< The bytes of the input for each group.
  algo::ArraySlot<std::uint8_t> ahead_;
};

}  // namespace kiln::detail::fft
