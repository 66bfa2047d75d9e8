// Operands that earlier kernels compute into scratch memory, each time that a statement uses them.
#include <kiln/algo/prologue.hpp>
#include <kiln/algo/scratch.hpp>

#include <unordered_map>
#include <vector>

#include "array/explanation.hpp"
#include "array/term_node.hpp"

namespace kiln::detail::lazy {
namespace {

Term deferred_term(const ElementType& type, const TermShape& shape, Deferred deferred) {
  auto node = std::make_shared<TermNode>(type, std::move(deferred));
  node->shape = shape;
  node->queue = &std::get<Deferred>(node->what).queue;
  node->has_deferred = true;
  return finished(std::move(node));
}

Term computed_now(const TermNode& node, const Deferred& deferred) {
  const Region elements = algo::scratch_region(deferred.queue, deferred.size, deferred.element_bytes);
  // An address reaches a kernel only through a `Schedule`, which hands the prologue to its call.
  if (deferred.make_prologue && deferred.size != 0 && node.type->type.pointer) {
    const Term address = dense_term(*node.type, elements, node.shape);
    Stored stored = std::get<Stored>(address.node().what);
    stored.prologue = deferred.make_prologue(elements);
    return with_operands(address.node(), {}, stored);
  }
  const auto text = [&] {
    return join("stands for those of a deferred operand of ", deferred.size, " elements");
  };
  if (deferred.size != 0 && !is_explained(text))
    deferred.compute ? deferred.compute(elements) : deferred.make_prologue(elements)->launch();
  return dense_term(*node.type, elements, node.shape);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the expression
Term replace_deferred(const Term& term, std::unordered_map<const void*, Term>& done) {
  const TermNode& node = term.node();
  if (!node.has_deferred) return term;
  // All addresses of one term share its elements. They are known by a place within it, since it may be in
  // `done` too.
  const auto* const deferred = std::get_if<Deferred>(&node.what);
  const void* key = &node;
  if (deferred != nullptr && deferred->addressed) key = &deferred->addressed->node().what;
  if (const auto found = done.find(key); found != done.end()) return found->second;
  if (deferred != nullptr) return done.emplace(key, computed_now(node, *deferred)).first->second;
  std::vector<Term> operands;
  operands.reserve(node.operands.size());
  for (const Term& operand : node.operands) operands.push_back(replace_deferred(operand, done));
  return done.emplace(&node, with_operands(node, operands, node.what)).first->second;
}

}  // namespace

Term Term::deferred(const ElementType& type, const Queue& queue, Count size,
                    SharedFunction<void(const Region&)> compute,
                    SharedFunction<std::shared_ptr<Prologue>(const Region&)> make_prologue) {
  const TermShape shape = shape_from({&size, 1});
  return deferred_term(type, shape,
                       {queue, shape.size(), type.bytes, std::move(compute), std::move(make_prologue), {}});
}

bool Term::is_stored() const {
  const auto* stored = std::get_if<Stored>(&node().what);
  return stored != nullptr && stored->is_dense;
}

Term Term::address(const ElementType& pointer) const {
  if (is_stored()) return element(pointer, std::get<Stored>(node().what).footprint);
  if (const auto* own = std::get_if<Deferred>(&node().what))
    return deferred_term(
        pointer, {}, {own->queue, own->size, own->element_bytes, own->compute, own->make_prologue, *this});
  const auto compute = [term = *this](const Region& out) { evaluate_into(out, term); };
  return deferred_term(pointer, {}, {queue(), size(), node().type->bytes, compute, {}, *this});
}

Term with_deferred_computed(const Term& term) {
  if (!term.node().has_deferred) return term;
  std::unordered_map<const void*, Term> done;
  return replace_deferred(term, done);
}

}  // namespace kiln::detail::lazy
