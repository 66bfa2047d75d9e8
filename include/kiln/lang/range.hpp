#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include <kiln/lang/audit/blocks.hpp>
#include <kiln/lang/val.hpp>

namespace kiln {

/// A device loop, from `k.range`. A range-based `for` over it runs its body once, to record it.
template <std::integral T>
class [[nodiscard]] Range {
 public:
  struct End {};

  class Iterator {
   public:
    constexpr Iterator(detail::Recorder& recorder, detail::Id loop)
        : recorder_(recorder), loop_(loop), statements_(recorder.audit.statements), repeat_(recorder) {}
    Iterator(const Iterator&) = delete;
    Iterator& operator=(const Iterator&) = delete;
    constexpr ~Iterator() {
      if (loop_ != 0) {
        recorder_.refuse_later(
            "a native break or return left k.range: use k.break_() or k.return_() in a device loop");
      }
    }

    constexpr Val<T> operator*() const {
      return {detail::Raw{}, recorder_, recorder_.add({detail::Op::cast, detail::type_of<T>}, {loop_})};
    }
    constexpr void operator++() {
      detail::require_statement(recorder_, statements_);
      if (!repeat_.again()) recorder_.close(std::exchange(loop_, 0));
    }
    constexpr bool operator!=(End /*end*/) const { return loop_ != 0; }

   private:
    detail::Recorder& recorder_;
    detail::Id loop_;
    detail::Id statements_;
    detail::LoopRepeat repeat_;
  };

  template <class Counter, class Step>
  constexpr Range(detail::Recorder& recorder, const Val<Counter>& begin, const Val<Counter>& end,
                  const Val<Step>& step)
      : recorder_(&recorder), bounds_{snapshot(begin), snapshot(end), snapshot(step)} {}

  /// Asks the driver to unroll the loop by `factor`; 1 forbids unrolling.
  constexpr Range unroll(int factor) const {
    if (factor < 1)
      detail::refuse("an unroll factor must be at least 1: unroll() with none unrolls the whole loop");
    return with({.bits = static_cast<std::uint64_t>(factor), .name = loop_.name});
  }

  /// Asks the driver to unroll the whole loop.
  constexpr Range unroll() const { return with({.bits = detail::unroll_fully, .name = loop_.name}); }

  /// Names the counter in the emitted source.
  constexpr Range named(std::string_view name) const {
    return with({.bits = loop_.bits, .name = recorder_->keep_name(name)});
  }

  [[nodiscard]] constexpr Iterator begin() const {
    detail::Recorder& recorder = *recorder_;
    const detail::Node node{.op = detail::Op::for_,
                            .type = recorder.graph()[bounds_[0]].type,
                            .bits = loop_.bits,
                            .name = loop_.name};
    return {recorder, recorder.open(node, {recorder.read(bounds_[0]), recorder.read(bounds_[1]),
                                           recorder.read(bounds_[2])})};
  }

  [[nodiscard]] constexpr End end() const { return {}; }

 private:
  struct Hints {
    std::uint64_t bits = 0;
    const char* name = nullptr;
  };

  template <class U>
  [[nodiscard]] constexpr detail::Id snapshot(const Val<U>& value) const {
    return recorder_->add({detail::Op::copy, detail::type_of<U>},
                          {detail::Access::of(value)->read(*recorder_)});
  }

  constexpr Range with(Hints hints) const {
    Range changed = *this;
    changed.loop_ = hints;
    return changed;
  }

  detail::Recorder* recorder_;
  detail::Id bounds_[3];
  Hints loop_;
};

}  // namespace kiln
