#pragma once

#include <kiln/algo/policy.hpp>
#include <kiln/ir/function_ref.hpp>
#include <kiln/tune/configuration.hpp>

#include <concepts>
#include <cstddef>
#include <optional>
#include <string_view>

namespace kiln::detail::algo {

/// The name of an algorithm's records, whose shape is a number of elements.
std::string_view record_name(Tunable algorithm);

/// For tuning and tests: takes the place of records on this queue. No other thread may be using the queue.
void pin(const Queue& queue, Tunable algorithm, Configuration configuration);

/// The parameters of a record, which may lack some.
struct Settings {
  const Configuration& configuration;

  [[nodiscard]] int value_or(std::string_view name, int otherwise) const;
};

/// Offers what was pinned, or else the records from the closest on, until `take` agrees to one.
void offer_settings(const Queue& queue, Tunable algorithm, std::size_t size,
                    FunctionRef<bool(Settings)> take);

/// The first policy that `read` makes of those settings, or else `usual`. It refuses with `std::nullopt`.
template <class Policy, std::invocable<Settings> Read>
Policy tuned_policy(const Queue& queue, Tunable algorithm, std::size_t size, const Policy& usual,
                    const Read& read) {
  std::optional<Policy> policy;
  offer_settings(queue, algorithm, size, [&](Settings settings) {
    policy = read(settings);
    return policy.has_value();
  });
  return policy.value_or(usual);
}

}  // namespace kiln::detail::algo
