#pragma once

#include <kiln/algo/short_list.hpp>
#include <kiln/ir/function_ref.hpp>
#include <kiln/lang/builder.hpp>
#include <kiln/lang/functions/parameter.hpp>
#include <kiln/runtime/queue.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace kiln::detail::algo {

/// Its address stands for the type. It is not const, so that no linker merges two of them.
template <class T>
inline char type_tag = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

/// An array among the arguments of a `Call`.
template <class T>
struct ArraySlot {
  std::size_t index = 0;
};

/// A value among the arguments of a `Call`.
template <class T>
struct ValueSlot {
  std::size_t index = 0;
};

/// Which elements of an array the work on element `i` touches.
enum class Reach : std::uint8_t { own_index, anywhere };

class Frame;

/// One launch of a kernel whose parameters are known only at run time. The host adds arguments, and whatever
/// else decides the source, to a key. The body is recorded only if the queue has not seen that key.
class Call {
 public:
  /// `name` and the names of arguments are literals. The queue and all regions must outlive the launch.
  Call(const Queue& queue, const char* name);

  /// The arguments and the key so far, for another kernel.
  [[nodiscard]] Call renamed(const char* name) const;

  /// Adds an array. The same elements get the same slot, however often they are added.
  template <class T>
  ArraySlot<T> read(const Region& region, Reach reach = Reach::own_index, const char* name = "in") {
    return {add_array(region, &type_tag<T>, &declare_bound<Span<const T>>, false, reach, name)};
  }
  template <class T>
  ArraySlot<T> write(const Region& region, Reach reach = Reach::own_index, const char* name = "out") {
    return {add_array(region, &type_tag<T>, &declare_bound<Span<T>>, true, reach, name)};
  }

  /// Adds a copy of `x`. Its type is part of the key, and its value is not.
  template <class T>
  ValueSlot<T> value(const T& x, const char* name = "scalar") {
    return {add_value(&x, sizeof(T), &type_tag<T>, &declare_bound<Val<T>>, name)};
  }

  /// Adds to the key numbers that the body bakes in.
  template <class... X>
    requires((std::is_integral_v<X> || std::is_enum_v<X>) && ...)
  void key(X... numbers) {
    (key_.push_back(static_cast<std::uint64_t>(numbers)), ...);
  }
  template <class T>
  void key_type() {
    key(reinterpret_cast<std::uintptr_t>(&type_tag<T>));
  }
  /// Adds a user's callable, which `apply(k, arguments...)` calls with a value of each type in `Params`. It
  /// may read anything on the host, globals too, so only what it records can stand for it.
  template <class... Params, std::invocable<Builder&, const Params&...> Apply>
  void key_function(const Apply& apply) {
    key_recording([&](Builder& k) {
      Recorder& recorder = Access::recorder(k);
      // Braces declare the parameters in order.
      const std::tuple<Params...> arguments{
          Parameter<Params>::bind(recorder, Parameter<Params>::declare(recorder, "x"))...};
      const auto result = std::apply([&](const Params&... each) { return apply(k, each...); }, arguments);
      return Access::of(result)->read(recorder);
    });
  }
  /// The same for a `body` that makes its own operands, and returns the register of its result.
  void key_recording(FunctionRef<Id(Builder&)> body);

  /// Whether writing `target` could change what other work-items touch of the arrays added so far.
  [[nodiscard]] bool conflicts_with(const Region& target, Reach reach = Reach::own_index) const;
  /// The room that the arguments so far take of `DeviceLimits::argument_bytes`.
  [[nodiscard]] std::size_t argument_bytes() const;
  [[nodiscard]] const Queue& queue() const { return *queue_; }

  /// Queues the kernel that `body(frame)` records. The body's type is part of the key.
  template <std::invocable<Frame&> Body>
  void launch(const Grid& grid, const Body& body) {
    key_type<Body>();
    run(grid, body);
  }

  /// Runs `work`, which launches groups of at most `largest_group()` work-items. A kernel may have a lower
  /// limit than its device, which only a refused launch shows. Then `work` runs again with that limit,
  /// without the arguments that it has added; and the queue keeps the limit for calls with the key so far.
  void fit_groups(FunctionRef<void()> work);
  /// A power of two. The device's limits hold too.
  [[nodiscard]] std::size_t largest_group() const { return largest_group_; }

 private:
  friend class Frame;
  using Declare = std::shared_ptr<const void> (*)(Recorder&, std::string_view);

  // A parameter is bound once, outside all blocks, and the body gets copies.
  template <class P>
  static std::shared_ptr<const void> declare_bound(Recorder& recorder, std::string_view name) {
    return std::shared_ptr<const P>(
        new P(Parameter<P>::bind(recorder, Parameter<P>::declare(recorder, name))));
  }

  struct Entry {
    const Region* region;  // Null for a value.
    const void* type;
    Declare declare;
    const char* name;
    std::size_t value_offset = 0;
    std::size_t value_bytes = 0;
    bool is_written = false;
    bool is_aligned = false;
    Reach reach = Reach::own_index;
  };

  std::size_t add_array(const Region& region, const void* type, Declare declare, bool is_written, Reach reach,
                        const char* name);
  std::size_t add_value(const void* value, std::size_t bytes, const void* type, Declare declare,
                        const char* name);
  void run(const Grid& grid, FunctionRef<void(Frame&)> body) const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] Generated generate(FunctionRef<void(Frame&)> body) const;

  const Queue* queue_;
  const char* name_;
  std::size_t largest_group_ = std::size_t{1} << 30U;
  ShortList<Entry, 16> entries_;
  ShortList<char, 128> values_;
  ShortList<std::uint64_t, 64> key_;
  unsigned punned_ = 0;  // `Module::punned` of the users' callables.
};

/// A `Call` as its body sees it while it is recorded.
class Frame {
 public:
  Frame(Recorder& recorder, const Call& call);

  template <class T>
  [[nodiscard]] Span<const T> read(ArraySlot<T> slot) const {
    if (call_.entries_[slot.index].is_written) return write(slot);
    return bound<Span<const T>>(slot.index);
  }
  /// The slot must come from `Call::write`.
  template <class T>
  [[nodiscard]] Span<T> write(ArraySlot<T> slot) const {
    return bound<Span<T>>(slot.index);
  }
  template <class T>
  [[nodiscard]] Val<T> value(ValueSlot<T> slot) const {
    return bound<Val<T>>(slot.index);
  }

  /// Whether the array is known to start at a multiple of 16 bytes. On a CPU that is never asked.
  template <class T>
  [[nodiscard]] bool is_aligned(ArraySlot<T> slot) const {
    return call_.entries_[slot.index].is_aligned;
  }

  [[nodiscard]] Builder& builder() { return builder_; }

 private:
  template <class P>
  [[nodiscard]] const P& bound(std::size_t index) const {
    return *static_cast<const P*>(parameters_[index].get());
  }

  const Call& call_;
  Builder builder_;
  std::vector<std::shared_ptr<const void>> parameters_;
};

}  // namespace kiln::detail::algo
