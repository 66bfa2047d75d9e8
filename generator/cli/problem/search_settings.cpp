// Reads the `Budget`, `Search` and `Device` of a T1 file.
#include "cli/problem/search_settings.hpp"

#include <algorithm>
#include <cmath>

#include "io/text.hpp"
#include "os/this_process.hpp"

namespace kiln::cli {
namespace {

using detail::join;

double number_from(const python::Expression& expression) {
  const python::Value value = expression.evaluate();
  return at_place(expression.place(), [&] { return value.real(); });
}

/// A search stops at the first limit that it reaches.
void add_limit(TuneOptions& options, std::string_view type, const Field& field, const ProblemSpace& space) {
  double amount = number_from(field.expression({}));
  if (amount <= 0) field.refuse("must be above 0");
  if (type == "TuningDuration") {
    options.seconds = std::min(options.seconds.value_or(amount), amount);
    return;
  }
  if (type == "ConfigurationFraction") {
    if (amount > 1) field.refuse("is a fraction, and must be at most 1");
    // The margin keeps 0.07 of 100 from being rounded up to 8.
    amount *= static_cast<double>(space.count()) * (1 - 1e-12);
  }
  const auto trials = static_cast<std::size_t>(std::clamp(std::ceil(amount), 1.0, 1e18));
  options.trials = std::min(options.trials.value_or(trials), trials);
}

std::shared_ptr<SearchStrategy> strategy_for(const Field& name, std::vector<std::string>& notes) {
  const std::string word = name ? detail::in_lower_case(name.text()) : "default";
  if (word == "deterministic" || word == "brute_force" || word == "exhaustive")
    return make_strategy("exhaustive");
  if (word == "random" || word == "random_sample") return make_strategy("random");
  if (word != "default")
    notes.push_back(join(name.place(), " is ", python::in_quotes(name.text()),
                         ", which Kiln lacks, so its default strategy searches"));
  return nullptr;
}

}  // namespace

TuneOptions search_options(const Field& file, const ProblemRequest& request, const ProblemSpace& space,
                           std::vector<std::string>& notes) {
  TuneOptions options{.seed = request.seed,
                      .poison = !request.no_poison,
                      .journal = request.journal,
                      .progress = request.progress};
  const Field search = file["Search"];
  search.allow_only({"Name", "Attributes"});
  options.strategy =
      request.strategy.empty() ? strategy_for(search["Name"], notes) : make_strategy(request.strategy);
  for (const Field& attribute : search["Attributes"].items()) {
    const std::string name = attribute["Name"].text();
    if (name == "max_fevals" || name == "time_limit") {
      add_limit(options, name == "time_limit" ? "TuningDuration" : "ConfigurationCount", attribute["Value"],
                space);
    } else {
      notes.push_back(
          join(attribute.place(), ", ", python::in_quotes(name), ", has no effect on Kiln's strategies"));
    }
  }
  for (const Field& limit : file["Budget"].items()) {
    if (!limit["Type"])
      limit["Type"].refuse("is missing; give TuningDuration, ConfigurationCount or ConfigurationFraction");
    add_limit(options,
              limit["Type"].one_of({"TuningDuration", "ConfigurationCount", "ConfigurationFraction"}),
              limit["BudgetValue"], space);
  }

  if (request.trials != 0 || !request.seconds.empty()) {
    options.trials.reset();
    options.seconds.reset();
  }
  if (request.trials != 0) options.trials = request.trials;
  if (!request.seconds.empty()) options.seconds = number_from({request.seconds, "--seconds", {}});
  if (!request.tolerance.empty()) options.tolerance = number_from({request.tolerance, "--tolerance", {}});
  if (request.workers != 0)
    options.workers = static_cast<int>(std::min<std::uint64_t>(request.workers, INT32_MAX));
  if (request.build_seconds != 0) options.build_seconds = static_cast<double>(request.build_seconds);
  if (request.run_seconds != 0) options.run_seconds = static_cast<double>(request.run_seconds);
  return options;
}

Device device_for(const Field& device) {
  if (!detail::os::environment_text("KILN_DEVICE").empty()) return default_device();
  device.allow_only({"Name", "PlatformId", "DeviceId"});
  if (const Field name = device["Name"]) {
    try {
      return find_device(name.text());
    } catch (const Error& error) {
      name.refuse(join("names no device here, so change it or set KILN_DEVICE: ", error.what()));
    }
  }
  for (const Field& id : {device["PlatformId"], device["DeviceId"]}) {
    if (id && id.number() != 0)
      id.refuse("is not supported, since the order of devices varies; give a Name, or set KILN_DEVICE");
  }
  return default_device();
}

}  // namespace kiln::cli
