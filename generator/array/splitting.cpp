// Computes the largest parts of an expression in advance, until the rest fits one launch.
#include "array/splitting.hpp"

#include <algorithm>
#include <unordered_map>

#include "array/explanation.hpp"
#include "array/schedule.hpp"

namespace kiln::detail::lazy {
namespace {

class Splitter {
 public:
  Splitter(const Queue& queue, std::size_t budget) : queue_(queue), budget_(budget) {}

  Term split(const Term& term) {
    const TermNode& node = term.node();
    if (node.argument_bytes <= budget_ || node.operands.empty()) return term;
    if (const auto done = splits_.find(&node); done != splits_.end()) return done->second;

    std::vector<Term> operands;
    operands.reserve(node.operands.size());
    std::size_t argument_bytes = node.own_argument_bytes();
    for (const Term& operand : node.operands)
      argument_bytes += operands.emplace_back(split(operand)).node().argument_bytes;
    while (argument_bytes > budget_) {
      Term& largest = *std::ranges::max_element(operands, {}, saving);
      if (saving(largest) == 0) break;  // One operation has too many operands, and its launch will say so.
      argument_bytes -= largest.node().argument_bytes;
      largest = computed(largest);
      argument_bytes += largest.node().argument_bytes;
    }

    return splits_.emplace(&node, with_operands(node, operands, node.what)).first->second;
  }

 private:
  static std::size_t saving(const Term& term) {
    const TermNode& node = term.node();
    return node.operands.empty() || node.type->bytes == 0 ? 0 : node.argument_bytes;
  }

  [[nodiscard]] Term computed(const Term& term) const {
    const TermNode& node = term.node();
    explain_split(
        [] { return "a part is computed first, since the whole has too many arguments for one launch"; });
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
  if (term.node().argument_bytes <= budget) return term;
  // That bound counts a repeated operand each time, so the term may still fit.
  Call trial(queue, "trial");
  Schedule schedule(trial, term.node().shape, budget);
  schedule.add(term);
  return schedule.overflows() ? Splitter(queue, budget).split(term) : term;
}

}  // namespace kiln::detail::lazy
