// scatter and scatter_add, which write and add values at given indices.
#pragma once

#include <kiln/algo/index_input.hpp>
#include <kiln/algo/pairs.hpp>
#include <kiln/algo/reduce/accumulator.hpp>
#include <kiln/algo/run.hpp>
#include <kiln/lang/cast.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace kiln {

/// The order in which a scatter applies values that have the same index.
enum class ScatterOrder : std::uint8_t {
  any,         ///< Whichever is fastest. It may differ from call to call.
  repeatable,  ///< The last value wins in `scatter`, and `scatter_add` repeats bit for bit.
};

namespace detail::algo {

/// What is known of a scatter without the type of its values. `call` holds the arguments of its inputs.
struct Scattering {
  Call& call;
  InputSlot<std::int64_t> where;
  std::size_t size;
  const Region& out;
  ScatterOrder order;
};

/// Adds the values to `call`, and returns a function that loads one as a `T`.
template <class T, class Values>
auto scattered_values(Call& call, const char* name, const Values& values, std::size_t count) {
  call.key_type<T>();
  if constexpr (is_device_scalar<Values>) {
    call.key_type<Values>();
    return [slot = call.read(values, "value")](const At& at) -> Val<T> { return at.frame().read(slot)[0]; };
  } else if constexpr (Input<Values>) {
    require_pairs(name, count, values.size(), "indices");
    return input_as<T>(call, values);
  } else {
    static_assert(Binder<Val<T>>::template mismatch<Values>() == Mismatch::none,
                  "kiln: the values of a scatter are an array, a view, an expression, or one host value that "
                  "converts to the output's type without loss");
    const T value = Binder<Val<T>>::bind(values, [&] { return ArgumentName{name, "values"}; }).value;
    return [slot = call.value(value, "value")](const At& at) { return at.frame().value(slot); };
  }
}

/// Has `store(at, slot, index)` write each value that wins its index. `add_output` gives the slot.
void scatter_elements(const Scattering& scattering, FunctionRef<Slot(const Region&)> add_output,
                      FunctionRef<void(const At&, const Slot&, const Val<std::size_t>&)> store);

/// The real type that an element of `T` has one or two of. Integers add alike with and without a sign.
template <class T>
constexpr auto part_type() {
  if constexpr (Complex<T>) {
    return typename T::value_type{};
  } else if constexpr (HostInteger<T>) {
    return UnsignedOfSize<sizeof(T)>{};
  } else {
    return T{};
  }
}
template <class T>
using PartOf = decltype(part_type<T>());

/// The type in which a `Part` is summed.
template <class Part>
using PartSum = std::conditional_t<(sizeof(Part) >= 4), Part,
                                   std::conditional_t<std::integral<Part>, std::uint32_t, float>>;

/// The parts of one value.
template <class Sum>
using Parts = std::vector<Val<Sum>>;

/// Adds what `load` gives to the output. The library has it for each `Part` of a number.
template <class Part>
void scatter_sums(const Scattering& scattering, FunctionRef<Parts<PartSum<Part>>(const At&)> load);

}  // namespace detail::algo

/// Queues `out[where[i]] = values[i]` for each `i`. `values` is an input, or one scalar for all indices. Of
/// the values with the same index, one is written whole. An index out of bounds writes nothing, and makes the
/// queue's next wait throw a `KernelError`. `out` may overlap the inputs.
template <class Values, Input Where, Output Out>
void scatter(const Values& values, const Where& where, Out&& out, ScatterOrder order = ScatterOrder::any) {
  namespace algo = detail::algo;
  using T = algo::ElementOf<Out>;
  Call call(where.queue(), "scatter");
  const auto load = algo::scattered_values<T>(call, "scatter", values, where.size());
  const auto index = algo::input_of_indices(call, where);
  // Any other element may take several stores, which could come from different values.
  constexpr bool is_one_store = detail::Number<T> || std::is_enum_v<T>;
  const auto add_output = [&](const detail::Region& region) -> algo::Slot {
    return call.write<T>(region, algo::Reach::anywhere);
  };
  const auto store = [&](const algo::At& at, const algo::Slot& slot, const Val<std::size_t>& i) {
    at.frame().write(ArraySlot<T>{slot})[i] = load(at);
  };
  algo::scatter_elements(
      {call, index, where.size(), detail::region_of(out), is_one_store ? order : ScatterOrder::repeatable},
      add_output, store);
}

/// Queues `out[where[i]] += values[i]` for each `i`, for real and complex numbers. Integers wrap. All else is
/// as in `scatter`.
template <class Values, Input Where, Output Out>
void scatter_add(const Values& values, const Where& where, Out&& out,
                 ScatterOrder order = ScatterOrder::any) {
  namespace algo = detail::algo;
  using T = algo::ElementOf<Out>;
  static_assert((detail::Number<T> && !std::same_as<T, bool>) || detail::Complex<T>,
                "kiln: scatter_add adds integers, floating numbers and complex numbers; give it an output "
                "of those");
  using Sum = algo::PartSum<algo::PartOf<T>>;
  Call call(where.queue(), "scatter_add");
  const auto load = algo::scattered_values<T>(call, "scatter_add", values, where.size());
  const auto index = algo::input_of_indices(call, where);
  const auto parts = [&](const algo::At& at) -> algo::Parts<Sum> {
    const Val<T> value = load(at);
    if constexpr (detail::Complex<T>) {
      return {value.real(), value.imag()};
    } else {
      return {cast<Sum>(value)};
    }
  };
  algo::scatter_sums<algo::PartOf<T>>({call, index, where.size(), detail::region_of(out), order}, parts);
}

}  // namespace kiln
