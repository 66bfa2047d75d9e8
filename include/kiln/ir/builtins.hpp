// What the passes and the printer know of OpenCL's functions by name.
#pragma once

#include <initializer_list>
#include <string_view>

namespace kiln::detail {

inline constexpr const char* builtin_names[] = {
#define KILN_BUILTIN(name, ...) #name,
#include <kiln/ir/builtins.def>
};

constexpr bool is_builtin(std::string_view name) {
  const char initial = name[0];
  for (const char* builtin : builtin_names) {
    if (*builtin == initial && name == builtin) return true;
  }
  return false;
}

/// Whether an `External` of this name is one of the driver's subgroup functions.
constexpr bool needs_subgroups(std::string_view name) {
  for (const char* prefix : {"sub_group_", "intel_sub_group_", "get_sub_group_", "get_num_sub_groups",
                             "get_max_sub_group_size", "get_enqueued_num_sub_groups"}) {
    if (name.starts_with(prefix)) return true;
  }
  return false;
}

/// Whether an `External` of this name gives work-items different results for the same arguments.
constexpr bool differs_between_work_items(std::string_view name) {
  return name == "get_sub_group_id" || name == "get_sub_group_local_id" ||
         name.starts_with("sub_group_scan_");
}

}  // namespace kiln::detail
