// Call and Frame, with which an algorithm launches a kernel whose parameters are known only at run time.
#pragma once

#include <kiln/algo/operands.hpp>
#include <kiln/algo/short_list.hpp>
#include <kiln/ir/function_ref.hpp>
#include <kiln/lang/builder.hpp>
#include <kiln/lang/functions/parameter.hpp>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace kiln {

class Prologue;

namespace detail::algo {

struct At;
class StagedOutput;

// The address of each identifies its type. They are not const, so that no linker merges two of them.
// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
template <class T>
inline char type_tag = 0;
template <class T>
inline Type element_tag = type_of<T>;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

/// Which elements of an array the work on element `i` touches.
enum class Reach : std::uint8_t { own_index, anywhere };

struct Slot {
  std::size_t index = SIZE_MAX;
  std::uint64_t serial = 0;  // Unique in the process, but 0 in the slots of Kiln's untyped code.
};

/// `make(0)` to `make(count - 1)`, called in that order.
template <std::integral Size, std::invocable<Size> Make>
auto tabulate(Size count, const Make& make) {
  std::vector<std::invoke_result_t<const Make&, Size>> values;
  values.reserve(static_cast<std::size_t>(count));
  for (Size i = 0; i < count; ++i) values.push_back(make(i));
  return values;
}

/// A copy of an address, whose origin NVIDIA's compiler cannot see. Elsewhere it is the address itself.
Id opaque(Recorder& recorder, Id address);

template <class P>
P summed_once(Recorder& /*recorder*/, P parameter) {
  return parameter;
}
/// That compiler would add an array's offset to each index anew, in 64 bits.
template <class T>
Span<T> summed_once(Recorder& recorder, Span<T> array) {
  if (recorder.is_checked()) return array;
  const Global<T> first = array.data();
  return {{recorder, opaque(recorder, Access::of(first)->read(recorder)),
           [&] { return *Access::bounds(first).operator->(); }},
          array.size()};
}

}  // namespace detail::algo

/// An array among the arguments of a `Call`.
template <class T>
struct ArraySlot : detail::algo::Slot {};

/// A value among the arguments of a `Call`.
template <class T>
struct ValueSlot : detail::algo::Slot {};

/// An `Input` among the arguments of a `Call`, whose elements `Frame::load` computes.
template <class T>
class InputSlot : public FunctionRef<Val<T>(const detail::algo::At&)> {
  using FunctionRef<Val<T>(const detail::algo::At&)>::FunctionRef;
  friend class Call;
  friend class Frame;
  detail::algo::Slot size_;  // It has an argument only in checked mode.
};

/// Turns the slots of a `Call` into traced values for its body. A slot of another call throws a `UsageError`.
class Frame {
 public:
  /// What records the kernel's statements.
  [[nodiscard]] Builder& builder() { return builder_; }

  /// An array that the call reads or writes.
  template <class T>
  [[nodiscard]] Span<const T> read(ArraySlot<T> slot) const {
    return is_written(slot) ? Span<const T>(write(slot)) : bound<Span<const T>, T>(slot, false);
  }
  /// An array from `Call::write`.
  template <class T>
  [[nodiscard]] Span<T> write(ArraySlot<T> slot) const {
    return bound<Span<T>, T>(slot, true);
  }
  /// A value from `Call::value`.
  template <class T>
  [[nodiscard]] Val<T> value(ValueSlot<T> slot) const {
    return bound<Val<T>, T>(slot, false);
  }

  /// The element of an input at `index`, counted with the last dimension running fastest. As with a
  /// subscript, only checked mode tests the index.
  template <class T>
  [[nodiscard]] Val<T> load(const InputSlot<T>& input, const Val<std::size_t>& index,
                            detail::Where where = detail::Where::current()) {
    return load_run(input, index, 1, where).front();
  }
  /// The `width` elements from `run * width` on, which are loaded as vectors where they can be. Throws unless
  /// `width` is a power of two.
  template <class T>
  [[nodiscard]] std::vector<Val<T>> load_run(const InputSlot<T>& input, const Val<std::size_t>& run,
                                             int width, detail::Where where = detail::Where::current()) {
    std::vector<Val<T>> elements;
    for_each_lane(input.size_, run, width, where,
                  [&](const detail::algo::At& at) { elements.push_back(input(at)); });
    return elements;
  }

