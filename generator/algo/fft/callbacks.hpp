// The callbacks through which an FFT kernel loads and stores its elements.
#pragma once

#include <kiln/algo/fft.hpp>
#include <kiln/ir/shared_function.hpp>

#include "algo/fft/butterfly.hpp"
#include "algo/fft/tables.hpp"

namespace kiln::detail::fft {

/// An element of an array of the shape (any, length, stride), which is transformed along the middle axis.
struct AxisIndex {
  Val<std::size_t> outer;
  Val<int> j;
  Val<int> inner;
  int stride = 1;

  [[nodiscard]] Val<std::size_t> flat(int length) const {
    return outer * static_cast<std::size_t>(length * std::ptrdiff_t{stride}) +
           cast<std::size_t>(j * stride + inner);
  }
  [[nodiscard]] AxisIndex at(const Val<int>& other) const { return {outer, other, inner, stride}; }
};

/// The root with an `exponent` below `limit`, from a table that `Tables::roots` has made.
template <class T>
SplitComplex<T> root_of(const Global<const std::complex<T>>& roots, const Val<int>& exponent, int limit) {
  const auto e = cast<unsigned>(exponent);
  if (limit <= fine_roots) return parts_of<T>(roots[e]);
  return parts_of<T>(roots[e % unsigned{fine_roots}]) *
         parts_of<T>(roots[unsigned{fine_roots} + e / unsigned{fine_roots}]);
}

/// A real line of 2 h numbers is transformed as h complex ones. This joins their results `z` at k and
/// `mirror` at h - k into twice the real line's, where `root` is the k-th of 2 h. It also undoes that.
template <class T>
std::pair<SplitComplex<T>, SplitComplex<T>> unpacked(const SplitComplex<T>& z, const SplitComplex<T>& mirror,
                                                     const SplitComplex<T>& root) {
  const SplitComplex<T> even = z + mirror.conjugate(), odd = rotated((z - mirror.conjugate()) * root, 1, 4);
  return {even + odd, (even - odd).conjugate()};
}

/// A piece of a kernel. `bind` adds its arguments, and the numbers that it bakes in, to a call, and returns
/// the function that records it.
template <class Signature>
class Callback {
 public:
  using Function = SharedFunction<Signature>;

  template <std::invocable<Call&> Bind>
  Callback(Bind bind)
      : bind_([bind = std::move(bind)](Call& call) -> Function {
          call.key_type<Bind>();
          return bind(call);
        }) {}

  [[nodiscard]] Function bind(Call& call) const { return bind_(call); }

 private:
  SharedFunction<Function(Call&)> bind_;
};

template <class T>
using LoadCallback = Callback<SplitComplex<T>(Frame&, const AxisIndex&)>;
template <class T>
using StoreCallback = Callback<void(Frame&, const AxisIndex&, const SplitComplex<T>&)>;
template <class T>
using MapCallback = Callback<SplitComplex<T>(Frame&, const AxisIndex&, const SplitComplex<T>&)>;

/// A user's hook in one call.
template <class Element>
struct HookUse {
  const FftHook<Element>* code = nullptr;  ///< Null where no hook can be, as between two passes.
  const Region* output = nullptr;          ///< Of the whole transform.

  [[nodiscard]] auto bind(Call& call) const {
    if (code == nullptr) call.key(false);
    return code != nullptr ? code->bind(call, *output) : typename FftHook<Element>::Bound();
  }
};

/// Real data, Bluestein's chirps, the direction, the scaling and the user's hooks all wrap a load or a store,
/// so none of them needs a kernel of its own. The regions and hooks must outlive the callbacks.
template <class T>
struct Callbacks {
  using Complex = std::complex<T>;

  template <class Element = Complex>
  static LoadCallback<T> reader(const Region& region, int length, HookUse<Element> hook = {}) {
    return [&region, length, hook](Call& call) {
      call.key(length);
      const auto slot = call.read<Element>(region);
      const auto apply = hook.bind(call);
      return [=](Frame& frame, const AxisIndex& at) -> SplitComplex<T> {
        const Val<std::size_t> index = at.flat(length);
        const Val<Element> x = frame.read(slot)[index];
        return parts_of(Val<Complex>(apply ? apply(frame, x, index) : x));
      };
    };
  }

