#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/histogram.hpp>
#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/array/operators.hpp>

#include "algo/affine.hpp"
#include "algo/forms.hpp"
#include "support/drivers.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

namespace primitives {
namespace {

using namespace kiln;
using namespace std;  // The algorithms' names must not clash.
using doctest::Contains;
using test::Affine;
using test::compose;
using test::pin;
using test::queues_of_each_form;
using test::random_maps;

constexpr float not_a_number = numeric_limits<float>::quiet_NaN();
constexpr float infinity = numeric_limits<float>::infinity();

bool is_nvidia(const Queue& queue) { return queue.target().ptx != 0; }

vector<size_t> awkward_lengths(const Queue& queue) {
  vector<size_t> lengths{0, 1, 2, 31, 33, 128, 1025, 4099};
  if (!test::on_simulator()) lengths.insert(lengths.end(), {8192, 16385, 100003});
  if (is_nvidia(queue)) lengths.insert(lengths.end(), {32 * 8192, 33 * 8192 + 1, 1025 * 8192, 20000003});
  return lengths;
}

template <class T>
vector<T> random_values(size_t count, int low, int high) {
  mt19937 engine(static_cast<unsigned>(count));
  vector<T> values(count);
  for (T& value : values)
    value = static_cast<T>(low + static_cast<int>(engine() % static_cast<unsigned>(high - low)));
  return values;
}

TEST_CASE("reductions agree with the standard library at awkward lengths") {
  for (const Queue& queue : queues_of_each_form()) {
    for (const size_t n : awkward_lengths(queue)) {
      CAPTURE(n);
      const auto host = random_values<int>(n + 1, -9, 10);
      const Array<int> whole(queue, host);
      for (const int offset : {0, 1}) {
        const auto x = whole.slice(offset, n + static_cast<size_t>(offset));
        const auto first = host.begin() + offset;
        const auto last = first + static_cast<ptrdiff_t>(n);
        CHECK(sum(x) == accumulate(first, last, 0));
        CHECK(dot(x, whole.slice(0, n)) == inner_product(first, last, host.begin(), 0));
        if (n == 0) continue;
        CHECK(min(x) == *min_element(first, last));
        CHECK(argmax(x) == static_cast<size_t>(max_element(first, last) - first));
      }
    }
  }
}

TEST_CASE("an operator that does not commute sees its operands in order") {
  for (const Queue& queue : queues_of_each_form()) {
    for (const size_t n : awkward_lengths(queue)) {
      CAPTURE(n);
      const auto host = random_maps(n);
      const Array<Affine> maps(queue, host);
      Array<Affine> out(queue, n);
      vector<Affine> expected(n);
      const Affine initial{3, 5};
      CHECK(reduce(maps, initial, compose) == accumulate(host.begin(), host.end(), initial, compose));
      inclusive_scan(maps, out, compose);
      partial_sum(host.begin(), host.end(), expected.begin(), compose);
      CHECK(out.to_vector() == expected);
      exclusive_scan(maps, out, initial, compose);
      exclusive_scan(host.begin(), host.end(), expected.begin(), initial, compose);
      CHECK(out.to_vector() == expected);
    }
  }
}

TEST_CASE("scans and copy_if agree with the standard library, also onto their own input") {
  for (const Queue& queue : queues_of_each_form()) {
    for (const size_t n : awkward_lengths(queue)) {
      CAPTURE(n);
      auto host = random_values<int>(n + 1, -9, 10);
      Array<int> x(queue, host);
      inclusive_scan(x, x);
      partial_sum(host.begin(), host.end(), host.begin());
      REQUIRE(x.to_vector() == host);

      host = random_values<int>(n + 1, -5, 6);
      x = host;
      inclusive_scan(x.slice(0, n), x.slice(1, n + 1), Plus());
      const auto before = host;
      partial_sum(before.begin(), before.end() - 1, host.begin() + 1);
      REQUIRE(x.to_vector() == host);

      const auto is_odd = [](const auto& value) { return value % 2 != 0; };
      const auto kept = copy_if(host.begin(), host.end(), host.begin(), is_odd) - host.begin();
      CHECK(copy_if(x, x, is_odd) == static_cast<size_t>(kept));
      CHECK(x.to_vector() == host);
    }
  }
}

/// Pins one pass with the smallest tiles. With no `polls` they start last to first, so groups fall back.
void pin_one_pass(const Queue& queue, int polls, int bytes = 16) {
  for (const char* name : {"kiln.scan", "kiln.copy_if"})
    pin(queue, name,
        Configuration({{"group", 32}, {"bytes", bytes}, {"groups_per_unit", 0}, {"polls", polls}}));
}

bool falls_back(const Queue& queue, FunctionRef<void()> work) {
  return test::source_of(queue, work).find("atomic_xchg") != string::npos;
}

TEST_CASE("scans and copy_if are right whether groups wait or fall back") {
  const Queue queue;
  if (!detail::algo::may_fall_back(queue.target())) return;
  // The tree of totals has three levels, or two, and the last tile is not whole.
  const size_t n = test::sized<size_t>(1100, 35) * 128 - 5;
  const auto host_maps = random_maps(n);
  const auto host = random_values<int>(2 * n, -9, 10);
  const Array<Affine> maps(queue, host_maps);
  const Array<int> x(queue, host);
  const auto is_odd = [](const auto& value) { return value % 2 != 0; };
  vector<Affine> expected(n);
  exclusive_scan(host_maps.begin(), host_maps.end(), expected.begin(), Affine{3, 5}, compose);
  vector<int> odd;
  ranges::copy_if(host, back_inserter(odd), is_odd);

  for (const int polls : {0, 1 << 20}) {
    CAPTURE(polls);
    pin_one_pass(queue, polls, 32);
    Array<Affine> out(queue, n);
    CHECK(falls_back(queue, [&] { exclusive_scan(maps, out, Affine{3, 5}, compose); }));
    exclusive_scan(maps, out, Affine{3, 5}, compose);
    CHECK(out.to_vector() == expected);
    // A group that fell back here would read results.
    out.write(maps);
    exclusive_scan(out, out, Affine{3, 5}, compose);
    CHECK(out.to_vector() == expected);

    Array<int> chosen = x.clone();
    REQUIRE(copy_if(chosen, chosen, is_odd) == odd.size());
    CHECK(chosen.slice(0, odd.size()).to_vector() == odd);
  }
}

TEST_CASE("a scan has the same bits whichever group computes a total") {
  const Queue queue;
  if (!detail::algo::may_fall_back(queue.target())) return;
  // A compiler may contract a complex product in several ways.
  vector<complex<float>> host;
  for (const float angle : random_values<float>(test::sized<size_t>(1100, 35) * 64, 0, 1000))
    host.push_back(polar(1.0F, angle));
  const Array<complex<float>> x(queue, host);
  const auto products_with = [&](int polls) {
    pin_one_pass(queue, polls);
    Array<complex<float>> out(queue, x.size());
    inclusive_scan(x, out, multiplies());
    return out.to_vector();
  };
  const auto products = products_with(1 << 20);
  const auto exact =
      accumulate(host.begin(), host.end(), complex(1.0), [](auto a, complex<double> b) { return a * b; });
  CHECK(abs(complex<double>(products.back()) - exact) < 1e-3);
  CHECK(products_with(0) == products);
  CHECK(products_with(1) == products);
}

TEST_CASE("copy_if in one pass takes elements of any width, and stops where the output ends") {
  const Queue queue;
  if (!detail::algo::may_fall_back(queue.target())) return;
  const auto check = [&]<class T>(T /*zero*/, int polls) {
    pin_one_pass(queue, polls, 128);
    const auto numbers = random_values<int>(test::sized<size_t>(40'001, 2'100), 0, 100);
    const vector<T> host(numbers.begin(), numbers.end());
    const auto is_large = [](const auto& value) { return value > T{30}; };
    vector<T> large;
    ranges::copy_if(host, back_inserter(large), is_large);
    Array<T> out(queue, large.size());
    Array<size_t> count(queue, 1);
    kiln::copy_if(Array<T>(queue, host), out.slice(0, large.size() - 7), is_large, count);
    CHECK(count.to_vector()[0] == large.size());
    fill(large.end() - 7, large.end(), T{0});
    CHECK(out.to_vector() == large);
  };
  check(uint8_t{}, 0);
  check(float{}, 64);
  check(int64_t{}, 0);
}

TEST_CASE("a reduction never takes an earlier launch's totals, even when the epochs start again") {
  using State = detail::algo::AlgorithmState;
  for (const Queue& queue : queues_of_each_form()) {
    const Array<int> x(queue, awkward_lengths(queue).back(), 1);
    State& state = detail::algo::algorithm_state(queue);
    for (int round = 1; round <= 3; ++round) {
      CHECK(cmp_equal(sum(x * round), x.size() * static_cast<size_t>(round)));
      while (state.next_epoch().epoch != State::last_epoch) continue;
    }
    const auto [memory, epoch] = state.next_epoch();
    CHECK(epoch == 1);
    CHECK(ranges::count(Slice<uint64_t>(memory).to_vector(), 0U) == State::status_words);
  }
}

TEST_CASE("min and max give a NaN if there is one, and argmin and argmax the first") {
  for (const Queue& queue : queues_of_each_form()) {
    const size_t n = awkward_lengths(queue).back();
    Array<float> x(queue, n, -infinity);
    CHECK(argmax(x) == 0);
    x.set(1, infinity);
    for (const size_t place : {n - 1, n / 2, size_t{0}}) {
      x.set(place, not_a_number);
      CHECK(isnan(max(x)));
      CHECK(isnan(min(x)));
      CHECK(argmax(x) == place);
      CHECK(argmin(x) == place);
    }
  }
}

TEST_CASE("nanmin, nanmax, nanargmin and nanargmax pass over NaNs") {
  const Queue queue;
  Array<float> x(queue, 10, not_a_number);
  CHECK(isnan(nanmax(x)));
  CHECK(isnan(nanmin(x)));
  CHECK_THROWS_WITH_AS(static_cast<void>(nanargmax(x)), Contains("nanargmax was given only NaNs"),
                       UsageError);
  for (const float number : {-2.5F, -infinity, infinity}) {
    x.set(6, number);
    CHECK(nanmax(x) == number);
    CHECK(nanmin(x) == number);
    CHECK(nanargmax(x) == 6);
    CHECK(nanargmin(x) == 6);
  }
}

TEST_CASE("a NaN shows along an axis, and through Minimum and Maximum") {
  const Queue queue;
  const Array<float> x(queue, {1, not_a_number, 3, 6, 5, 4});
  const Axis along = axis(1, {2, 3});
  Array<float> out(queue, 2), running(queue, 6);
  max(x, out, along);
  CHECK(isnan(out[0]));
  CHECK(out[1] == 6);
  nanmax(x, out, along);
  CHECK(out.to_vector() == vector<float>{3, 6});
  Array<int> places(queue, 2);
  argmin(x, places, along);
  CHECK(places.to_vector() == vector{1, 2});
  CHECK(isnan(reduce(x, infinity, Minimum())));
  inclusive_scan(x, running, Maximum());
  CHECK(running[0] == 1);
  CHECK(isnan(running[5]));
}

TEST_CASE("no elements have no least or greatest") {
  const Queue queue;
  const Array<float> none(queue, 0);
  Array<float> out(queue, 2);
  Array<int> places(queue, 2);
  CHECK_THROWS_WITH_AS(static_cast<void>(max(none)), Contains("max was given no elements"), UsageError);
  CHECK_THROWS_WITH_AS(static_cast<void>(argmin(none)), Contains("argmin was given no elements"), UsageError);
  CHECK_THROWS_WITH_AS(nanmax(none, out, axis(1, {2, 0})), Contains("nanmax was given no elements"),
                       UsageError);
  CHECK_THROWS_WITH_AS(argmin(none, places, axis(1, {2, 0})), Contains("call reduce with an initial value"),
                       UsageError);
  CHECK(reduce(none, -infinity, Maximum()) == -infinity);
}

TEST_CASE("floating sums and scans give the same bits each time") {
  const Queue queue;
  const size_t n = awkward_lengths(queue).back();
  auto host = random_values<float>(n, 1, 1000000);
  for (float& value : host) value = 1 / value;
  const Array<float> x(queue, host);
  Array<float> out(queue, n);
  const float total = sum(x);
  inclusive_scan(x, out);
  const auto scanned = out.to_vector();
  const auto exact = doctest::Approx(accumulate(host.begin(), host.end(), 0.0)).epsilon(1e-4);
  CHECK(total == exact);
  CHECK(scanned.back() == exact);
  const auto programs = queue.cache_statistics();
  for (int run = 0; run < 5; ++run) {
    CHECK(sum(x) == total);
    inclusive_scan(x, out);
    CHECK(out.to_vector() == scanned);
  }
  CHECK(queue.cache_statistics().builds == programs.builds);
}

TEST_CASE("an operator's captures count at each call") {
  const Queue queue;
  const Array<int> x(queue, {1, 2, 3});
  for (const int toll : {10, 100})
    CHECK(reduce(x, 0, [&](auto a, auto b) { return a + b + toll; }) == 6 + 3 * toll);
}

TEST_CASE("reductions along each axis agree with loops") {
  using Extents = array<size_t, 3>;
  for (const Queue& queue : queues_of_each_form()) {
    for (const Extents shape :
         {Extents{3, 70, 16}, Extents{2, 5, 7}, Extents{1, 2, 2500}, Extents{4, 0, 2}}) {
      const auto host = random_values<int>(shape[0] * shape[1] * shape[2], -9, 10);
      const Array<int> x(queue, host);
      const Extents strides{shape[1] * shape[2], shape[2], 1};
      for (size_t d = 0; d < 3; ++d) {
        CAPTURE(shape[2]);
        CAPTURE(d);
        vector<int> sums(shape[(d + 1) % 3] * shape[(d + 2) % 3]);
        vector<int> lasts(sums.size(), 77);
        vector<int> greatest(sums.size(), -99), places(sums.size());
        for (size_t i = 0; i < host.size(); ++i) {
          const size_t total = i / (strides[d] * shape[d]) * strides[d] + i % strides[d];
          sums[total] += host[i];
          lasts[total] = host[i];
          if (host[i] > greatest[total]) places[total] = static_cast<int>(i / strides[d] % shape[d]);
          greatest[total] = std::max(greatest[total], host[i]);
        }
        Array<int> out(queue, sums.size(), -1);
        const Axis along = axis(d, {shape[0], shape[1], shape[2]});
        sum(x, out, along);
        CHECK(out.to_vector() == sums);
        reduce(x, out, 77, [](auto /*earlier*/, auto later) { return later; }, along);
        CHECK(out.to_vector() == lasts);
        if (shape[d] == 0) continue;
        argmax(x, out, along);
        CHECK(out.to_vector() == places);
      }
    }
  }
}

TEST_CASE("the totals of very many groups are scanned, and in order") {
  const Queue queue;
  pin(queue, "kiln.scan", Configuration({{"group", 2}, {"bytes", 8}, {"groups_per_unit", 1024}}));
  auto host = random_maps(2003);
  Array<Affine> maps(queue, host);
  exclusive_scan(maps, maps, Affine{3, 5}, compose);
  exclusive_scan(host.begin(), host.end(), host.begin(), Affine{3, 5}, compose);
  CHECK(maps.to_vector() == host);
}

TEST_CASE("a few long columns are reduced in several levels, and in order") {
  const Queue queue;
  pin(queue, "kiln.reduce_columns", Configuration({{"group", 16}, {"loads", 16}, {"groups_per_unit", 256}}));
  constexpr size_t rows = 9001;
  const auto host = random_maps(2 * rows);
  vector<Affine> expected(2, Affine{3, 5});
  for (size_t i = 0; i < host.size(); ++i) expected[i % 2] = compose(expected[i % 2], host[i]);
  Array<Affine> out(queue, 2);
  reduce(Array<Affine>(queue, host), out, Affine{3, 5}, compose, axis(0, {rows, 2}));
  CHECK(out.to_vector() == expected);
}

TEST_CASE("nanargmin along an axis passes over NaNs, and needs integers that hold its indices") {
  const Queue queue;
  const Array<float> x(queue, {not_a_number, 2, 2, not_a_number, not_a_number, not_a_number, not_a_number,
                               not_a_number, infinity});
  Array<int8_t> out(queue, 3, 9);
  CHECK_THROWS_WITH_AS(argmin(Array<float>(queue, 3 * 129), out, axis(1, {3, 129})),
                       Contains("axis of 129 elements has indices beyond 127"), UsageError);
  CHECK_THROWS_WITH_AS(argmin(x, out, axis(0)), Contains("has 3 elements, but must have 1"), UsageError);
  CHECK(out.to_vector() == vector<int8_t>(3, 9));
  nanargmin(x, out, axis(1, {3, 3}));
  CHECK(out.to_vector() == vector<int8_t>{1, 0, 2});
}

TEST_CASE("histograms count indices and ranges") {
  for (const Queue& queue : queues_of_each_form()) {
    for (const size_t n : {size_t{0}, size_t{9}, awkward_lengths(queue).back()}) {
      const auto host = random_values<int>(n, -3, 45);
      const Array<int> x(queue, host);
      vector<uint32_t> by_index(40);
      vector<uint64_t> by_range(7);
      for (const int value : host) {
        if (value >= 0 && value < 40) ++by_index[static_cast<size_t>(value)];
        if (value >= -1 && value < 29) ++by_range[static_cast<size_t>((value + 1) * 7 / 30)];
      }
      Array<uint32_t> counts(queue, 40, 5);
      histogram(x, counts);
      CHECK(counts.to_vector() == by_index);
      Array<uint64_t> wide(queue, 7, 5);
      histogram(x, wide, -1, 29);
      CHECK(wide.to_vector() == by_range);
    }
  }
}

TEST_CASE("histograms of bytes count their values first, and leave nothing behind for the next launch") {
  for (const Queue& queue : queues_of_each_form()) {
    const auto numbers = random_values<int>(awkward_lengths(queue).back(), -128, 127);
    const Array<std::int8_t> x(queue, vector<std::int8_t>(numbers.begin(), numbers.end()));
    vector<uint32_t> wanted(7);
    for (const int value : numbers) {
      if (value >= -100 && value < 30) ++wanted[static_cast<size_t>((value + 100) * 7 / 130)];
    }
    Array<uint32_t> counts(queue, 7);
    for (int round = 0; round < 2; ++round) {
      histogram(x, counts, -100, 30);
      CHECK(counts.to_vector() == wanted);
    }
    CHECK(std::ranges::count(Slice<uint32_t>(detail::algo::algorithm_state(queue).zeros()).to_vector(), 0U) ==
          detail::algo::AlgorithmState::zero_words);
  }
}

TEST_CASE("integers fall on the right side of an edge, in ranges of any width") {
  const Queue queue;
  Array<uint32_t> counts(queue, 3);
  for (const int64_t third : {int64_t{1}, int64_t{477218588}, int64_t{477218589}, int64_t{1} << 60}) {
    CAPTURE(third);
    histogram(Array<int64_t>(queue, {-1, third - 1, third, 2 * third - 1, 2 * third, 2 * third, 3 * third - 1,
                                     3 * third}),
              counts, 0, 3 * third);
    CHECK(counts.to_vector() == vector<uint32_t>{1, 2, 3});
  }
  histogram(Array<int64_t>(queue, {6, 7, 8}), counts, 7, 8);
  CHECK(counts.to_vector() == vector<uint32_t>{1, 0, 0});
  histogram(Array<int64_t>(queue, {1, (int64_t{1} << 32) + 1, -(int64_t{1} << 32)}), counts);
  CHECK(counts.to_vector() == vector<uint32_t>{0, 1, 0});
}

TEST_CASE("the manual's algorithms give what it says") {
  const Queue queue;
  const Array<float> x(queue, {3, -1, 4, 1, -5, 9});
  Array<float> out(queue, 6), columns(queue, 3);
  Array<unsigned> counts(queue, 2);

  const float total = sum(x);                                                   // 11
  const std::size_t lowest = argmin(x);                                         // 4
  const float product = reduce(x, 1.0F, [](auto a, auto b) { return a * b; });  // 540
  max(x, columns, axis(0, {2, 3}));                                             // 3 -1 9
  const std::size_t kept = copy_if(x, out, [](auto v) { return v > 0; });       // 4; out starts 3 4 1 9
  inclusive_scan(x, out);                                                       // 3 2 6 7 2 11
  histogram(x, counts, -5, 5);                                                  // 2 3

  CHECK(total == 11);
  CHECK(lowest == 4);
  CHECK(product == 540);
  CHECK(kept == 4);
  CHECK(columns.to_vector() == vector<float>{3, -1, 9});
  CHECK(out.to_vector() == vector<float>{3, 2, 6, 7, 2, 11});
  CHECK(counts.to_vector() == vector<unsigned>{2, 3});

  histogram(Array<float>(queue, {not_a_number, infinity, 5, nextafter(5.0F, 0.0F), -5, -6}), counts, -5, 5);
  CHECK(counts.to_vector() == vector<unsigned>{1, 1});
}

TEST_CASE("booleans are counted, tested, and choose elements") {
  const Queue queue;
  const Array<bool> flags(queue, {true, false, true, true});
  CHECK(sum(flags) == 3);
  CHECK(kiln::any(flags));
  CHECK_FALSE(kiln::any(flags.slice(0, 0)));
  CHECK_FALSE(all(flags));
  CHECK(all(flags.slice(2, 4)));
  CHECK(all(flags.slice(0, 0)));
  const Array<int> x(queue, {5, 6, 7, 8});
  Array<int> out(queue, 2);
  Array<size_t> count(queue, 1);
  const Slice<size_t> fixed_count = count;
  copy_if(out.slice(0, 2), out.slice(0, 2), flags.slice(0, 2), fixed_count);
  copy_if(x, out, flags, count);
  CHECK(count[0] == 3);
  CHECK(out.to_vector() == vector<int>{5, 7});
  CHECK_THROWS_WITH_AS(copy_if(x, out, flags),
                       Contains("chose 3 elements, but the output has room for only the first 2"),
                       UsageError);
}

TEST_CASE("mistakes are named, and leave the output alone") {
  const Queue queue;
  const Array<int> x(queue, 6, 1);
  Array<int> out(queue, 4, 9);
  CHECK_THROWS_WITH_AS(inclusive_scan(x, out), Contains("has 4 elements, but must have 6"), UsageError);
  CHECK_THROWS_WITH_AS(dot(x, x.slice(0, 5), out.slice(0, 1)), Contains("second input of dot has 5"),
                       UsageError);
  CHECK_THROWS_WITH_AS(sum(x, out, axis(1)), Contains("no axis 1 in a shape of 6"), UsageError);
  CHECK_THROWS_WITH_AS(sum(x, out, axis(1, {4, 2})), Contains("4 x 2 does not fit an input of 6"),
                       UsageError);
  CHECK_THROWS_WITH_AS(histogram(x, out, 3, 3), Contains("needs low < high"), UsageError);
  CHECK_THROWS_WITH_AS(histogram(Array<float>(queue, 2), out, 2.5, 0),
                       Contains("cannot cut [2.5, 0) into 4 bins"), UsageError);
  CHECK_THROWS_WITH_AS(histogram(x, out, 0, UINT64_MAX), Contains("above 2^63 - 1"), UsageError);
  CHECK_THROWS_WITH_AS(histogram(Array<std::uint64_t>(queue, 2), out, -4, 4), Contains("negative bound"),
                       UsageError);
  const Array<int> foreign(Queue(), 4);
  CHECK_THROWS_WITH_AS(inclusive_scan(foreign, out), Contains("another context"), UsageError);
  CHECK_THROWS_WITH_AS(histogram(foreign, out), Contains("another context"), UsageError);
  CHECK(out.to_vector() == vector<int>(4, 9));
}

TEST_CASE("scratch memory is pooled, or comes from the caller") {
  const Queue queue;
  const Array<int> x(queue, 1000, 2);
  for (int run = 0; run < 10; ++run) CHECK(sum(x) == 2000);
  const ScratchStatistics pooled = scratch_statistics(queue);
  CHECK(pooled.allocations == 1);

  Array<uint8_t> memory(queue, pooled.needed + 3);
  use_scratch(queue, memory.slice(3, memory.size()));
  CHECK(sum(x) == 2000);
  use_scratch(queue, memory.slice(0, 2));
  CHECK_THROWS_WITH_AS(static_cast<void>(sum(x)), Contains("but use_scratch gave 2"), LimitError);
  CHECK(scratch_statistics(queue).allocations == 1);
  release_scratch(queue);
  CHECK(scratch_statistics(queue).held == 0);
  CHECK(sum(x) == 2000);
}

TEST_CASE("threads that share a queue get their own sums") {
  const Queue queue;
  vector<int64_t> totals(4);
  vector<jthread> threads;
  threads.reserve(totals.size());
  for (size_t t = 0; t < totals.size(); ++t) {
    threads.emplace_back([&, t] {
      const Array<int> x(queue, 1000 * t, 1);
      for (int run = 0; run < 50; ++run) totals[t] += sum(x);
    });
  }
  threads.clear();
  CHECK(totals == vector<int64_t>{0, 50000, 100000, 150000});
}

/// Ones, and a 7 at the end, with no memory behind them.
template <class T = uint8_t>
struct OnesThenSeven {
  using value_type = T;
  Queue on;
  size_t count;

