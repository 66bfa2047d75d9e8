#include <array>

#include "tune/records/helpers.hpp"

namespace kiln::test::records {
namespace {

TuningRecord sum_record(const Queue& queue, const ProblemShape& shape, int group) {
  TuningRecord record = detail::records::blank_record(queue, "sum", shape);
  record.configuration = Configuration({{"group", group}});
  return record;
}

/// The group that a lookup among some shipped records gives, and how it matched.
std::string look_up(const Queue& queue, const std::vector<TuningRecord>& records, const ProblemShape& shape) {
  const std::string text = detail::records::print_records(records);
  const std::array<std::string_view, 1> files{text};
  const auto choice = Records({.folder = "", .shipped = files}).find(queue, "sum", shape);
  return choice ? std::to_string((*choice)["group"]) + " " + std::string(to_string(choice->match())) : "none";
}

TEST_CASE("the nearest shape is the nearest by ratio, among those of the same rank") {
  const Queue queue;
  const std::vector all{sum_record(queue, {100}, 1), sum_record(queue, {10000}, 2),
                        sum_record(queue, {8, 512}, 3), sum_record(queue, {512, 8}, 4)};
  CHECK(look_up(queue, all, {100}) == "1 exact");
  CHECK(look_up(queue, all, {0}) == "1 nearest shape");
  CHECK(look_up(queue, all, {999}) == "1 nearest shape");
  CHECK(look_up(queue, all, {1001}) == "2 nearest shape");
  CHECK(look_up(queue, all, grid(300, 16)) == "4 nearest shape");
  CHECK(look_up(queue, all, {8, 8, 8}) == "none");
}

TEST_CASE("another driver or a related device serves when nothing here is near") {
  const Queue queue;
  TuningRecord old = sum_record(queue, {4096}, 2);
  old.driver = "0.1";
  TuningRecord related = sum_record(queue, {4096}, 3);
  related.device = "A sibling";
  TuningRecord fast = sum_record(queue, {4096}, 4);
  fast.target.math = Math::fast;
  CHECK(look_up(queue, {related, old, sum_record(queue, {5000}, 1)}, {4096}) == "1 nearest shape");
  CHECK(look_up(queue, {related, old, sum_record(queue, {16}, 1)}, {4096}) == "2 other driver");
  CHECK(look_up(queue, {related, sum_record(queue, {16}, 1)}, {4096}) == "3 related device");
  CHECK(look_up(queue, {fast}, {4096}) == "4 other driver");

  TuningRecord other_platform = related;
  other_platform.platform = "Another";
  TuningRecord other_kind = related;
  other_kind.target.kind = DeviceKind::accelerator;
  CHECK(look_up(queue, {other_platform, other_kind}, {4096}) == "none");
}

TEST_CASE("find offers records from the closest on, until one is accepted") {
  const Queue queue;
  const Folder folder;
  for (const int size : {10, 100, 1000}) write_record(folder.path, sum_record(queue, {size}, size));
  std::vector<int> offered;
  const auto choice = folder.open().find(queue, "sum", {200}, [&](const Choice& offer) {
    offered.push_back(offer["group"]);
    return offer.value_or("group", 0) == 10 && offer.value_or("absent", 7) == 7;
  });
  CHECK(offered == std::vector{100, 1000, 10});
  check_mentions(choice ? choice->reason() : "",
                 {"group=10 (nearest shape)", "for 10 on", queue.device().name()});
  CHECK_FALSE(folder.open().find(queue, "sum", {200}, [](const Choice&) { return false; }));
  CHECK_FALSE(folder.open().find(queue, "product", {100}));
}

TEST_CASE(
    "a record under a former name of an algorithm serves under both, and a new one only under its own") {
  const Folder folder;
  const Queue queue;
  // As Kiln 0.1 wrote it.
  TuningRecord old = detail::records::blank_record(queue, "placeholder", {100});
  old.configuration = Configuration({{"group", 7}});
  std::string text = detail::records::print_records({&old, 1});
  text.replace(text.find("placeholder"), 11, "gemm_float");
  const auto subfolder = detail::records::kernel_folder(folder.path, "gemm_float");
  std::filesystem::create_directories(subfolder);
  write_text(subfolder / "old.json", text);

  const std::vector<std::string_view> shipped{text};
  for (const Records& records : {folder.open(), Records({.folder = "", .shipped = shipped})}) {
    for (const char* name : {"kiln.gemm_float", "gemm_float"}) {
      const auto found = records.find(queue, name, {100});
      CHECK((found && (*found)["group"] == 7));
    }
  }
  const auto read = detail::records::parse_records(text, "text");
  CHECK(read.at(0).kernel == "kiln.gemm_float");
  CHECK(detail::records::print_records(read) == text);

  CHECK(detail::records::latest_records(
            {read.at(0), detail::records::blank_record(queue, "kiln.gemm_float", {100})})
            .size() == 2);

  write_record(folder.path, detail::records::blank_record(queue, "reduce", {100}));
  CHECK(folder.open().find(queue, "reduce", {100}));
  CHECK_FALSE(folder.open().find(queue, "kiln.reduce", {100}));
}

TEST_CASE("a shape refuses what is no problem size") {
  CHECK_THROWS_WITH_AS(ProblemShape({4, -1}), doctest::Contains("-1"), UsageError);
  CHECK_THROWS_WITH_AS(ProblemShape({1, 2, 3, 4, 5, 6, 7, 8, 9}), doctest::Contains("at most 8 sizes"),
                       LimitError);
  CHECK_THROWS_WITH_AS(ProblemShape(grid(64).local(8)), doctest::Contains("drop `.local`"), UsageError);
  CHECK_THROWS_WITH_AS(static_cast<void>(ProblemShape({4, 5})[2]),
                       doctest::Contains("4 x 5 has no size at index 2"), UsageError);
}

}  // namespace
}  // namespace kiln::test::records
