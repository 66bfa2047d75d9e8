// Traversal, which visits each element once, in an order that is fast and the same in every launch.
#pragma once

#include <kiln/algo/reduce/policy.hpp>
#include <kiln/algo/run.hpp>

#include <optional>

namespace kiln::detail::algo {

class Traversal {
 public:
  using Visit = FunctionRef<void(const At&, const Val<int>&)>;
  using EndChains = std::optional<FunctionRef<void()>>;

  /// Once each compute unit has a group, further ones are worth starting only for `least_share` elements.
  Traversal(Call& call, Traversed purpose, std::size_t size, std::size_t element_bytes,
            std::size_t least_share = 0);

  [[nodiscard]] Val<std::size_t> size(const Frame& frame) const { return frame.value(size_); }
  [[nodiscard]] std::size_t groups() const { return groups_; }
  [[nodiscard]] int group() const { return policy_.group; }
  [[nodiscard]] Grid grid() const { return kiln::grid(groups_ * static_cast<std::size_t>(group())); }
  /// How many independent chains of work a work-item should keep: a power of two.
  [[nodiscard]] int chains() const { return width_; }

  /// Calls `visit` with each element and its chain, and flushes what that stores. A work-item that is alone
  /// calls `end_chains`, if any, whenever its chains have had `longest_chain` elements and more follow. In
  /// larger groups, a chain gets at most 256 elements from whole tiles.
  void record(Frame& frame, Visit visit, EndChains end_chains = {}) const;

 private:
  /// Visits the elements beyond the last tile, and returns how many operations one visit has.
  std::size_t visit_rest(Frame& frame, Visit visit) const;
  void loop_serially(Frame& frame, Visit visit, std::size_t streams, EndChains end_chains) const;
  void loop_in_group(Frame& frame, Visit visit, int batch) const;

  TraversalPolicy policy_;
  int width_;
  int runs_;
  std::size_t tile_;
  std::size_t groups_;
  ValueSlot<std::size_t> size_;
};

}  // namespace kiln::detail::algo
