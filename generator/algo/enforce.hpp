// Checks an algorithm's input on the device.
#pragma once

#include <kiln/lang/builder.hpp>

namespace kiln::detail::algo {

/// `k.assert_` in any mode.
inline void enforce(Builder& k, const Val<bool>& condition, const char* claim) {
  Recorder& recorder = Access::recorder(k);
  const CheckBuilder checker(recorder);
  const Id holds = read_condition(recorder, condition);
  recorder.add({Op::discard}, {checker.check(Fault::assertion, holds, checker.subject(claim),
                                             checker.number(0), checker.number(0))});
}

}  // namespace kiln::detail::algo
