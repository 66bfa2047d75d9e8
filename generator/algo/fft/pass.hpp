// Binds the arguments of one pass of a transform, and launches its kernel.
#pragma once

#include <kiln/algo/prefetch.hpp>

#include <optional>

#include "algo/fft/group_kernel.hpp"
#include "algo/fft/simd_kernel.hpp"

namespace kiln::detail::fft {

template <class T>
struct Pass {
  std::size_t elements;
  PassShape shape;
  LoadCallback<T> source;
  StoreCallback<T> sink;
  std::optional<MapCallback<T>> filter;

  [[nodiscard]] std::size_t lines() const {
    return elements / static_cast<std::size_t>(shape.axis) * static_cast<std::size_t>(shape.computed_parts());
  }
  /// With those that fill up the pairs of lines that are their own mirror images.
  [[nodiscard]] std::size_t rows() const {
    const auto parts = static_cast<std::size_t>(shape.parts());
    return shape.pairs_lines() ? lines() / parts * (parts / 2 + 1) * 2 : lines();
  }
};

/// A pass with all its arguments. What its callbacks refer to must outlive it.
template <class T>
class PassLaunch {
 public:
  /// `input_bytes` is what the pass loads if it is the first, and else null.
  PassLaunch(const Queue& queue, const Planner& planner, Tables<T>& tables, const Pass<T>& pass,
             const Region* input_bytes)
      : planner_(planner),
        pass_(pass),
        call_(queue, pass.filter ? "fft_convolve" : "fft"),
        table_(tables.pass(planner, pass.shape)),
        bound_{pass.shape,
               table_,
               call_.read<std::complex<T>>(table_.factors, algo::Reach::anywhere, "twiddles"),
               call_.value(pass.lines(), "lines"),
               pass.source.bind(call_),
               pass.sink.bind(call_),
               pass.filter ? pass.filter->bind(call_) : typename MapCallback<T>::Function()} {
    const PassShape& shape = pass.shape;
    const FftPolicy& policy = planner.policy;

    const Target& target = planner.target;
    if (input_bytes != nullptr && policy.prefetch != 0 && algo::can_prefetch(target) &&
        !shape.loads_across()) {
      distance_ = std::size_t{1024} * static_cast<std::size_t>(policy.prefetch * target.compute_units);
      line_bytes_ = input_bytes->size() / pass.lines();
      ahead_ = call_.read<std::uint8_t>(*input_bytes, algo::Reach::anywhere, "ahead");
    }
    call_.key(shape.axis, shape.stride, shape.length, shape.span, shape.unpacks, shape.is_real, policy.radix,
              policy.group, policy.columns, policy.simd, distance_, line_bytes_);
  }

  /// Builds the kernel and checks its arguments, but runs nothing.
  void check() const { launch(0); }
  void enqueue() const { launch(pass_.rows()); }

 private:
  // Smaller groups share the lines out differently, but have the same stages and so the same tables.
  void launch(std::size_t lines) const {
    Call call = call_;
    call.fit_groups([&] {
      const bool is_simd = planner_.policy.simd;
      std::optional<KernelLayout> smaller;
      if (call.largest_group() != call_.largest_group())
        smaller = planner_.layout(pass_.shape, call.largest_group());
      const KernelLayout& layout = smaller ? *smaller : table_.layout;
      const auto per_group = static_cast<std::size_t>(layout.lines);
      const std::size_t group = is_simd ? 1 : per_group * static_cast<std::size_t>(layout.items);
      call.key(per_group, group);
      call.launch_by_key(grid((lines + per_group - 1) / per_group * group), [&](Frame& frame) {
        if (distance_ != 0)
          algo::prefetch_share(frame.builder(), frame.read(ahead_), line_bytes_ * per_group, distance_);
        if (is_simd)
          record_simd_kernel(frame, bound_);
        else
          GroupKernel<T>::record(frame, bound_, layout);
      });
    });
  }

  const Planner& planner_;
  const Pass<T>& pass_;
  Call call_;
  const PassTable& table_;
  BoundPass<T> bound_;
  std::size_t distance_ = 0;    ///< In bytes, by which the cache runs ahead; 0 if it does not.
  std::size_t line_bytes_ = 0;  ///< Of the input.
  ArraySlot<std::uint8_t> ahead_;
};

}  // namespace kiln::detail::fft
