// Maps a key to digits whose unsigned order is the order of the sort.
#pragma once

#include <kiln/algo/sort.hpp>

#include "algo/sort/column.hpp"
#include "algo/sort/policy.hpp"

namespace kiln::detail::sorting {

/// What a radix sort knows of its keys.
struct KeyFormat {
  std::size_t bytes;
  KeyKind kind;
  SortOrder order;

  [[nodiscard]] bool is_floating() const { return kind == KeyKind::floating || kind == KeyKind::bfloat16; }
  [[nodiscard]] std::uint64_t sign() const { return std::uint64_t{1} << (8 * bytes - 1); }
  /// The bits of an infinity, or 0 for integers. It is all that `rank` bakes in.
  [[nodiscard]] std::uint64_t infinity() const {
    if (!is_floating()) return 0;
    if (bytes == 2) return kind == KeyKind::bfloat16 ? 0x7f80 : 0x7c00;
    return bytes == 4 ? 0x7f80'0000 : 0x7ff0'0000'0000'0000;
  }
  /// The bits to invert for an ascending order of unsigned numbers. As an argument, it saves builds.
  [[nodiscard]] std::uint64_t flip() const {
    return (kind == KeyKind::signed_integer ? sign() : 0) ^
           (order == SortOrder::descending ? ~std::uint64_t{0} : 0);
  }
  /// A key whose digits are all the greatest.
  [[nodiscard]] std::uint64_t last() const {
    const bool is_floating_down = is_floating() && order == SortOrder::descending;
    return is_floating_down ? sign() | infinity() : ~flip() & (2 * sign() - 1);
  }
  /// What `flip` applies to. Floating keys count up from minus infinity, with one rank for both zeros and the
  /// top one for all NaNs.
  template <class T>
  [[nodiscard]] Val<T> rank(const Val<T>& key) const {
    if (!is_floating()) return key;
    const auto minus = static_cast<T>(sign());
    const auto largest = static_cast<T>(infinity());
    const Val<T> magnitude = key & (minus - 1);
    return select(magnitude > largest, ~T{0}, select(key >= minus, largest - magnitude, largest + magnitude));
  }
};

/// The arguments that tell a kernel which digit of a key to look at.
class DigitArguments {
 public:
  DigitArguments(Call& call, const KeyFormat& format, int pass)
      : format_(format), flip_(call.value(format.flip(), "flip")), pass_(call.value(pass, "pass")) {
    call.key(format.infinity());
  }

  [[nodiscard]] Val<int> pass(const Frame& frame) const { return frame.value(pass_); }

  /// The digit of this pass, or of one that is `later`.
  [[nodiscard]] Val<Word> of(const Frame& frame, const Bits& key, int later = 0) const {
    const Val<int> shift = (pass(frame) + later) * digit_bits;
    const Val<std::uint64_t> flip = frame.value(flip_) >> shift;
    const Val<Word> shifted =
        format_.bytes == 8 ? cast<Word>(format_.rank(key.number()) >> shift) : format_.rank(key.low) >> shift;
    return named("digit", (shifted ^ cast<Word>(flip)) & Word{radix - 1});
  }

 private:
  KeyFormat format_;
  ValueSlot<std::uint64_t> flip_;
  ValueSlot<int> pass_;
};

}  // namespace kiln::detail::sorting
