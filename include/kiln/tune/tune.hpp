// Searches a space for its fastest correct configuration.
#pragma once

#include <kiln/tune/candidate.hpp>
#include <kiln/tune/options.hpp>
#include <kiln/tune/result.hpp>
#include <kiln/tune/space.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

namespace kiln {
namespace detail::tuning {

/// Leads to the worker program of the package that the caller is built against. CMake gives its path; without
/// that, it is found from this header's. The address tells which shared library the caller is in.
#ifdef KILN_PACKAGE_WORKER
constexpr char worker_clue[] = KILN_PACKAGE_WORKER;
#else
constexpr char worker_clue[] = __FILE__;
#endif

struct Precedents;

/// A space and the function that makes its candidates, with their types erased. It does not own the function.
struct SearchProblem {
  ErasedSpace space;
  SharedFunction<Candidate(const ErasedSpace&, const int*)> make;  ///< Takes a valid configuration.
  const char* worker = nullptr;                                    ///< The caller's `worker_clue`.
  bool may_write_arrays = true;  ///< Whether the function can reach the arrays that its candidates take.
  const Precedents* precedents = nullptr;  ///< Only for a search whose winner becomes a record.
};

TuneResult search(const Queue& queue, const SearchProblem& problem, const TuneOptions& options);

template <class Instances, std::size_t instance, class Function>
Candidate make_instance(Function& make, const ErasedSpace& space, const int* values) {
  if constexpr (Instances::template takes_values<instance, Function>()) {
    static_assert(std::convertible_to<decltype(Instances::template apply<instance>(make, values)), Candidate>,
                  "kiln: the function given to tune must return candidate(kernel, grid, arguments...)");
    return Instances::template apply<instance>(make, values);
  } else {
    static_assert(std::is_invocable_r_v<Candidate, Function&, const Configuration&>,
                  "kiln: the function given to tune takes one argument for each param, in the order of the "
                  "search space, or else one const Configuration&");
    return make(space.configuration_of(values));
  }
}

template <class Constraints, class... Params, class Function>
SearchProblem problem_of(const SearchSpace<Constraints, Params...>& space, Function& function) {
  using Instances = InstancesOf<Constraints, Params...>;
  static constexpr auto table = []<std::size_t... instance>(std::index_sequence<instance...>) {
    using Maker = Candidate (*)(Function&, const ErasedSpace&, const int*);
    return std::array<Maker, sizeof...(instance)>{&make_instance<Instances, instance, Function>...};
  }(instance_indices<Instances>());
  const auto make = [&function](const ErasedSpace& erased, const int* values) {
    return table[Instances::find(values)](function, erased, values);
  };
  return {ErasedAccess::erased(space), make, worker_clue};
}

}  // namespace detail::tuning

/// Finds the fastest configuration that gives the right result. `make` takes one argument for each parameter,
/// or one `Configuration`, and returns a `candidate`; it is called on this thread only. Candidates run on
/// copies of their arrays; those that fail are recorded, and the search goes on. Throws a `TuneError` if none
/// passes, and a `UsageError` if the data cannot show which are right, or the others outvote the default.
template <class Constraints, class... Params, class Make>
[[nodiscard]] TuneResult tune(const Queue& queue, const SearchSpace<Constraints, Params...>& space, Make make,
                              const TuneOptions& options = {}) {
  return detail::tuning::search(queue, detail::tuning::problem_of(space, make), options);
}

/// The candidate that `make` gives for one configuration, with no search. Throws a `UsageError` unless the
/// space contains the configuration.
template <class Constraints, class... Params, class Make>
[[nodiscard]] Candidate candidate_at(const SearchSpace<Constraints, Params...>& space, Make make,
                                     const Configuration& configuration) {
  const auto problem = detail::tuning::problem_of(space, make);
  return problem.make(problem.space, problem.space.values_of(configuration).data());
}

}  // namespace kiln