  /// Whether the array is known to start at a multiple of 16 bytes. On a CPU it is always false.
  [[nodiscard]] bool is_aligned(const detail::algo::Slot& array) const;

 private:
  friend class Call;
  friend class Prologue;

  Frame(detail::Recorder& recorder, const Call& call);
  // For the call that was appended to that of `whole`.
  Frame(Frame& whole, const Call& last);

  template <class P, class T>
  [[nodiscard]] const P& bound(const detail::algo::Slot& slot, bool to_write) const {
    return *static_cast<const P*>(parameter(slot, detail::algo::element_tag<T>, to_write));
  }
  [[nodiscard]] const void* parameter(const detail::algo::Slot& slot, const detail::Type& type,
                                      bool to_write) const;
  [[nodiscard]] bool is_written(const detail::algo::Slot& slot) const;
  void require_own(const detail::algo::Slot& slot) const;
  void for_each_lane(const detail::algo::Slot& size, const Val<std::size_t>& run, int width,
                     const detail::Where& where, FunctionRef<void(const detail::algo::At&)> visit);

  const Call& call_;
  Builder builder_;
  std::vector<std::shared_ptr<const void>> parameters_;
};

/// One launch of a kernel whose parameters are known only at run time, as those of an array expression are.
/// The host adds the arguments, and gets a slot for each. The body turns the slots into traced values.
///
/// ```
/// Call call(x.queue(), "squares");
/// const auto in = call.input(x);
/// const auto result = call.write(out);
/// call.launch(grid(out.size()), [&](Frame& frame) {
///   const auto i = frame.builder().global_id(0);
///   frame.write(result)[i] = frame.load(in, i) * frame.load(in, i);
/// });
/// ```
class Call {
  using Region = detail::Region;
  using Reach = detail::algo::Reach;
  using Slot = detail::algo::Slot;

 public:
  /// Borrows `queue`. `name` and the names of arguments are string literals, which appear in the source.
  Call(const Queue& queue, const char* name);
  Call(const Queue&& queue, const char* name) = delete;

  /// The arguments so far, for another kernel. Like any copy, it takes the slots that this call has given so
  /// far.
  [[nodiscard]] Call renamed(const char* name) const;
  /// The queue of the launch.
  [[nodiscard]] const Queue& queue() const { return *queue_; }

  /// Adds an array, slice, view or expression, and keeps it alive. This kernel computes the expression.
  template <Input X>
  InputSlot<typename X::value_type> input(const X& x) {
    InputSlot<typename X::value_type> slot = [&]() -> InputSlot<typename X::value_type> {
      if constexpr (detail::DeviceElements<X>) {
        return {keep(read(x)), [](const auto& array, const auto& at) { return at.element(array); }};
      } else {
        key_type<X>();
        return keep(x.bind(*this));
      }
    }();
    slot.size_ = add_size(x.size());
    return slot;
  }
  /// Adds an array or a slice that the kernel reads, and keeps it alive.
  template <class T>
  ArraySlot<T> read(const detail::Elements<T>& array, const char* name = "in") {
    return {slot_for(read<T>(keep(detail::region_of(array)), Reach::own_index, name).index)};
  }
  /// Adds an array or a slice that the kernel may read and write, and keeps it alive. If it overlaps an
  /// earlier input, the kernel works on a copy, so that the input keeps its values until the launch ends. An
  /// argument that is added later and overlaps it throws a `UsageError`.
  template <Output Out>
  ArraySlot<detail::algo::ElementOf<Out>> write(Out&& array, const char* name = "out") {
    const Region& region = stage(detail::region_of(array));
    return {slot_for(write<detail::algo::ElementOf<Out>>(region, Reach::anywhere, name).index)};
  }
  /// Adds a copy of `x`, which is passed at launch and not baked into the source.
  template <Storable T>
  ValueSlot<T> value(const T& x, const char* name = "scalar") {
    return {add_value(&x, sizeof(T), detail::algo::element_tag<T>, &declare<Val<T>>, name)};
  }

