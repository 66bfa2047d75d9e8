// Loads and stores of a group's tile, in the order and the widths that suit the device.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kiln/group/items.hpp>
#include <kiln/group/subgroup.hpp>

namespace kiln {

/// Which elements of a tile a work-item holds, when each of a group's `size` work-items holds `N`.
enum class TileOrder : std::uint8_t {
  blocked,           ///< Item `j` is element `index * N + j`, as scans and reductions take them.
  striped,           ///< Item `j` is element `j * size + index`.
  subgroup_striped,  ///< Each fixed subgroup has consecutive elements, striped over its lanes.
  any,               ///< What suits the device; the same for every source and sink with one `N`.
};

namespace detail::collective {

template <class X>
inline constexpr bool is_pointer = false;

template <class T, Space In>
inline constexpr bool is_pointer<Pointer<T, In>> = true;

template <class X>
concept TileSource = is_pointer<X> || Traced<std::remove_cvref_t<std::invoke_result_t<const X&, Val<int>>>>;

template <class X, class T>
concept TileSink =
    std::same_as<X, Global<T>> || std::same_as<X, Local<T>> || std::invocable<const X&, Val<int>, Val<T>>;

template <TileSource Source>
constexpr auto read_element(const Source& source, const Val<int>& position) {
  if constexpr (is_pointer<Source>) {
    return source[position];
  } else {
    return source(position);
  }
}

template <class Source>
using ElementOf = Plain<decltype(read_element(std::declval<Source>(), std::declval<Val<int>>()))>;

/// How many of `N` consecutive elements move as one vector of at most 16 bytes.
template <class T, std::size_t N>
inline constexpr int chunk_length = [] {
  std::size_t length = std::is_arithmetic_v<T> && !std::same_as<T, bool> ? 16 / sizeof(T) : 1;
  while (N % length != 0) length /= 2;
  return static_cast<int>(length);
}();

/// How many consecutive elements a work-item takes at a time in `TileOrder::any`, except on a CPU. It ignores
/// their type, so that a tile which is converted between its load and its store keeps its order.
template <std::size_t N>
inline constexpr int run_length = N % 4 == 0 ? 4 : 2 - static_cast<int>(N % 2);

/// Moves a tile between memory and `N` items of each work-item, in chunks of `Length` consecutive elements.
template <class T, std::size_t N, int Length>
class TileMover {
  static constexpr int chunks = static_cast<int>(N) / Length;
  using Chunk = WithLanes<T, Length>;
  using Chunks = Items<Chunk, N / Length>;

 public:
  /// Only the elements below `*count` are touched; null stands for all.
  constexpr TileMover(Builder& k, TileOrder order, const Val<int>* count)
      : k_(k), size_(group_size(k)), index_(index_in_group(k)), count_(count), order_(order) {
    const bool is_cpu = k.target().kind == DeviceKind::cpu;
    if (order == TileOrder::any && is_cpu) order_ = TileOrder::blocked;
    // A GPU wants neighbours to touch neighbouring chunks, so blocked items pass through local memory.
    const std::size_t bytes = static_cast<std::size_t>(padded_chunks()) * sizeof(Chunk);
    if (order == TileOrder::blocked && !is_cpu && chunks > 1 && size_ > 1 &&
        bytes <= k.target().local_memory / 4 * 3) {
      is_transposed_ = true;
      order_ = k.target().ptx != 0 ? TileOrder::subgroup_striped : TileOrder::striped;
    }
  }

  template <class Source>
  [[nodiscard]] constexpr Items<T, N> load(const Source& source, const Val<T>& fill) const {
    const auto at = positions(order_);
    Chunks chunked = make_items<N / Length>([&](std::size_t /*i*/) { return k_.var(Val<Chunk>(fill)); });
    transfer(
        source, at,
        [&](std::size_t i) {
          if constexpr (Length > 1) {
            chunked[i] = source.template reinterpret<Chunk>()[at[i]];
          } else {
            chunked[i] = read_element(source, at[i]);
          }
        },
        [&](std::size_t i, const Val<int>& position) {
          element(chunked, i) = read_element(source, position);
        });
    if (is_transposed_) exchange(chunked, order_, TileOrder::blocked);
    return make_items<N>([&](std::size_t i) { return element(chunked, i); });
  }

  template <class Sink>
  constexpr void store(const Sink& sink, const Items<T, N>& items) const {
    Chunks chunked = make_items<N / Length>([&](std::size_t i) {
      return [&]<std::size_t... J>(std::index_sequence<J...>) {
        return k_.var(Val<Chunk>(items[i * Length + J]...));
      }(std::make_index_sequence<Length>());
    });
    if (is_transposed_) exchange(chunked, TileOrder::blocked, order_);
    const auto at = positions(order_);
    const auto write = [&](std::size_t i, const Val<int>& position) {
      if constexpr (is_pointer<Sink>) {
        sink[position] = element(chunked, i);
      } else {
        sink(position, Val<T>(element(chunked, i)));
      }
    };
    transfer(
        sink, at,
        [&](std::size_t i) {
          if constexpr (Length > 1) {
            sink.template reinterpret<Chunk>()[at[i]] = chunked[i];
          } else {
            write(i, at[i]);
          }
        },
        write);
  }

