#include <nlohmann/json.hpp>

#include "algo/rehearsal.hpp"
#include "algo/sort.hpp"
#include "algo/workspace.hpp"
#include "command.hpp"
#include "records/helpers.hpp"

namespace kiln::test::records {
namespace {

/// Sets `KILN_CACHE_DIR`, for this process and its children.
class CacheFolder {
 public:
  explicit CacheFolder(const std::string& path) {
    if (const char* const old = std::getenv(variable)) before_ = old;
    setenv(variable, path.c_str(), 1);
  }
  CacheFolder(const CacheFolder&) = delete;
  CacheFolder& operator=(const CacheFolder&) = delete;
  ~CacheFolder() { before_ ? setenv(variable, before_->c_str(), 1) : unsetenv(variable); }

 private:
  static constexpr const char* variable = "KILN_CACHE_DIR";
  std::optional<std::string> before_;
};

/// Sets a parameter in all of a kernel's records, so that they differ from any default.
void edit_records(const std::string& kernel, const std::string& parameter, int value) {
  for (const auto& file : std::filesystem::directory_iterator(
           detail::records::kernel_folder(default_records_folder(), kernel))) {
    auto text = nlohmann::json::parse(read_text(file));
    text["records"][0]["configuration"][parameter] = value;
    write_text(file, text.dump());
  }
}

// The library reads its records once, so no other case of this program may run an algorithm.
TEST_CASE("kiln tune stores records that the algorithms then use") {
  const Folder folder;
  const CacheFolder cache(folder.path);
  const auto result = run_kiln({"tune", "--size", "5000", "--trials", "1", "--json"});
  REQUIRE_MESSAGE(result.exit_code == 0, result.errors);
  const auto winners = nlohmann::json::parse(result.output)["winners"];
  REQUIRE(winners.size() == 6);
  CHECK(winners[5]["algorithm"] == "sort");
  CHECK(winners[5]["size"] == 4096);

  edit_records("kiln.radix_sort", "items", 3);
  edit_records("kiln.elementwise", "runs", 3);
  edit_records("kiln.stencil", "group", -5);
  edit_records("kiln.transpose", "bytes", 1 << 30);
  edit_records("reduce", "groups_per_unit", 7);
  edit_records("scan", "pause", 11);

  const Queue queue;
  using detail::algo::ElementwiseForm;
  auto& policies = detail::algo::workspace_of(queue).elementwise;
  CHECK(policies.of(ElementwiseForm::contiguous, 5000).runs == 2);
  CHECK(policies.of(ElementwiseForm::indexed, 5000).group == 1);
  CHECK(policies.of(ElementwiseForm::transposed, 5000).bytes == 512);
  CHECK(detail::algo::reduce_policy(queue, 5000, 4).groups_per_unit == 7);
  CHECK(detail::algo::scan_policy(queue, 5000, 4).pause == 11);

  using namespace detail::sorting;
  Array<unsigned> keys(queue, 5000);
  const auto source_with = [&](int items) {
    RadixPolicy policy = default_radix_policy(queue.target(), keys.size(), 4);
    policy.items = items;
    return detail::algo::rehearse(queue,
                                  [&] {
                                    radix_sort({&region_of(keys), nullptr}, KeyKind::unsigned_integer,
                                               SortOrder::ascending, policy);
                                  })
        .source();
  };
  const std::string source = detail::algo::rehearse(queue, [&] { sort(keys); }).source();
  CHECK(source == source_with(3));
  CHECK(source != source_with(winners[5]["configuration"]["items"]));
}

TEST_CASE("kiln tune refuses bad arguments, and says when a winner is lost") {
  check_refusal(run_kiln({"tune", "sort", "shuffle"}),
                "no algorithm 'shuffle' to tune; the names are elementwise,");
  check_refusal(run_kiln({"tune", "--size", "12"}), "--size must be from 4096");
  const Folder folder;
  write_text(folder.path + "/records", "not a folder");
  const CacheFolder cache(folder.path);
  check_refusal(run_kiln({"tune", "elementwise", "--size", "4096", "--trials", "1"}),
                "could not store the winner");
}

}  // namespace
}  // namespace kiln::test::records
