#include <kiln/algo/by_key.hpp>
#include <kiln/algo/merge.hpp>
#include <kiln/algo/partition.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/algo/segmented_reduce.hpp>
#include <kiln/algo/unique.hpp>
#include <kiln/array/indexing.hpp>

#include "algo/affine.hpp"
#include "support/drivers.hpp"
#include "support/messages.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace segments {
namespace {

using namespace kiln;
using namespace std;  // The algorithms' names must not clash.
using test::Affine;
using test::check_error;
using test::compose;
using test::random_maps;

constexpr Affine origin{3, 7};

/// The starts of runs that cover `size` elements. Each is at least `least` long, and one in n is about n
/// times `usual`.
vector<int> uneven_starts(size_t size, size_t least, size_t usual) {
  mt19937 engine(static_cast<unsigned>(size + usual));
  vector<int> starts{0};
  for (size_t end = 0; end < size;) {
    end = std::min(size, end + least + usual * 1024 / (engine() % 1024 + 1) - usual);
    starts.push_back(static_cast<int>(end));
  }
  return starts;
}

vector<int> keys_of(const vector<int>& starts) {
  vector<int> keys;
  for (size_t run = 1; run < starts.size(); ++run)
    keys.resize(static_cast<size_t>(starts[run]), static_cast<int>(run % 3));
  return keys;
}

/// Lengths, each with the usual length of its runs.
vector<array<size_t, 2>> run_shapes() {
  vector<array<size_t, 2>> shapes{{0, 1}, {1, 1}, {39, 0}, {1030, 2}};
  if (!test::on_simulator()) shapes.insert(shapes.end(), {{70001, 1}, {70001, 9000}});
  if (default_device().target().ptx != 0)
    shapes.insert(shapes.end(), {{6002, 2}, {9000001, 3}, {9000001, 200000}});
  return shapes;
}

TEST_CASE("segments: each run of keys is reduced and scanned in order") {
  const Queue queue;
  for (const auto [size, usual] : run_shapes()) {
    CAPTURE(size);
    const vector<int> starts = uneven_starts(size, 1, usual), keys = keys_of(starts);
    const vector<Affine> maps = random_maps(size);
    vector<Affine> inclusive(size), exclusive(size), totals;
    vector<int> firsts;
    for (size_t run = 1; run < starts.size(); ++run) {
      const int begin = starts[run - 1], end = starts[run];
      std::inclusive_scan(maps.begin() + begin, maps.begin() + end, inclusive.begin() + begin, compose);
      std::exclusive_scan(maps.begin() + begin, maps.begin() + end, exclusive.begin() + begin, origin,
                          compose);
      totals.push_back(inclusive[static_cast<size_t>(end - 1)]);
      firsts.push_back(keys[static_cast<size_t>(begin)]);
    }

    Array<int> by(queue, keys);
    Array<Affine> values(queue, maps), out(queue, size);
    inclusive_scan_by_key(by, values, out, compose);
    CHECK(out.to_vector() == inclusive);
    exclusive_scan_by_key(by, values, out, origin, compose);
    CHECK(out.to_vector() == exclusive);
    REQUIRE(reduce_by_key(by, values, by, values, compose) == totals.size());
    totals.insert(totals.end(), maps.begin() + ssize(totals), maps.end());
    CHECK(values.to_vector() == totals);
    CHECK(by.slice(0, firsts.size()).to_vector() == firsts);
  }
}

TEST_CASE("segments: even, uneven and empty ones are reduced in order") {
  const Queue queue;
  const auto check = [&](size_t size, const vector<int>& starts) {
    CAPTURE(size);
    const vector<Affine> maps = random_maps(size);
    vector<Affine> totals;
    for (size_t s = 1; s < starts.size(); ++s)
      totals.push_back(accumulate(maps.begin() + starts[s - 1], maps.begin() + starts[s], origin, compose));
    Array<Affine> out(queue, totals.size());
    segmented_reduce(Array<Affine>(queue, maps), Array<int>(queue, starts), out, origin, compose);
    CHECK(out.to_vector() == totals);
  };
  for (const auto [size, usual] : run_shapes()) check(size, uneven_starts(size, usual == 0 ? 1 : 0, usual));
  const int many = test::sized(100'000, 600);
  check(0, {0, 0, 0});
  check(3 * static_cast<size_t>(many),
        {many, many, 2 * many});  // Elements outside all segments are left out.
  vector<int> mostly_empty(static_cast<size_t>(many), many - 1);
  mostly_empty.front() = 0;
  mostly_empty.back() = many;
  check(static_cast<size_t>(many), mostly_empty);
}

TEST_CASE("segments: wrong starts are an error at the next wait, and nothing else is written") {
  const Queue queue;
  const Array<float> values(queue, 100, 1.0F);
  for (const size_t count : {size_t{3}, test::sized<size_t>(70'000, 40)}) {
    for (const int wrong : {-1, 10, 101}) {
      vector<int> starts(count + 1, 50);
      const size_t place = wrong == 101 ? count : count / 2;
      starts[place] = wrong;
      Array<float> out(queue, count + 2, 7.0F);
      try {
        segmented_sum(values, Array<int>(queue, starts), out.slice(1, count + 1));
        queue.finish();
        FAIL("nothing was thrown");
      } catch (const KernelError& error) {
        test::check_contains(
            error.what(),
            {"the starts of the segments never fall, and lie between 0 and the number of values"});
        CHECK(cmp_equal(error.fault().index, place));
      }
      const vector<float> after = out.to_vector();
      CHECK((after.front() == 7 && after.back() == 7));
    }
  }
}

TEST_CASE("segments: unique and partition agree with the standard library, also onto their own input") {
  const Queue queue;
  for (const auto [size, usual] : run_shapes()) {
    CAPTURE(size);
    vector<int> keys = keys_of(uneven_starts(size, 1, usual)), firsts, numbers(size);
    unique_copy(keys.begin(), keys.end(), back_inserter(firsts));
    Array<int> x(queue, keys);
    REQUIRE(unique(x, x) == firsts.size());
    CHECK(x.slice(0, firsts.size()).to_vector() == firsts);

    for (size_t i = 0; i < size; ++i) numbers[i] = 2 * static_cast<int>(i) + keys[i] % 2;
    const auto is_odd = [](const auto& number) { return number % 2 == 1; };
    Array<int> y(queue, numbers);
    const auto chosen = ranges::count_if(numbers, is_odd);
    vector<int> parts(size);
    partition_copy(numbers.begin(), numbers.end(), parts.begin(), parts.begin() + chosen, is_odd);
    CHECK(partition(y, y, is_odd) == chosen);
    CHECK(y.to_vector() == parts);
    Array<size_t> count(queue, 1);
    partition(y, x, is_odd, count);
    CHECK(count.to_vector()[0] == chosen);
  }
}

TEST_CASE("segments: keys are equal if all their fields are, and a NaN equals nothing") {
  const Queue queue;
  Array<Affine> maps(queue, {{1, 2}, {1, 2}, {1, 3}, {2, 3}, {2, 3}});
  Array<size_t> count(queue, 1);
  unique(maps, maps, count);
  CHECK(maps.slice(0, count.to_vector()[0]).to_vector() == vector<Affine>{{1, 2}, {1, 3}, {2, 3}});
  Array<float> numbers(queue, {0.0F, -0.0F, NAN, NAN});
  CHECK(unique(numbers.slice(0, 4), numbers.slice(0, 4)) == 3);
}

TEST_CASE("segments: a merge is stable, and moves values of any size") {
  const Queue queue;
  using Triple = array<int, 3>;
  for (const auto [size, usual] : run_shapes()) {
    CAPTURE(size);
    const vector<int> sides = keys_of(uneven_starts(size, 1, usual));
    vector<Triple> a, b, merged(size);
    for (int i = 0; cmp_less(i, size); ++i)
      (sides[static_cast<size_t>(i)] == 0 ? a : b).push_back({-i / 5, i, 1});
    std::merge(a.begin(), a.end(), b.begin(), b.end(), merged.begin(),
               [](const Triple& x, const Triple& y) { return x[0] > y[0]; });
    const auto column = [](const vector<Triple>& rows, size_t c) {
      vector<int> items(rows.size());
      ranges::transform(rows, items.begin(), [&](const Triple& row) { return row.at(c); });
      return items;
    };
    const Array<int> a_keys(queue, column(a, 0)), b_keys(queue, column(b, 0));
    Array<int> keys(queue, size), values(queue, size);
    values.slice(0, a.size()).write(column(a, 1));
    values.slice(a.size(), size).write(column(b, 1));
    merge_by_key(a_keys, values.slice(0, a.size()), b_keys, values.slice(a.size(), size), keys, values,
                 SortOrder::descending);
    CHECK(keys.to_vector() == column(merged, 0));
    CHECK(values.to_vector() == column(merged, 1));
    Array<Triple> rows(queue, size);
    merge_by_key(a_keys, Array<Triple>(queue, a), b_keys, Array<Triple>(queue, b), keys, rows,
                 [](auto x, auto y) { return x > y; });
    CHECK(rows.to_vector() == merged);
  }
}

TEST_CASE("segments: a merge puts NaNs last, and stays within inputs that are not sorted") {
  const Queue queue;
  Array<float> out(queue, 4);
  merge(Array<float>(queue, {1, NAN}), Array<float>(queue, {2, INFINITY}), out);
  CHECK(out.slice(0, 3).to_vector() == vector<float>{1, 2, INFINITY});

  vector<float> shuffled(test::sized(30'000, 300));
  iota(shuffled.begin(), shuffled.end(), 1.0F);
  ranges::shuffle(shuffled, mt19937(static_cast<unsigned>(shuffled.size())));
  const Array<float> x(queue, shuffled);
  Array<float> both(queue, 2 * x.size(), 0.0F);
  merge(x, x, both);
  CHECK(ranges::min(both.to_vector()) >= 1);
}

TEST_CASE("segments: scans along each axis agree with loops") {
  const Queue queue;
  const size_t longest = test::sized(5003, 41);
  for (const auto [outer, length, inner] :
       vector<array<size_t, 3>>{{3, longest, 1}, {2, longest / 16 + 15, 5}, {7, 3, 1}, {4, 0, 2}}) {
    CAPTURE(length);
    const vector<Affine> maps = random_maps(outer * length * inner);
    vector<Affine> inclusive = maps, exclusive(maps.size(), origin);
    for (size_t i = 0; i < maps.size(); ++i) {
      if (i / inner % length == 0) continue;
      inclusive[i] = compose(inclusive[i - inner], maps[i]);
      exclusive[i] = compose(origin, inclusive[i - inner]);
    }
    Array<Affine> x(queue, maps), out(queue, maps.size());
    exclusive_scan(x, out, origin, compose, axis(1, {outer, length, inner}));
    CHECK(out.to_vector() == exclusive);
    inclusive_scan(x, x, compose, axis(1, {outer, length, inner}));
    CHECK(x.to_vector() == inclusive);
  }
}

TEST_CASE("segments: long floating sums are accurate, and repeat bit for bit") {
  const Queue queue;
  const size_t size = test::sized(3'000'000, 600);
  const Array<float> tenths(queue, size, 0.1F);
  const Array<int> keys(queue, size, 0), starts(queue, {0, static_cast<int>(size)});
  Array<float> out(queue, size);
  Array<int> key(queue, 1);
  const auto check = [&](size_t index, size_t terms, const auto& work) {
    work();
    const float found = out.slice(index, index + 1).to_vector()[0];
    const double exact = static_cast<double>(terms) * 0.1F;
    CHECK(std::abs(found - exact) <= 32 * numeric_limits<float>::epsilon() * exact);
    work();
    CHECK(out.slice(index, index + 1).to_vector()[0] == found);
  };
  check(0, size, [&] { segmented_sum(tenths, starts, out.slice(0, 1)); });
  check(0, size, [&] { reduce_by_key(keys, tenths, key, out.slice(0, 1)); });
  check(size - 1, size / 2, [&] { inclusive_scan(tenths, out, axis(0, {size / 2, 2})); });
}

TEST_CASE("segments: a sum that its integer output cannot hold is an error, unless an operator is given") {
  const Queue queue;
  constexpr int most = numeric_limits<int>::max();
  const Array<int> x(queue, {most, 1, -2, most, 1}), keys(queue, {4, 4, 4, 5, 5}), starts(queue, {0, 3, 5});
  Array<int> out(queue, 2), firsts(queue, 2);
  const string remedy = "give it integers of 64 bits, or let it wrap by reducing with Plus()";

  segmented_sum(x, starts.slice(0, 2), out.slice(0, 1));
  CHECK(out.to_vector()[0] == most - 1);
  segmented_sum(x, starts, out);
  check_error<KernelError>([&] { queue.finish(); }, {remedy});

  CHECK(reduce_by_key(keys.slice(0, 4), x.slice(0, 4), firsts, out) == 2);
  CHECK(out.to_vector() == vector{most - 1, most});
  check_error<KernelError>([&] { reduce_by_key(keys, x, firsts, out); }, {remedy});
  reduce_by_key(keys, x, firsts, out, Plus());
  CHECK(out.to_vector() == vector{most - 1, numeric_limits<int>::min()});
}

TEST_CASE("segments: lengths beyond 32 bits are counted in full") {
  if (test::lacks(&Target::ptx, "the speed of an NVIDIA GPU")) return;
  const Queue queue;
  constexpr int64_t run = int64_t{1} << 31;
  const auto i = indices<int64_t>(queue, 2 * run + 1025);
  const auto marks = cast<float>(i % 1024 == 0);
  const vector<float> totals{0x1p21F, 0x1p21F, 2};
  Array<int64_t> keys(queue, 3);
  Array<float> out(queue, 3);
  CHECK(reduce_by_key(i / run, marks, keys, out) == 3);
  CHECK(out.to_vector() == totals);
  out.fill(0);
  segmented_sum(marks, Array<int64_t>(queue, {0, run, 2 * run, 2 * run + 1025}), out);
  CHECK(out.to_vector() == totals);
}

TEST_CASE("segments: expressions are inputs, and an output may replace the keys") {
  const Queue queue;
  const auto i = indices<int>(queue, 7);
  Array<float> x(queue, {1, 1, 2, 2, 2, 3, 4}), out(queue, 7);
  inclusive_scan_by_key(x, x + 1.0F, x);
  CHECK(x.to_vector() == vector<float>{2, 4, 3, 6, 9, 4, 5});
  segmented_sum(x * 2.0F, indices<uint8_t>(queue, 3) * 3, out.slice(0, 2));
  CHECK(out.slice(0, 2).to_vector() == vector<float>{18, 38});
  CHECK(partition(x, out, i % 3 == 1) == 2);
  CHECK(out.to_vector() == vector<float>{4, 9, 2, 3, 6, 4, 5});
  Array<int> merged(queue, 14);
  merge(i, i * 2, merged);
  CHECK(merged.to_vector() == vector{0, 0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 8, 10, 12});
  CHECK(unique(i / 3, merged) == 3);
}

TEST_CASE("segments: sizes that disagree are named, and leave the outputs alone") {
  const Queue queue;
  const Array<int> keys(queue, {1, 1, 2, 3});
  const Array<float> x(queue, {1, 2, 3, 4}), three(queue, {1, 2, 3});
  Array<int> out_keys(queue, 2, 0);
  Array<float> out(queue, 2, 0.0F);
  Array<size_t> counts(queue, 2);
  const auto refuses = [](const auto& work, const char* message) {
    check_error<UsageError>(work, {message});
  };
  refuses([&] { reduce_by_key(keys, three, out_keys, out); }, "reduce_by_key has 4 keys and 3 values");
  refuses([&] { reduce_by_key(keys, x, out_keys, out.slice(0, 1)); }, "have room for 2 keys and 1 values");
  refuses([&] { reduce_by_key(keys, x, out_keys, out, counts); }, "count of reduce_by_key has 2 elements");
  refuses([&] { inclusive_scan_by_key(keys, three, out); }, "a scan by key has 4 keys and 3 values");
  refuses([&] { exclusive_scan_by_key(keys, x, out); }, "a scan by key has 2 elements, but must have 4");
  refuses([&] { segmented_sum(x, keys, out); }, "has 4 starts for an output of 2 elements; give 3");
  refuses([&] { partition(x, out, x > 0.0F); }, "the output of partition has 2 elements, but must have 4");
  refuses([&] { partition(out, out, x > 0.0F); },
          "the condition of partition has 4 elements, but must have 2");
  refuses([&] { merge(x, three, out); }, "the output of merge has 2 elements, but must have 7");
  refuses([&] { merge_by_key(keys, x, keys, three, out_keys, out); },
          "second input of merge_by_key has 4 keys");
  const auto one = x.slice(0, 1);
  refuses([&] { merge_by_key(one, one, one, one, out, out); },
          "the two outputs of merge_by_key share memory");
  CHECK(out.to_vector() == vector<float>{0, 0});
  CHECK(out_keys.to_vector() == vector{0, 0});

  refuses([&] { unique(keys, out_keys); },
          "unique chose 3 elements, but the output has room for only the first 2");
  refuses([&] { reduce_by_key(keys, x, out_keys, out); }, "reduce_by_key chose 3 elements");
  reduce_by_key(keys, x, out_keys, out, counts.slice(0, 1));
  CHECK(counts.to_vector()[0] == 3);
  CHECK(out.to_vector() == vector<float>{3, 3});
}

TEST_CASE("segments: the manual's examples give what it says") {
  const Queue queue;
  const Array<int> keys(queue, {7, 7, 2, 2, 2, 7});
  const Array<float> x(queue, {3, -1, 4, 1, -5, 9});
  Array<int> firsts(queue, 3);
  Array<float> sums(queue, 3), out(queue, 6);

  const std::size_t runs = reduce_by_key(keys, x, firsts, sums);  // 3; firsts is 7 2 7, and sums is 2 0 9
  inclusive_scan_by_key(keys, x, out);                            // 3 2 4 5 0 9
  CHECK(runs == 3);
  CHECK(firsts.to_vector() == vector{7, 2, 7});
  CHECK(sums.to_vector() == vector<float>{2, 0, 9});
  CHECK(out.to_vector() == vector<float>{3, 2, 4, 5, 0, 9});

  const Array<int> starts(queue, {0, 4, 4, 6});
  segmented_sum(x, starts, sums);  // 7 0 4
  CHECK(sums.to_vector() == vector<float>{7, 0, 4});

  inclusive_scan(x, out, axis(0, {2, 3}));  // 3 -1 4 4 -6 13
  CHECK(out.to_vector() == vector<float>{3, -1, 4, 4, -6, 13});
  exclusive_scan(x, out, axis(1, {2, 3}));
  CHECK(out.to_vector() == vector<float>{0, 3, 2, 0, 1, -4});
  exclusive_scan(x, out, 1, axis(1, {2, 3}));
  CHECK(out.to_vector() == vector<float>{1, 4, 3, 1, 2, -3});

  const std::size_t distinct = unique(keys, firsts);                           // 3; firsts is 7 2 7
  const std::size_t chosen = partition(x, out, [](auto v) { return v > 0; });  // 4; out is 3 4 1 9 -1 -5
  CHECK(distinct == 3);
  CHECK(chosen == 4);
  CHECK(out.to_vector() == vector<float>{3, 4, 1, 9, -1, -5});

  const Array<float> a(queue, {1, 4, 6}), b(queue, {2, 3, 8});
  merge(a, b, out);  // 1 2 3 4 6 8
  CHECK(out.to_vector() == vector<float>{1, 2, 3, 4, 6, 8});
}

}  // namespace
}  // namespace segments
