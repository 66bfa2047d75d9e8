// `Value`, the untyped core of `Val` and of pointers.
#pragma once

#include <initializer_list>
#include <type_traits>

#include <kiln/ir/passes/inlining.hpp>
#include <kiln/lang/recorder.hpp>

namespace kiln::detail {

class Value;

using Values = std::initializer_list<const Value*>;

/// Refers to one register or place in a recording.
///
/// A value that is made with no recorder in reach, as `Val<float> x = 1` is in constant evaluation, is
/// detached: it carries its own small formula of constants, which is recorded wherever it is used.
class Value {
 public:
  constexpr Value() = default;

  constexpr Value(Recorder& recorder, Id id) : recorder_(&recorder), serial_(recorder.serial()), id_(id) {}

  /// A constant.
  KILN_DETAIL_NOINLINE constexpr Value(const Type& type, std::uint64_t bits) : type_(type), bits_(bits) {
    if (Recorder* const recorder = find_recorder({})) bind(*recorder, read(*recorder));
  }

  /// The result of an operation, or a place.
  KILN_DETAIL_NOINLINE constexpr Value(Node node, Values operands) {
    if (Recorder* const recorder = find_recorder(operands)) {
      bind(*recorder, record(*recorder, node, operands));
    } else {
      if (node.op > Op::construct && node.op != Op::field && node.op != Op::lanes) refuse(detached_message);
      node.place = false;
      extend_formula(operands);
      (*formula_)[formula_->push(node)].count = static_cast<Id>(operands.size());
    }
  }

  constexpr Value(const Value& other) : Value(other, Op::copy) {}
  constexpr Value(Value&& other) : Value(other, Op::move) {}

  constexpr Value& operator=(const Value& other) {
    assign(other);
    return *this;
  }

  /// A snapshot of `other`, by `Op::copy` or `Op::move`.
  KILN_DETAIL_NOINLINE constexpr Value(const Value& other, Op how, const char* name = nullptr) {
    if (Recorder* const recorder = find_recorder({&other})) {
      bind(*recorder,
           recorder->add({.op = how, .type = other.type(), .name = name}, {other.read(*recorder)}));
    } else {
      become(other);
    }
  }

  KILN_DETAIL_NOINLINE constexpr ~Value() {
    if (recorder_ == nullptr) {
      delete formula_;
    } else if (std::is_constant_evaluated() || is_current()) {
      recorder_->note_destroyed(id_);
    }
  }

  /// Records `*this = other`, or `*this op= other`.
  KILN_DETAIL_NOINLINE constexpr void assign(const Value& other, Op op = Op::constant) {
    if (recorder_ != nullptr) {
      Recorder& recorder = *find_recorder({this});
      recorder.write(id_, other.read(recorder), op);
    } else if (is_past_address()) {
      refuse(address_message);
    } else if (std::is_constant_evaluated() || find_recorder({&other}) != nullptr || op != Op::constant) {
      refuse(
          "this value is a constant, since it was made without the builder: make it with k.var(...) to "
          "assign to it");
    } else if (this != &other) {
      become(other);
    }
  }

  /// The recorder that the first attached operand belongs to, else the current one, else null.
  static constexpr Recorder* find_recorder(Values operands) {
    for (const Value* const operand : operands) {
      if (operand->recorder_ == nullptr) continue;
      if (!std::is_constant_evaluated() && !operand->is_current()) refuse(stale_message);
      return operand->recorder_;
    }
    return std::is_constant_evaluated() ? nullptr : current_recorder();
  }

  static constexpr Recorder& need_recorder(Values operands) {
    Recorder* const recorder = find_recorder(operands);
    if (recorder == nullptr) refuse(detached_message);
    return *recorder;
  }

  /// Adds `node`. It reads `operands`, except those that it writes or takes a place from.
  KILN_DETAIL_NOINLINE static constexpr Id record(Recorder& recorder, const Node& node, Values operands) {
    const bool refers = node.place && node.op >= Op::lanes;
    const Id referred = refers ? 1 : node.targets;
    Id few[4] = {};
    List<Id> many;
    if (operands.size() > 4) many.reserve(static_cast<Id>(operands.size()));
    Id* const ids = operands.size() > 4 ? many.data : few;
    Id count = 0;
    for (const Value* const operand : operands) {
      ids[count] = count < referred ? operand->refer(recorder) : operand->read(recorder);
      ++count;
    }
    return recorder.add(node, ids, count);
  }

