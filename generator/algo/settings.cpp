#include "algo/settings.hpp"

#include <kiln/tune/records.hpp>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "algo/workspace.hpp"

namespace kiln::detail::algo {

std::string_view record_name(Tunable algorithm) {
  constexpr std::array names{"reduce", "kiln.reduce_rows", "kiln.reduce_columns", "kiln.histogram",
                             "scan",   "kiln.copy_if",     "kiln.radix_sort",     "kiln.merge_sort"};
  return names.at(static_cast<std::size_t>(algorithm));
}

void pin(const Queue& queue, Tunable algorithm, Configuration configuration) {
  workspace_of(queue).pinned[algorithm] = std::move(configuration);
}

void offer_settings(const Queue& queue, Tunable algorithm, std::size_t size,
                    FunctionRef<bool(Settings)> take) {
  const auto& pinned = workspace_of(queue).pinned;
  if (const auto found = pinned.find(algorithm); found != pinned.end()) {
    take({found->second});
  } else {
    std::ignore = library_records().find(queue, record_name(algorithm), {size}, [&](const Choice& choice) {
      return take({choice.configuration()});
    });
  }
}

int Settings::value_or(std::string_view name, int otherwise) const {
  const auto& all = configuration.settings();
  const auto found = std::ranges::find(all, name, &Configuration::Setting::name);
  return found != all.end() ? found->value : otherwise;
}

}  // namespace kiln::detail::algo
