#include <kiln/algo/fft.hpp>
#include <kiln/algo/gemm.hpp>
#include <kiln/algo/reduce/policy.hpp>
#include <kiln/algo/scan/policy.hpp>
#include <nlohmann/json.hpp>

#include "algo/forms.hpp"
#include "algo/sort/sort.hpp"
#include "array/policy.hpp"
#include "command.hpp"
#include "registry/algorithms.hpp"
#include "support/setting.hpp"
#include "tune/records/helpers.hpp"

namespace kiln::test::records {
namespace {

/// Sets a parameter in all of a kernel's records, so that they differ from any default.
void edit_records(const std::string& kernel, const std::string& parameter, int value) {
  for (const auto& file : std::filesystem::directory_iterator(
           detail::records::kernel_folder(default_records_folder(), kernel))) {
    auto text = nlohmann::json::parse(read_text(file));
    text["records"][0]["configuration"][parameter] = value;
    write_text(file, text.dump());
  }
}

void check_gemm_and_fft() {
  const auto product =
      run_kiln({"tune", "gemm", "--shape", "960x256x8", "--type", "double", "--trials", "1"});
  REQUIRE_MESSAGE(product.exit_code == 0, product.errors);
  CHECK(product.output.starts_with("gemm of 960 x 256 x 8: "));
  const auto transform = run_kiln({"tune", "fft", "--shape", "16", "--trials", "1"});
  REQUIRE_MESSAGE(transform.exit_code == 0, transform.errors);

  edit_records("kiln.gemm_double", "band", 3);
  edit_records("kiln.fft_float", "radix", 2);
  const Queue queue;
  CHECK(Fft<float>(queue, {16}).policy().radix == 2);
  // A record whose policy is out of range is passed over.
  for (const auto& [length, radix] : {std::pair{16, 64}, {32, 3}}) {
    TuningRecord record = detail::records::blank_record(queue, "kiln.fft_double", {length});
    record.configuration = Configuration({{"radix", radix}});
    write_record(default_records_folder(), record);
  }
  CHECK(Fft<double>(queue, {16}).policy().radix == 3);
  // A record serves only where its tiles fill the device.
  constexpr std::size_t m = 4096, n = 512, k = 8;
  const Array<double> a(queue, m * k), b(queue, k * n);
  Array<double> c(queue, m * n);
  CHECK(gemm(view(c, {m, n}), view(a, {m, k}), view(b, {k, n})).band == 3);
}

/// A misspelt parameter in a shipped record would be ignored without a word.
void check_shipped_parameters(const nlohmann::json& winners) {
  for (const auto& winner : winners) {
    const std::string name =
        detail::algo::registered_algorithm(winner["algorithm"].get<std::string>()).record;
    const auto all = detail::records::RecordsAccess::store_of(detail::algo::library_records()).of(name);
    for (const auto& record : *all) {
      for (const auto& setting : record->configuration.settings())
        CHECK_MESSAGE(winner["configuration"].contains(setting.name), name, " has no parameter ",
                      setting.name);
    }
  }
}

// The library reads its records once, so no other case of this program may run an algorithm.
TEST_CASE("kiln tune stores records that the algorithms then use") {
  const Folder folder;
  const Setting cache("KILN_CACHE_DIR", folder.path.c_str());
  const auto result = run_kiln({"tune", "--size", "5000", "--trials", "1", "--json"});
  REQUIRE_MESSAGE(result.exit_code == 0, result.errors);
  const auto winners = nlohmann::json::parse(result.output)["winners"];
  const auto table = detail::algo::registered_algorithms();
  REQUIRE(std::ssize(winners) ==
          std::ranges::count(table, false, &detail::algo::RegisteredAlgorithm::has_own_shape));
  const auto& sort_winner =
      *std::ranges::find_if(winners, [](const auto& one) { return one["algorithm"] == "sort"; });
  CHECK(sort_winner["shape"] == std::vector{4096});

  check_gemm_and_fft();

  edit_records("kiln.radix_sort", "items", 3);
  edit_records("kiln.elementwise", "runs", 3);
  edit_records("kiln.stencil", "group", -5);
  edit_records("kiln.transpose", "bytes", 1 << 30);
  edit_records("kiln.reduce", "groups_per_unit", 7);
  edit_records("kiln.reduce_rows", "loads", 5);
  edit_records("kiln.reduce_columns", "loads", 1000);
  edit_records("kiln.histogram", "groups_per_unit", 5);
  edit_records("kiln.scan", "pause", 11);
  edit_records("kiln.copy_if", "pause", 12);
  edit_records("kiln.merge_sort", "items", 2);

  const Queue queue;
  using namespace detail::algo;
  using detail::lazy::ElementwiseForm;
  const Call call(queue, "test");
  CHECK(elementwise_policy(call, ElementwiseForm::contiguous, 5000).runs == 2);
  CHECK(elementwise_policy(call, ElementwiseForm::indexed, 5000).group == 1);
  CHECK(elementwise_policy(call, ElementwiseForm::transposed, 5000).bytes == 512);
  CHECK(traversal_policy(call, Traversed::to_reduce, 5000, 4).groups_per_unit == 7);
  CHECK(traversal_policy(call, Traversed::to_count, 5000, 4).groups_per_unit == 5);
  CHECK(segment_policy(call, {.length = 5000}, 4).loads == 4);
  CHECK(segment_policy(call, {.length = 50, .inner = 100}, 4).loads == 32);
  CHECK(scan_policy(call, 5000, 4).pause == 11);
  CHECK(scan_policy(call, 5000, 4, {.selects = true}).pause == 12);

  using namespace detail::sorting;
  CHECK(merge_policy(call, 5000, {4}).items == 2);
  Array<unsigned> keys(queue, 5000);
  const auto source_with = [&](int items) {
    RadixPolicy policy = default_radix_policy(queue.target(), keys.size(), {4});
    policy.items = items;
    return source_of(queue, [&] {
      radix_sort({&region_of(keys), nullptr}, KeyKind::unsigned_integer, SortOrder::ascending, policy);
    });
  };
  const std::string source = source_of(queue, [&] { sort(keys); });
  CHECK(source == source_with(3));
  CHECK(source != source_with(sort_winner["configuration"]["items"]));
  check_shipped_parameters(winners);
}

TEST_CASE("kiln tune checks a merge sort that ends in its scratch memory") {
  const Folder folder;
  const Setting cache("KILN_CACHE_DIR", folder.path.c_str());
  const auto result = run_kiln({"tune", "merge_sort", "--size", "8192", "--trials", "1"});
  CHECK_MESSAGE(result.output.starts_with("merge_sort of 8192: group="), result.errors);
}

TEST_CASE("kiln tune refuses bad arguments, and says when a winner is lost") {
  check_refusal(run_kiln({"tune", "sort", "shuffle"}),
                "no algorithm 'shuffle' to tune; the names are elementwise,");
  check_refusal(run_kiln({"tune", "--size", "12"}), "--size must be from 4096");
  check_refusal(run_kiln({"tune", "gemm", "--shape", "64x64"}), "--shape is '64x64'; write it as in");
  check_refusal(run_kiln({"tune", "fft", "--shape", "0"}), "with sizes from 1 to 2^30");
  check_refusal(run_kiln({"tune", "fft", "--shape", "20000000"}), "lengths up to 2^24");
  check_refusal(run_kiln({"tune", "fft", "--type", "half"}),
                "fft has no type 'half' to tune; give float or double");
  check_refusal(run_kiln({"tune", "sort", "--type", "double"}), "--shape and --type are for gemm and fft");
  const Folder folder;
  write_text(folder.path + "/records", "not a folder");
  const Setting cache("KILN_CACHE_DIR", folder.path.c_str());
  check_refusal(run_kiln({"tune", "elementwise", "--size", "4096", "--trials", "1"}),
                "could not store the winner");
}

}  // namespace
}  // namespace kiln::test::records
