// gemm, the matrix product, with its options, epilogues and semirings.
#pragma once

#include <kiln/algo/gemm/policy.hpp>
#include <kiln/algo/hook.hpp>
#include <kiln/group/matrix_tile.hpp>
#include <kiln/group/operators.hpp>
#include <kiln/runtime/array_view.hpp>

#include <complex>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>

namespace kiln {

/// What `gemm` multiplies: `half`, `bfloat16`, `float`, `double`, or a `std::complex` of the last two.
template <class T>
concept GemmElement = detail::ShortFloat<T> || std::same_as<T, float> || std::same_as<T, double> ||
                      std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// The options of `gemm`. `Sum` is the type of the sums, `SumOf` the factors' type.
template <class Sum>
struct GemmOptions {
  Sum alpha = 1;             ///< Multiplies the product. If it is 0, A and B are not read.
  Sum beta = 0;              ///< Multiplies the old C. If it is 0, C is not read.
  bool conjugate_a = false;  ///< Whether to conjugate a complex A.
  bool conjugate_b = false;  ///< Whether to conjugate a complex B.
  bool tf32 = false;         ///< Whether tensor cores may round `float` factors to 11 significant bits.
  /// Replaces the tuned policy. One that the device cannot launch throws a `LimitError`.
  std::optional<GemmPolicy> policy{};  // NOLINT(readability-redundant-member-init): it may be left out.
};

/// Which element of C an epilogue is given.
struct GemmIndex {
  Val<int> batch;   ///< Which matrix of a batch, or else 0.
  Val<int> row;     ///< The row, counted from 0.
  Val<int> column;  ///< The column, counted from 0.
};

/// Replaces 0, `+` and `*` in `gemm`. `Semiring{INFINITY, Minimum(), Plus()}` gives shortest paths.
template <std::floating_point T, class Add, class Multiply>
struct Semiring {
  T zero;             ///< The neutral element of `add`.
  Add add;            ///< Combines two `Val`s. It must be associative and commutative.
  Multiply multiply;  ///< Combines an element of A with one of B.
};
/// Deduces the types from the three members.
template <class T, class Add, class Multiply>
Semiring(T, Add, Multiply) -> Semiring<T, Add, Multiply>;

namespace detail::product {

template <class Sum>
struct ErasedSemiring {
  using Operator = FunctionRef<Val<Sum>(const Val<Sum>&, const Val<Sum>&)>;
  Sum zero;
  Operator add;
  Operator multiply;
};

/// It takes a sum, and then its batch, row and column.
template <class Sum>
using Epilogue = algo::Hook<Val<Sum>, Val<Sum>, Val<int>, Val<int>, Val<int>>;

/// No epilogue, or one with its arguments. It borrows `function`.
template <class Sum>
Epilogue<Sum> epilogue_of() {
  return {};
}
template <class Sum, class F, class... Args>
Epilogue<Sum> epilogue_of(const F& function, const Args&... arguments) {
  const auto at_index = [&](const Val<Sum>& x, const Val<int>& batch, const Val<int>& row,
                            const Val<int>& column, auto... extra) -> Val<Sum> {
    return function(x, GemmIndex{batch, row, column}, std::move(extra)...);
  };
  return {at_index, arguments...};
}

struct Views {
  const StridedLayout& c;
  const StridedLayout& a;
  const StridedLayout& b;
  bool is_batched;
};

/// Compiled in the library for each type of factors. C holds `T` or `SumOf<T>`. The semiring may be null.
// `Sum` is a parameter because GCC and Clang would spell `SumOf<T>` differently in the symbol.
template <class T, class Sum>
GemmPolicy multiply(const Views& views, const GemmOptions<Sum>& options, const ErasedSemiring<Sum>* semiring,
                    const Epilogue<Sum>& epilogue);

template <class T, std::size_t Rank>
using Factor = std::type_identity_t<ArrayView<const T, Rank>>;

}  // namespace detail::product

/// Queues `c = alpha * a * b + beta * c`, and returns the policy that it chose. Views of rank 3 are batches,
/// counted by their first index. `fused` may be an epilogue and its arguments. Each element `x` is then
/// stored as `epilogue(x, GemmIndex, arguments...)`, with arrays as `Span`s and values as `Val`s.
template <GemmElement T, std::size_t Rank, class... Fused>
  requires(Rank == 2 || Rank == 3)
GemmPolicy gemm(const ArrayView<T, Rank>& c, const detail::product::Factor<T, Rank>& a,
                const detail::product::Factor<T, Rank>& b, const GemmOptions<SumOf<T>>& options = {},
                const Fused&... fused) {
  return detail::product::multiply<T, SumOf<T>>({layout_of(c), layout_of(a), layout_of(b), Rank == 3},
                                                options, nullptr,
                                                detail::product::epilogue_of<SumOf<T>>(fused...));
}

/// Multiplies narrow factors into a C that holds their sums: `half` or `bfloat16` into `float`, or
/// `std::int8_t` into `std::int32_t`.
template <class Narrow, std::size_t Rank, class... Fused, class T = std::remove_const_t<Narrow>>
  requires((detail::ShortFloat<T> || std::same_as<T, std::int8_t>) && (Rank == 2 || Rank == 3))
GemmPolicy gemm(const ArrayView<SumOf<std::remove_const_t<Narrow>>, Rank>& c,
                const ArrayView<Narrow, Rank>& a,
                const detail::product::Factor<std::remove_const_t<Narrow>, Rank>& b,
                const GemmOptions<SumOf<std::remove_const_t<Narrow>>>& options = {}, const Fused&... fused) {
  return detail::product::multiply<T, SumOf<T>>({layout_of(c), layout_of(a), layout_of(b), Rank == 3},
                                                options, nullptr,
                                                detail::product::epilogue_of<SumOf<T>>(fused...));
}

/// Multiplies in a semiring. `alpha` and `beta` keep their ordinary meaning.
template <GemmElement T, std::size_t Rank, class Add, class Multiply, class Zero, class... Fused>
  requires(std::floating_point<T> && (Rank == 2 || Rank == 3))
GemmPolicy gemm(const Semiring<Zero, Add, Multiply>& semiring, const ArrayView<T, Rank>& c,
                const detail::product::Factor<T, Rank>& a, const detail::product::Factor<T, Rank>& b,
                const GemmOptions<SumOf<T>>& options = {}, const Fused&... fused) {
  // Each part of a split product starts from `zero`, so any other number would be added many times.
  if ((std::same_as<Add, Plus> || std::same_as<Add, std::plus<>>) && semiring.zero != 0)
    throw UsageError("the zero of a semiring that adds is 0; add another number in an epilogue");
  const detail::product::ErasedSemiring<T> erased{static_cast<T>(semiring.zero), semiring.add,
                                                  semiring.multiply};
  return detail::product::multiply<T, SumOf<T>>({layout_of(c), layout_of(a), layout_of(b), Rank == 3},
                                                options, &erased, detail::product::epilogue_of<T>(fused...));
}

}  // namespace kiln
