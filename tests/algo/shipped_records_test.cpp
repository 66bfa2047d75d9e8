// The algorithms cut down or pass over a record that does not suit, so a bad one would only cost speed.
#include <doctest/doctest.h>

#include "algo/elementwise_policy.hpp"
#include "algo/fft_policy.hpp"
#include "algo/gemm_policy.hpp"
#include "algo/settings.hpp"
#include "algo/sort_policy.hpp"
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

using algo::ElementwiseForm;
using algo::Tunable;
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

std::map<std::string_view, Parameters> parameters_of_primitives() {
  constexpr Allowed group{32, 256}, groups{1, 1024, false};
  const Parameters sweep{{"group", group}, {"bytes", {16, 128}}, {"groups_per_unit", groups}};
  const Parameters segments{{"group", group}, {"loads", {1, 32}}, {"groups_per_unit", groups}};
  const Parameters scan{{"group", group},
                        {"bytes", {16, 256}},
                        {"groups_per_unit", {0, 1024, false}},
                        {"pause", {0, 10000, false}}};
  const Parameters statement{{"group", group}, {"bytes", {1, 512}}, {"runs", {1, 16}}};
  return {{record_name(Tunable::reduce), sweep},
          {record_name(Tunable::histogram), sweep},
          {record_name(Tunable::rows), segments},
          {record_name(Tunable::columns), segments},
          {record_name(Tunable::scan), scan},
          {record_name(Tunable::copy_if), scan},
          {record_name(ElementwiseForm::contiguous), statement},
          {record_name(ElementwiseForm::indexed), statement},
          {record_name(ElementwiseForm::transposed), statement}};
}

void check_record(const TuningRecord& record) {
  const Configuration& given = record.configuration;
  const std::map<std::string, product::Arithmetic> products{
      {"gemm_half", {"", 2, 4, true, true}},
      {"gemm_tf32", {"", 4, 4, true, true}},
      {"gemm_float", {"", 4, 4, false, true}},
      {"gemm_double", {"", 8, 8, true, true}},
      {"gemm_complex_float", {"", 8, 8, false, false}},
      {"gemm_complex_double", {"", 16, 16, false, false}}};
  if (products.contains(record.kernel)) {
    CHECK(record.shape.sizes().size() == 3);
    CHECK(is_usable(product::configured({}, given), products.at(record.kernel), record.target));
    return;
  }
  CHECK(record.shape.sizes().size() == 1);
  if (record.kernel == "fft_float" || record.kernel == "fft_double") {
    CHECK_NOTHROW(fft::choose_policy(Queue(), "", 1, fft::configured({}, given)));
  } else if (record.kernel == record_name(Tunable::radix_sort)) {
    const sorting::RadixPolicy policy{static_cast<sorting::RadixForm>(given["form"]), given["group"],
                                      given["items"], given["window"], given["ballots"] != 0};
    CHECK(fits(policy, record.target, 4));
  } else if (record.kernel == record_name(Tunable::merge_sort)) {
    CHECK(
        fits(sorting::MergePolicy{given["group"], given["items"], given["staged"] != 0}, record.target, {4}));
  } else {
    check_parameters(record, parameters_of_primitives().at(record.kernel));
  }
}

TEST_CASE("each shipped record is one that its algorithm takes unchanged on the record's device") {
  std::set<std::string> keys;
  for (const auto& entry : std::filesystem::directory_iterator(KILN_SOURCE_DIR "/generator/algo/records")) {
    std::ifstream file(entry.path());
    const std::string text(std::istreambuf_iterator<char>(file), {});
    for (const TuningRecord& record : records::parse_records(text, entry.path().string())) {
      INFO(record.kernel, " at ", record.shape.to_string());
      check_record(record);
      CHECK(keys.insert(key_of(record)).second);
      // A record serves all of an algorithm's kernels, so the hash of one would say nothing, and go stale.
      CHECK(record.source.empty());
    }
  }
  CHECK_FALSE(keys.empty());
}

}  // namespace
}  // namespace kiln::detail
