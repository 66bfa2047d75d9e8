// `Builder`, a body's handle on the device.
#pragma once

#include <concepts>
#include <string_view>

#include <kiln/lang/builtins/format.hpp>
#include <kiln/lang/builtins/table.hpp>
#include <kiln/lang/memory/pointer.hpp>
#include <kiln/lang/range.hpp>

#define KILN_DETAIL_WORK_ITEM(name)             \
  template <std::integral T = std::size_t>      \
  constexpr Val<T> name(int dimension) {        \
    return query<T>(WorkItem::name, dimension); \
  }

namespace kiln {
namespace detail {

template <class C>
constexpr Id read_condition(Recorder& recorder, const C& condition) {
  static_assert(Number<Plain<C>>,
                "kiln: a condition is one boolean; reduce a mask with any(mask) or all(mask)");
  if constexpr (Number<Plain<C>>) return Access::of(as<bool>(condition))->read(recorder);
  return 0;
}

template <class Body>
constexpr void check_block_body() {
  static_assert(std::is_void_v<std::invoke_result_t<Body&>>,
                "kiln: the body of a device branch or loop returns nothing; assign its result to a k.var, or "
                "use select");
}

/// Records the body of a user's branch.
template <class Body>
constexpr Id record_branch(Recorder& recorder, const Node& node, std::initializer_list<Id> operands,
                           Body& body) {
  return record_block(recorder, node, operands, [&] {
    const Id before = recorder.audit.statements;
    body();
    require_statement(recorder, before);
  });
}

/// A counter has the type of the traced bounds if there are any, else of the host's.
template <class... X>
constexpr auto counter_type() {
  if constexpr ((Traced<X> || ...)) {
    return Promoted<IntegerOf<X...>>{};
  } else {
    return Promoted<Common<X...>>{};
  }
}

}  // namespace detail

/// The type of `device_loop`.
struct DeviceLoop {};
inline constexpr DeviceLoop device_loop;  ///< For `k.break_(device_loop)` and `k.continue_(device_loop)`.

/// What `k.if_` returns, for `.else_` to follow at once.
class Branch {
 public:
  /// For Kiln's own layers.
  constexpr Branch(detail::Recorder& recorder, detail::Id block) : recorder_(recorder), block_(block) {}

  /// Records what runs where the condition fails. No statement may come between it and its `if_`.
  template <std::invocable Body>
  constexpr void else_(Body&& body) && {
    detail::check_block_body<Body>();
    if (recorder_.last_statement() != recorder_.graph()[block_].end) {
      detail::refuse("else_ must follow its if_ at once: write k.if_(...).else_(...)");
    }
    detail::record_branch(recorder_, {.op = detail::Op::else_, .bits = block_}, {}, body);
  }

 private:
  detail::Recorder& recorder_;
  detail::Id block_;
};

/// A kernel body's handle on the device: ids, variables, memory and control flow. It is not thread-safe.
class Builder {
  using Id = detail::Id;
  using Op = detail::Op;
  using Where = detail::Where;
  using WorkItem = detail::WorkItem;

 public:
  /// For Kiln's own layers.
  constexpr explicit Builder(detail::Recorder& recorder) : recorder_(recorder) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  /// What the device offers, for the body to branch on in C++.
  [[nodiscard]] constexpr const Target& target() const { return recorder_.module().target; }

  /// Fixes the size of a work-group. Launches use it, and the driver can rely on it.
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  constexpr void require_local_size(X x, Y y = 1, Z z = 1) {
    if (x < 1 || y < 1 || z < 1) detail::refuse("a required local size must be at least 1 in each dimension");
    const std::array size{static_cast<std::size_t>(x), static_cast<std::size_t>(y),
                          static_cast<std::size_t>(z)};
    if (recorder_.function().kind != detail::Function::Kind::kernel) {
      detail::refuse("only a kernel has a local size: require it in the kernel's body");
    }
    auto& required = recorder_.function().local_size;
    if (required[0] != 0 && required != size) {
      detail::refuse("the kernel requires two different local sizes: make every require_local_size agree");
    }
    required = size;
  }

  /// What the kernel has required so far, also in a function that it calls; zeros if nothing.
  [[nodiscard]] constexpr std::array<std::size_t, 3> required_local_size() const {
    return recorder_.kernel().local_size;
  }

