// Finds where runs of equal keys begin and end.
#pragma once

#include <kiln/algo/run.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>
#include <kiln/lang/struct.hpp>

#include <cstddef>
#include <utility>

namespace kiln::detail::algo {

/// Whether two keys differ under `!=`, in any lane, field or item.
template <class T>
Val<bool> differ(const Val<T>& a, const Val<T>& b) {
  if constexpr (Vector<T>) {
    return kiln::any(a != b);
  } else if constexpr (Reflected<T>) {
    const auto field = []<std::size_t I>(const Val<T>& whole) -> Val<typename Member<T, I>::Type> {
      return make_place<typename Member<T, I>::Type>(StructHelpers<T>::field_node(I), {Access::of(whole)});
    };
    return [&]<std::size_t... I>(std::index_sequence<I...>) -> Val<bool> {
      return (differ(field.template operator()<I>(a), field.template operator()<I>(b)) || ...);
    }(MemberIndices<T>());
  } else if constexpr (requires { Val<T>::size(); }) {
    Val<bool> is_different = false;
    for (std::size_t i = 0; i < Val<T>::size(); ++i) is_different = is_different || differ(a[i], b[i]);
    return is_different;
  } else {
    return a != b;
  }
}

/// Whether the key at `at` is the first of its run.
template <class Key>
Val<bool> begins_run(const InputSlot<Key>& keys, const At& at) {
  Builder& k = at.builder();
  const auto own = k.var(keys(at));
  if (at.lane != 0) return differ<Key>(keys(At{at.run, at.lane - 1}), own);
  const auto is_first = k.var(at.index() == 0U, "is_first");
  const auto previous = k.var(at.frame().load(keys, at.index() - cast<std::size_t>(!is_first)), "previous");
  return is_first || differ<Key>(previous, own);
}

/// Whether it is the last of its run. `last` is the index of the last key of all.
template <class Key>
Val<bool> ends_run(const InputSlot<Key>& keys, const At& at, ValueSlot<std::size_t> last) {
  Builder& k = at.builder();
  const auto own = k.var(keys(at));
  if (at.lane + 1 < at.run.width()) return differ<Key>(own, keys(At{at.run, at.lane + 1}));
  const auto is_last = k.var(at.index() == at.frame().value(last), "is_last");
  const auto next = k.var(at.frame().load(keys, at.index() + cast<std::size_t>(!is_last)), "next");
  return is_last || differ<Key>(own, next);
}

}  // namespace kiln::detail::algo
