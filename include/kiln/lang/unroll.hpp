// `unroll`, a loop whose index is a compile-time constant.
#pragma once

#include <boost/hana/div.hpp>
#include <boost/hana/equal.hpp>
#include <boost/hana/greater.hpp>
#include <boost/hana/greater_equal.hpp>
#include <boost/hana/integral_constant.hpp>
#include <boost/hana/less.hpp>
#include <boost/hana/less_equal.hpp>
#include <boost/hana/minus.hpp>
#include <boost/hana/mod.hpp>
#include <boost/hana/mult.hpp>
#include <boost/hana/negate.hpp>
#include <boost/hana/not_equal.hpp>
#include <boost/hana/plus.hpp>
#include <utility>

#include <kiln/lang/memory/pointer.hpp>

// Hana's operators claim any expression with one of its constants, unless the other operand has no tag.
template <class T>
struct boost::hana::tag_of<kiln::Val<T>> {};

template <class T, kiln::Space Where>
struct boost::hana::tag_of<kiln::Pointer<T, Where>> {};

namespace kiln {

/// Calls `body` with the Hana constants 0 to `N - 1`, which can serve as template arguments.
template <int N, class Body>
  requires(N >= 0)
constexpr void unroll(Body&& body) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    // A list, unlike a fold expression, has no limit on its depth.
    [[maybe_unused]] const bool calls[] = {true, (static_cast<void>(body(boost::hana::int_c<I>)), true)...};
  }(std::make_integer_sequence<int, N>());
}

}  // namespace kiln