  /// Makes each of the driver's subgroups `lanes` consecutive work-items. That must be one of the target's
  /// `subgroup_sizes`, and divide the first dimension of the local size, which the kernel requires first.
  constexpr void require_subgroup_size(int lanes) {
    if (lanes < 1 || (lanes & (lanes - 1)) != 0 || (target().subgroup_sizes & lanes) == 0) {
      detail::refuse(
          "this target offers no such subgroup size: choose one of the bits of k.target().subgroup_sizes");
    }
    detail::Function& kernel = recorder_.kernel();
    if (kernel.local_size[0] == 0 || kernel.local_size[0] % static_cast<std::size_t>(lanes) != 0) {
      detail::refuse(
          "a subgroup size must divide the group's rows: first require a local size that it divides");
    }
    if (kernel.subgroup_size != 0 && kernel.subgroup_size != lanes) {
      detail::refuse(
          "the kernel requires two different subgroup sizes: make every require_subgroup_size agree");
    }
    kernel.subgroup_size = lanes;
  }

  /// The subgroup size that the kernel has required so far, or 0.
  [[nodiscard]] constexpr int required_subgroup_size() const { return recorder_.kernel().subgroup_size; }

  /// OpenCL's `get_` function of this name, for the dimension 0, 1 or 2. With a narrow `T`, as in
  /// `k.global_id<int>(0)`, a launch whose ids would not fit is refused.
  ///@{
  KILN_DETAIL_WORK_ITEM(global_id)
  KILN_DETAIL_WORK_ITEM(local_id)
  KILN_DETAIL_WORK_ITEM(group_id)
  KILN_DETAIL_WORK_ITEM(global_size)
  KILN_DETAIL_WORK_ITEM(local_size)
  KILN_DETAIL_WORK_ITEM(num_groups)
  KILN_DETAIL_WORK_ITEM(global_offset)
  ///@}

  /// The number of dimensions of the grid.
  constexpr Val<unsigned> work_dim() { return query<unsigned>(WorkItem::dimensions, 0); }

  /// A variable, called `name` in the source. It is computed here, and not just before its first use.
  template <class T = void, class X>
  constexpr auto var(const X& initial, std::string_view name = {}, Where where = Where::current()) {
    using Stored = std::conditional_t<std::is_void_v<T>, detail::Plain<X>, T>;
    recorder_.locate(where);
    const Val<Stored>& converted = initial;
    const detail::Node node{
        .op = Op::copy, .type = detail::type_of<Stored>, .name = recorder_.keep_name(name)};
    Id initial_id = detail::Access::of(converted)->read(recorder_);
    // A variable that is declared as a short float holds no more digits than one.
    if constexpr (detail::ShortFloat<detail::Lane<T>>)
      initial_id = recorder_.add({Op::cast, node.type}, {initial_id});
    const Id id = recorder_.add(node, {initial_id});
    recorder_.add({Op::anchor}, {id});
    return Val<Stored>(detail::Raw{}, recorder_, id);
  }

  /// A pointer variable.
  template <class T, Space In>
  constexpr Pointer<T, In> var(const Pointer<T, In>& initial) {
    return initial;
  }

  /// `N` or `count` uninitialized elements that the work-group shares.
  template <Storable T, std::size_t N>
  constexpr Local<T> local(std::string_view name = {}) {
    return local<T>(N, name);
  }
  template <Storable T>
  constexpr Local<T> local(std::size_t count, std::string_view name = {}) {
    return allocate<T, Space::local>(count, name);
  }

  /// `N` or `count` uninitialized elements of this work-item's own, which a traced index can reach.
  template <Storable T, std::size_t N>
  constexpr Private<T> array(std::string_view name = {}) {
    return array<T>(N, name);
  }
  template <Storable T>
  constexpr Private<T> array(std::size_t count, std::string_view name = {}) {
    return allocate<T, Space::private_>(count, name);
  }

  /// A table in constant memory, with the values of a host range.
  template <class Table>
  constexpr auto constants(const Table& values, std::string_view name = {}) {
    using T = std::remove_cvref_t<decltype(*std::begin(values))>;
    detail::List<Id> ids;
    for (const T& value : values) ids.push(detail::Access::of(Val<T>(value))->read(recorder_));
    if (ids.size == 0) detail::refuse("a table of constants needs at least one value");
    const detail::Node node{
        .op = Op::table, .type = detail::pointer_type<T, Space::constant>, .name = recorder_.keep_name(name)};
    return bounded<T, Space::constant>(recorder_.add(node, ids.data, ids.size), ids.size,
                                       "a table of constants");
  }

