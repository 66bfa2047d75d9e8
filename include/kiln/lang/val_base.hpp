// What every `Val` has, whatever its type.
#pragma once

#include <kiln/lang/types.hpp>
#include <kiln/lang/value.hpp>

namespace kiln::detail {

/// The address to give for `&place`. The host's memory beside an element's `Val` does not hold the next
/// element. So this is another `Val` for the same place, between zeroed ones that refuse any use.
template <class T>
constexpr Val<T>* guarded_address(Val<T>* place) {
  const Value& value = *Access::of(*place);
  // In constant evaluation the compiler itself refuses an index past the object.
  if (std::is_constant_evaluated() || !value.is_element()) return place;
  constexpr std::size_t side_bytes = 1024 * sizeof(Val<T>);
  struct Guarded : RecorderOwned {
    unsigned char before[side_bytes];
    Val<T> value;
    unsigned char after[side_bytes];
  };
  Recorder& recorder = Value::need_recorder({&value});
  auto* const guarded =
      new Guarded{{nullptr, [](RecorderOwned* self) { delete static_cast<Guarded*>(self); }},
                  {},
                  {Raw{}, recorder, value.id()},
                  {}};
  recorder.own(guarded);
  return KILN_DETAIL_STD(addressof)(guarded->value);
}

}  // namespace kiln::detail

// Bases of Val have a namespace of their own, so that argument-dependent lookup shows users none of `detail`.
namespace kiln::detail::bases {

/// The base of every `Val<T>`: a register or a place, which copies and assigns as a `T` does.
template <class T>
class ValBase {
 public:
  using value_type = T;  ///< The type on the device.

  /// Zero.
  constexpr ValBase() : value_(type_of<T>, 0) {}

  /// For Kiln's own layers.
  template <class... Arguments>
  constexpr ValBase(Raw /*tag*/, Arguments&&... arguments) : value_(static_cast<Arguments&&>(arguments)...) {}

  /// Does not compile: use `k.if_`, `k.while_` or `select`.
  template <class X = void>
  constexpr explicit operator bool() const {
    static_assert(never<X>,
                  "kiln: a traced value is not known while recording; use k.if_, k.while_ or select instead "
                  "of if, while or ?:");
    return false;
  }

  /// Does not compile: use `cast`.
  template <class U>
    requires(std::is_arithmetic_v<U> && !std::same_as<U, bool>)
  constexpr explicit operator U() const {
    static_assert(
        never<U>,
        "kiln: a traced value is not known while recording; convert it on the device with cast<T>(x), or if "
        "it indexes a host container, use k.constants(table) or k.array<T, N>() instead");
    return {};
  }

  /// Does not compile: a traced index needs memory on the device, from `k.constants` or `k.array`.
  // GCC takes a pointer as a near match for an integer, and so reports this message for `vector[i]`.
  // A conversion to an integer would compete with Kiln's own operators, as in `i / 2`.
  constexpr operator const void*() const
    requires(std::integral<T> && !std::same_as<T, bool>)
  {
    static_assert(never<T>,
                  "kiln: a traced integer is not known while recording; to index a host container, use "
                  "k.constants(table) or k.array<T, N>() instead, and for a host variable use k.var");
    return nullptr;
  }

  /// A host address, as for `sincos(x, &out[i])`. It cannot be advanced to other elements.
  constexpr Val<T>* operator&() { return guarded_address(static_cast<Val<T>*>(this)); }
  constexpr const Val<T>* operator&() const { return &const_cast<ValBase&>(*this); }

 protected:
  friend Access;

  // Takes the value that `make` returns as it is, where a move would be recorded.
  constexpr explicit ValBase(const std::invocable auto& make) : value_(make()) {}

  Value value_;
};

}  // namespace kiln::detail::bases
