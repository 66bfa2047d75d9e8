#pragma once

// Where a kernel's elements come from and go to. Real data, Bluestein's chirps, the direction, the scaling
// and the user's hooks are all wrappers around these, so none of them costs a kernel of its own.

#include <kiln/algo/fft.hpp>

#include <functional>

#include "algo/fft/butterfly.hpp"

namespace kiln::detail::fft {

/// An element of an array of the shape (any, length, stride), which is transformed along the middle axis.
struct Position {
  Val<std::size_t> outer;
  Val<int> j;
  Val<int> inner;
  int stride = 1;

  [[nodiscard]] Val<std::size_t> flat(int length) const {
    return outer * static_cast<std::size_t>(length * std::ptrdiff_t{stride}) +
           cast<std::size_t>(j * stride + inner);
  }
  [[nodiscard]] Position at(const Val<int>& other) const { return {outer, other, inner, stride}; }
};

/// A piece of a kernel. `bind` adds its arguments, and the numbers that it bakes in, to a call, and returns
/// the function that records it.
template <class Signature>
class Port {
 public:
  using Function = std::function<Signature>;

  template <std::invocable<Call&> Bind>
  Port(Bind bind)
      : bind_([bind = std::move(bind)](Call& call) -> Function {
          call.key_type<Bind>();
          return bind(call);
        }) {}

  [[nodiscard]] Function bind(Call& call) const { return bind_(call); }

 private:
  std::function<Function(Call&)> bind_;
};

template <class T>
using Source = Port<Split<T>(Frame&, const Position&)>;
template <class T>
using Sink = Port<void(Frame&, const Position&, const Split<T>&)>;
template <class T>
using Map = Port<Split<T>(Frame&, const Position&, const Split<T>&)>;

/// A user's hook in one call.
template <class Element>
struct HookUse {
  const FftHook<Element>* code = nullptr;  ///< Null where no hook can be, as between two passes.
  const Region* output = nullptr;          ///< Of the whole transform.

  [[nodiscard]] auto bind(Call& call) const {
    if (code == nullptr) call.key(false);
    return code != nullptr ? code->bind(call, *output) : nullptr;
  }
};

/// Ports refer to their regions and hooks, which must outlive them.
template <class T>
struct Ports {
  using Complex = std::complex<T>;

  template <class Element = Complex>
  static Source<T> reader(const Region& region, int length, HookUse<Element> hook = {}) {
    return [&region, length, hook](Call& call) {
      call.key(length);
      const auto slot = call.read<Element>(region);
      const auto apply = hook.bind(call);
      return [=](Frame& frame, const Position& at) -> Split<T> {
        const Val<std::size_t> index = at.flat(length);
        const Val<Element> x = frame.read(slot)[index];
        return parts_of(Val<Complex>(apply ? apply(frame, x, index) : x));
      };
    };
  }

  template <class Element = Complex>
  static Sink<T> writer(const Region& region, int length, HookUse<Element> hook = {}) {
    return [&region, length, hook](Call& call) {
      call.key(length);
      const auto slot = call.write<Element>(region);
      const auto apply = hook.bind(call);
      return [=](Frame& frame, const Position& at, const Split<T>& z) {
        const Val<std::size_t> index = at.flat(length);
        const auto store = [&](const Val<Element>& x) {
          frame.write(slot)[index] = apply ? apply(frame, x, index) : x;
        };
        if constexpr (std::same_as<Element, T>)
          store(z.re);
        else
          store({z.re, z.im});
      };
    };
  }

  static Source<T> after(const Source<T>& source, const Map<T>& map) {
    return [=](Call& call) {
      const auto load = source.bind(call);
      return [load, apply = map.bind(call)](Frame& frame, const Position& at) {
        return apply(frame, at, load(frame, at));
      };
    };
  }

  static Sink<T> before(const Map<T>& map, const Sink<T>& sink) {
    return [=](Call& call) {
      const auto store = sink.bind(call);
      return [store, apply = map.bind(call)](Frame& frame, const Position& at, const Split<T>& z) {
        store(frame, at, apply(frame, at, z));
      };
    };
  }

  /// Scales each part. The factors are arguments, so a transform and its inverse, which is the same between
  /// two conjugations, share their kernels.
  static Map<T> scaled(double re, double im) {
    return [=](Call& call) {
      const auto slot = call.value(Complex(static_cast<T>(re), static_cast<T>(im)), "scale");
      return [=](Frame& frame, const Position&, const Split<T>& z) -> Split<T> {
        const Val<Complex> scale = frame.value(slot);
        return {z.re * scale.real(), z.im * scale.imag()};
      };
    };
  }

  /// Multiplies by a table: one that follows the axis, or else one of the axis and all that is inside it.
  static Map<T> times(const Region& table, bool spans_inner = false) {
    return [&table, spans_inner](Call& call) {
      call.key(spans_inner);
      const auto slot = call.read<Complex>(table, algo::Reach::anywhere, "factors");
      return [=](Frame& frame, const Position& at, const Split<T>& z) {
        return z * parts_of<T>(frame.read(slot)[spans_inner ? at.j * at.stride + at.inner : at.j]);
      };
    };
  }

  /// Zeros from `length` on. They too load an element of their line, which spares a branch.
  static Source<T> zero_padded(const Source<T>& source, int length) {
    return [=](Call& call) {
      call.key(length);
      return [length, load = source.bind(call)](Frame& frame, const Position& at) -> Split<T> {
        const Split<T> z = load(frame, at.at(min(at.j, length - 1)));
        return {select(at.j < length, z.re, T{0}), select(at.j < length, z.im, T{0})};
      };
    };
  }

  /// The whole spectrum of a real line, from its first half.
  static Source<T> mirrored(const Source<T>& source, int length) {
    return [=](Call& call) {
      call.key(length);
      return [length, load = source.bind(call)](Frame& frame, const Position& at) -> Split<T> {
        const Split<T> z = load(frame, at.at(min(at.j, length - at.j)));
        return {z.re, select(at.j <= length / 2, z.im, -z.im)};
      };
    };
  }

  /// Drops the elements from `length` on.
  static Sink<T> truncated(const Sink<T>& sink, int length) {
    return [=](Call& call) {
      call.key(length);
      return [length, store = sink.bind(call)](Frame& frame, const Position& at, const Split<T>& z) {
        frame.builder().if_(at.j < length, [&] { store(frame, at, z); });
      };
    };
  }
};

}  // namespace kiln::detail::fft