  /// Waits for the whole work-group, and fences local and global memory.
  constexpr void barrier(Where where = Where::current()) {
    add({Op::barrier}, where);
    recorder_.function().has_barrier = true;
  }

  /// Waits for the whole work-group, and fences only local memory, which costs some devices less.
  constexpr void local_barrier(Where where = Where::current()) {
    add({.op = Op::barrier, .bits = static_cast<unsigned>(detail::BarrierKind::local_memory)}, where);
    recorder_.function().has_barrier = true;
  }

  /// Marks the kernel's const arrays `restrict`, so that the driver may move their loads past stores. A
  /// launch in which one of them overlaps a writable array is then refused.
  constexpr void restrict_inputs() { recorder_.kernel().restricts_inputs = true; }

  /// Promises that `x` is the same in the whole work-group, so that a barrier may depend on it.
  template <class T>
  constexpr Val<T> uniform(const Val<T>& x) {
    return {detail::Raw{}, recorder_,
            detail::Value::record(recorder_, {Op::uniform, detail::type_of<T>}, {detail::Access::of(x)})};
  }

  /// Orders this work-item's own loads and stores, without waiting.
  constexpr void mem_fence(Where where = Where::current()) {
    add({.op = Op::barrier, .bits = static_cast<unsigned>(detail::BarrierKind::fence)}, where);
  }

  /// A device branch. `body` runs once while recording, whatever the condition.
  template <detail::Operand Condition, std::invocable Body>
  constexpr Branch if_(const Condition& condition, Body&& body, Where where = Where::current()) {
    detail::check_block_body<Body>();
    recorder_.locate(where);
    return {recorder_, detail::record_branch(recorder_, {Op::if_},
                                             {detail::read_condition(recorder_, condition)}, body)};
  }

  /// A device loop. `condition` is a lambda, since it is evaluated anew for each iteration.
  template <class Condition, std::invocable Body>
  constexpr void while_(Condition&& condition, Body&& body, Where where = Where::current()) {
    static_assert(std::invocable<Condition&>,
                  "kiln: while_ takes its condition in a lambda: k.while_([&] { return c; }, [&] {...})");
    detail::check_block_body<Body>();
    recorder_.locate(where);
    if constexpr (std::invocable<Condition&>) {
      detail::record_block(recorder_, {Op::loop}, {}, [&] {
        detail::LoopRepeat repeat(recorder_);
        do {
          const Id goes_on = detail::read_condition(recorder_, condition());
          if (!recorder_.audit.is_repeating) recorder_.add({Op::loop_test}, {goes_on});
          body();
        } while (repeat.again());
      });
    }
  }

  /// A device loop over [0, end).
  template <detail::Offset End>
  constexpr auto range(const End& end, Where where = Where::current()) {
    return range(0, end, 1, where);
  }

  /// A device loop over [begin, end). The bounds are read once.
  template <detail::Offset Begin, detail::Offset End>
  constexpr auto range(const Begin& begin, const End& end, Where where = Where::current()) {
    return range(begin, end, 1, where);
  }

  /// With a negative step it counts down, while the counter is greater than `end`.
  template <detail::Offset Begin, detail::Offset End, detail::Offset Step>
  constexpr auto range(const Begin& begin, const End& end, const Step& step, Where where = Where::current()) {
    using T = decltype(detail::counter_type<Begin, End>());
    recorder_.locate(where);
    if constexpr (detail::Host<Step>) {
      const auto stride = static_cast<std::int64_t>(static_cast<detail::Plain<Step>>(step));
      if (stride == 0) detail::refuse("a range with step 0 never ends: give it a step, or use k.while_");
      if (stride < -1 && std::is_unsigned_v<T>)
        detail::refuse("an unsigned counter would wrap below zero: cast the bounds to a signed type");
    }
    using Stride =
        std::conditional_t<detail::Host<Step>, std::int64_t, detail::Promoted<detail::Plain<Step>>>;
    // A traced step may be negative, and would then take an unsigned counter below zero.
    using Counter =
        std::conditional_t<detail::Traced<Step> && std::is_signed_v<Stride> && std::is_unsigned_v<T>,
                           std::int64_t, T>;
    return Range<T>(recorder_, detail::as<Counter>(detail::require_fit<T>(begin)),
                    detail::as<Counter>(detail::require_fit<T>(end)), detail::as<Stride>(step));
  }

