// The algorithms cut down or pass over a record that does not suit, so a bad one would only cost speed.
#include <doctest/doctest.h>

#include "algo/gemm/policy.hpp"
#include "algo/sort/policy.hpp"
#include "registry/algorithms.hpp"
#include "tune/records/record_format.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace kiln::detail {
namespace {

template <class Policy>
Policy configured(const Policy& usual, const Configuration& given) {
  const std::optional<Policy> policy = algo::configured(usual, given);
  CHECK(policy.has_value());
  return policy.value_or(usual);
}

using records::TuningRecord;

/// The least and the most that the algorithm takes unchanged, and whether it takes only powers of two.
struct Allowed {
  int least;
  int most;
  bool is_power = true;
};
using Parameters = std::map<std::string, Allowed>;

void check_parameters(const TuningRecord& record, const Parameters& parameters) {
  CHECK(record.configuration.settings().size() == parameters.size());
  for (const auto& [name, allowed] : parameters) {
    INFO(name);
    const int value = record.configuration[name];
    CHECK(value == std::clamp(value, allowed.least, allowed.most));
    CHECK((!allowed.is_power || std::has_single_bit(static_cast<unsigned>(value))));
  }
}

void check_record(const TuningRecord& record) {
  const Configuration& given = record.configuration;
  const std::map<std::string, product::ElementTraits> products{
      {"kiln.gemm_half", product::traits_of<half>(record.target, TensorCores::exact, false)},
      {"kiln.gemm_tf32", product::traits_of<float>(record.target, TensorCores::tf32, false)}};
  if (products.contains(record.kernel)) {
    CHECK(record.shape.sizes().size() == 3);
    CHECK(is_usable(configured(GemmPolicy{}, given), products.at(record.kernel), record.target));
    return;
  }
  CHECK(record.shape.sizes().size() == 1);
  if (record.kernel == "kiln.merge_sort") {
    CHECK(fits(configured(sorting::MergePolicy{}, given), record.target, {4}));
  } else {
    REQUIRE_MESSAGE(record.kernel.starts_with("kiln.reduce_"), "add the limits of this policy to the test");
    check_parameters(record,
                     {{"group", {32, 256}}, {"loads", {1, 32}}, {"groups_per_unit", {1, 1024, false}}});
  }
}

TEST_CASE("each shipped record is one that its algorithm takes unchanged on the record's device") {
  std::set<std::string> keys;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(KILN_SOURCE_DIR "/generator")) {
    if (entry.path().filename() != "records.json") continue;
    std::ifstream file(entry.path());
    const std::string text(std::istreambuf_iterator<char>(file), {});
    for (const TuningRecord& record : records::parse_records(text, entry.path().string())) {
      INFO(record.kernel, " at ", record.shape.to_string());
      const auto is_its = [&](const auto& row) { return record.kernel.starts_with(row.record); };
      CHECK(std::ranges::any_of(algo::registered_algorithms(), is_its));
      check_record(record);
      CHECK(keys.insert(key_of(record)).second);
      CHECK_FALSE(record.is_migrated);
    }
  }
  CHECK_FALSE(keys.empty());
}

}  // namespace
}  // namespace kiln::detail
