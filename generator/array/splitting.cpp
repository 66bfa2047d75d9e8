#include "array/splitting.hpp"

#include <algorithm>
#include <unordered_map>

#include "array/schedule.hpp"

namespace kiln::detail::lazy {
namespace {

class Splitter {
 public:
  Splitter(const Queue& queue, std::size_t budget) : queue_(queue), budget_(budget) {}

  Term split(const Term& term) {
    const TermNode& node = term.node();
    if (node.weight <= budget_ || node.operands.empty()) return term;
    if (const auto done = splits_.find(&node); done != splits_.end()) return done->second;

    std::vector<Term> operands;
    operands.reserve(node.operands.size());
    std::size_t weight = node.own_weight();
    for (const Term& operand : node.operands) weight += operands.emplace_back(split(operand)).node().weight;
    while (weight > budget_) {
      Term& heaviest = *std::ranges::max_element(operands, {}, saving);
      if (saving(heaviest) == 0) break;  // One operation has too many operands, and its launch will say so.
      weight -= heaviest.node().weight;
      heaviest = computed(heaviest);
      weight += heaviest.node().weight;
    }

    auto lighter = std::make_shared<TermNode>(*node.type, node.what);
    lighter->shape = node.shape;
    for (Term& operand : operands) lighter->adopt(std::move(operand));
    return splits_.emplace(&node, finished(std::move(lighter))).first->second;
  }

 private:
  static std::size_t saving(const Term& term) {
    const TermNode& node = term.node();
    return node.operands.empty() || node.type->bytes == 0 ? 0 : node.weight;
  }

  [[nodiscard]] Term computed(const Term& term) const {
    const TermNode& node = term.node();
    const Region elements(queue_, node.shape.size(), node.type->bytes);
    evaluate_into(elements, term);
    return dense_term(*node.type, elements, node.shape);
  }

  const Queue& queue_;
  std::size_t budget_;
  std::unordered_map<const TermNode*, Term> splits_;
};

}  // namespace

std::size_t argument_budget(const Queue& queue) {
  constexpr std::size_t reserved = 256;
  return std::max(queue.device().limits().argument_bytes, 2 * reserved) - reserved;
}

Term within_budget(const Term& term, const Queue& queue, std::size_t budget) {
  if (term.node().weight <= budget) return term;
  // The weight counts a repeated operand each time, so the term may fit all the same.
  Call trial(queue, "trial");
  Schedule schedule(trial, term.node().shape, budget);
  schedule.add(term);
  return schedule.overflows() ? Splitter(queue, budget).split(term) : term;
}

}  // namespace kiln::detail::lazy
