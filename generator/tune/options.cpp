// Checks `TuneOptions`, and implements the types that go in them.
#include <kiln/tune/options.hpp>

#include "runtime/text.hpp"

#include <algorithm>
#include <cmath>

namespace kiln {
namespace {

bool are_identical(const Device& a, const Device& b) {
  return a.name() == b.name() && a.platform() == b.platform() && a.driver() == b.driver() &&
         a.target() == b.target();
}

}  // namespace

std::vector<Device> identical_devices(const Device& device) {
  std::vector all{device};
  for (const Device& other : devices()) {
    if (other != device && are_identical(other, device)) all.push_back(other);
  }
  return all;
}

void detail::tuning::check_options(const Queue& queue, const TuneOptions& options) {
  const auto require = [](bool holds, const std::string& complaint) {
    if (!holds) throw UsageError("tune: " + complaint);
  };
  const auto require_count = [&](const char* name, auto count) {
    require(count >= 1, join(name, " is ", count, "; it must be at least 1"));
  };
  const auto require_time = [&](const char* name, double seconds) {
    require(seconds > 0, join(name, " must be a number above 0"));
  };
  require_count("trials", options.trials.value_or(1));
  require_count("repetitions", options.repetitions);
  require_count("finalists", options.finalists);
  require_count("workers", options.workers.value_or(1));
  require(options.workers.value_or(1) <= 256, "workers must be at most 256");
  require_time("seconds", options.seconds.value_or(1));
  require_time("build_seconds", options.build_seconds);
  require_time("run_seconds", options.run_seconds.value_or(1));
  const double tolerance = options.tolerance.value_or(0);
  require(std::isfinite(tolerance) && tolerance >= 0, "tolerance must be a finite number, 0 or more");
  require(!options.reference || options.expected.empty(), "both reference and expected are given; keep one");
  for (const Device& device : options.devices) {
    require(are_identical(device, queue.device()),
            join("times on ", device_text(device), " say nothing of the queue's ",
                 device_text(queue.device()), "; give devices from identical_devices(queue.device())"));
    require(std::ranges::count(options.devices, device) == 1, "devices lists one device twice; remove one");
  }
}

}  // namespace kiln