  /// Does not compile: a range counts in integers.
  template <detail::Operand... X>
    requires(!(detail::Offset<X> && ...))
  constexpr std::initializer_list<Val<int>> range(const X&... /*bounds*/) {
    static_assert(
        detail::never<X...>,
        "kiln: k.range counts in integers; compute a floating value from the counter, or use k.while_");
    return {};
  }

  /// Leaves the innermost device loop. Inside a plain `for`, which unrolls, it needs `device_loop`.
  constexpr void break_(Where where = Where::current()) { leave_once(Op::break_, where); }
  constexpr void break_(DeviceLoop /*tag*/, Where where = Where::current()) { leave(Op::break_, where); }

  /// Starts the next pass of the innermost device loop. Inside a plain `for` it needs `device_loop`.
  constexpr void continue_(Where where = Where::current()) { leave_once(Op::continue_, where); }
  constexpr void continue_(DeviceLoop /*tag*/, Where where = Where::current()) {
    leave(Op::continue_, where);
  }

  /// Stands for a statement in a body that generic code may leave empty.
  constexpr void nothing() { ++recorder_.audit.statements; }

  /// Ends this work-item, or leaves a device function that returns nothing.
  constexpr void return_(Where where = Where::current()) {
    recorder_.locate(where);
    recorder_.add_return(0);
  }

  /// Leaves a device function early, with a value of the type that its body returns.
  template <class X>
    requires Storable<detail::Plain<X>> || detail::Traced<X>
  constexpr void return_(const X& result, Where where = Where::current()) {
    recorder_.locate(where);
    const Val<detail::Plain<X>>& value = result;
    recorder_.add_return(detail::Access::of(value)->read(recorder_));
  }

  /// In checked mode, makes the launch throw if `condition` fails. Otherwise it costs nothing.
  template <detail::Operand Condition>
  constexpr void assert_(const Condition& condition, std::string_view message = {},
                         Where where = Where::current()) {
    recorder_.locate(where);
    const Id holds = detail::read_condition(recorder_, condition);
    nothing();
    if (!recorder_.is_checked()) return;
    const detail::CheckBuilder checks(recorder_);
    const Id subject = checks.subject(recorder_.module().keep(message));
    recorder_.add({Op::discard},
                  {checks.check(Fault::assertion, holds, subject, checks.number(0), checks.number(0))});
  }

  /// Reports `message` in any mode if `condition` fails, and goes on. Outside checked mode, the queue's next
  /// wait throws. `first` and `second` take the places of up to two `{}` in the message.
  template <detail::Operand Condition, detail::Offset First = int, detail::Offset Second = int>
  constexpr void enforce(const Condition& condition, std::string_view message, const First& first = 0,
                         const Second& second = 0, Where where = Where::current()) {
    recorder_.locate(where);
    const detail::CheckBuilder checks(recorder_);
    const Id holds = detail::read_condition(recorder_, condition);
    const Id index = wide(first);
    const Id length = wide(second);
    const Id subject = checks.subject(recorder_.module().keep(message));
    recorder_.add({Op::discard}, {checks.check(Fault::bad_input, holds, subject, index, length)});
  }

  /// `index`. In checked mode, one outside [0, `length`) gives 0, and a fault that names `name`.
  template <std::integral T, detail::Offset Length>
  constexpr Val<T> checked_index(const Val<T>& index, const Length& length, std::string_view name,
                                 Where where = Where::current()) {
    if (!recorder_.is_checked()) return index;
    return enforced_index(index, length, name, where);
  }

  /// `checked_index` in any mode. Outside checked mode, the queue's next wait throws.
  template <std::integral T, detail::Offset Length>
  constexpr Val<T> enforced_index(const Val<T>& index, const Length& length, std::string_view name,
                                  Where where = Where::current()) {
    recorder_.locate(where);
    const detail::CheckBuilder checks(recorder_);
    const Id position = wide(index);
    const Id end = wide(length);
    const Id subject = checks.subject(recorder_.module().keep(name));
    const Val<bool> fits(detail::Raw{}, recorder_,
                         checks.check_index(position, checks.number(0), end, subject));
    return select(fits, index, T{0});
  }

  /// Prints from the device. The C++ compiler checks the format, and conversions need no size: `%d` suits any
  /// integer, and `%f` any floating number or vector.
  template <detail::Operand... X>
  constexpr void printf(const detail::Format<std::type_identity_t<X>...>& format, const X&... arguments) {
    recorder_.locate(format.where);
    const detail::Node node{.op = Op::print, .text = recorder_.module().keep(format.completed().view())};
    detail::Value::record(recorder_, node,
                          {detail::Access::of(detail::as<detail::Printable<X>>(arguments))...});
  }

