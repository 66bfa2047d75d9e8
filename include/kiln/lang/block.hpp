#pragma once

// The bodies of device branches and loops run once, on the host. These checks refuse what shows that a body
// relied on running as often as the device runs it.

#include <kiln/lang/recorder.hpp>

namespace kiln::detail {

/// Notes a body that recorded no statement since the count was `before`. It is refused when the recording
/// ends, so that an error which says more comes first.
constexpr void require_statement(Recorder& recorder, Id before) {
  Audit& audit = recorder.audit;
  if (audit.statements == before && audit.empty_block == 0 && !recorder.module().is_library)
    audit.empty_block = recorder.block();
}

/// Finds host state that a loop's body changes, where that state subscripts a store to global memory. Such a
/// body is run for a second time, in a branch that is never taken, and must then use the same subscripts.
class LoopRepeat {
 public:
  constexpr explicit LoopRepeat(Recorder& recorder) : recorder_(recorder), first_(subscripts().size) {}

  /// Called after each run of the body. Returns whether it must run again.
  constexpr bool again() {
    Audit& audit = recorder_.audit;
    if (branch_ == 0) {
      second_ = subscripts().size;
      if (second_ == first_ || audit.is_repeating || recorder_.module().is_library) return false;
      audit.is_repeating = true;
      branch_ = recorder_.open({Op::if_}, {recorder_.add({Op::constant, {Scalar::boolean}})});
      return true;
    }
    audit.is_repeating = false;
    recorder_.close(branch_);
    bool is_same = subscripts().size - second_ == second_ - first_;
    for (Id i = 0; is_same && first_ + i < second_; ++i)
      is_same = subscripts()[first_ + i] == subscripts()[second_ + i];
    if (!is_same) {
      refuse(
          "a host integer that changes in a device loop is used as a subscript, but the body runs only once "
          "on the "
          "host: make the counter with k.var");
    }
    subscripts().size = second_;
    return false;
  }

 private:
  constexpr List<std::uint64_t>& subscripts() { return recorder_.audit.host_subscripts; }

  Recorder& recorder_;
  Id first_;
  Id second_ = 0;
  Id branch_ = 0;
};

}  // namespace kiln::detail
