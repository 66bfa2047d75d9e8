#pragma once

#include <kiln/algo/gemm/policy.hpp>
#include <kiln/algo/hook.hpp>
#include <kiln/group/matrix_tile.hpp>
#include <kiln/group/operators.hpp>
#include <kiln/runtime/array_view.hpp>

#include <complex>
#include <concepts>
#include <functional>
#include <optional>
#include <tuple>

namespace kiln {

template <class T>
concept GemmElement = std::same_as<T, half> || std::same_as<T, float> || std::same_as<T, double> ||
                      std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class Sum>
struct GemmOptions {
  Sum alpha = 1;  ///< If it is 0, A and B are not read.
  Sum beta = 0;   ///< If it is 0, C is not read.
  bool conjugate_a = false;
  bool conjugate_b = false;
  bool tf32 = false;  ///< Whether tensor cores may round `float` factors to 11 significant bits.
  /// In place of the tuned one.
  std::optional<GemmPolicy> policy{};  // NOLINT(readability-redundant-member-init): it may be left out.
};

/// Which element of C an epilogue is given.
struct GemmIndex {
  Val<int> batch;
  Val<int> row;
  Val<int> column;
};

/// What stands in for 0, `+` and `*`. `add` is associative and commutative, and `zero` is its neutral
/// element.
template <std::floating_point T, class Add, class Multiply>
struct Semiring {
  T zero;
  Add add;
  Multiply multiply;
};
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

/// The library holds this for each `GemmElement`. C holds `T` or its sums. The semiring may be null.
template <class T>
GemmPolicy multiply(const Views& views, const GemmOptions<SumOf<T>>& options,
                    const ErasedSemiring<SumOf<T>>* semiring, const Epilogue<SumOf<T>>& epilogue);

template <class T, std::size_t Rank>
using Factor = std::type_identity_t<ArrayView<const T, Rank>>;

}  // namespace detail::product

/// Queues `c = alpha * a * b + beta * c`, and returns the policy that it chose. Views of rank 3 are batches,
/// counted by their first index. `fused` is nothing, or an epilogue and then arrays and values for it: what
/// is stored is `epilogue(x, GemmIndex, arguments...)`, with each array as a `Span` and each value as a
/// `Val`.
template <GemmElement T, std::size_t Rank, class... Fused>
  requires(Rank == 2 || Rank == 3)
GemmPolicy gemm(const ArrayView<T, Rank>& c, const detail::product::Factor<T, Rank>& a,
                const detail::product::Factor<T, Rank>& b, const GemmOptions<SumOf<T>>& options = {},
                const Fused&... fused) {
  return detail::product::multiply<T>({layout_of(c), layout_of(a), layout_of(b), Rank == 3}, options, nullptr,
                                      detail::product::epilogue_of<SumOf<T>>(fused...));
}

/// The same, with factors of `half` whose sums are kept as they are.
template <std::size_t Rank, class... Fused>
  requires(Rank == 2 || Rank == 3)
GemmPolicy gemm(const ArrayView<float, Rank>& c, const detail::product::Factor<half, Rank>& a,
                const detail::product::Factor<half, Rank>& b, const GemmOptions<float>& options = {},
                const Fused&... fused) {
  return detail::product::multiply<half>({layout_of(c), layout_of(a), layout_of(b), Rank == 3}, options,
                                         nullptr, detail::product::epilogue_of<float>(fused...));
}

/// The same, with the product taken in a semiring. `alpha` and `beta` keep their ordinary meaning.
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
  return detail::product::multiply<T>({layout_of(c), layout_of(a), layout_of(b), Rank == 3}, options, &erased,
                                      detail::product::epilogue_of<T>(fused...));
}

}  // namespace kiln
