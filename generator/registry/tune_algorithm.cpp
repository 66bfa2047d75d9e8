// Checks the arguments of `tune_algorithm`, and starts the algorithm's search.
#include <kiln/registry/tune_algorithm.hpp>

#include "registry/algorithms.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::algo {
namespace {

std::string one_of(const std::vector<std::string>& words) {
  std::string text = words.front();
  for (std::size_t i = 1; i < words.size(); ++i) text += (i + 1 < words.size() ? ", " : " or ") + words[i];
  return text;
}

}  // namespace

std::string registered_names() {
  std::vector<std::string> names;
  for (const RegisteredAlgorithm& algorithm : registered_algorithms()) names.push_back(algorithm.name);
  return one_of(names);
}

const RegisteredAlgorithm& registered_algorithm(std::string_view name) {
  const auto all = registered_algorithms();
  if (const auto found = std::ranges::find(all, name, &RegisteredAlgorithm::name); found != all.end())
    return *found;
  throw UsageError(join("there is no algorithm '", name, "' to tune; the names are ", registered_names()));
}

TuneResult tune_registered(const Queue& queue, std::string_view name, const ProblemShape& shape,
                           const AlgorithmTuneOptions& options, const char* worker_clue) {
  const RegisteredAlgorithm& algorithm = registered_algorithm(name);
  const bool has_own_shape = algorithm.has_own_shape();
  const std::vector<std::string> types = has_own_shape ? algorithm.types : std::vector<std::string>{"float"};
  if (std::ranges::count(types, options.type) == 0)
    throw UsageError(join(name, " has no type '", options.type, "' to tune; give ", one_of(types)));

  const std::size_t rank = has_own_shape ? algorithm.usual_on_gpu.sizes().size() : 1,
                    least = has_own_shape ? 1 : 4096;
  const auto is_allowed = [&](std::size_t size) { return size >= least && size <= std::size_t{1} << 30U; };
  if (shape.sizes().size() != rank || !std::ranges::all_of(shape.sizes(), is_allowed)) {
    throw UsageError(join(name, " cannot be tuned for the shape {", shape.to_string(), "}; give ", rank,
                          rank == 1 ? " size" : " sizes", " from ", least, " to 2^30"));
  }
  // The library's policies are all safe to run, and each worker process would copy the arrays.
  const TuneOptions search{.trials = options.trials,
                           .seconds = options.seconds,
                           .poison = false,
                           .isolation = Isolation::none,
                           .resume = false,
                           .progress = options.progress,
                           .priors = options.priors};
  return algorithm.tune({queue, algorithm.record_for(options.type), options.type,
                         has_own_shape ? shape : ProblemShape{std::bit_floor(shape[0])}, search,
                         worker_clue});
}

}  // namespace kiln::detail::algo
