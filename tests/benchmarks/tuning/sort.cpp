// Tunes the radix sort on the default device, and stores the winners among the user's records.
#include <kiln/tune/records.hpp>
#include <kiln/tune/tune.hpp>

#include "algo/rehearsal.hpp"
#include "algo/sort.hpp"

#include <cstdint>
#include <cstdio>
#include <exception>
#include <vector>

namespace {

using namespace kiln;
using namespace kiln::detail::sorting;

void tune_sort(const Queue& queue, std::size_t size) {
  // Multiplying by an odd number permutes the keys and mixes their digits, and so does the shift.
  const auto mask = static_cast<std::uint32_t>(size - 1);
  const std::uint32_t spread = ~std::uint32_t{0} / (mask + 1) + 1;
  std::vector<std::uint32_t> unsorted(size), sorted(size);
  for (std::uint32_t i = 0; i < size; ++i) {
    const auto key_of = [&](std::uint32_t rank) {
      return rank * spread + (rank * 2654435761U >> 16U) % spread;
    };
    std::uint32_t rank = i * 2654435761U & mask;
    rank = (rank ^ rank >> 7U) * 2246822519U & mask;
    unsorted[i] = key_of(rank ^ rank >> 9U);
    sorted[i] = key_of(i);
  }
  Array<std::uint32_t> keys(queue, unsorted);
  Array<std::uint8_t> scratch(queue, 5 * size + (std::size_t{16} << 20U), uninitialized);
  use_scratch(queue, scratch);

  const auto search = [&](const auto& space) {
    const auto best = tune(queue, space,
                           [&](const Configuration& c) {
                             const RadixPolicy policy{static_cast<RadixForm>(c["form"]), c["group"],
                                                      c["items"], c["window"], c["ballots"] != 0};
                             const auto run = [&] {
                               radix_sort({&region_of(keys), nullptr}, KeyKind::unsigned_integer,
                                          SortOrder::ascending, policy);
                             };
                             return detail::algo::rehearse(queue, run).with_scratch(scratch);
                           },
                           {.expected = {Expected(keys, sorted)}, .poison = false, .progress = true});
    Records().store(queue, radix_record_name, {size}, best);
    std::printf("%zu keys: %s\n", size, best.winner().configuration.to_string().c_str());
  };

  const RadixPolicy usual = default_radix_policy(queue.target(), size, sizeof(std::uint32_t));
  const auto form = param<"form">(static_cast<int>(usual.form));
  if (usual.form == RadixForm::serial) {
    search(search_space(form, param<"group">(1), param<"items">(28, 56, 112, 240, 368), param<"window">(1),
                        param<"ballots">(0)));
  } else {
    // Ballots are instructions only where sweeping is possible.
    const bool sweeps = usual.form == RadixForm::one_sweep;
    search(search_space(form, param<"group">(256, 384), param<"items">(8, 16, 24, 32, 36),
                        param<"window">(4, 8), param<"ballots">(0, 1))
               .where<"window", "ballots">(
                   [=](int window, int ballots) { return sweeps || (window == 4 && ballots == 0); }));
  }
}

}  // namespace

int main() {
  try {
    const Queue queue;
    const bool is_cpu = queue.target().kind == DeviceKind::cpu;
    for (const int log_size : {is_cpu ? 24 : 26, is_cpu ? 20 : 22, is_cpu ? 16 : 18})
      tune_sort(queue, std::size_t{1} << log_size);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tune_sort: %s\n", error.what());
    return 1;
  }
}
