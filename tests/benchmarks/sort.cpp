// Sorts of random 32-bit keys. Each is timed on the host's clock, from an idle queue to the end of its work.
#include <kiln/algo/sort.hpp>

#include "bench.hpp"
#include "cuda/cub_sort.hpp"
#include "reference.hpp"

#include <boost/compute/algorithm/sort.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace {

using SortKeys = std::vector<std::uint32_t>;

class SortRace {
 public:
  SortRace(const kiln::Queue& queue, int log_size)
      : queue_(queue),
        host_(bench::random_values<std::uint32_t>(std::size_t{1} << log_size, 1)),
        unsorted_(queue, host_),
        keys_(queue, host_.size()) {}

  [[nodiscard]] const SortKeys& host() const { return host_; }

  /// Times `sort` on a fresh copy of the keys, which are then in `keys`.
  [[nodiscard]] std::function<double()> timed(kiln::Array<std::uint32_t>& keys,
                                              const std::function<void()>& sort) const {
    return [&, sort] {
      keys = unsorted_;
      queue_.finish();
      return bench::host_seconds([&] {
        sort();
        queue_.finish();
      });
    };
  }

  template <class Order = kiln::SortOrder>
  bench::Result against(const std::string& peer, const std::function<double()>& run_peer,
                        const std::function<SortKeys()>& peer_result, int rounds, const Order& order = {}) {
    const auto times = bench::best_times(rounds, {timed(keys_, [&] { kiln::sort(keys_, order); }), run_peer});
    const SortKeys sorted = keys_.to_vector();
    bench::require(bench::is_sorting_of<std::uint32_t>(host_, sorted), "Kiln's result is wrong");
    bench::require(peer_result() == sorted, "the result of " + peer + " is wrong");
    const double millions = static_cast<double>(host_.size()) * 1e-6;
    return {.peer = peer,
            .seconds = times[0],
            .peer_seconds = times[1],
            .figures = {{"M keys/s", millions / times[0]}, {"peer M keys/s", millions / times[1]}}};
  }

 private:
  kiln::Queue queue_;
  SortKeys host_;
  kiln::Array<std::uint32_t> unsorted_;
  kiln::Array<std::uint32_t> keys_;
};

template <int LogSize>
bench::Result sort_against_boost(const kiln::Queue& queue) {
  namespace compute = boost::compute;
  SortRace race(queue, LogSize);
  kiln::Array<std::uint32_t> keys(queue, race.host().size());
  compute::command_queue peer_queue(queue.native());
  const compute::buffer buffer(keys.native());
  const auto first = compute::make_buffer_iterator<std::uint32_t>(buffer);
  const auto last = compute::make_buffer_iterator<std::uint32_t>(buffer, keys.size());
  const auto run_peer = race.timed(keys, [&] { compute::sort(first, last, peer_queue); });
  return race.against(
                 "Boost.Compute", run_peer, [&] { return keys.to_vector(); }, LogSize > 20 ? 3 : 20)
      .at_least(1);
}

bench::Result sort_against_host(const kiln::Queue& queue) {
  SortRace race(queue, 24);
  SortKeys keys;
  const auto run_peer = [&] {
    keys = race.host();
    return bench::host_seconds([&] { std::ranges::sort(keys); });
  };
  const bench::Result result = race.against("std::sort", run_peer, [&] { return keys; }, 3);
  return bench::is_gpu(queue) ? result : result.at_least(4);
}

const bench::Add sort_16_row("sort 2^16", sort_against_boost<16>);
const bench::Add sort_20_row("sort 2^20", sort_against_boost<20>);
const bench::Add sort_24_row("sort 2^24", sort_against_boost<24>);
const bench::Add sort_28_row("sort 2^28 Boost", sort_against_boost<28>, bench::Devices::gpu_only);
const bench::Add sort_host_row("sort 2^24 host", sort_against_host);

#ifdef KILN_BENCH_CUDA
template <bool ByComparator>
bench::Result sort_against_cub(const kiln::Queue& queue) {
  namespace cuda = bench::cuda;
  SortRace race(queue, 28);
  const cuda::Memory keys(race.host());
  const cuda::Memory sorted(keys.bytes());
  const auto run_peer = bench::batched(
      1, ByComparator ? cuda::cub_merge_sort(keys, sorted) : cuda::cub_sort(bench::Type::u32, keys, sorted),
      cuda::finish);
  const auto peer_result = [&] { return sorted.to_vector<std::uint32_t>(); };
  if constexpr (ByComparator) return race.against("CUB", run_peer, peer_result, 10, std::less<>());
  return race.against("CUB", run_peer, peer_result, 10).at_least(0.7);
}

const bench::Add sort_cub_row("sort 2^28", sort_against_cub<false>, bench::Devices::gpu_only);
const bench::Add merge_cub_row("sort 2^28 by comparator", sort_against_cub<true>, bench::Devices::gpu_only);
#endif

}  // namespace
