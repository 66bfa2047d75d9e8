// The kernel of `fold`, which reduces within each group and then across groups.
#include <kiln/algo/reduce/fold.hpp>

#include <kiln/algo/output.hpp>
#include <kiln/algo/sizing.hpp>
#include <kiln/algo/status_words.hpp>

#include <algorithm>
#include <list>
#include <vector>

#include "algo/reduce/traversal.hpp"

namespace kiln::detail::algo {
namespace {

// A GPU keeps chains in registers only if their indices are constants.
void for_each_chain(Builder& k, int count, FunctionRef<void(const Val<int>&)> visit) {
  if (k.target().kind == DeviceKind::cpu || count > 16) {
    for (auto chain : k.range(0, count)) visit(chain);
  } else {
    for (int chain = 0; chain < count; ++chain) visit(chain);
  }
}

/// The totals of all reductions of a fold, while a kernel is recorded.
class FoldKernel {
 public:
  FoldKernel(Frame& frame, std::span<Reducer* const> reducers, int chains, bool is_long,
             const StatusWords& status)
      : frame_(frame), k_(frame.builder()), status_(status) {
    for (const Reducer* const reducer : reducers) {
      const auto& total = totals_.emplace_back(reducer->start(frame, chains, is_long));
      all_.push_back(total.get());
      if (total->is_pairwise()) pairwise_.push_back(total.get());
    }
  }

  /// Leaves the totals of this group's share of the elements.
  void reduce_elements(const Traversal& traversal,
                       FunctionRef<void(const At&, AllTotals, const Val<int>&)> visit) const {
    const auto add = [&](const At& at, const Val<int>& chain) { visit(at, totals_, chain); };
    const auto end_chains = [&] {
      merge_chains(pairwise_, traversal.chains());
      each(&Totals::push_subtotal);
      clear_chains(pairwise_, traversal.chains());
    };
    clear_chains(all_, traversal.chains());
    traversal.record(frame_, add, pairwise_.empty() ? std::nullopt : Traversal::EndChains(end_chains));
    merge_chains(all_, traversal.chains());
    each(&Totals::add_subtotals);
    each(&Totals::reduce_in_group);
  }

  /// The last group to get here combines the totals of all, in an order that does not depend on which it is.
  void reduce_groups(bool needs_fence) const {
    const auto fence = [&] {
      if (needs_fence) ptx(k_, "fence.acq_rel.gpu;");
    };
    auto is_last = k_.var(0, "is_last");
    std::size_t words = 0;
    k_.if_(k_.local_id(0) == 0U, [&] {
      for (const Totals* const total : all_) {
        for (const auto& word : total->words())
          status_.publish(frame_, place_of(k_.group_id(0), words++), word);
      }
      k_.mem_fence();
      fence();
      is_last = cast<int>(status_.count_group(frame_) + 1U == k_.num_groups<unsigned>(0));
    });
    const auto count = select(WorkGroup(k_).broadcast(is_last) != 0, k_.num_groups(0), std::size_t{0});
    each(&Totals::restart);
    add_published(count, words);
    each(&Totals::add_subtotals);
    each(&Totals::reduce_in_group);
    k_.if_(count != 0U && k_.local_id(0) == 0U, [&] {
      fence();
      each(&Totals::write_result);
    });
  }

 private:
  void each(const auto& action) const {
    for (Totals* const total : all_) (total->*action)();
  }

  // Neighbouring work-items read neighbouring words.
  [[nodiscard]] Val<std::size_t> place_of(const Val<std::size_t>& group, std::size_t word) const {
    return word * k_.num_groups(0) + group;
  }

  // Every group has published before it was counted. So a word is missing only while its store is under way,
  // and reading it again needs no group to make progress.
  void add_published(const Val<std::size_t>& groups, std::size_t words) const {
    const std::size_t items = k_.required_local_size()[0];
    const std::size_t batch = items > 1 && words <= 4 ? 4 : 1;  // The groups whose loads overlap.
    auto first = k_.var(k_.local_id(0), "first");
    const auto each_group = [&](const auto& visit) {
      visit(0);
      for (std::size_t i = 1; i < batch; ++i) k_.if_(first + i * items < groups, [&] { visit(i); });
    };
    k_.while_([&] { return first < groups; },
              [&] {
                auto found = tabulate(batch * words, [&](std::size_t /*i*/) {
                  return k_.var(status_.stamped(frame_, 0U, true), "found");
                });
                each_group([&](std::size_t i) {
                  for (std::size_t word = 0; word < words; ++word)
                    status_.read(frame_, place_of(first + i * items, word), found[i * words + word]);
                });
                k_.if_(
                    may_arrive_late(k_.target()) ? !status_.is_any_missing(frame_, found) : Val<bool>(true),
                    [&] {
                      if (!pairwise_.empty())
                        k_.if_(first >= items && first / items % longest_chain == 0U,
                               [&] { each(&Totals::push_subtotal); });
                      auto word = found.begin();
                      each_group([&](std::size_t /*i*/) {
                        for (Totals* const total : all_)
                          total->add_words([&] { return cast<std::uint32_t>(*word++); });
                      });
                      first += batch * items;
                    });
              });
  }

  void clear_chains(std::span<Totals* const> totals, int chains) const {
    for_each_chain(k_, chains, [&](const Val<int>& chain) {
      for (Totals* const total : totals) total->clear(chain);
    });
  }

  void merge_chains(std::span<Totals* const> totals, int chains) const {
    for (int half = chains / 2; half > 0; half /= 2) {
      for_each_chain(k_, half, [&](const Val<int>& chain) {
        for (Totals* const total : totals) total->merge(chain, chain + half);
      });
    }
    for (Totals* const total : totals) total->take_first_chain();
  }

  Frame& frame_;
  Builder& k_;
  const StatusWords& status_;
  std::vector<std::unique_ptr<Totals>> totals_;
  std::vector<Totals*> all_;
  std::vector<Totals*> pairwise_;
};

}  // namespace

void run_fold(Call& call, std::size_t size, std::span<Reducer* const> reducers,
              FunctionRef<void(const At&, AllTotals, const Val<int>&)> visit) {
  std::size_t element_bytes = 1;
  std::size_t words = 0;
  // A result that the launch also reads is written only after a fence across the device, which PTX has.
  // Elsewhere it is copied into place afterwards.
  const bool can_fence = has_scoped_memory(call.queue().device().target());
  bool needs_fence = false;
  std::list<StagedOutput> staged;
  for (Reducer* const reducer : reducers) {
    if (call.conflicts_with(*reducer->result, Reach::anywhere)) {
      needs_fence = can_fence;
      if (!can_fence) reducer->result = &staged.emplace_back(call.queue(), *reducer->result, true).region();
    }
    reducer->bind(call);
    element_bytes = std::max(element_bytes, reducer->element_bytes);
    words += reducer->words;
  }
  call.join_prologue();
  call.fit_groups([&] {
    const Traversal traversal(call, Traversed::to_reduce, size, element_bytes);
    const StatusWords status(call, traversal.groups() * words);
    const bool is_long = traversal.group() == 1 ||
                         traversal.groups() > longest_chain * static_cast<std::size_t>(traversal.group());
    call.key(is_long, needs_fence);
    call.launch_by_key(traversal.grid(), [&](Frame& frame) {
      const FoldKernel kernel(frame, reducers, traversal.chains(), is_long, status);
      kernel.reduce_elements(traversal, visit);
      kernel.reduce_groups(needs_fence);
    });
  });
  for (const StagedOutput& output : staged) output.commit();
}

}  // namespace kiln::detail::algo
