// The algorithms cut down or pass over a record that does not suit, so a bad one would only cost speed.
#include <doctest/doctest.h>

#include "registry/algorithms.hpp"
#include "tune/records/record_format.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <string>
#include <vector>

namespace kiln::detail {
namespace {

using records::TuningRecord;

/// Only transposes have records. They take powers of two up to these.
void check_record(const TuningRecord& record) {
  REQUIRE_MESSAGE(record.kernel == "kiln.transpose", "add the limits of this policy to the test");
  CHECK(record.shape.sizes().size() == 1);
  CHECK(record.configuration.settings().size() == 3);
  for (const auto& [name, most] : {std::pair{"group", 256}, {"bytes", 512}, {"runs", 16}}) {
    const int value = record.configuration[name];
    CHECK((std::has_single_bit(static_cast<unsigned>(value)) && value <= most));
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