  /// Queues the kernel that `body(frame)` records. As in `Queue::launch`, the body runs at every launch, and
  /// the kernel is printed and built only if the recording is new.
  void launch(const Grid& grid, FunctionRef<void(Frame&)> body) const;

  /// Runs `work`, which launches groups of at most `target().max_group_size` work-items. A kernel may have a
  /// lower limit than its device, which only a refused launch shows. Then `work` runs again with that limit,
  /// without the arguments that it has added, and the queue remembers the limit.
  void fit_groups(FunctionRef<void()> work);
  /// The device's target, with groups no larger than `fit_groups` has found this call to allow.
  [[nodiscard]] Target target() const;

  /// Like `launch`, but the body runs only if the queue has not seen the call's key, which saves the host the
  /// recording. The key holds the types of the body and the arguments, and what the `key` members add. With
  /// `KILN_VERIFY_KEYS=1` each launch is recorded all the same, and throws if its key had another source.
  template <std::invocable<Frame&> Body>
  void launch_by_key(const Grid& grid, const Body& body) {
    static_assert(
        std::is_class_v<Body> && !std::same_as<Body, FunctionRef<void(Frame&)>> &&
            !requires { body.target_type(); },
        "kiln: the type of this body does not tell it from others; give launch_by_key a lambda, or use "
        "launch");
    key_type<Body>();
    run(grid, body, true);
  }
  /// Adds to the key numbers that the body bakes in.
  template <class... X>
    requires((std::is_integral_v<X> || std::is_enum_v<X>) && ...)
  void key(X... numbers) {
    (key_.push_back(static_cast<std::uint64_t>(numbers)), ...);
  }
  /// Adds a type to the key.
  template <class T>
  void key_type() {
    key(reinterpret_cast<std::uintptr_t>(&detail::algo::type_tag<T>));
  }
  /// Adds to the key what `apply(k, arguments...)` records for a value of each type in `Params`. A user's
  /// callable may read anything on the host, so only its recording can stand for it.
  template <class... Params, std::invocable<Builder&, const Params&...> Apply>
  void key_function(const Apply& apply) {
    key_recording([&](Builder& k) {
      detail::Recorder& recorder = detail::Access::recorder(k);
      const std::tuple<Params...> arguments{bind<Params>(recorder, "x")...};  // Braces keep the order.
      const auto result = std::apply([&](const Params&... each) { return apply(k, each...); }, arguments);
      return detail::Access::of(result)->read(recorder);
    });
  }

  /// @cond
  // The untyped forms, for code that is compiled once for all element types. They borrow their regions, and
  // leave overlaps to the caller. The same elements get the same slot, however often they are added.
  template <class T>
  ArraySlot<T> read(const Region& region, Reach reach = Reach::own_index, const char* name = "in") {
    return {add_array(region, detail::algo::element_tag<T>, &declare<Span<const T>>, false, reach, name)};
  }
  template <class T>
  ArraySlot<T> write(const Region& region, Reach reach = Reach::own_index, const char* name = "out") {
    return {add_array(region, detail::algo::element_tag<T>, &declare<Span<T>>, true, reach, name)};
  }
  // As `key_function`, for a body that makes its own operands, and returns the register of its result.
  void key_recording(FunctionRef<detail::Id(Builder&)> body);
  // Whether writing `target` could change what other work-items touch of the arrays added so far.
  [[nodiscard]] bool conflicts_with(const Region& target, Reach reach) const;
  // The room that the arguments so far take of `DeviceLimits::argument_bytes`.
  [[nodiscard]] std::size_t argument_bytes() const;
  // The limit that `fit_groups` has found: a power of two, which may be above the device's.
  [[nodiscard]] std::size_t largest_group() const { return largest_group_; }
  // Whether an input has a `LongFunction`, so that a work-item should take one element at a time.
  [[nodiscard]] bool has_long_function() const { return has_long_function_; }
  void note_long_function() { has_long_function_ = true; }
  // Has the prologue run before this call's kernel reads anything.
  void follow(const std::shared_ptr<Prologue>& prologue);
  // Makes the last prologue a part of this call's kernel, if it can be. That then has one dimension, and
  // groups of `joined_group`, which is 0 if it has no such part.
  void join_prologue();
  [[nodiscard]] std::size_t joined_group() const;
  // The prologues that get launches of their own.
  [[nodiscard]] std::size_t separate_prologues() const {
    return prologues_.size() - (joined_group() != 0 ? 1 : 0);
  }
  /// @endcond

