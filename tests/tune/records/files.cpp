#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <thread>
#include <utility>

#include "os/file.hpp"
#include "os/this_process.hpp"
#include "sample_records.hpp"
#include "support/processes.hpp"
#include "support/setting.hpp"
#include "tune/records/helpers.hpp"
#include "tune/records/record_store.hpp"

namespace kiln::test::records {
namespace {

namespace fs = std::filesystem;
using detail::records::kernel_folder;
using detail::records::parse_records;
using detail::records::RecordsAccess;

TuningRecord numbered(int writer, int number) {
  TuningRecord record;
  record.kernel = "shared";
  record.created = "2026-01-01T00:00:00.000000Z";
  record.shape = {writer, number};
  record.configuration = Configuration({{"writer", writer}});
  return record;
}

detail::records::RecordStore::List stored(const Records& records, std::string_view kernel = "shared") {
  return RecordsAccess::store_of(records).of(kernel);
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

// version_1.json must never change: it stands for the files that users hold.
TEST_CASE("a file of version 1 opens, compiled in, and survives being written again") {
  REQUIRE(sample_records().size() == 1);
  CHECK(sample_records()[0] == read_text(KILN_SOURCE_DIR "/tests/tune/records/version_1.json"));
  const std::vector<TuningRecord> first = parse_records(sample_records()[0], "the sample");
  for (const auto& records : {first, parse_records(detail::records::print_records(first), "its copy")}) {
    REQUIRE(records.size() == 2);
    const TuningRecord& gemm = records[0];
    CHECK(gemm.kernel == "gemm");
    CHECK(gemm.shape == ProblemShape{4096, 4096, 1024});
    CHECK(gemm.configuration.to_string() == "tile=128 sums=double skew=-2");
    CHECK(gemm.configuration["sums"] == 1);
    CHECK(gemm.seconds == 0.00125);
    CHECK(gemm.flags == "-cl-mad-enable");
    CHECK(gemm.target == Target{.kind = DeviceKind::gpu,
                                .vendor = Vendor::nvidia,
                                .fp16 = true,
                                .fp64 = true,
                                .int64_atomics = true,
                                .images = true,
                                .ptx = 90,
                                .compute_units = 132,
                                .vector_bytes = 4,
                                .max_group_size = 1024,
                                .local_memory = 49152,
                                .math = Math::fast});
    CHECK(gemm.source == detail::stable_hash("foobar"));
    CHECK(records[1].shape[0] == 4294967297);
    CHECK(records[1].basis == detail::records::Basis::verified);
    CHECK(records[1].target == Target{.kind = DeviceKind::cpu});
  }
}

TEST_CASE("each kind of damage is named") {
  const std::string sound(sample_records()[0]);
  const std::pair<std::string, std::string> cases[] = {
      {"", "not JSON"},
      {sound.substr(0, sound.size() / 2), "at line"},
      {std::string(100000, '['), "nested too deeply"},
      {std::string("\xff\xfe{\0", 4), "'x.json' is in UTF-16 or UTF-32; save it in UTF-8"},
      {std::string("\0{\0}", 4), "is in UTF-16"},
      {std::string(64, '\0'), "is damaged"},
      {"[1, 2]", "not a file of records"},
      {replaced(sound, "0.00125", "1e999"), "not JSON"},
      {replaced(sound, "0.00125", "-1"), "in record 1, \"seconds\" must be"},
      {replaced(sound, "4294967297", "-4"), "in record 2, \"shape\" must be"},
      {replaced(sound, "4294967297", "1,1,1,1,1,1,1,1,1"), "at most 8 sizes"},
      {replaced(sound, "128", "12.8"), "\"tile\" must be a whole number"},
      {replaced(sound, "128", "4294967424"), "\"tile\" must be a whole number"},
      {replaced(sound, "\"driver\"", "\"diver\""), "\"driver\" is missing"},
      {replaced(sound, "06Z", "06+05:30"), "\"created\" must be a time in UTC"},
      {replaced(sound, "\"gpu\"", "\"tpu\""), "\"kind\" must be a known name"},
      {replaced(sound, "\"version\": 1", "\"version\": 2"), "version 2, and this release reads up to 1"}};
  for (const auto& [text, cause] : cases) {
    CHECK_THROWS_WITH_AS(parse_records(text, "'x.json'"), doctest::Contains(cause.c_str()), Error);
  }
}

TEST_CASE("a file opens with a byte order mark and the line endings of Windows") {
  std::string text = "\xef\xbb\xbf";
  for (const char c : sample_records()[0]) text += c == '\n' ? std::string("\r\n") : std::string(1, c);
  CHECK(parse_records(text, "").size() == 2);
}

TEST_CASE("readers and writers sweep the drafts of killed writers, and nothing else") {
  const Folder folder;
  const fs::path files = kernel_folder(folder.path, "shared");
  fs::create_directory(files);
  const auto left = [&](const char* name, int minutes) {
    write_text(files / name, "{");
    fs::last_write_time(files / name, fs::file_time_type::clock::now() - std::chrono::minutes(minutes));
    return files / name;
  };
  const fs::path in_use = left(".1123456789abcdef.tmp", 5), foreign = left(".notes.tmp", 500);
  const fs::path abandoned = left(".0123456789abcdef.tmp", 61);
  SUBCASE("a reader") { CHECK(stored(folder.open())->empty()); }
  SUBCASE("a writer") { write_record(folder.path, numbered(1, 1)); }
  SUBCASE("a merge") { CHECK(merge_into(files / "all.json", std::vector{numbered(1, 1)}) == 1); }
  CHECK_FALSE(fs::exists(abandoned));
  CHECK(fs::exists(in_use));
  CHECK(fs::exists(foreign));
}

TEST_CASE("merges into one file at once keep every record, and the file's permissions") {
  const Folder folder;
  const fs::path file = fs::path(folder.path) / "all.json";
  merge_into(file, std::vector{numbered(9, 9)});
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write);
  const fs::perms mode = fs::status(file).permissions();
  std::vector<std::jthread> writers;
  writers.reserve(4);
  for (int writer = 0; writer < 4; ++writer) {
    writers.emplace_back([&, writer] {
      for (int number = 0; number < 5; ++number) merge_into(file, std::vector{numbered(writer, number)});
    });
  }
  writers.clear();
  CHECK(detail::records::read_record_file(file).size() == 21);
  CHECK(fs::status(file).permissions() == mode);
  CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
}

TEST_CASE("a new record replaces the one with its key, but never a damaged or a newer file") {
  std::ostringstream log;
  spdlog::register_logger(
      std::make_shared<spdlog::logger>("kiln", std::make_shared<spdlog::sinks::ostream_sink_st>(log)));
  const std::string newer = R"({"format": "kiln-records", "version": 2, "entries": 7})";
  for (const std::string& spoilt : {std::string(R"({"format": "kiln-re)"), newer}) {
    const Folder folder;
    const fs::path files = kernel_folder(folder.path, "shared");
    TuningRecord record = numbered(1, 1);
    write_record(folder.path, record);
    const fs::path file = fs::directory_iterator(files)->path();
    write_text(file, spoilt);

    for (const int value : {2, 3}) {
      record.configuration = Configuration({{"writer", value}});
      RecordsAccess::store_of(folder.open()).add(record);
    }
    CHECK(read_text(file) == spoilt);
    CHECK(std::distance(fs::directory_iterator(files), {}) == 2);
    const Records records = folder.open();
    REQUIRE(stored(records)->size() == 1);
    CHECK(stored(records)->front()->configuration["writer"] == 3);
    REQUIRE(records.problems().size() == 1);
    check_mentions(records.problems()[0], {file.string(), spoilt == newer ? "newer Kiln" : "is damaged"});
    check_mentions(log.str(), {file.string()});
  }
  spdlog::drop("kiln");
}

constexpr int records_per_writer = 10;

// Writes records of its own, and one that all writers share. Writer 0 never stops.
TEST_CASE("subject: a writer of records" * doctest::skip()) {
  const fs::path folder = detail::os::path_of(detail::os::environment_text("KILN_TEST_FOLDER"));
  const int writer = std::stoi(detail::os::environment_text("KILN_TEST_WRITER"));
  for (int number = 1; writer == 0 || number <= records_per_writer; ++number) {
    REQUIRE_NOTHROW(write_record(folder, numbered(writer, number)));
    REQUIRE_NOTHROW(write_record(folder, numbered(9, 9)));
  }
}

TEST_CASE("eight processes write at once, one is killed, and no record is lost") {
  const Folder folder;
  constexpr int count = records_per_writer;
  write_record(folder.path, numbered(9, 9));
  const Setting where("KILN_TEST_FOLDER", folder.path.c_str());
  std::deque<Subject> writers;
  for (int writer = 0; writer < 8; ++writer) {
    const Setting which("KILN_TEST_WRITER", std::to_string(writer).c_str());
    writers.emplace_back("subject: a writer of records");
  }
  const auto holds = [](const Records& records, const ProblemShape& shape) {
    return std::ranges::count(*stored(records), shape, &TuningRecord::shape) == 1;
  };
  const auto check_holds = [&](const Records& records, const ProblemShape& shape) {
    CHECK(holds(records, shape));
    CHECK(records.problems() == std::vector<std::string>());
  };
  while (!holds(folder.open(), {0, count / 2}) && is_running(writers[0].id()))
    check_holds(folder.open(), {9, 9});  // While its file is being replaced.
  for (writers.pop_front(); !writers.empty(); writers.pop_front()) CHECK(writers.front().passes());

  const Records records = folder.open();
  check_holds(records, {9, 9});
  for (int writer = 0; writer < 8; ++writer) {
    for (int number = 1; number <= (writer == 0 ? count / 2 : count); ++number)
      check_holds(records, {writer, number});
  }
}

TEST_CASE("the folder follows the environment, and with none that can be written records stay in memory") {
  const Folder folder;
  const auto check_in_memory = [](std::size_t problems) {
    const Records records;
    RecordsAccess::store_of(records).add(numbered(1, 1));
    CHECK(stored(records)->size() == 1);
    REQUIRE(records.problems().size() == problems);
    if (problems > 0)
      check_mentions(records.problems()[0], {"cannot create", "stays in memory", "KILN_CACHE_DIR"});
  };
  for (const char* name : {"KILN_CACHE_DIR", "XDG_CACHE_HOME", "HOME", "LOCALAPPDATA"})
    set_variable(name, nullptr);
  CHECK(default_records_folder().empty());
  check_in_memory(0);

#ifdef __linux__
  set_variable("HOME", folder.path.c_str());
  CHECK(default_records_folder() == folder.path + "/.cache/kiln/records");
  set_variable("XDG_CACHE_HOME", folder.path.c_str());
  CHECK(default_records_folder() == folder.path + "/kiln/records");
#endif
  // Permissions would not stop root, but nobody can make a folder inside a file.
  write_text(folder.path + "/file", "");
  set_variable("KILN_CACHE_DIR", (folder.path + "/file").c_str());
  CHECK(default_records_folder() == folder.path + "/file/records");
  check_in_memory(1);
  for (const char* name : {"KILN_CACHE_DIR", "XDG_CACHE_HOME"}) set_variable(name, nullptr);
}

TEST_CASE("a kernel's name never leads out of the folder") {
  const Folder folder;
  for (const std::string& name :
       {std::string("../../up"), std::string("/top"), std::string(5000, 'n'), std::string("a\n\"é")}) {
    TuningRecord record = numbered(1, 1);
    record.kernel = name;
    write_record(folder.path, record);
    CHECK(stored(folder.open(), name)->size() == 1);
  }
  CHECK(std::distance(fs::recursive_directory_iterator(folder.path), {}) == 8);
}

}  // namespace
}  // namespace kiln::test::records
