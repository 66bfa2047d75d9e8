// Checked mode's bounds of a pointer, and the checks against them.
// They are cold, which keeps their code out of the bodies of users' kernels.
#pragma once

#include <kiln/ir/fault.hpp>
#include <kiln/lang/value.hpp>

namespace kiln::detail {

/// Records the arithmetic of checks, on 64-bit integers.
class CheckBuilder {
 public:
  constexpr explicit CheckBuilder(Recorder& recorder) : recorder_(recorder) {}

  [[nodiscard]] KILN_DETAIL_COLD constexpr Id number(std::uint64_t value) const {
    return recorder_.add({Op::constant, integer, value});
  }
  [[nodiscard]] KILN_DETAIL_COLD constexpr Id widen(Id value) const {
    return recorder_.add({Op::cast, integer}, {value});
  }

  [[nodiscard]] KILN_DETAIL_COLD constexpr Id compute(Op op, Id a, Id b) const {
    return recorder_.add({op, is_comparison(op) || is_guard(op) ? boolean : integer}, {a, b});
  }

  [[nodiscard]] KILN_DETAIL_COLD constexpr Id choose(Id condition, Id a, Id b) const {
    return recorder_.add({Op::select, integer}, {condition, a, b});
  }

  [[nodiscard]] KILN_DETAIL_COLD constexpr Id subject(const char* text) const {
    return recorder_.add({.op = Op::subject, .type = {Scalar::u32}, .text = text});
  }

  /// `condition`, which reports `fault` where it is evaluated and fails.
  [[nodiscard]] KILN_DETAIL_COLD constexpr Id check(Fault fault, Id condition, Id subject, Id index,
                                                    Id length) const {
    return recorder_.add({Op::check, boolean, static_cast<std::uint64_t>(fault)},
                         {condition, recorder_.report(), subject, index, length});
  }

  /// Checks that `begin <= index < end`.
  [[nodiscard]] KILN_DETAIL_COLD constexpr Id check_index(Id index, Id begin, Id end, Id subject) const {
    // One unsigned comparison, since Mesa miscompiles signed ones of a widened `int` with a constant.
    const Id position = compute(Op::subtract, index, begin);
    const Id length = choose(compute(Op::less, end, begin), number(0), compute(Op::subtract, end, begin));
    const auto wrapped = [&](Id value) { return recorder_.add({Op::cast, {Scalar::u64}}, {value}); };
    return check(Fault::out_of_bounds, compute(Op::less, wrapped(position), wrapped(length)), subject,
                 position, length);
  }

 private:
  static constexpr Type integer{Scalar::i64};
  static constexpr Type boolean{Scalar::boolean};

  Recorder& recorder_;
};

/// In checked mode, what a pointer may touch: the indices from `begin` up to `end`, and a name for them.
struct Bounds {
  Value begin;
  Value end;
  Value subject;

  KILN_DETAIL_COLD constexpr Bounds(Recorder& recorder, Id first, Id last, Id name)
      : begin(recorder, own(recorder, first)),
        end(recorder, own(recorder, last)),
        subject(recorder, own(recorder, name)) {}

  /// The bounds of a pointer that is `count` further on.
  [[nodiscard]] KILN_DETAIL_COLD constexpr Bounds advanced(Recorder& recorder, Id count) const {
    const CheckBuilder checks(recorder);
    const Id distance = checks.widen(count);
    return {recorder, checks.compute(Op::subtract, begin.read(recorder), distance),
            checks.compute(Op::subtract, end.read(recorder), distance), subject.read(recorder)};
  }

  /// The same memory, counted in elements of another size.
  [[nodiscard]] KILN_DETAIL_COLD constexpr Bounds rescaled(Recorder& recorder, std::size_t from,
                                                           std::size_t to) const {
    const CheckBuilder checks(recorder);
    const auto scale = [&](const Value& bound, bool rounds_up) {
      const Id bytes = checks.compute(Op::multiply, bound.read(recorder), checks.number(from));
      // Division rounds toward zero, and a bound must round toward the other.
      const Id is_outside = checks.compute(rounds_up ? Op::greater : Op::less, bytes, checks.number(0));
      const Id nudged = checks.compute(rounds_up ? Op::add : Op::subtract, bytes, checks.number(to - 1));
      return checks.compute(Op::divide, checks.choose(is_outside, nudged, bytes), checks.number(to));
    };
    return {recorder, scale(begin, true), scale(end, false), subject.read(recorder)};
  }

  /// No more than the first `count` elements.
  [[nodiscard]] KILN_DETAIL_COLD constexpr Bounds narrowed(Recorder& recorder, Id count) const {
    const CheckBuilder checks(recorder);
    const auto limit = [&](Op beyond, Id bound, Id by) {
      return checks.choose(checks.compute(beyond, bound, by), by, bound);
    };
    return {recorder, limit(Op::less, begin.read(recorder), checks.number(0)),
            limit(Op::greater, end.read(recorder), checks.widen(count)), subject.read(recorder)};
  }

  /// Checks the element at `index`.
  [[nodiscard]] KILN_DETAIL_COLD constexpr Id check(Recorder& recorder, Id index) const {
    const CheckBuilder checks(recorder);
    return checks.check_index(checks.widen(index), begin.read(recorder), end.read(recorder),
                              subject.read(recorder));
  }

  /// Checks the first `count` elements.
  [[nodiscard]] KILN_DETAIL_COLD constexpr Id check_run(Recorder& recorder, std::uint64_t count) const {
    const CheckBuilder checks(recorder);
    const Id zero = checks.number(0);
    return check(recorder, checks.choose(checks.compute(Op::greater, begin.read(recorder), zero), zero,
                                         checks.number(count - 1)));
  }

 private:
  // A register that no other value names, so that it can be assigned to.
  static constexpr Id own(Recorder& recorder, Id id) {
    return recorder.add({Op::copy, recorder.graph()[id].type}, {id});
  }
};

/// The bounds of all `count` elements of the memory called `name`.
KILN_DETAIL_COLD constexpr Bounds whole_bounds(Recorder& recorder, Id count, const char* name) {
  const CheckBuilder checks(recorder);
  return {recorder, checks.number(0), checks.widen(count), checks.subject(name)};
}

/// A pointer's bounds, or none where its subscripts are not checked.
class OptionalBounds {
 public:
  constexpr OptionalBounds() = default;
  constexpr OptionalBounds(const OptionalBounds& other)
      : bounds_(other.bounds_ != nullptr ? new Bounds(*other.bounds_) : nullptr) {}
  constexpr ~OptionalBounds() { delete bounds_; }

  constexpr OptionalBounds& operator=(const OptionalBounds& other) {
    if (bounds_ != nullptr && other.bounds_ != nullptr) *bounds_ = *other.bounds_;
    return *this;
  }

  /// Sets the bounds of a pointer that is being made.
  KILN_DETAIL_COLD constexpr void reset(const Bounds& bounds) {
    Bounds* const old = bounds_;
    bounds_ = new Bounds(bounds);
    delete old;
  }

  constexpr explicit operator bool() const { return bounds_ != nullptr; }
  constexpr const Bounds* operator->() const { return bounds_; }

 private:
  Bounds* bounds_ = nullptr;
};

}  // namespace kiln::detail
