// copy_if, which copies the elements that meet a condition.
#pragma once

#include <kiln/algo/output.hpp>
#include <kiln/algo/reduce/accumulator.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln {
namespace detail::algo {

/// Writes an element at the given rank, if the condition holds.
using WriteChosen = FunctionRef<void(const At&, const Val<bool>&, const Val<std::size_t>&)>;

/// What a compaction is for. A partition also places the elements that are not chosen, after the others.
enum class Selection : std::uint8_t { copy_if, unique, partition };

/// Places the first `room` elements that `keep` chooses, and writes the number chosen to `count`.
void compact(Call& call, std::size_t size, std::size_t element_bytes, InputSlot<bool> keep, std::size_t room,
             WriteChosen place, const Region& count, Selection selection);

/// Throws if the `count` elements that `name` chose did not fit.
void require_room(const char* name, std::size_t count, std::size_t room);

/// The one element that a form which does not wait writes its count to.
Region count_region(const char* what, const Slice<std::size_t>& count);

template <Input X, class Condition, class Load>
auto bind_condition(Call& call, const Condition& condition, const Load& load) {
  if constexpr (Input<Condition>) {
    return input_as<bool>(call, condition);
  } else {
    using Element = const Val<ElementOf<X>>&;
    constexpr bool takes_builder = !std::invocable<const Condition&, Element>;
    static_assert(
        !takes_builder || std::invocable<const Condition&, Builder&, Element>,
        "kiln: copy_if takes a predicate on a Val<T>, as in [](auto x) { return x > 0; }, or booleans");
    const auto holds = [&]([[maybe_unused]] Builder& k, Element element) -> Val<bool> {
      if constexpr (takes_builder) {
        return condition(k, element);
      } else {
        return condition(element);
      }
    };
    call.key_function<Val<ElementOf<X>>>(holds);
    return [holds, load](const At& at) { return holds(at.builder(), load(at)); };
  }
}

/// `call` holds the arguments of `load` and `keep`.
template <class T, class Element>
void place_chosen(Call& call, std::size_t size, const InputSlot<Element>& load, InputSlot<bool> keep,
                  const Region& out, const Region& count, Selection selection) {
  const StagedOutput destination(call, out, Reach::anywhere);
  if (selection != Selection::partition) destination.prepare();
  const ArraySlot<T> slot = call.write<T>(destination.region(), Reach::anywhere);
  const auto place = [&](const At& at, const Val<bool>& is_kept, const Val<std::size_t>& rank) {
    const Val<T> value = load(at);
    at.builder().if_(is_kept, [&] { at.frame().write(slot)[rank] = value; });
  };
  compact(call, size, sizeof(Element), keep, out.size(), place, count, selection);
  destination.commit();
}

template <class T, Input X, class Condition>
void copy_chosen(const X& input, const Region& out, const Condition& condition, const Region& count,
                 Selection selection = Selection::copy_if) {
  const bool is_partition = selection == Selection::partition;
  if constexpr (Input<Condition>) {
    require_size(is_partition ? "the condition of partition" : "the condition of copy_if", condition.size(),
                 input.size());
  }
  Call call(input.queue(), is_partition ? "partition" : "copy_if");
  const auto load = call.input(input);
  const auto keep = bind_condition<X>(call, condition, load);
  place_chosen<T>(call, input.size(), load, keep, out, count, selection);
}

}  // namespace detail::algo

/// Copies the elements for which `condition` holds to the start of `out`, in order, and returns their number.
/// `condition` is a predicate on an element, or an input of booleans. Throws if `out` cannot hold them all.
template <Input X, Output Out, class Condition>
std::size_t copy_if(const X& input, Out&& out, const Condition& condition) {
  const auto count = detail::algo::read_result<std::size_t>(input.queue(), [&](const detail::Region& result) {
    detail::algo::copy_chosen<detail::algo::ElementOf<Out>>(input, region_of(out), condition, result);
  });
  detail::algo::require_room("copy_if", count, out.size());
  return count;
}

/// The same without waiting. The one element of `count` gets the number chosen, and `out` as many as fit.
template <Input X, Output Out, class Condition, std::convertible_to<Slice<std::size_t>> Count>
void copy_if(const X& input, Out&& out, const Condition& condition, Count&& count) {
  detail::algo::copy_chosen<detail::algo::ElementOf<Out>>(
      input, region_of(out), condition, detail::algo::count_region("the count of copy_if", count));
}
// These two are more specialized than `std::copy_if`, which a call without `kiln::` may find too.
template <class T, class Condition, Output Count>
void copy_if(const Array<T>& input, Array<T>& out, const Condition& condition, Count&& count) {
  kiln::copy_if(input, Slice<T>(out), condition, count);
}
template <class T, class Condition, Output Count>
  requires(!std::is_const_v<T>)
// NOLINTNEXTLINE(performance-unnecessary-value-param): a reference would lose for temporaries
void copy_if(Slice<T> input, Slice<T> out, const Condition& condition, Count&& count) {
  kiln::copy_if(Slice<const T>(input), out, condition, count);
}

}  // namespace kiln
