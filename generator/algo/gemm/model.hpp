// Predicts the time of a product on a GPU, and so chooses its tile and how its sums are split.
#pragma once

#include <array>
#include <span>
#include <tuple>

#include "algo/gemm/policy.hpp"

namespace kiln::detail::product {

/// A tile of the form `groups`, with what the model knows of its kernel.
struct TileKind {
  int rows, columns, team_rows, team_columns, depth, stages;
  double cost;   ///< The time of one real product, where 1 is a compute unit's peak with plain `float`.
  int resident;  ///< The groups that a compute unit runs at once.
  bool hides_copies = false;  ///< Whether its many products hide the transposing of aligned rows.
};

/// What `choose` returns, or has lately returned on this thread. Choosing takes half as long as a launch, and
/// programs repeat their shapes. `factors` is all that the model needs to know of their layouts.
template <std::regular Factors, std::invocable Choose>
auto remembered(const Problem& problem, const Factors& factors, const ElementTraits& traits,
                const Target& target, const Choose& choose) {
  const Matrices& c = problem.c;
  auto question =
      std::make_tuple(c.batches, c.rows, c.columns, problem.depth(), factors, traits.records.data(),
                      traits.on_tensor_cores, traits.may_leave_unsplit, target);
  thread_local std::array<std::pair<decltype(question), decltype(choose())>, 7> answers;
  auto& [known, answer] =
      answers[static_cast<std::size_t>(Long{c.rows} + 2 * Long{c.columns} + 3 * Long{problem.depth()}) %
              answers.size()];
  if (known == question) return answer;
  answer = choose();
  known = question;
  return answer;
}

/// The few tiles that together suit all shapes. Each that is used costs a build.
std::span<const TileKind> tile_kinds(const ElementTraits& traits, const Target& target);

/// The policy with a kind's tile, as the target runs it, and no splits.
GemmPolicy policy_of(const TileKind& kind, const ElementTraits& traits, const Target& target);

/// The fastest policy with one of `tile_kinds`, unless none fits the target.
std::optional<GemmPolicy> fastest_policy(const Problem& problem, const ElementTraits& traits,
                                         const Target& target);

/// `tuned`, with the splits that are fastest for its tile.
GemmPolicy with_fastest_splits(const GemmPolicy& tuned, const Problem& problem, const ElementTraits& traits,
                               const Target& target);

}  // namespace kiln::detail::product