  [[nodiscard]] size_t size() const { return count; }
  [[nodiscard]] const Queue& queue() const { return on; }
  auto bind(Call& call) const {
    return [last = call.value(count - 1)](const detail::algo::At& at) {
      return cast<T>(select(at.index() == at.frame().value(last), 7, 1));
    };
  }
};

TEST_CASE("long inputs have every element counted") {
  const Queue queue;
  const size_t n = (size_t{1} << 24U) + 1;
  Array<int> x(queue, n, 1);
  CHECK(sum(x) == n);
  inclusive_scan(x, x);
  CHECK(x[n - 1] == n);
  CHECK(argmax(x) == n - 1);
  if (!queue.device().name().starts_with("llvmpipe")) return;
  CHECK_THROWS_WITH_AS(static_cast<void>(sum(OnesThenSeven<>{queue, size_t{1} << 37U})),
                       Contains("needs longer loops than llvmpipe"), LimitError);
}

TEST_CASE("lengths beyond 32 bits are counted in full") {
  const Queue queue;
  const OnesThenSeven<> longer{queue, (size_t{1} << 32U) + 5};
  CHECK(sum(longer) == longer.size() + 6);
  Array<uint32_t> counts(queue, 8);
  CHECK_THROWS_WITH_AS(histogram(longer, counts), Contains("give it counts of 64 bits"), LimitError);
  Array<int> signed_counts(queue, 8);
  CHECK_THROWS_WITH_AS(histogram(OnesThenSeven<>{queue, size_t{1} << 31U}, signed_counts),
                       Contains("give it counts of 64 bits"), LimitError);
  if (!is_nvidia(queue)) return;  // A CPU needs a minute for the rest.
  CHECK(argmax(longer) == longer.size() - 1);
  CHECK(sum(OnesThenSeven<float>{queue, longer.size()}) == 0x1p32F);
  Array<uint64_t> wide(queue, 2);
  histogram(longer, wide);
  CHECK(wide[1] == longer.size() - 1);
  Array<uint8_t> bytes(queue, longer.size(), uninitialized);
  inclusive_scan(longer, bytes);
  CHECK(bytes[longer.size() - 1] == 11);
  CHECK(copy_if(longer, bytes, [](auto value) { return value == 1; }) == longer.size() - 1);
}

}  // namespace
}  // namespace primitives
