// The search spaces of the sorts.
#include <kiln/algo/sizing.hpp>
#include <kiln/algo/sort.hpp>

#include <functional>

#include "algo/sort/policy.hpp"
#include "algo/tuning.hpp"

namespace kiln::detail::algo {
namespace {

/// Sorts distinct keys that are spread over all 32 bits.
template <class Space, class Order>
TuneResult tune_sort(const TuningRequest& request, const Space& space, const Order& order) {
  const auto mask = static_cast<std::uint32_t>(request.shape[0] - 1);
  const std::uint32_t spread = ~std::uint32_t{0} / (mask + 1) + 1;
  const auto key_of = [&](std::size_t rank) {
    return static_cast<std::uint32_t>(rank * spread + (rank * 2654435761U >> 16U) % spread);
  };
  // Multiplying by an odd number permutes the ranks and mixes their digits, and so does the shift.
  const auto shuffled = [&](std::size_t i) {
    std::size_t rank = i * 2654435761U & mask;
    rank = (rank ^ rank >> 7U) * 2246822519U & mask;
    return key_of(rank ^ rank >> 9U);
  };
  Array<std::uint32_t> keys(request.queue, tabulate(request.shape[0], shuffled));
  return request.search(space, {ending_with(keys, key_of)}, [&] { sort(keys, order); });
}

}  // namespace

TuneResult tune_radix_sort(const TuningRequest& request) {
  using sorting::RadixForm;
  const sorting::RadixPolicy usual =
      sorting::default_radix_policy(request.queue.target(), request.shape[0], {sizeof(std::uint32_t)});
  const Values items =
      usual.form == RadixForm::serial ? Values{28, 56, 112, 240, 368} : Values{8, 16, 24, 32, 36};
  // Where groups may not wait, only those of 256 can sweep, and counting before each pass may be faster.
  const bool falls_back = usual.form == RadixForm::one_sweep && !may_wait(request.queue.target());
  const auto space = search_space(
      param<"form">(falls_back ? std::vector{usual.form, RadixForm::tiled} : std::vector{usual.form}),
      param<"group">(usual.group == 256 && !falls_back ? Values{256, 384} : Values{usual.group}),
      param<"items">(with_default(usual.items, items)),
      param<"window">(usual.form == RadixForm::one_sweep ? Values{usual.window, 2 * usual.window}
                                                         : Values{usual.window}),
      param<"ballots">(usual.ballots));
  return tune_sort(request, space, SortOrder::ascending);
}

TuneResult tune_merge_sort(const TuningRequest& request) {
  const Target target = request.queue.target();
  const sorting::MergePolicy usual =
      sorting::default_merge_policy(target, request.shape[0], {sizeof(std::uint32_t)});
  const bool is_alone = usual.group == 1;
  const auto space =
      search_space(
          param<"group">(with_default(usual.group, is_alone ? Values{} : Values{64, 128, 256})),
          param<"items">(with_default(usual.items, is_alone ? Values{256, 512, 1024} : Values{4, 8, 16, 32})),
          param<"staged">(usual.staged))
          .where<"group", "items">([=](int group, int items) {
            return sorting::fits(sorting::MergePolicy{group, items, usual.staged}, target,
                                 {sizeof(std::uint32_t)});
          });
  return tune_sort(request, space, std::less<>());
}

}  // namespace kiln::detail::algo
