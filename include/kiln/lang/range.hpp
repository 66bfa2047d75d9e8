// `Range`, the counted device loop.
#pragma once

#include <concepts>
#include <string_view>

#include <kiln/lang/audit/blocks.hpp>
#include <kiln/lang/val.hpp>

namespace kiln {

/// A device loop, from `k.range`. A range-based `for` over it runs its body once, to record it.
template <std::integral T>
class [[nodiscard]] Range {
 public:
  /// For Kiln's own layers.
  struct End {};

  /// For Kiln's own layers: it opens the loop, and closes it when it is advanced.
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

  /// For Kiln's own layers.
  template <class Counter, class Step>
  constexpr Range(detail::Recorder& recorder, const Val<Counter>& begin, const Val<Counter>& end,
                  const Val<Step>& step)
      : recorder_(&recorder), bounds_{snapshot(begin), snapshot(end), snapshot(step)} {}

  /// Asks the driver to unroll the loop by `factor`; 1 forbids unrolling.
  constexpr Range unroll(int factor) const {
    if (factor < 1)
      detail::refuse("an unroll factor must be at least 1: unroll() with none unrolls the whole loop");
    return with(static_cast<std::uint64_t>(factor), name_);
  }

  /// Asks the driver to unroll the whole loop.
  constexpr Range unroll() const { return with(detail::unroll_fully, name_); }

  /// Names the counter in the emitted source.
  constexpr Range named(std::string_view name) const { return with(unroll_, recorder_->keep_name(name)); }

  /// For a range-based `for` alone. A native `break` or `return` out of that is refused.
  [[nodiscard]] constexpr Iterator begin() const {
    detail::Recorder& recorder = *recorder_;
    const detail::Node node{
        .op = detail::Op::for_, .type = recorder.graph()[bounds_[0]].type, .bits = unroll_, .name = name_};
    return {recorder, recorder.open(node, {recorder.read(bounds_[0]), recorder.read(bounds_[1]),
                                           recorder.read(bounds_[2])})};
  }

  [[nodiscard]] constexpr End end() const { return {}; }  ///< For a range-based `for` alone.

 private:
  template <class U>
  [[nodiscard]] constexpr detail::Id snapshot(const Val<U>& value) const {
    return recorder_->add({detail::Op::copy, detail::type_of<U>},
                          {detail::Access::of(value)->read(*recorder_)});
  }

  constexpr Range with(std::uint64_t hint, const char* name) const {
    Range changed = *this;
    changed.unroll_ = hint;
    changed.name_ = name;
    return changed;
  }

  detail::Recorder* recorder_;
  detail::Id bounds_[3];
  std::uint64_t unroll_ = 0;
  const char* name_ = nullptr;
};

}  // namespace kiln
