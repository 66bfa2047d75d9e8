// `kiln devices`, which lists the devices and what they can do.
#include <kiln/runtime/device.hpp>

#include <algorithm>
#include <iomanip>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "tune/records/record_format.hpp"

namespace kiln::cli {
namespace {

using detail::records::kind_name;

std::vector<std::string> feature_names(const Target& target) {
  std::vector<std::string> names;
  if (target.fp16) names.emplace_back("fp16");
  if (target.fp64) names.emplace_back("fp64");
  if (target.int64_atomics) names.emplace_back("int64_atomics");
  if (target.images) names.emplace_back("images");
  if (target.subgroups) names.emplace_back("subgroups");
  if (target.subgroup_shuffles) names.emplace_back("subgroup_shuffles");
  if (target.subgroup_ballots) names.emplace_back("subgroup_ballots");
  if (target.subgroup_sizes != 0) names.emplace_back("subgroup_sizes");
  if (target.ptx != 0) names.emplace_back("ptx");
  return names;
}

Json describe_device(const Device& device, bool is_default) {
  const DeviceLimits& limits = device.limits();
  return {{"name", device.name()},
          {"platform", device.platform()},
          {"driver", device.driver()},
          {"kind", kind_name(device.target().kind)},
          {"default", is_default},
          {"features", feature_names(device.target())},
          {"limits",
           {{"compute_units", device.target().compute_units},
            {"group_size", limits.group_size},
            {"group_extents", limits.group_extents},
            {"local_memory", limits.local_memory},
            {"global_memory", limits.global_memory},
            {"allocation", limits.allocation},
            {"constant_memory", limits.constant_memory},
            {"constant_arguments", limits.constant_arguments},
            {"argument_bytes", limits.argument_bytes},
            {"address_bits", limits.address_bits}}}};
}

void print_device(std::ostream& out, const Device& device, bool is_default) {
  const DeviceLimits& limits = device.limits();
  const auto row = [&](const char* label) -> std::ostream& {
    return out << "\n    " << std::left << std::setw(17) << label;
  };
  out << "  " << device.name() << (is_default ? " (default)" : "");
  row("kind") << kind_name(device.target().kind) << ", " << device.target().compute_units
              << " compute units, " << limits.address_bits << "-bit addresses";
  row("driver") << device.driver();
  row("group size") << limits.group_size << ", within " << limits.group_extents[0] << " x "
                    << limits.group_extents[1] << " x " << limits.group_extents[2];
  row("local memory") << in_binary_units(limits.local_memory);
  row("global memory") << in_binary_units(limits.global_memory) << ", " << in_binary_units(limits.allocation)
                       << " in one array";
  row("constant memory") << in_binary_units(limits.constant_memory) << " in each of "
                         << limits.constant_arguments << " arguments";
  row("arguments") << in_binary_units(limits.argument_bytes);
  const std::string features = detail::join_each(feature_names(device.target()), " ");
  row("features") << (features.empty() ? "none" : features) << '\n';
}

class Devices final : public Command {
  void run(std::ostream& out, bool json) override {
    const Device chosen = default_device();
    const std::vector<Device> all = devices();
    if (json) {
      auto list = Json::array();
      for (const Device& device : all) list.push_back(describe_device(device, device == chosen));
      return print_json(out, {{"devices", list}});
    }
    for (auto first = all.begin(); first != all.end(); ++first) {
      if (std::ranges::find(all, first->platform(), &Device::platform) != first) continue;
      out << first->platform() << '\n';
      for (const Device& device : all)
        if (device.platform() == first->platform()) print_device(out, device, device == chosen);
    }
  }
};

const Add<Devices> devices_command("devices",
                                   "List the platforms and devices, their limits, and the default");

}  // namespace
}  // namespace kiln::cli
