// StatusWords, through which the groups of one launch pass values to each other.
#pragma once

#include <kiln/algo/call.hpp>

#include <cstdint>
#include <span>

namespace kiln::detail::algo {

/// Whether a group's atomic operations may reach another group out of order. A CPU's do not. Nor could Mesa's
/// CPU device wait for them: the idle lanes of its vectors would wait too, and use up the loops' passes.
constexpr bool may_arrive_late(const Target& target) { return target.kind != DeviceKind::cpu; }

/// OpenCL C 1.2 has no fence between groups. So each word is stored together with the launch's *epoch*, a
/// number that no other launch has left in that memory, and a reader can tell from the word alone whether
/// it is published. Nor does the memory have to be cleared between launches.
class StatusWords {
 public:
  /// A word in the low half, and the epoch that it was found with in the high half.
  using Stamped = Val<std::uint64_t>;

  /// Two counts of groups, which every launch leaves zero, and then the words.
  struct Memory {
    Region region;
    std::uint32_t epoch;
  };

  /// Adds `count` words to the call, which borrows them.
  StatusWords(Call& call, std::size_t count);
  StatusWords(Call& call, Memory memory);
  StatusWords(const StatusWords&) = delete;
  StatusWords& operator=(const StatusWords&) = delete;
  ~StatusWords() = default;

  /// The number of groups that have called it before. One work-item of every group calls it once. Those that
  /// `release` have a count of their own, and their earlier stores are visible to whoever sees it and fences.
  [[nodiscard]] Val<unsigned> count_group(Frame& frame, bool release = false) const;

  void publish(Frame& frame, const Val<std::size_t>& index, const Val<std::uint32_t>& word) const;
  void read(Frame& frame, const Val<std::size_t>& index, Stamped& word) const;

  /// `word` as `read` would give it, if it were published or were not.
  [[nodiscard]] Stamped stamped(const Frame& frame, const Val<std::uint32_t>& word,
                                const Val<bool>& is_published) const;
  [[nodiscard]] Val<bool> is_any_missing(const Frame& frame, std::span<const Stamped> words) const;

 private:
  Memory memory_;
  ArraySlot<std::uint64_t> slot_;
  ValueSlot<std::uint32_t> epoch_;
};

}  // namespace kiln::detail::algo
