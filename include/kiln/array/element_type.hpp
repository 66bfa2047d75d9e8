// ElementType, through which untyped expressions load and store elements of one type.
#pragma once

#include <kiln/algo/run.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace kiln::detail::lazy {

/// A copy of the value in register `id`.
template <class T>
Val<T> value_in(Builder& k, Id id) {
  Recorder& recorder = Access::recorder(k);
  return {Raw{}, recorder, recorder.add({Op::copy, type_of<T>}, {id})};
}

template <class T>
Id register_of(Builder& k, const Val<T>& value) {
  return Access::of(value)->read(Access::recorder(k));
}

template <class T>
Id choose_between(Builder& k, const Val<bool>& condition, Id if_true, Id if_false) {
  return register_of<T>(k, select(condition, value_in<T>(k, if_true), value_in<T>(k, if_false)));
}

/// What the untyped core of expressions needs to do with elements of one type. Slots are those of a `Call`.
struct ElementType {
  Type type;
  Id (*choose)(Builder&, const Val<bool>& condition, Id if_true, Id if_false);
  std::size_t bytes = 0;  ///< 0 for a mask, which memory cannot hold. It has none of the later functions.
  std::size_t (*add_array)(Call&, const Region&, algo::Reach, bool is_written) = nullptr;
  std::size_t (*add_value)(Call&, const void*) = nullptr;
  Id (*value)(Frame&, std::size_t slot) = nullptr;
  /// With no `index`, these touch the element of `at`.
  Id (*load)(const algo::At&, std::size_t slot, const Val<std::int64_t>* index) = nullptr;
  void (*store)(const algo::At&, std::size_t slot, const Val<std::int64_t>* index, Id value) = nullptr;
  /// Declares a tile in local memory, for `load_tile` and `store_tile`.
  std::shared_ptr<const void> (*make_tile)(Builder&, std::size_t size) = nullptr;
  Id (*load_tile)(Builder&, const void* tile, const Val<int>& index) = nullptr;
  void (*store_tile)(Builder&, const void* tile, const Val<int>& index, Id value) = nullptr;
};

template <class T>
struct Accessors {
  static std::size_t add_array(Call& call, const Region& region, algo::Reach reach, bool is_written);
  static std::size_t add_value(Call& call, const void* value);
  static Id value(Frame& frame, std::size_t slot);
  static Id load(const algo::At& at, std::size_t slot, const Val<std::int64_t>* index);
  static void store(const algo::At& at, std::size_t slot, const Val<std::int64_t>* index, Id value);
  static std::shared_ptr<const void> make_tile(Builder& k, std::size_t size);
  static Id load_tile(Builder& k, const void* tile, const Val<int>& index);
  static void store_tile(Builder& k, const void* tile, const Val<int>& index, Id value);
};

template <class T>
std::size_t Accessors<T>::add_array(Call& call, const Region& region, algo::Reach reach, bool is_written) {
  return (is_written ? call.write<T>(region, reach) : call.read<T>(region, reach)).index;
}

template <class T>
std::size_t Accessors<T>::add_value(Call& call, const void* value) {
  T copy{};  // The bytes may not be aligned.
  KILN_DETAIL_STD(memcpy)(static_cast<void*>(&copy), value, sizeof(T));
  return call.value(copy).index;
}

template <class T>
Id Accessors<T>::value(Frame& frame, std::size_t slot) {
  return register_of(frame.builder(), frame.value(ValueSlot<T>{{slot}}));
}

template <class T>
Id Accessors<T>::load(const algo::At& at, std::size_t slot, const Val<std::int64_t>* index) {
  const ArraySlot<T> array{{slot}};
  if (index == nullptr) return register_of(at.builder(), at.element(array));
  return register_of(at.builder(), at.frame().read(array)[*index]);
}

template <class T>
void Accessors<T>::store(const algo::At& at, std::size_t slot, const Val<std::int64_t>* index, Id value) {
  const ArraySlot<T> array{{slot}};
  if (index == nullptr) return at.store(array, value_in<T>(at.builder(), value));
  at.frame().write(array)[*index] = value_in<T>(at.builder(), value);
}

template <class T>
std::shared_ptr<const void> Accessors<T>::make_tile(Builder& k, std::size_t size) {
  return std::shared_ptr<const Local<T>>(new Local<T>(k.local<T>(size, "tile")));
}

template <class T>
Id Accessors<T>::load_tile(Builder& k, const void* tile, const Val<int>& index) {
  return register_of(k, (*static_cast<const Local<T>*>(tile))[index]);
}

template <class T>
void Accessors<T>::store_tile(Builder& k, const void* tile, const Val<int>& index, Id value) {
  (*static_cast<const Local<T>*>(tile))[index] = value_in<T>(k, value);
}

// These are compiled once, in the library.
extern template struct Accessors<bool>;
extern template struct Accessors<std::int32_t>;
extern template struct Accessors<std::uint32_t>;
extern template struct Accessors<std::int64_t>;
extern template struct Accessors<std::uint64_t>;
extern template struct Accessors<float>;
extern template struct Accessors<double>;

template <class T>
inline constexpr ElementType element_type{type_of<T>, &choose_between<T>};

template <Storable T>
inline constexpr ElementType element_type<T>{type_of<T>,
                                             &choose_between<T>,
                                             sizeof(T),
                                             &Accessors<T>::add_array,
                                             &Accessors<T>::add_value,
                                             &Accessors<T>::value,
                                             &Accessors<T>::load,
                                             &Accessors<T>::store,
                                             &Accessors<T>::make_tile,
                                             &Accessors<T>::load_tile,
                                             &Accessors<T>::store_tile};

}  // namespace kiln::detail::lazy
