// Moves keys and values as bits, so that a sort's kernels depend on their sizes and not on their types.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/algo/sizing.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace kiln::detail::sorting {

using Word = std::uint32_t;

/// Whether an element moves in one load or store, as a `Bits`.
constexpr bool moves_whole(std::size_t bytes) { return bytes <= 8 && (bytes & (bytes - 1)) == 0; }

/// The largest part of an element that moves whole, wherever the element is in its array.
constexpr std::size_t unit_of(std::size_t bytes) { return std::min<std::size_t>(bytes & (~bytes + 1), 8); }

/// The size of the narrowest unsigned integer that holds `largest`. A radix sort makes a pass for each byte.
constexpr std::size_t bytes_to_hold(std::uint64_t largest) {
  std::size_t bytes = 1;
  while (bytes < 8 && largest >> (8 * bytes) != 0) bytes *= 2;
  return bytes;
}

using algo::divide_up;

/// An element in registers. Only one of 8 bytes uses `high`.
struct Bits {
  Val<Word> low;
  Val<Word> high;

  [[nodiscard]] Val<std::uint64_t> number() const { return upsample(high, low); }
};

inline Bits bits_of_number(const Val<std::uint64_t>& x) { return {cast<Word>(x), cast<Word>(x >> 32)}; }

/// Elements of `bytes` each. With 0 bytes it is the values of a sort that has none, and does nothing.
template <class Address>
struct Column {
  Address data;
  std::size_t bytes;

  template <class X>
  [[nodiscard]] Column from(const Val<X>& first) const {
    return {data + cast<std::size_t>(first) * bytes, bytes};
  }

  /// Needs `moves_whole(bytes)`, as does `store`.
  [[nodiscard]] Bits load(const Index& i) const {
    switch (bytes) {
      case 0:
        return {0U, 0U};
      case 1:
        return {cast<Word>(data[i]), 0U};
      case 2:
        return {cast<Word>(data.template reinterpret<std::uint16_t>()[i]), 0U};
      case 4:
        return {data.template reinterpret<Word>()[i], 0U};
      default:
        return bits_of_number(Val<std::uint64_t>(data.template reinterpret<std::uint64_t>()[i]));
    }
  }

  void store(const Index& i, const Bits& x) const {
    if (bytes == 1) data[i] = cast<std::uint8_t>(x.low);
    if (bytes == 2) data.template reinterpret<std::uint16_t>()[i] = cast<std::uint16_t>(x.low);
    if (bytes == 4) data.template reinterpret<Word>()[i] = x.low;
    if (bytes == 8) data.template reinterpret<std::uint64_t>()[i] = upsample(x.high, x.low);
  }

  /// Copies the first element of `source`, of any size, over the first of this column.
  template <class Source>
  void copy(Builder& k, const Column<Source>& source) const {
    if (bytes == 0) return;
    const std::size_t unit = unit_of(bytes);
    const Column to{data, unit};
    const Column<Source> units{source.data, unit};
    if (bytes / unit > 16) {
      for (auto i : k.range(std::size_t{0}, k.var(bytes / unit))) to.store(i, units.load(i));
    } else {
      for (std::size_t i = 0; i < bytes / unit; ++i) to.store(i, units.load(i));
    }
  }
};

using SourceColumn = Column<Global<const std::uint8_t>>;
using TargetColumn = Column<Global<std::uint8_t>>;
using LocalColumn = Column<Local<std::uint8_t>>;

inline LocalColumn local_column(Builder& k, int size, std::size_t bytes, std::string_view name) {
  using Unit = Vec<Word, 4>;
  const std::size_t units =
      std::max<std::size_t>(divide_up(static_cast<std::size_t>(size) * bytes, sizeof(Unit)), 1);
  return {k.local<Unit>(units, name).reinterpret<std::uint8_t>(), bytes};
}

/// An array, or absent values, as an argument of a `Call`. It must outlive the launch, and cannot move.
class ColumnArgument {
 public:
  enum class Use : std::uint8_t { read, write };

  ColumnArgument(Call& call, const Region* elements, Use use, const char* name);
  ColumnArgument(const ColumnArgument&) = delete;
  ColumnArgument& operator=(const ColumnArgument&) = delete;
  ~ColumnArgument() = default;

  [[nodiscard]] bool is_absent() const { return bytes_ == 0; }
  [[nodiscard]] SourceColumn source(Frame& frame) const;
  [[nodiscard]] TargetColumn target(Frame& frame) const;

 private:
  std::optional<Region> region_;
  std::size_t bytes_ = 0;
  ArraySlot<std::uint8_t> slot_;
};

/// Keys, and their values or null.
struct Pairs {
  const Region* keys;
  const Region* values;
};

/// `Pairs` in a kernel.
template <class Address>
struct PairColumns {
  Column<Address> keys;
  Column<Address> values;
};

/// The first arguments of a kernel that moves pairs. One that only reads them has no keys `to`.
class MoveArguments {
 public:
  MoveArguments(Call& call, const Pairs& from, const Pairs& to);

  [[nodiscard]] PairColumns<Global<const std::uint8_t>> source(Frame& frame) const;
  [[nodiscard]] PairColumns<Global<std::uint8_t>> target(Frame& frame) const;
  [[nodiscard]] Val<std::size_t> size(const Frame& frame) const { return frame.value(size_); }

 private:
  ColumnArgument keys_in_;
  ColumnArgument keys_out_;
  ColumnArgument values_in_;
  ColumnArgument values_out_;
  ValueSlot<std::size_t> size_;
};

}  // namespace kiln::detail::sorting
