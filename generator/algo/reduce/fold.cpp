// The kernel of `fold`, which reduces within each group and then across groups.
#include <kiln/algo/reduce/fold.hpp>

#include <algorithm>
#include <vector>

#include "algo/arrivals.hpp"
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
  /// `of_groups` has `words` for each group.
  FoldKernel(Frame& frame, std::span<Reducer* const> reducers, int chains, bool is_long,
             ArraySlot<std::uint32_t> of_groups, std::size_t words)
      : frame_(frame), k_(frame.builder()), reducers_(reducers), of_groups_(of_groups), words_(words) {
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

  void publish() const { with_words(k_.group_id(0), &Totals::publish); }

  /// Leaves the totals of `count` groups, in an order that does not depend on which group does it.
  void reduce_groups(const Val<std::size_t>& count) const {
    const std::size_t items = k_.required_local_size()[0];
    each(&Totals::restart);
    const auto add_published = [&](const Val<std::size_t>& first, const Val<std::size_t>& end) {
      for (auto group : k_.range(first, end, items).unroll(4)) with_words(group, &Totals::add_published);
    };
    if (pairwise_.empty()) {
      add_published(k_.local_id(0), count);
    } else {
      for (auto first : k_.range(k_.local_id(0), count, items * longest_chain).named("first")) {
        k_.if_(first >= items, [&] { each(&Totals::push_subtotal); });
        add_published(first, min(first + items * longest_chain, count));
      }
    }
    each(&Totals::add_subtotals);
    each(&Totals::reduce_in_group);
  }

  void write_results_if(const Val<bool>& condition) const {
    k_.if_(condition && k_.local_id(0) == 0U, [&] { each(&Totals::write_result); });
  }

 private:
  void each(const auto& action) const {
    for (Totals* const total : all_) (total->*action)();
  }

  void with_words(const Val<std::size_t>& group, const auto& action) const {
    std::size_t offset = 0;
    for (std::size_t i = 0; i < all_.size(); offset += reducers_[i++]->words)
      (all_[i]->*action)(frame_.write(of_groups_).data() + (group * words_ + offset));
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
  std::span<Reducer* const> reducers_;
  ArraySlot<std::uint32_t> of_groups_;
  std::size_t words_;
  std::vector<std::unique_ptr<Totals>> totals_;
  std::vector<Totals*> all_;
  std::vector<Totals*> pairwise_;
};

/// Combines what groups have published in `partials`, in a launch of its own.
void fold_groups(const Region& partials, std::span<Reducer* const> reducers, std::size_t words,
                 int largest_group) {
  Call call(partials.queue(), "fold_groups");
  for (Reducer* const reducer : reducers) reducer->bind(call);
  const auto slot = call.write<std::uint32_t>(partials, Reach::anywhere, "of_groups");
  call.fit_groups([&] {
    const std::size_t group = std::min(static_cast<std::size_t>(largest_group), call.largest_group());
    call.key(group);
    call.launch_by_key(grid(group), [&](Frame& frame) {
      frame.builder().require_local_size(group);
      const FoldKernel kernel(frame, reducers, 1, true, slot, words);
      kernel.reduce_groups(frame.write(slot).size() / words);
      kernel.write_results_if(true);
    });
  });
}

}  // namespace

void run_fold(Call& call, std::size_t size, std::span<Reducer* const> reducers,
              FunctionRef<void(const At&, AllTotals, const Val<int>&)> visit) {
  std::size_t element_bytes = 1;
  std::size_t words = 0;
  for (Reducer* const reducer : reducers) {
    reducer->bind(call);
    element_bytes = std::max(element_bytes, reducer->element_bytes);
    words += reducer->words;
  }
  call.fit_groups([&] {
    Traversal traversal(call, "kiln.reduce", size, element_bytes);
    const bool is_one_launch = Arrivals::are_possible(call.queue().device().target(), traversal.group());
    if (!is_one_launch) traversal.prefer_one_group(size * element_bytes);
    const Region partials = scratch_region(call.queue(), traversal.groups() * words, sizeof(std::uint32_t));
    const auto partials_slot = call.write<std::uint32_t>(partials, Reach::anywhere, "of_groups");
    const bool is_long = traversal.group() == 1 ||
                         traversal.groups() > longest_chain * static_cast<std::size_t>(traversal.group());
    call.key(is_long);
    const auto arrivals = is_one_launch ? std::optional<Arrivals>(call) : std::nullopt;

    call.launch_by_key(traversal.grid(), [&](Frame& frame) {
      Builder& k = frame.builder();
      const FoldKernel kernel(frame, reducers, traversal.chains(), is_long, partials_slot, words);
      kernel.reduce_elements(traversal, visit);
      k.if_(k.local_id(0) == 0U, [&] { kernel.publish(); });
      if (arrivals) {
        const auto is_last = arrivals->is_last(frame);
        kernel.reduce_groups(select(is_last, k.num_groups(0), std::size_t{0}));
        kernel.write_results_if(is_last);
      } else {
        kernel.write_results_if(k.num_groups(0) == 1U);
      }
    });
    if (!is_one_launch && traversal.groups() > 1) fold_groups(partials, reducers, words, traversal.group());
  });
}

}  // namespace kiln::detail::algo
