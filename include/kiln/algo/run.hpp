// Loads and stores the consecutive elements of one work-item, as vectors where possible.
#pragma once

#include <kiln/algo/call.hpp>

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln::detail::algo {

/// Consecutive elements that one work-item handles together. Each array is loaded once, in vectors where it
/// can be, and stored at `flush`; until then, reads see the writes. A run lives within one device block.
class Run {
 public:
  /// `width` is a power of two, `first` is a multiple of it, and all the elements exist.
  Run(Frame& frame, const Val<std::size_t>& first, int width);

  [[nodiscard]] Frame& frame() const { return *frame_; }
  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] Val<std::size_t> index(int lane) const;

  template <class T>
  [[nodiscard]] Val<T> element(ArraySlot<T> slot, int lane) {
    Lanes<T>& lanes = lanes_for(slot);
    auto& cached = lanes.values[static_cast<std::size_t>(lane)];
    if (!cached) load(lanes, lane);
    return *cached;
  }

  /// An array that is stored to in one lane must be stored to in all.
  template <class T>
  void store(ArraySlot<T> slot, int lane, const Val<T>& value) {
    Lanes<T>& lanes = lanes_for(slot);
    lanes.values[static_cast<std::size_t>(lane)] = std::make_unique<Val<T>>(value);
    lanes.flush = [](const Run& run, const AnyLanes& cached) {
      run.write(static_cast<const Lanes<T>&>(cached));
    };
  }

  void flush();

 private:
  struct AnyLanes {
    AnyLanes() = default;
    AnyLanes(const AnyLanes&) = delete;
    AnyLanes& operator=(const AnyLanes&) = delete;
    virtual ~AnyLanes() = default;

    std::size_t slot = 0;
    void (*flush)(const Run&, const AnyLanes&) = nullptr;
  };

  template <class T>
  struct Lanes : AnyLanes {
    std::vector<std::unique_ptr<Val<T>>> values;
  };

  // The lanes of the one vector type in which a `T` moves.
  template <class T>
  static constexpr int vector_lanes =
      Number<T> && !std::same_as<T, bool> ? 16 / static_cast<int>(sizeof(T)) : 1;

  [[nodiscard]] AnyLanes* find(std::size_t slot) const;
  AnyLanes& add(std::unique_ptr<AnyLanes> lanes);
  [[nodiscard]] bool moves_as_vectors(int length, bool is_aligned) const;

  template <class T>
  Lanes<T>& lanes_for(ArraySlot<T> slot) {
    if (AnyLanes* const cached = find(slot.index)) return static_cast<Lanes<T>&>(*cached);
    auto lanes = std::make_unique<Lanes<T>>();
    lanes->slot = slot.index;
    lanes->values.resize(static_cast<std::size_t>(width_));
    return static_cast<Lanes<T>&>(add(std::move(lanes)));
  }

  template <class T>
  void load(Lanes<T>& lanes, int lane) const {
    const ArraySlot<T> slot{{lanes.slot}};
    const auto keep = [&](int i, const Val<T>& value) {
      auto& cached = lanes.values[static_cast<std::size_t>(i)];
      if (!cached) cached = std::make_unique<Val<T>>(value);
    };
    if constexpr (vector_lanes<T> > 1) {
      if (const bool is_aligned = frame_->is_aligned(slot); moves_as_vectors(vector_lanes<T>, is_aligned)) {
        using Packed = Vec<T, vector_lanes<T>>;
        const int start = lane - lane % vector_lanes<T>;
        const Global<const T> from = frame_->read(slot).data() + index(start);
        const Val<Packed> loaded =
            is_aligned ? Val<Packed>(*from.template reinterpret<Packed>()) : vload<vector_lanes<T>>(from);
        for (int i = 0; i < vector_lanes<T>; ++i) keep(start + i, loaded[i]);
        return;
      }
    }
    keep(lane, frame_->read(slot)[index(lane)]);
  }

  template <class T>
  void write(const Lanes<T>& lanes) const {
    const ArraySlot<T> slot{{lanes.slot}};
    const Span<T> target = frame_->write(slot);
    const auto value = [&](int i) -> const Val<T>& { return *lanes.values[static_cast<std::size_t>(i)]; };
    if constexpr (vector_lanes<T> > 1) {
      if (const bool is_aligned = frame_->is_aligned(slot); moves_as_vectors(vector_lanes<T>, is_aligned)) {
        using Packed = Vec<T, vector_lanes<T>>;
        for (int start = 0; start < width_; start += vector_lanes<T>) {
          const auto joined = [&]<int... I>(std::integer_sequence<int, I...>) {
            return Val<Packed>(value(start + I)...);
          }(std::make_integer_sequence<int, vector_lanes<T>>());
          const Global<T> to = target.data() + index(start);
          if (is_aligned) {
            *to.template reinterpret<Packed>() = joined;
          } else {
            vstore(joined, to);
          }
        }
        return;
      }
    }
    for (int lane = 0; lane < width_; ++lane) target[index(lane)] = value(lane);
  }

  Frame* frame_;
  Val<std::size_t> first_;
  int width_;
  std::vector<std::unique_ptr<AnyLanes>> arrays_;
};

/// One element of a `Run`: where an input is loaded.
struct At {
  Run& run;
  int lane = 0;

  [[nodiscard]] Frame& frame() const { return run.frame(); }
  [[nodiscard]] Builder& builder() const { return run.frame().builder(); }
  [[nodiscard]] Val<std::size_t> index() const { return run.index(lane); }

  template <class T>
  [[nodiscard]] Val<T> element(ArraySlot<T> slot) const {
    return run.element(slot, lane);
  }
  template <class T>
  void store(ArraySlot<T> slot, const std::type_identity_t<Val<T>>& value) const {
    run.store(slot, lane, value);
  }
};

/// An array that is already among the arguments, as an input. It borrows `slot`.
template <class T>
InputSlot<T> as_input(const ArraySlot<T>& slot) {
  return {slot, [](const ArraySlot<T>& array, const At& at) { return at.element(array); }};
}

/// Launches a kernel with a work-item for each index below `size`, for work too small to be worth tuning. The
/// call's name and arguments must decide what `visit` records.
void for_each_index(Call& call, std::size_t size, FunctionRef<void(Frame&, const Val<std::size_t>&)> visit,
                    std::size_t group = 256);

/// Sets `words` of 32 bits to zero. Between other kernels, a kernel has less latency than the driver's fill.
void clear_words(const Queue& queue, const Region& words);

}  // namespace kiln::detail::algo
