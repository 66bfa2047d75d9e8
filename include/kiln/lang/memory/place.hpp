// Subscripts, and the references that they return.
#pragma once

#include <kiln/lang/memory/checks.hpp>
#include <kiln/lang/promotion.hpp>

namespace kiln::detail {

/// A reference to a place that the recorder owns. Reading it loads, and assigning to it stores.
template <class T>
constexpr Val<T>& make_place(Node node, Values operands) {
  struct Place : RecorderOwned {
    Val<T> value;
  };
  Recorder& recorder = Value::need_recorder(operands);
  node.type = type_of<T>;
  node.place = true;
  const Id id = Value::record(recorder, node, operands);
  auto* const place = new Place{{nullptr, [](RecorderOwned* self) { delete static_cast<Place*>(self); }},
                                {Raw{}, recorder, id}};
  recorder.own(place);
  return place->value;
}

/// A subscript of any integer type, and the line that it stands on.
/// It converts implicitly, since an operator cannot take its caller's line as a default argument.
class Index {
 public:
  template <Host X>
    requires std::integral<Plain<X>>
  constexpr Index(const X& index, Where where = Where::current())
      : constant_(type_of<Promoted<Plain<X>>>, bits_of(static_cast<Plain<X>>(index))),
        value_(&constant_),
        known_(bits_of(static_cast<Plain<X>>(index))),
        where_(where) {}

  template <std::integral T>
  constexpr Index(const Val<T>& index, Where where = Where::current())
      : value_(Access::of(index)), where_(where), recorder_(Value::find_recorder({value_})) {
    if (recorder_ != nullptr)
      recorder_->audit.subscripts.push(
          {value_->id(), recorder_->graph().nodes.size, recorder_->block(), where.function_name()});
  }

  template <Operand X>
    requires(!std::integral<Plain<X>>)
  constexpr Index(const X& /*index*/) {
    static_assert(never<X>, "kiln: an index must be one integer; convert it with cast<int>(x)");
  }

  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;
  constexpr ~Index() {
    if (recorder_ != nullptr) recorder_->audit.subscripts.pop();
  }

  [[nodiscard]] constexpr const Value& value() const { return *value_; }
  [[nodiscard]] constexpr const Where& where() const { return where_; }

  /// The element that this index picks behind a pointer.
  template <class T>
  [[nodiscard]] constexpr Val<T>& element(const Value& pointer, const OptionalBounds& bounds) const {
    Recorder& recorder = Value::need_recorder({&pointer});
    recorder.locate(where_);
    const Id check = bounds ? bounds->check(recorder, value_->read(recorder)) : 0;
    return make_place<T>({.op = Op::element, .bits = check}, {&pointer, value_});
  }

  /// The lane (`Op::lane_at`) or item (`Op::item`) that this index picks among the `count` of `whole`.
  template <class T>
  [[nodiscard]] constexpr Val<T>& component(Op op, const Value& whole, std::size_t count) const {
    Recorder& recorder = Value::need_recorder({&whole, value_});
    recorder.locate(where_);
    if (value_ == &constant_) {
      if (known_ >= count)
        refuse("the vector has no such lane, or the array no such element: they count from 0");
      if (op == Op::lane_at) return make_place<T>({.op = Op::lanes, .bits = known_}, {&whole});
      return make_place<T>({op}, {&whole, value_});
    }
    if (recorder.graph()[whole.refer(recorder)].op == Op::lanes)
      refuse("a swizzle takes no traced subscript: copy it to a value first");
    Id check = 0;
    if (recorder.is_checked()) {
      const CheckBuilder checks(recorder);
      const Id subject = checks.subject(op == Op::item ? "an array value" : "a vector");
      check = checks.check_index(checks.widen(value_->read(recorder)), checks.number(0), checks.number(count),
                                 subject);
    }
    return make_place<T>({.op = op, .bits = check}, {&whole, value_});
  }

 private:
  Value constant_;
  const Value* value_ = nullptr;
  std::uint64_t known_ = 0;
  Where where_;
  Recorder* recorder_ = nullptr;  // For a traced index, which the audit watches while this temporary lives.
};

}  // namespace kiln::detail
