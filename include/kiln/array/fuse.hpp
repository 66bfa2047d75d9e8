// fuse, which runs several assignments and reductions in one launch.
#pragma once

#include <kiln/algo/output.hpp>
#include <kiln/algo/reduce/fold.hpp>
#include <kiln/array/assignment.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <tuple>
#include <utility>

namespace kiln {

/// A reduction into one element on the device, put off until `fuse` runs it. Made by `assign_reduction`.
template <class T, class Op>
struct [[nodiscard]] ReductionAssignment {
  detail::lazy::Statement statement;  ///< For Kiln's own layers.
  detail::Region result;              ///< For Kiln's own layers.
  T identity;                         ///< The neutral element of `op`.
  Op op;                              ///< Combines two elements.
};

/// For `fuse`: reduces `source` into `target`, a `DeviceScalar` or a slice of one element. `op` must be
/// associative and commutative, with `identity` as its neutral element.
template <detail::lazy::Destination Target, detail::Elementwise Source,
          OperatorOn<detail::lazy::ElementOf<Target>> Op>
auto assign_reduction(Target&& target, const Source& source, const detail::algo::InitialFor<Target>& identity,
                      Op op) {
  using namespace detail::lazy;
  using T = ElementOf<Target>;
  const T& neutral = identity;
  if constexpr (detail::Number<T> && std::same_as<Op, Plus>) {
    if (neutral != T{})
      throw UsageError(
          "assign_reduction starts each work-item from its identity, which for Plus is 0; add the rest "
          "afterwards");
  }
  return ReductionAssignment<T, Op>{Statement::reduction(target_term(target), converted<T>(source)),
                                    detail::region_of(target), neutral, std::move(op)};
}

/// For `fuse`: sets the one element of `target` to the sum of `source`, as `sum` takes it.
template <detail::lazy::Destination Target>
auto assign_sum(Target&& target, const detail::Elementwise auto& source) {
  return kiln::assign_reduction(target, source, {}, detail::algo::Summing());
}

/// For `fuse`: sets the one element of `target` to the least element of `source`, which must not be empty.
template <detail::lazy::Destination Target>
auto assign_min(Target&& target, const detail::Elementwise auto& source) {
  using T = detail::lazy::ElementOf<Target>;
  auto made = kiln::assign_reduction(target, source, detail::algo::identity_of<T, Minimum>(), Minimum());
  detail::algo::require_elements("assign_min", made.statement.source.size());
  return made;
}

/// For `fuse`: sets the one element of `target` to the greatest element of `source`, which must not be empty.
template <detail::lazy::Destination Target>
auto assign_max(Target&& target, const detail::Elementwise auto& source) {
  using T = detail::lazy::ElementOf<Target>;
  auto made = kiln::assign_reduction(target, source, detail::algo::identity_of<T, Maximum>(), Maximum());
  detail::algo::require_elements("assign_max", made.statement.source.size());
  return made;
}

namespace detail::lazy {

template <class X>
concept Fusible = std::same_as<decltype(X::statement), Statement>;

inline std::tuple<> reductions_in(const Assignment& /*assignment*/) { return {}; }

template <class T, class Op>
auto reductions_in(const ReductionAssignment<T, Op>& given) {
  return std::tuple(algo::reduction(given.op, given.identity, given.result));
}

/// The body of a `fold` whose reductions are of the types `T...`.
template <class... T>
struct FusedBody {
  const Fusion& fusion;

  std::tuple<Val<T>...> operator()(const algo::At& at) const {
    Id reduced[sizeof...(T)] = {};
    fusion.record(at, reduced);
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple<Val<T>...>{value_in<T>(at.builder(), reduced[I])...};
    }(std::index_sequence_for<T...>());
  }
};

}  // namespace detail::lazy

/// Queues statements from `assign`, `assign_sum` and the like, as if in order. They share one launch, unless
/// their shapes differ, one needs another's reduction or other elements, or there are too many arguments.
template <detail::lazy::Fusible... Statements>
  requires(sizeof...(Statements) > 0)
void fuse(const Statements&... statements) {
  using namespace detail::lazy;
  const Statement untyped[] = {statements.statement...};
  if constexpr ((std::same_as<Statements, Assignment> && ...)) {
    run_assignments(untyped);
  } else if (const Fusion fusion(untyped); fusion.is_one_launch()) {
    const auto fold = [&]<class... Reductions>(const Reductions&... reductions) {
      const FusedBody<typename Reductions::value_type...> body{fusion};
      fusion.launch(
          [&](Call& call, std::size_t size) { detail::algo::fold(call, size, body, reductions...); });
    };
    std::apply(fold, std::tuple_cat(reductions_in(statements)...));
  } else if constexpr (sizeof...(Statements) > 1) {
    (kiln::fuse(statements), ...);
  }
}

/// The same for a list of assignments, such as a `std::vector`, whose length is known only at run time.
void fuse(std::span<const Assignment> assignments);

/// Queues assignments as if all their sources were read before any target is written, so that
/// `simultaneously(assign(a, b), assign(b, a))` swaps. They share one launch if `fuse` could give them one.
template <std::same_as<Assignment>... Assignments>
void simultaneously(const Assignment& first, const Assignments&... others) {
  const detail::lazy::Statement untyped[] = {first.statement, others.statement...};
  detail::lazy::run_simultaneously(untyped);
}
void simultaneously(std::span<const Assignment> assignments);

/// Says, in a line for each, which kernels `fuse` would launch for these statements, and why it splits them.
/// It builds and runs nothing, but takes the scratch memory that they need.
template <class... Statements>
  requires requires(const Statements&... statements) { kiln::fuse(statements...); }
[[nodiscard]] std::string explain(const Statements&... statements) {
  return detail::lazy::explanation_of([&] { kiln::fuse(statements...); });
}

}  // namespace kiln
