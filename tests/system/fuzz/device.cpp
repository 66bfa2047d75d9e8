// A program in Kiln's language.
#include "interpreter.hpp"
#include "sides.hpp"

namespace fuzz {
namespace {

using kiln::Val;

template <class T>
struct OnDevice : Tag<Val<T>> {};

template <class T, Space Where>
struct OnDevice<Ptr<T, Where>> : Tag<kiln::Pointer<T, Where>> {};

// Outside the class, whose own `select` would hide the one for pointers.
auto select_either(const Val<bool>& condition, const auto& a, const auto& b) {
  return select(condition, a, b);
}

class Device {
 public:
  template <class T>
  using Value = typename OnDevice<T>::type;

  Device(kiln::Builder& k, const Bytes& memory, const Bytes& alias) : frame_{&k, &memory, &alias} {}

  template <class T>
  auto memory(std::uint64_t parameter, std::size_t region) {
    return (*(parameter == 0 ? frame_.memory : frame_.alias) + region * region_bytes).reinterpret<T>();
  }

  template <class P>
  Value<P> array() {
    if constexpr (P::space == Space::local) {
      return frame_.k->local<typename P::Element, array_size>();
    } else {
      return frame_.k->array<typename P::Element, array_size>();
    }
  }

  auto var(const auto& x) { return frame_.k->var(x); }
  static auto named(const auto& x) { return kiln::named("x", x); }

  template <class Result>
  static auto map(const auto& function, const auto&... operands) {
    return function(operands...);
  }

  static constexpr auto min = [](const auto& a, const auto& b) { return kiln::min(a, b); };
  static constexpr auto abs = [](const auto& x) { return kiln::abs(x); };

  static const auto& divisor(const auto& x) { return x; }

  template <class Shifted>
  static const auto& shift_count(const auto& x) {
    return x;
  }

  template <class T>
  static auto bit_cast(const auto& x) {
    return kiln::bit_cast<T>(x);
  }

  static auto any(const Val<Four<bool>>& mask) { return kiln::any(mask); }

  template <int... Index>
  static auto swizzle(const auto& vector) {
    return vector.template swizzle<Index...>();
  }

  static void assign_swizzle(auto& target, const auto& value) {
    target.template swizzle<2, 0>() = value.template swizzle<1, 2>();
  }

  static auto vload(const auto& first) { return kiln::vload<lanes>(first); }
  static void vstore(const auto& value, const auto& first) { kiln::vstore(value, first); }

  template <class T>
  static Box select(const Val<bool>& condition, const Thunk& if_true, const Thunk& if_false) {
    const Box a = if_true(), b = if_false();
    return Box(new auto(select_either(condition, a.get<Value<T>>(), b.get<Value<T>>())));
  }

  template <class T>
  static Box lazy_select(const Val<bool>& condition, const Thunk& if_true, const Thunk& if_false) {
    return Box(new auto(kiln::select(condition, defer<T>(if_true), defer<T>(if_false))));
  }

  static Box logic(Op op, const Val<bool>& a, const Thunk& b) {
    return Box(new auto(op == Op::logical_and ? a && b().get<Val<bool>>() : a || b().get<Val<bool>>()));
  }

  template <class T, class Argument>
  Box call(const Argument& argument, const Function& body) {
    const auto function =
        kiln::device_function("f", [&](kiln::Builder& k, Bytes a, Bytes b, Argument x) -> Val<T> {
          const Frame caller = std::exchange(frame_, {&k, &a, &b});
          const Box result = body(Box::borrow(x));
          frame_ = caller;
          return result.get<Val<T>>();
        });
    return Box(new auto(function(*frame_.k, *frame_.memory, *frame_.alias, argument)));
  }

  void branch(const Val<bool>& condition, const Action& then, const Action& otherwise) const {
    if (otherwise) {
      frame_.k->if_(condition, maybe_empty(then)).else_(maybe_empty(otherwise));
    } else {
      frame_.k->if_(condition, maybe_empty(then));
    }
  }

  void repeat(const Thunk& condition, const Action& body) const {
    frame_.k->while_(defer<bool>(condition), body);
  }

  void range(const auto& begin, const auto& end, const auto& step, const std::function<void(Box)>& body) {
    for (auto counter : frame_.k->range(begin, end, step)) {
      frame_.k->nothing();
      body(Box::borrow(counter));
    }
  }

  void leave(Op how) const {
    if (how == Op::break_) frame_.k->break_(kiln::device_loop);
    if (how == Op::continue_) frame_.k->continue_(kiln::device_loop);
    if (how == Op::return_) frame_.k->return_();
  }

  void give(const auto& result) { frame_.k->return_(result); }

  static bool is_leaving() { return false; }

 private:
  template <class T>
  struct Deferred {
    const Thunk* thunk;
    Val<T> operator()() const { return (*thunk)().template get<Val<T>>(); }
  };

  template <class T>
  static Deferred<T> defer(const Thunk& thunk) {
    return {&thunk};
  }

  [[nodiscard]] Action maybe_empty(const Action& body) const {
    return [&, k = frame_.k] {
      k->nothing();
      body();
    };
  }

  // The kernel or the function that is being recorded.
  struct Frame {
    kiln::Builder* k;
    const Bytes* memory;
    const Bytes* alias;
  };

  Frame frame_;
};

}  // namespace

void record(const Node& program, kiln::Builder& k, const Bytes& memory, const Bytes& alias) {
  Device device(k, memory, alias);
  Interpreter(device).run(program);
}

}  // namespace fuzz
