// Subgroup operations through NVIDIA's warp instructions, in inline PTX.
#pragma once

#include <cstdint>

#include <kiln/emit/text.hpp>
#include <kiln/group/move_words.hpp>
#include <kiln/group/operators.hpp>
#include <kiln/lang/builtins/ptx.hpp>

namespace kiln::detail::collective {

inline constexpr int warp_width = 32;

template <class T, class Op>
concept ReduxCombines = KnownOperator<Op> && std::integral<T> && sizeof(T) <= 4;

/// Whether one `redux.sync` does the whole reduction.
template <class T, class Op>
constexpr bool has_redux(const Target& target) {
  return ReduxCombines<T, Op> && target.ptx >= 80;
}

/// The first `size` lanes of a warp. Each instruction waits for all of those, and for no others.
struct Warp {
  Builder& k;
  Val<int> lane;
  Val<int> size;
  int most = warp_width;  ///< A bound on `size`.

  [[nodiscard]] constexpr Val<std::uint32_t> members() const { return 0xffffffffU >> (warp_width - size); }

  /// Waits for the lanes, and orders their memory accesses.
  constexpr void barrier() const { ptx(k, "bar.warp.sync %0;", members()); }

  /// `mode` is `idx`, `up`, `down` or `bfly`.
  template <class T>
  [[nodiscard]] constexpr Val<T> shuffle(const char* mode, const Val<T>& x, const Val<int>& by) const {
    Text text;
    text << "shfl.sync." << mode << ".b32 %0, %1, %2, %3, %4;";
    auto limit = k.var(0);
    if (!same_text(mode, "up")) limit = size - 1;
    auto result = k.var(x);
    move_words(result, [&](const Val<std::uint32_t>& word) {
      return run<std::uint32_t>(text.view(), word, by, limit);
    });
    return result;
  }

  [[nodiscard]] constexpr Val<std::uint32_t> ballot(const Val<bool>& condition) const {
    return run<std::uint32_t>("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }",
                              cast<std::uint32_t>(condition));
  }

  template <class T>
  [[nodiscard]] constexpr Val<std::uint32_t> match(const Val<T>& x) const {
    if constexpr (sizeof(T) == 8) {
      return run<std::uint32_t>("match.any.sync.b64 %0, %1, %2;", x);
    } else {
      return run<std::uint32_t>("match.any.sync.b32 %0, %1, %2;", cast<std::uint32_t>(x));
    }
  }

  /// Takes one ballot for each bit. Unlike `match.any`, it does not slow down with more distinct values.
  template <class T>
  [[nodiscard]] constexpr Val<std::uint32_t> match_bits(const Val<T>& x, int bits) const {
    auto peers = k.var(members());
    for (int bit = 0; bit < bits; ++bit) {
      const auto word = cast<std::uint32_t>(x >> (bit / 32 * 32));
      peers &= run<std::uint32_t>(
          "{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; @!p not.b32 %0, %0; }",
          word & (1U << (bit % 32)));
    }
    return peers;
  }

  /// The first `count` lanes combined, in lane 0 only.
  template <class T, class Op>
  [[nodiscard]] constexpr Val<T> reduce_to_first(const Val<T>& x, const Op& op, const Val<int>& count) const {
    auto result = k.var(x);
    for (int distance = 1; distance < most; distance *= 2) {
      const auto later = shuffle("down", result, distance);
      k.if_(lane < count - distance, [&] { result = combine(k, op, result, later); });
    }
    return result;
  }

  template <class T, class Op>
  [[nodiscard]] constexpr Val<T> reduce(const Val<T>& x, const Op& op) const {
    if constexpr (ReduxCombines<T, Op>) {
      if (has_redux<T, Op>(k.target())) {
        using Wide = std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>;
        Text text;
        text << "redux.sync." << operator_name<Op> << (std::is_signed_v<T> ? ".s32" : ".u32")
             << " %0, %1, %2;";
        return cast<T>(run<Wide>(text.view(), cast<Wide>(x)));
      }
    }
    return shuffle("idx", reduce_to_first(x, op, size), 0);
  }

  template <class T, class Op>
  [[nodiscard]] constexpr Val<T> inclusive_scan(const Val<T>& x, const Op& op) const {
    auto result = k.var(x);
    for (int distance = 1; distance < most; distance *= 2) {
      const auto earlier = shuffle("up", result, distance);
      k.if_(lane >= distance, [&] { result = combine(k, op, earlier, result); });
    }
    return result;
  }

  /// The earlier lanes combined, given this lane's value and its inclusive scan.
  template <class Op, class T>
  [[nodiscard]] constexpr Val<T> before(const Val<T>& x, const Val<T>& inclusive) const {
    if constexpr (std::same_as<Op, Plus> && Integral<T> && !Boolean<T>) {
      return cast<T>(inclusive - x);
    } else {
      return shuffle("up", inclusive, 1);
    }
  }

  /// An instruction whose last operand is the mask of the lanes that take part.
  template <class Result, class... X>
  [[nodiscard]] constexpr Val<Result> run(std::string_view text, const X&... inputs) const {
    auto result = k.var(Result{});
    ptx(k, text, ptx_out(result), inputs..., members());
    return result;
  }
};

}  // namespace kiln::detail::collective
