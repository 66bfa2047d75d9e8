// Tuning the policies of a user's algorithm and of the library's, and the records that hold them.
#include <doctest/doctest.h>
#include <kiln/algo/fft.hpp>
#include <kiln/kiln.hpp>

#include <algorithm>

#include "algo/forms.hpp"
#include "array/policy.hpp"
#include "support/messages.hpp"
#include "tune/records/helpers.hpp"

namespace {

using namespace kiln;
using test::check_error;

enum class Order : std::uint8_t { forward, backward };

struct StepPolicy {
  BOOST_HANA_DEFINE_STRUCT(StepPolicy, (int, step), (Order, order), (bool, is_wrong));
};

StepPolicy step_policy(const Queue& queue, std::size_t size) {
  return tuned_policy(queue, "my.double", {size}, StepPolicy{1, Order::forward, false},
                      [&](const StepPolicy& p) { return p.step > 0 && size % p.step == 0; });
}

/// Doubles through scratch memory, which it first clears.
void double_into(const Array<int>& x, Array<int>& out) {
  const StepPolicy p = step_policy(x.queue(), x.size());
  Slice<int> doubled = make_scratch<int>(x.queue(), x.size());
  doubled = 0;
  Call call(x.queue(), "double_into");
  const auto in = call.input(x);
  const auto result = call.write(doubled);
  call.launch(grid(x.size() / p.step), [&](Frame& frame) {
    for (int j = 0; j < p.step; ++j) {
      const auto i = frame.builder().global_id(0) * p.step + (p.order == Order::forward ? j : p.step - 1 - j);
      frame.builder().if_(i < x.size(),
                          [&] { frame.write(result)[i] += frame.load(in, i) * (p.is_wrong ? 3 : 2); });
    }
  });
  out.write(doubled);
}

void add_record(const Records& records, const Queue& queue, const char* name, std::size_t size,
                const Configuration& configuration, const char* default_source = "") {
  auto record = detail::records::blank_record(queue, name, {size});
  record.configuration = configuration;
  record.default_source = default_source;
  detail::records::RecordsAccess::store_of(records).add(record);
}

TEST_CASE("a policy comes from the closest valid record of its own queue") {
  const Queue queue;
  const Records records({.folder = ""});
  use_records(queue, records);
  CHECK(step_policy(queue, 100).step == 1);
  add_record(records, queue, "my.double", 100, Configuration({{"step", 3}}));
  add_record(records, queue, "my.double", 200, Configuration({{"step", 2}}), "af63dc4c8601ec8c");
  add_record(records, queue, "my.double", 400, Configuration({{"step", 4}, {"order", 1}, {"newer", 9}}));
  add_record(records, queue, "my.double", 99, Configuration({{"step", 9}, {"order", 256}}));
  CHECK(step_policy(queue, 99).step == 3);
  CHECK(step_policy(queue, 100).step == 4);
  CHECK(step_policy(queue, 100).order == Order::backward);
  CHECK(step_policy(queue, 101).step == 1);
  CHECK(step_policy(Queue(), 99).step == 1);
}

TEST_CASE("the library's algorithms read the records of use_records, and those stored later") {
  const Queue queue;
  const auto runs = [&] {
    return elementwise_policy(Call(queue, "test"), detail::lazy::ElementwiseForm::contiguous, 5000).runs;
  };
  const int usual = runs();
  const Records records({.folder = ""});
  add_record(records, queue, "kiln.elementwise", 4096, Configuration({{"runs", 16}}));
  CHECK(runs() == usual);
  use_records(queue, records);
  CHECK(runs() == 16);
  add_record(records, queue, "kiln.elementwise", 4096, Configuration({{"runs", 8}}));
  CHECK(runs() == 8);
  use_records(queue, Records({.folder = ""}));
  CHECK(runs() == usual);
}

TEST_CASE("tune_policy checks each policy, and stores the winner under the algorithm's shape") {
  const test::records::Folder folder;
  const Queue queue;
  use_records(queue, folder.open());
  const Array<int> x = indices<int>(queue, 1000).to_array();
  Array<int> out(queue, 1000, -1);
  const auto space =
      search_space(param<"step">(3, 4), param<"order">(Order::backward), param<"is_wrong">(false, true));
  const TuneResult result = tune_policy(queue, "my.double", space, [&] { double_into(x, out); });
  CHECK(result.winner().configuration.to_string() == "step=4 order=1 is_wrong=0");
  CHECK(all(out == -1));
  CHECK(step_policy(queue, 1000).step == 4);
  const auto stored = folder.open().find(queue, "my.double", {1000});
  CHECK((stored && stored->match() == Match::exact));
  double_into(x, out);
  CHECK(all(out == 2 * x));
}

TEST_CASE("tune_policy compares a floating result that is copied into place as numbers, and not as bits") {
  const Queue queue;
  use_records(queue, Records({.folder = ""}));
  Array<float> x = random_uniform(indices(queue, 20000), 1).to_array();
  Slice<float> first = x.slice(0, 1);
  const auto space = search_space(param<"group">(1, 8), param<"groups_per_unit">(1, 2));
  const TuneResult result = tune_policy(queue, "kiln.reduce", space, [&] {
    const Slice<float> total = make_scratch<float>(queue, 1);
    sum(x * x, total);
    first.write(total);
  });
  CHECK(std::ranges::count(result.trials(), TrialStatus::wrong_result, &Trial::status) == 0);
  CHECK(result.trials().size() == 4);
}

TEST_CASE("tune_policy takes temporary arrays, tables from the host and overlapping copies") {
  const Queue queue;
  use_records(queue, Records({.folder = ""}));
  const Array<int> x = indices<int>(queue, 8).to_array();
  Array<int> out(queue, 8);
  const TuneResult result = tune_policy(queue, "my.double", search_space(param<"step">(1, 2)), [&] {
    const Array<int> table(queue, {8, 7, 6, 5, 4, 3, 2, 1});
    double_into((x * table).to_array(), out);
    out.slice(1, 8).write(out.slice(0, 7));
  });
  CHECK(std::ranges::count(result.trials(), TrialStatus::ok, &Trial::status) == 2);
}

TEST_CASE("tune_policy refuses work that it cannot replay, and the queue goes on") {
  const Queue queue;
  const Array<int> x = indices<int>(queue, 8).to_array();
  Array<int> out(queue, 8, 5), elsewhere(queue.sibling(), 8);
  const auto space = search_space(param<"step">(1, 2));
  const auto refuses = [&](FunctionRef<void()> work, const char* message) {
    check_error<UsageError>([&] { return tune_policy(queue, "my.double", space, work); }, {message});
  };
  refuses([] {}, "launches nothing");
  refuses([&] { out = x + 1; }, "never asks for the policy 'my.double'");
  refuses([&] { static_cast<void>(sum(x)); }, "leave the results in an array");
  const auto clear = kernel("clear", [](Builder& /*k*/, Global<int> first) { first[0] = 0; });
  refuses([&] { queue.launch(clear, grid(1), out); }, "launch your kernel through one too");
  refuses([&] { out.set(0, 1); }, "may write from the host only to a new array");
  std::optional<Array<int>> table;
  refuses([&] { table = (x + 7).to_array(); }, "keeps an array that it has made");
  check_error<UsageError>([&] { return table ? sum(*table) : 0; }, {"was made during tune_policy"});
  refuses([&] { elsewhere += 1; }, "another queue");
  refuses([&] { tune_policy(queue, "my.double", space, [] {}); }, "cannot start another search");
  check_error<UsageError>(
      [&] {
        return tune_policy(queue, "my.double", search_space(param<"stpe">(1, 2)),
                           [&] { double_into(x, out); });
      },
      {"param 'stpe', which is no field", "step=1 order=0"});
  CHECK(sum(out) == 40);
}

TEST_CASE("tune_algorithm stores a record that the next call uses") {
  const Queue queue;
  const Records records({.folder = ""});
  use_records(queue, records);
  const auto scan = tune_algorithm(queue, "scan", {5000}, {.trials = 2});
  const auto stored = records.find(queue, "kiln.scan", {4096});
  CHECK(
      (stored && stored->match() == Match::exact && stored->configuration() == scan.winner().configuration));

  const auto fft = tune_algorithm(queue, "fft", {37}, {.trials = 2});  // Its plan computes a table.
  CHECK(records.find(queue, "kiln.fft_float", {37}));
  CHECK(Fft<float>(queue, {37}).policy().radix == fft.winner().configuration["radix"]);
}

TEST_CASE("tune_algorithm refuses a wrong name, shape or type") {
  const Queue queue;
  const auto refuses = [&](const char* name, const ProblemShape& shape, const char* type,
                           const char* message) {
    check_error<UsageError>([&] { return tune_algorithm(queue, name, shape, {.type = type}); }, {message});
  };
  refuses("sum", {4096}, "float", "no algorithm 'sum' to tune; the names are elementwise, stencil,");
  refuses("gemm", {64, 64}, "float",
          "gemm cannot be tuned for the shape {64 x 64}; give 3 sizes from 1 to 2^30");
  refuses("sort", {100}, "float", "give 1 size from 4096 to 2^30");
  refuses("sort", {4096}, "double", "sort has no type 'double' to tune; give float");
  refuses("gemm", {64, 64, 64}, "int",
          "give int8, half, tf32, float, double, complex_float or complex_double");
}

TEST_CASE("the library's shipped records are all readable") {
  static_cast<void>(detail::algo::library_records().find(Queue(), "kiln.reduce", {1}));
  CHECK(detail::algo::library_records().problems().empty());
}

}  // namespace