  /// The operators, built-ins, casts, loads and calls that `body` records, for deciding whether to unroll it.
  template <std::invocable Body>
  constexpr std::size_t count_operations(Body&& body) {
    const auto& nodes = recorder_.graph().nodes;
    Id id = nodes.size;
    body();
    std::size_t count = 0;
    for (; id < nodes.size; ++id) count += detail::is_operation(nodes[id]) ? 1 : 0;
    return count;
  }

  /// Sets how many nodes, and how much of the host's stack, the recording may use before it is taken to have
  /// run away. An operation takes about three nodes.
  constexpr void limit_recording(std::size_t nodes,
                                 std::size_t stack_bytes = detail::RecordingLimits().stack_limit) {
    recorder_.module().limits.node_limit = nodes;
    recorder_.module().limits.stack_limit = stack_bytes;
  }

 private:
  friend detail::Access;

  constexpr void add(const detail::Node& node, const Where& where) {
    recorder_.locate(where);
    recorder_.add(node);
  }

  template <detail::Offset X>
  constexpr Id wide(const X& x) {
    return detail::Access::of(detail::as<std::int64_t>(x))->read(recorder_);
  }

  constexpr void leave(Op op, const Where& where) {
    add({op}, where);
    if (recorder_.graph().loop_of(recorder_.block()) == 0) {
      detail::refuse(
          "k.break_ and k.continue_ need a device loop: a plain for unrolls, so use k.range or k.while_");
    }
  }

  // One line of C++ that jumps out of one loop twice has been unrolled.
  constexpr void leave_once(Op op, const Where& where) {
    leave(op, where);
    if (recorder_.module().is_library || recorder_.audit.is_repeating) return;
    if (!recorder_.audit.add_jump(recorder_.graph().loop_of(recorder_.block()), where)) {
      detail::refuse(
          "k.break_ or k.continue_ that is recorded twice, as in a plain for, would jump in the device loop "
          "around it: make the inner loop a k.range, or write k.break_(device_loop) if the outer one is "
          "meant");
    }
  }

  template <class T>
  constexpr Val<T> query(WorkItem item, int dimension) {
    if (dimension < 0 || dimension > 2) detail::refuse("a dimension is 0, 1 or 2");
    const std::uint64_t bits = 4 * static_cast<unsigned>(item) + static_cast<unsigned>(dimension);
    return {detail::Raw{}, recorder_, recorder_.add({Op::work_item, detail::type_of<T>, bits})};
  }

  template <class T, Space In>
  constexpr Pointer<T, In> allocate(std::size_t count, std::string_view name) {
    if (count == 0 || count > 0x7fffffff)
      detail::refuse("an array in a kernel needs from 1 to 2^31 - 1 elements");
    constexpr detail::Type type = detail::pointer_type<T, In>;
    const char* const kept = recorder_.keep_name(name);
    if constexpr (In == Space::local) {
      return bounded<T, In>(recorder_.add_local_array(type, count, kept), count, "a local array");
    } else {
      return bounded<T, In>(recorder_.add({.op = Op::array, .type = type, .bits = count, .name = kept}),
                            count, "a private array");
    }
  }

  template <class T, Space In>
  constexpr Pointer<T, In> bounded(Id memory, std::size_t count, const char* description) {
    const char* const name = recorder_.graph()[memory].name;
    return {recorder_, recorder_.add({Op::copy, detail::pointer_type<T, In>}, {memory}), [&] {
              return detail::whole_bounds(recorder_, detail::CheckBuilder(recorder_).number(count),
                                          name != nullptr ? name : description);
            }};
  }

  detail::Recorder& recorder_;
};

namespace detail {

/// The `Builder` argument of a function call. It also notes the call's side effect for the audit.
struct Caller {
  Builder& k;
  SideEffect effect;

  constexpr Caller(Builder& builder, Where where = Where::current()) : k(builder), effect(where) {}

  /// Notes the call that was recorded last, and returns the value that stands for its result.
  template <class Result>
  constexpr Result result_of(Id call) {
    Recorder& recorder = Access::recorder(k);
    if (writes_outside(recorder.module(), recorder.graph(), call, call)) effect.gives({recorder, call});
    return {Raw{}, recorder, call};
  }
};

}  // namespace detail
}  // namespace kiln
