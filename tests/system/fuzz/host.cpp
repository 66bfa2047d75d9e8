// What a program means: plain C++, with vectors lane by lane.
#include "interpreter.hpp"
#include "sides.hpp"

#include <cmath>
#include <cstring>
#include <list>

namespace fuzz {
namespace {

template <class T>
struct OnHost : Tag<T> {};

template <class T, Space Where>
struct OnHost<Ptr<T, Where>> : Tag<T*> {};

class Host {
 public:
  template <class T>
  using Value = typename OnHost<T>::type;

  explicit Host(std::uint8_t* memory) : memory_(memory) {}

  template <class T>
  T* memory(std::uint64_t /*parameter*/, std::size_t region) {
    return reinterpret_cast<T*>(memory_ + region * region_bytes);
  }

  template <class P>
  Value<P> array() {
    return reinterpret_cast<Value<P>>(arrays_.emplace_back().bytes);
  }

  static auto var(const auto& x) { return x; }
  static auto named(const auto& x) { return x; }

  template <class Result>
  static Result map(const auto& function, const auto&... operands) {
    if constexpr (type_of<Result>.lanes == 1) {
      return kiln::cast<Result>(function(operands...));
    } else {
      Result result{};
      for (int i = 0; i < lanes; ++i) result[i] = kiln::cast<Lane<Result>>(function(operands[i]...));
      return result;
    }
  }

  static constexpr auto min = [](auto a, auto b) { return b < a ? b : a; };
  static constexpr auto abs = []<class T>(T x) {
    if constexpr (std::unsigned_integral<T>) {
      return x;
    } else {
      return std::abs(+x);
    }
  };

  // Programs divide by a zero lane only under a mask that drops it.
  template <class T>
  static T divisor(const T& x) {
    if constexpr (type_of<T>.lanes > 1 && std::integral<Lane<T>>) {
      return map<T>([](auto lane) { return lane == 0 ? 1 : lane; }, x);
    } else {
      return x;
    }
  }

  template <class Shifted, class T>
  static T shift_count(const T& x) {
    return map<T>([](auto count) { return count & static_cast<int>(8 * sizeof(Lane<Shifted>) - 1); }, x);
  }

  template <class T>
  static T bit_cast(const auto& x) {
    return std::bit_cast<T>(x);
  }

  static bool any(const Four<bool>& mask) { return mask[0] || mask[1] || mask[2] || mask[3]; }

  template <int... Index, class T>
  static T swizzle(const T& vector) {
    return {vector[Index]...};
  }

  template <class T>
  static void assign_swizzle(T& target, const T& source) {
    const T value = source;  // They may be one vector.
    target[2] = value[1];
    target[0] = value[2];
  }

  template <class T>
  static Four<T> vload(const T* first) {
    return {first[0], first[1], first[2], first[3]};
  }

  static void vstore(const auto& value, auto* first) {
    for (int i = 0; i < lanes; ++i) first[i] = value[i];
  }

  template <class T>
  static Box select(bool condition, const Thunk& if_true, const Thunk& if_false) {
    return Box(new auto((condition ? if_true() : if_false()).get<Value<T>>()));
  }

  template <class T>
  static Box lazy_select(bool condition, const Thunk& if_true, const Thunk& if_false) {
    return select<T>(condition, if_true, if_false);
  }

  static Box logic(Op op, bool a, const Thunk& b) {
    return Box(new bool(op == Op::logical_and ? a && b().get<bool>() : a || b().get<bool>()));
  }

  template <class Result, class Argument>
  Box call(const Argument& argument, const Function& body) {
    Argument parameter = argument;
    Box result = body(Box::borrow(parameter));
    return std::exchange(exit_, Op::block) == Op::return_ ? std::move(early_result_) : std::move(result);
  }

  void give(const auto& result) {
    early_result_ = Box(new auto(result));
    exit_ = Op::return_;
  }

  static void branch(bool condition, const Action& then, const Action& otherwise) {
    if (condition) {
      then();
    } else if (otherwise) {
      otherwise();
    }
  }

  void repeat(const Thunk& condition, const Action& body) {
    while (condition().get<bool>()) {
      body();
      if (ends_loop()) break;
    }
  }

  template <class T>
  void range(T begin, T end, int step, const std::function<void(Box)>& body) {
    for (T i = begin; step > 0 ? i < end : i > end; i += static_cast<T>(step)) {
      T counter = i;
      body(Box::borrow(counter));
      if (ends_loop()) break;
    }
  }

  void leave(Op how) { exit_ = how; }
  [[nodiscard]] bool is_leaving() const { return exit_ != Op::block; }

 private:
  struct alignas(Four<double>) Storage {
    unsigned char bytes[array_size * sizeof(Four<double>)];
  };

  bool ends_loop() { return exit_ == Op::return_ || std::exchange(exit_, Op::block) == Op::break_; }

  std::uint8_t* memory_;
  std::list<Storage> arrays_;
  Op exit_ = Op::block;
  Box early_result_;
};

}  // namespace

void run_on_host(const Node& program, std::uint8_t* memory) {
  Host host(memory);
  Interpreter(host).run(program);
}

}  // namespace fuzz