  template <class Element = Complex>
  static StoreCallback<T> writer(const Region& region, int length, HookUse<Element> hook = {}) {
    return [&region, length, hook](Call& call) {
      call.key(length);
      const auto slot = call.write<Element>(region);
      const auto apply = hook.bind(call);
      return [=](Frame& frame, const AxisIndex& at, const SplitComplex<T>& z) {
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

  static LoadCallback<T> after(const LoadCallback<T>& source, const MapCallback<T>& map) {
    return [=](Call& call) {
      const auto load = source.bind(call);
      return [load, apply = map.bind(call)](Frame& frame, const AxisIndex& at) {
        return apply(frame, at, load(frame, at));
      };
    };
  }

  static StoreCallback<T> before(const MapCallback<T>& map, const StoreCallback<T>& sink) {
    return [=](Call& call) {
      const auto store = sink.bind(call);
      return [store, apply = map.bind(call)](Frame& frame, const AxisIndex& at, const SplitComplex<T>& z) {
        store(frame, at, apply(frame, at, z));
      };
    };
  }

  /// Scales each part. The factors are arguments, so a transform and its inverse, which is the same between
  /// two conjugations, share their kernels.
  static MapCallback<T> scaled(double re, double im) {
    return [=](Call& call) {
      const auto slot = call.value(Complex(static_cast<T>(re), static_cast<T>(im)), "scale");
      return [=](Frame& frame, const AxisIndex&, const SplitComplex<T>& z) -> SplitComplex<T> {
        const Val<Complex> scale = frame.value(slot);
        return {z.re * scale.real(), z.im * scale.imag()};
      };
    };
  }

  /// Multiplies by a table: one that follows the axis, or else one of the axis and all that is inside it.
  static MapCallback<T> times(const Region& table, bool spans_inner = false) {
    return [&table, spans_inner](Call& call) {
      call.key(spans_inner);
      const auto slot = call.read<Complex>(table, algo::Reach::anywhere, "factors");
      return [=](Frame& frame, const AxisIndex& at, const SplitComplex<T>& z) {
        return z * parts_of<T>(frame.read(slot)[spans_inner ? at.j * at.stride + at.inner : at.j]);
      };
    };
  }

  /// Zeros from `length` on. They too load an element of their line, which spares a branch.
  static LoadCallback<T> zero_padded(const LoadCallback<T>& source, int length) {
    return [=](Call& call) {
      call.key(length);
      return [length, load = source.bind(call)](Frame& frame, const AxisIndex& at) -> SplitComplex<T> {
        const SplitComplex<T> z = load(frame, at.at(min(at.j, length - 1)));
        return {select(at.j < length, z.re, T{0}), select(at.j < length, z.im, T{0})};
      };
    };
  }

  /// The whole spectrum of a real line, from its first half.
  static LoadCallback<T> mirrored(const LoadCallback<T>& source, int length) {
    return [=](Call& call) {
      call.key(length);
      return [length, load = source.bind(call)](Frame& frame, const AxisIndex& at) -> SplitComplex<T> {
        const SplitComplex<T> z = load(frame, at.at(min(at.j, length - at.j)));
        return {z.re, select(at.j <= length / 2, z.im, -z.im)};
      };
    };
  }

  /// The `half` points whose transform is a real line in pairs, from the `half + 1` of its spectrum.
  static LoadCallback<T> packed(const LoadCallback<T>& source, int half, const Region& roots) {
    return [=, &roots](Call& call) {
      call.key(half);
      const auto slot = call.read<Complex>(roots, algo::Reach::anywhere, "real_roots");
      return [=, load = source.bind(call)](Frame& frame, const AxisIndex& at) {
        // The two ends of a real line's spectrum have no imaginary part, whatever is stored there.
        const auto point = [&](const Val<int>& j) -> SplitComplex<T> {
          const SplitComplex<T> z = load(frame, at.at(j));
          return {z.re, select(at.j == 0, T{0}, z.im)};
        };
        return unpacked(point(at.j), point(half - at.j), root_of(frame.read(slot).data(), at.j, half)).first;
      };
    };
  }

  /// Drops the elements from `length` on.
  static StoreCallback<T> truncated(const StoreCallback<T>& sink, int length) {
    return [=](Call& call) {
      call.key(length);
      return [length, store = sink.bind(call)](Frame& frame, const AxisIndex& at, const SplitComplex<T>& z) {
        frame.builder().if_(at.j < length, [&] { store(frame, at, z); });
      };
    };
  }
};

}  // namespace kiln::detail::fft
