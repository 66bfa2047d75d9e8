// The passes of the radix sort, and the counts of digits that they use.
#pragma once

#include "algo/sort/digits.hpp"
#include "algo/sort/sort.hpp"

namespace kiln::detail::sorting {

/// How often each digit occurs in each chunk of the keys, summed up to where they go.
class DigitCounts {
 public:
  /// There is room for `passes` passes at a time.
  DigitCounts(const Region& keys, const RadixPolicy& policy, int passes);

  /// Counts from `first_pass` on. On the way it sets the words of `zeroed` to zero, and copies the pairs to
  /// `copies`, unless these are null.
  void count(const Pairs& pairs, const KeyFormat& format, int first_pass, const Region* zeroed,
             const Pairs* copies) const;

  /// The keys in a chunk: a whole number of tiles, or for the serial form at most one.
  [[nodiscard]] std::size_t chunk() const { return chunk_; }
  [[nodiscard]] std::size_t chunks() const { return chunks_; }
  /// For each pass and digit, the keys that have a lesser one. For the tiled form they are those that have
  /// that one, since its groups sum them up sooner than a further launch would.
  [[nodiscard]] const Region& lesser() const { return lesser_; }
  /// For each pass, digit and chunk, the keys of earlier chunks that have that digit.
  [[nodiscard]] const Region& earlier() const { return earlier_; }

 private:
  int group_;
  int passes_;
  bool is_summed_by_pass_;
  std::size_t chunk_;
  std::size_t chunks_;
  Region memory_;
  Region lesser_;
  Region totals_;
  Region earlier_;
};

/// One stable move of all pairs into the order of one digit.
struct RadixPass {
  Pairs from;
  Pairs to;
  KeyFormat format;
  int number;
  RadixPolicy policy;
  const DigitCounts& counts;
};

/// The arguments of a pass whose groups take a chunk each.
class ChunkArguments {
 public:
  ChunkArguments(Call& call, const DigitCounts& counts);

  [[nodiscard]] Val<std::size_t> begin(Frame& frame) const;
  [[nodiscard]] Val<std::size_t> end(Frame& frame, const Val<std::size_t>& size) const;
  [[nodiscard]] Val<std::uint64_t> lesser(Frame& frame, const Val<int>& digit) const {
    return frame.read(lesser_)[digit];
  }
  /// Where this chunk's first key with `digit` goes.
  [[nodiscard]] Val<std::uint64_t> start(Frame& frame, const Val<int>& digit) const;
  /// The place after its last such key.
  [[nodiscard]] Val<std::uint64_t> stop(Frame& frame, const Val<int>& digit,
                                        const Val<std::size_t>& size) const;

 private:
  ArraySlot<std::uint64_t> lesser_;
  ArraySlot<std::uint64_t> earlier_;
  ValueSlot<std::size_t> chunk_;
};

void run_serial_pass(const RadixPass& pass);
void run_tiled_pass(const RadixPass& pass);

/// The words of `status` that all passes of a sort share. They start as zeros.
std::size_t status_words(std::size_t size, const RadixPolicy& policy);
void run_sweep_pass(const RadixPass& pass, const Region& status);

}  // namespace kiln::detail::sorting
