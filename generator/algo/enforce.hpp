// Checks an algorithm's input on the device.
#pragma once

#include <kiln/lang/builder.hpp>

#include <cstddef>

namespace kiln::detail::algo {

/// `k.assert_` in any mode, of the element at `index` of an input. The fault has that index, and a length
/// of 1.
inline void enforce(Builder& k, const Val<bool>& condition, const char* claim,
                    const Val<std::size_t>& index) {
  Recorder& recorder = Access::recorder(k);
  const CheckBuilder checker(recorder);
  const Id holds = read_condition(recorder, condition);
  const Id place = checker.widen(Access::of(index)->read(recorder));
  recorder.add({Op::discard},
               {checker.check(Fault::assertion, holds, checker.subject(claim), place, checker.number(1))});
}

}  // namespace kiln::detail::algo
