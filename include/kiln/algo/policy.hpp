// Policies: the numbers that change an algorithm's speed but not its result, and the records that hold them.
#pragma once

#include <kiln/ir/function_ref.hpp>
#include <kiln/tune/records.hpp>
#include <kiln/tune/tune.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/hana/unpack.hpp>

namespace kiln {
namespace detail::algo {

/// Calls `visit(name, field)` for each field of a reflected struct.
template <class Policy, class Visit>
constexpr void for_each_setting(Policy& policy, const Visit& visit) {
  namespace hana = boost::hana;
  hana::unpack(hana::accessors<std::remove_const_t<Policy>>(), [&](const auto&... member) {
    (visit(hana::first(member).c_str(), hana::second(member)(policy)), ...);
  });
}

/// `policy`, with the fields that `configuration` names, or nothing if a field cannot hold its value.
template <class Policy>
std::optional<Policy> configured(Policy policy, const Configuration& configuration) {
  bool fits = true;
  for_each_setting(policy, [&]<class Field>(std::string_view name, Field& field) {
    static_assert(tuning::fits_in_int(Field{}),
                  "kiln: a policy's fields are integers, booleans or enumerators");
    for (const Configuration::Setting& setting : configuration.settings()) {
      if (setting.name != name) continue;
      field = static_cast<Field>(setting.value);
      fits = fits && tuning::fits_in_int(field) && static_cast<int>(field) == setting.value;
    }
  });
  return fits ? std::optional(policy) : std::nullopt;
}

template <class Policy>
Configuration configuration_of(const Policy& policy) {
  std::vector<Configuration::Setting> settings;
  for_each_setting(
      policy, [&](const char* name, auto field) { settings.push_back({name, static_cast<int>(field)}); });
  return Configuration(std::move(settings));
}

/// Calls `take` with the queue's records under `name`. The last that it accepts is the closest usable one.
/// Records count only if their sizes are at most `reach` doublings from `shape`, in all.
/// During `tune_policy` it gets the configuration on trial, which may name only what `fields()` has.
void offer_configurations(const Queue& queue, std::string_view name, const ProblemShape& shape,
                          FunctionRef<Configuration()> fields, FunctionRef<bool(const Configuration&)> take,
                          double reach);

/// As `tuned_policy`, but empty if there is no valid record.
template <class Policy, class IsValid>
std::optional<Policy> find_policy(const Queue& queue, std::string_view name, const ProblemShape& shape,
                                  const Policy& usual, const IsValid& is_valid, double reach = 1e9) {
  std::optional<Policy> found;
  const auto take = [&](const Configuration& configuration) {
    const std::optional<Policy> policy = configured(usual, configuration);
    if (!policy || !is_valid(*policy)) return false;
    found = policy;
    return true;
  };
  offer_configurations(queue, name, shape, [&] { return configuration_of(usual); }, take, reach);
  return found;
}

TuneResult search_policy(const Queue& queue, std::string_view name, const tuning::ErasedSpace& space,
                         FunctionRef<void()> work, const TuneOptions& options, const char* worker_clue);

}  // namespace detail::algo

/// A struct of integers, booleans and enumerators, reflected as by `BOOST_HANA_DEFINE_STRUCT`.
template <class Policy>
concept TunablePolicy = boost::hana::Struct<Policy>::value && std::copyable<Policy>;

/// The policy of an algorithm: `usual`, with the fields of the closest record under `name` that `is_valid`
/// accepts. A record may come from another device, or from an older version of the algorithm, so `is_valid`
/// must check all that the algorithm relies on. With no valid record, it is `usual` itself.
template <TunablePolicy Policy, std::predicate<const Policy&> IsValid>
[[nodiscard]] Policy tuned_policy(const Queue& queue, std::string_view name, const ProblemShape& shape,
                                  const Policy& usual, const IsValid& is_valid) {
  return detail::algo::find_policy(queue, name, shape, usual, is_valid).value_or(usual);
}

/// Makes the algorithms on this queue read `records`, besides the user's folder and what Kiln ships, and
/// store their winners there. It replaces the records of an earlier call.
void use_records(const Queue& queue, const Records& records);

/// Searches `space` for the fastest policy of the algorithm that `work` calls, and stores the winner under
/// the shape that the algorithm asks for. `work` runs once for each configuration, which `tuned_policy` then
/// returns for `name`. Its launches are not run, but become a candidate for `tune`. So it throws a
/// `UsageError` if it reads from the device, or queues anything but fills, copies and `Call`s on `queue`.
template <class Constraints, class... Params>
TuneResult tune_policy(const Queue& queue, std::string_view name,
                       const SearchSpace<Constraints, Params...>& space, FunctionRef<void()> work,
                       const TuneOptions& options = {}) {
  return detail::algo::search_policy(queue, name, detail::tuning::ErasedAccess::erased(space), work, options,
                                     detail::tuning::worker_clue);
}

}  // namespace kiln