  /// Its register or place, or 0 if it is detached.
  [[nodiscard]] constexpr Id id() const { return id_; }

  /// Whether it is an element of memory or of an array, or a lane, in the recording at work.
  [[nodiscard]] constexpr bool is_element() const {
    if (recorder_ == nullptr || (!std::is_constant_evaluated() && !is_current())) return false;
    return recorder_->graph()[id_].place && recorder_->graph()[id_].op != Op::field;
  }

  /// The node that holds this value now.
  KILN_DETAIL_NOINLINE constexpr Id read(Recorder& recorder) const {
    if (recorder_ == nullptr) return record_formula(recorder);
    if (recorder_ != &recorder || serial_ != recorder.serial()) refuse(stale_message);
    return recorder.read(id_);
  }

  /// The register or place itself.
  KILN_DETAIL_NOINLINE constexpr Id refer(Recorder& recorder) const {
    if (recorder_ == nullptr) return record_formula(recorder);
    if (recorder_ != &recorder || serial_ != recorder.serial()) refuse(stale_message);
    return recorder.in_scope(id_);
  }

 private:
  static constexpr const char* stale_message =
      "a value is used outside the recording that made it: pass it as a parameter, or compute it again";
  static constexpr const char* detached_message =
      "this value is a constant, since it was made without the builder: make it with k.var(...) to compute "
      "with it";

  static constexpr const char* address_message =
      "&p[i] is a host address, and cannot reach other elements: write p + i or span.data() + i for a device "
      "pointer";

  // Only the zeros around a `guarded_address` have no type.
  [[nodiscard]] constexpr bool is_past_address() const {
    return formula_ == nullptr && type_.scalar == Scalar::none;
  }

  [[nodiscard]] bool is_current() const {
    const Recorder* const current = current_recorder();
    return current != nullptr && current->serial() == serial_;
  }

  [[nodiscard]] constexpr Type type() const {
    if (recorder_ != nullptr) return recorder_->graph().nodes.data[id_].type;
    return formula_ != nullptr ? (*formula_)[formula_->size - 1].type : type_;
  }

  constexpr void bind(Recorder& recorder, Id id) {
    recorder_ = &recorder;
    serial_ = recorder.serial();
    id_ = id;
  }

  constexpr void become(const Value& other) {
    delete formula_;
    formula_ = nullptr;
    type_ = other.type_;
    bits_ = other.bits_;
    if (other.formula_ != nullptr) extend_formula({&other});
  }

  constexpr void extend_formula(Values operands) {
    List<Node> nodes;
    Id operations = 0;
    for (const Value* const operand : operands) {
      if (operand->formula_ == nullptr) {
        nodes.push({.op = Op::constant, .type = operand->type_, .bits = operand->bits_});
        continue;
      }
      for (const Node& node : *operand->formula_) {
        nodes.push(node);
        if (node.count != 0) ++operations;
      }
    }
    // The printer would name a longer formula, and the text would then differ between the two moments.
    if (operations >= expression_limit) refuse(detached_message);
    formula_ = new List<Node>(static_cast<List<Node>&&>(nodes));
  }

  KILN_DETAIL_NOINLINE constexpr Id record_formula(Recorder& recorder) const {
    if (is_past_address()) refuse(address_message);
    if (formula_ == nullptr)
      return recorder.add({.op = Op::constant, .type = type_, .bits = bits_}, nullptr, 0);
    List<Id> stack(formula_->size);
    stack.size = 0;
    for (const Node& node : *formula_) {
      stack.size -= node.count;
      stack.push(recorder.add(node, stack.data + stack.size, node.count));
    }
    return stack[0];
  }

  Recorder* recorder_ = nullptr;
  std::uint64_t serial_ = 0;
  Id id_ = 0;
  Type type_{};
  std::uint64_t bits_ = 0;
  List<Node>* formula_ = nullptr;  // In postfix order; null for a lone constant.
};

/// Marks the constructors that build a typed value from the arguments of a `Value`.
struct Raw {};

/// Opens typed values to Kiln's own functions.
struct Access {
  template <class T>
  static constexpr auto* of(T&& typed) {
    return &typed.value_;
  }

  static constexpr auto& bounds(auto& pointer) { return pointer.bounds_; }
  static constexpr Recorder& recorder(auto& builder) { return builder.recorder_; }
};

}  // namespace kiln::detail
