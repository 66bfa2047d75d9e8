// What the FFT's kernels share: a pass's arguments, and the places of a line's points.
#pragma once

#include "algo/fft/callbacks.hpp"

namespace kiln::detail::fft {

/// A pass whose arguments are bound to a call.
template <class T>
struct BoundPass {
  PassShape shape;
  const PassTable& table;
  ArraySlot<std::complex<T>> factors_slot;
  ValueSlot<std::size_t> line_count;
  typename LoadCallback<T>::Function load;
  typename StoreCallback<T>::Function store;
  typename MapCallback<T>::Function filter;  ///< Only in a convolution, whose result is left conjugated.

  [[nodiscard]] Global<const std::complex<T>> factors(const Frame& frame, int first) const {
    return frame.read(factors_slot).data() + first;
  }

  [[nodiscard]] bool filters_after(std::size_t stage) const {
    return filter && 2 * (stage + 1) == table.layout.stages.size();
  }

  /// Butterfly `b` of a stage. It takes the points b + q n / radix.
  template <class V>
  Points<V> butterfly(Frame& frame, std::size_t stage, const Val<int>& b, const Points<V>& x) const {
    const int span = table.layout.stages[stage].span;
    if (span == 1) return dft(x);
    const auto w = factors(frame, table.twiddles[stage]) + cast<unsigned>(b) % static_cast<unsigned>(span);
    return dft(twiddled<V, T>(x, [&](int bit) { return parts_of<T>(w[bit * span]); }));
  }
};

/// Where butterfly `b` puts its first result. The others follow at steps of the span.
inline Val<int> first_result(const Stage& stage, const Val<int>& b) {
  const Val<unsigned> u = cast<unsigned>(b);
  const auto span = static_cast<unsigned>(stage.span);
  return cast<int>(u / span * (span * static_cast<unsigned>(stage.radix)) + u % span);
}

/// One line of a pass. Kernels take the last line in place of any beyond it, so that only stores need a test.
template <class T>
class Line {
 public:
  Line(Frame& frame, const BoundPass<T>& pass, const Val<std::size_t>& id)
      : frame_(frame),
        pass_(pass),
        id_(named("line", id)),
        outer_(id_ / wide(pass.shape.stride) / wide(pass.shape.computed_parts())),
        part_(part_of(pass.shape, id_ / wide(pass.shape.stride) % wide(pass.shape.computed_parts()))),
        inner_(cast<int>(id_ % wide(pass.shape.stride))),
        first_result_(first_result({pass.shape.length, pass.shape.result_span()}, part_)) {}

  [[nodiscard]] SplitComplex<T> load(const Val<int>& j) const {
    return pass_.load(frame_, at(part_ + j * parts()));
  }
  void store(const Val<int>& j, const SplitComplex<T>& z) const {
    const int span = pass_.shape.result_span(), joined = span * pass_.shape.length;
    if (!pass_.shape.is_real) return pass_.store(frame_, at(first_result_ + j * span), z);
    // A result in the second half is stored as its mirror image, unless this line computes that too.
    const Val<int> position = part_ % span, index = position + j * span;
    const Val<bool> mirrors = 2 * index > joined;
    frame_.builder().if_(!mirrors || (position != 0 && 2 * position != span), [&] {
      pass_.store(frame_, at(first_result_ - position + select(mirrors, joined - index, index)),
                  {z.re, select(mirrors, -z.im, z.im)});
    });
  }
  /// Stores at any index of the line's axis.
  void store_on_axis(const Val<int>& index, const SplitComplex<T>& z) const {
    pass_.store(frame_, at(index), z);
  }
  [[nodiscard]] SplitComplex<T> filter(const Val<int>& j, const SplitComplex<T>& z) const {
    return pass_.filter(frame_, at(part_ + j * parts()), z).conjugate();
  }
  /// What point `j` must be multiplied by in any pass but the first.
  [[nodiscard]] SplitComplex<T> twiddle(const Val<int>& j) const {
    return root_of(pass_.factors(frame_, pass_.table.roots), part_ % pass_.shape.span * j,
                   pass_.shape.span * pass_.shape.length);
  }

 private:
  static std::size_t wide(int n) { return static_cast<std::size_t>(n); }
  static Val<int> part_of(const PassShape& shape, const Val<std::size_t>& number) {
    if (!shape.is_real) return cast<int>(number);
    const auto u = cast<unsigned>(number);
    const auto computed = static_cast<unsigned>(shape.computed_span());
    return cast<int>(u / computed * static_cast<unsigned>(shape.span) + u % computed);
  }
  [[nodiscard]] int parts() const { return pass_.shape.parts(); }
  [[nodiscard]] AxisIndex at(const Val<int>& j) const { return {outer_, j, inner_, pass_.shape.stride}; }

  Frame& frame_;
  const BoundPass<T>& pass_;
  Val<std::size_t> id_;
  Val<std::size_t> outer_;
  Val<int> part_;
  Val<int> inner_;
  Val<int> first_result_;
};

}  // namespace kiln::detail::fft