 private:
  friend class Frame;
  friend class Prologue;
  using Declare = std::shared_ptr<const void> (*)(detail::Recorder&, std::string_view, bool sums_once);

  struct Entry {
    const Region* region;  // Null for a value.
    const detail::Type* type;
    Declare declare;
    const char* name;
    std::size_t value_offset = 0;
    std::size_t value_bytes = 0;
    bool is_written = false;
    bool is_aligned = false;
    Reach reach = Reach::own_index;
  };

  template <class P>
  static P bind(detail::Recorder& recorder, std::string_view name) {
    return detail::Parameter<P>::bind(recorder, detail::Parameter<P>::declare(recorder, name));
  }
  // A parameter is bound once, outside all blocks, and the body gets copies.
  template <class P>
  static std::shared_ptr<const void> declare(detail::Recorder& recorder, std::string_view name,
                                             bool sums_once) {
    const P parameter = bind<P>(recorder, name);
    return std::shared_ptr<const P>(
        new P(sums_once ? detail::algo::summed_once(recorder, parameter) : parameter));
  }

  template <class T>
  const T& keep(T object) {
    auto link =
        std::make_shared<std::pair<T, std::shared_ptr<const void>>>(std::move(object), std::move(kept_));
    const T& kept = link->first;
    kept_ = std::move(link);
    return kept;
  }

  const Region& stage(const Region& target);
  void require_apart_from_outputs(const Region& region) const;
  Slot add_array(const Region& region, const detail::Type& type, Declare declarer, bool is_written,
                 Reach reach, const char* name);
  Slot add_size(std::size_t size);
  Slot slot_for(std::size_t index);
  Slot add_value(const void* value, std::size_t bytes, const detail::Type& type, Declare declarer,
                 const char* name);
  void key_module(const detail::Module& module);
  void append(const Call& other);
  void run(const Grid& grid, FunctionRef<void(Frame&)> body, bool is_by_key) const;
  void record(detail::Module& module, FunctionRef<void(Frame&)> body, bool is_by_key) const;
  [[nodiscard]] std::vector<std::string> names() const;

  const Queue* queue_;
  const char* name_;
  std::size_t largest_group_ = std::size_t{1} << 30U;
  detail::algo::ShortList<Entry, 16> entries_;
  detail::algo::ShortList<std::uint64_t, 24> serials_;  // Those of the slots that it has given out.
  detail::algo::ShortList<char, 128> values_;
  detail::algo::ShortList<std::uint64_t, 64> key_;
  detail::algo::ShortList<const detail::algo::StagedOutput*, 2> outputs_;  // Those of the typed `write`.
  std::shared_ptr<const void> kept_;  // A linked list of what the call keeps alive.
  std::vector<std::shared_ptr<Prologue>> prologues_;
  bool joins_ = false;
  bool has_long_function_ = false;
  unsigned punned_ = 0;  // `Module::punned` of the users' callables.
};

}  // namespace kiln