 private:
  // In local memory one chunk is skipped after each `padding_period`, to avoid bank conflicts in both orders.
  static constexpr bool is_padded = chunks % 2 == 0;
  static constexpr int padding_period = [] {
    int period = chunks;
    while (sizeof(Chunk) <= 128 && period % (128 / static_cast<int>(sizeof(Chunk))) != 0) period += chunks;
    return period;
  }();

  [[nodiscard]] constexpr int padded_chunks() const {
    return size_ * chunks + (is_padded ? size_ * chunks / padding_period : 0);
  }

  static constexpr Val<int> padded(const Val<int>& chunk) {
    return is_padded ? chunk + cast<int>(cast<unsigned>(chunk) / unsigned{padding_period}) : chunk;
  }

  static constexpr Val<T>& element(Chunks& chunked, std::size_t i) {
    if constexpr (Length > 1) {
      return chunked[i / Length][i % Length];
    } else {
      return chunked[i];
    }
  }

  // Where this work-item's chunks lie in the tile, counted in chunks.
  [[nodiscard]] constexpr Items<int, N / Length> positions(TileOrder order) const {
    const auto spaced = [&](const Val<int>& first, const Val<int>& step) {
      return make_items<N / Length>([&](std::size_t i) { return first + step * static_cast<int>(i); });
    };
    if (order == TileOrder::blocked) return spaced(index_ * chunks, 1);
    if (order == TileOrder::striped) return spaced(index_, size_);
    if (order == TileOrder::any) {
      constexpr int run = run_length<N> > Length ? run_length<N> / Length : 1;
      return make_items<N / Length>([&](std::size_t i) {
        const int chunk = static_cast<int>(i);
        return index_ * run + (chunk / run * run * size_ + chunk % run);
      });
    }
    const Subgroup subgroup = Subgroup::fixed(k_);
    return spaced(subgroup.id() * (Subgroup::fixed_size * chunks) + subgroup.lane(), subgroup.size());
  }

  // Moves whole chunks if the tile is whole and aligned, else single elements.
  template <class Memory, class MoveChunk, class MoveElement>
  constexpr void transfer(const Memory& memory, const Items<int, N / Length>& at, const MoveChunk& move_chunk,
                          const MoveElement& move_element) const {
    const auto by_chunks = [&] {
      for (std::size_t i = 0; i < N / Length; ++i) move_chunk(i);
    };
    const auto by_elements = [&] {
      for (std::size_t i = 0; i < N; ++i) {
        const Val<int> position = at[i / Length] * Length + static_cast<int>(i % Length);
        if (count_ == nullptr) {
          move_element(i, position);
        } else {
          k_.if_(position < *count_, [&] { move_element(i, position); });
        }
      }
    };
    const auto is_whole = [&] { return *count_ >= size_ * static_cast<int>(N); };
    if (k_.target().checked) {  // A fault is then reported with the element's own index.
      by_elements();
    } else if constexpr (Length > 1) {
      const Val<bool> is_aligned = (bit_cast<std::uint64_t>(memory) & (sizeof(Chunk) - 1)) == 0U;
      k_.if_(count_ == nullptr ? is_aligned : is_aligned && is_whole(), by_chunks).else_(by_elements);
    } else if (count_ == nullptr) {
      by_chunks();
    } else {
      k_.if_(is_whole(), by_chunks).else_(by_elements);
    }
  }

  constexpr void exchange(Chunks& chunked, TileOrder from, TileOrder to) const {
    const auto slots = local_scratch<Chunk>(k_, padded_chunks());
    const auto written = positions(from);
    for (std::size_t i = 0; i < chunked.size(); ++i) slots[padded(written[i])] = chunked[i];
    if (order_ == TileOrder::subgroup_striped) {
      Subgroup::fixed(k_).barrier();
    } else {
      k_.barrier();
    }
    const auto read = positions(to);
    for (std::size_t i = 0; i < chunked.size(); ++i) chunked[i] = slots[padded(read[i])];
  }

  Builder& k_;
  int size_;
  Val<int> index_;
  const Val<int>* count_;
  TileOrder order_;  // In which memory is touched.
  bool is_transposed_ = false;
};

/// Calls `use` with the mover that suits `Memory` and `order`: stripes are one element wide.
template <class T, std::size_t N, class Memory, class Use>
constexpr auto with_mover(Builder& k, TileOrder order, const Val<int>* count, const Use& use) {
  if constexpr (is_pointer<Memory>) {
    if (order == TileOrder::blocked || (order == TileOrder::any && k.target().kind == DeviceKind::cpu))
      return use(TileMover<T, N, chunk_length<T, N>>(k, order, count));
    if (order == TileOrder::any)
      return use(TileMover<T, N, chunk_length<T, std::size_t{run_length<N>}>>(k, order, count));
  }
  return use(TileMover<T, N, 1>(k, order, count));
}

}  // namespace detail::collective
}  // namespace kiln
