// The kernel with which a CPU copies a transposed view. Nothing is computed, so the elements move as bits,
// and are turned in vector registers.
#include <kiln/algo/sizing.hpp>
#include <kiln/lang/builtins/cache.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/cast.hpp>

#include <algorithm>
#include <bit>

#include "array/evaluation.hpp"
#include "array/kernels.hpp"
#include "runtime/memory/buffer.hpp"

namespace kiln::detail::lazy {
namespace {

constexpr int block_side = 8, cache_line = 64;
/// A larger target would leave the caches before it is read, so it is stored past them.
constexpr std::size_t cached_bytes = std::size_t{16} << 20U;

struct TransposedCopy {
  const Stored& source;
  const Stored& target;
  std::size_t row;     ///< The target's dense dimension.
  std::size_t column;  ///< The source's.
  int side;            ///< Of a tile.
};

/// Where a view's elements are, as arguments of a call.
class StrideArguments {
 public:
  StrideArguments(Call& call, const Stored& stored, std::size_t rank)
      : origin_(call.value(static_cast<std::int64_t>(stored.origin), "origin")) {
    for (std::size_t d = 0; d < rank; ++d) strides_[d] = call.value(stored.strides[d], "stride");
  }

  [[nodiscard]] Integer stride(const Frame& frame, std::size_t d) const { return frame.value(strides_[d]); }
  [[nodiscard]] Integer position(const Frame& frame, std::span<const Integer> indices) const {
    Integer sum = frame.value(origin_);
    for (std::size_t d = 0; d < indices.size(); ++d) sum = sum + indices[d] * stride(frame, d);
    return sum;
  }

 private:
  ValueSlot<std::int64_t> origin_;
  PerDimension<ValueSlot<std::int64_t>> strides_;
};

/// Three rounds of parting the even lanes from the odd ones transpose a block.
template <class Row>
std::vector<Val<Row>> transposed_block(const std::vector<Val<Row>>& rows, int rounds = 3) {
  if (rounds == 0) return rows;
  const auto parted = [&](std::size_t i) {
    const Val<Row>&x = rows[2 * i % rows.size()], &y = rows[2 * i % rows.size() + 1];
    const int j = 2 * i < rows.size() ? 0 : 1;
    return Val<Row>(x[j], x[j + 2], x[j + 4], x[j + 6], y[j], y[j + 2], y[j + 4], y[j + 6]);
  };
  return transposed_block(algo::tabulate(rows.size(), parted), rounds - 1);
}

/// Part of a tile's side: the elements from `skipped` on are the tile's own. A tile at the edge moves back
/// until it is whole, and skips those that the one before it has.
struct TileSide {
  Integer first;
  Val<int> skipped;
};

template <class Bits>
class TransposingCopy {
 public:
  TransposingCopy(Call& call, const Schedule& schedule, const TransposedCopy& copy)
      : schedule_(schedule),
        copy_(copy),
        in_(call.read<Bits>(copy.source.footprint, algo::Reach::anywhere, "source")),
        out_(call.write<Bits>(copy.target.footprint, algo::Reach::anywhere, "target")),
        from_(call, copy.source, schedule.shape().rank),
        to_(call, copy.target, schedule.shape().rank),
        streams_(schedule.shape().size() * sizeof(Bits) >= cached_bytes) {
    call.key(copy.row, copy.column, copy.side, streams_);
  }

  void record(Frame& frame) const {
    Builder& k = frame.builder();
    k.require_local_size(1);
    Val<unsigned> rest = k.group_id<unsigned>(0);
    const auto next_side = [&](std::size_t d) {
      const Integer extent = extent_in(frame, schedule_, d);
      const auto count = cast<unsigned>((extent - 1) / copy_.side) + 1U;
      const Integer wanted = cast<std::int64_t>(rest % count) * copy_.side,
                    first = min(wanted, extent - copy_.side);
      rest = rest / count;
      return TileSide{k.var(first, "first"), k.var(cast<int>(wanted - first), "skipped")};
    };
    const TileSide column = next_side(copy_.column), row = next_side(copy_.row);
    std::vector<Integer> corner = other_indices(frame, schedule_, rest, copy_.row, copy_.column);
    corner[copy_.row] = row.first;
    corner[copy_.column] = column.first;
    const auto tile =
        k.local<Bits>(static_cast<std::size_t>(copy_.side) * static_cast<std::size_t>(pitch()), "tile");
    stage(k, frame.read(in_).data() + from_.position(frame, corner), from_.stride(frame, copy_.row), tile,
          row, column);
    const auto target = frame.write(out_).data() + to_.position(frame, corner);
    const Integer stride = to_.stride(frame, copy_.column);
    for (auto j : k.range(column.skipped, copy_.side))
      write_row(k, target + j * stride, stride, tile + j * pitch(), row.skipped);
  }

 private:
  static constexpr int lanes = std::min<int>(cache_line / sizeof(Bits), 16);

  /// With a power of two, the rows of a block would share a few sets of the cache.
  [[nodiscard]] int pitch() const { return copy_.side + lanes; }

  // The hardware does not prefetch such short rows.
  void stage(Builder& k, const Global<const Bits>& source, const Integer& stride, const Local<Bits>& tile,
             const TileSide& row, const TileSide& column) const {
    for (auto i : k.range(row.skipped & -block_side, copy_.side, block_side)) {
      for (auto j : k.range(column.skipped & -block_side, copy_.side, block_side)) {
        const auto block = source + i * stride + j;
        k.if_((j & (cache_line / int{sizeof(Bits)} - 1)) == 0, [&] {
          for (int r = 0; r < block_side; ++r) prefetch(k, block + (block_side + r) * stride);
        });
        const auto turned = transposed_block(algo::tabulate(
            block_side, [&](int r) { return k.var(vload<block_side>(block + r * stride), "row"); }));
        for (int r = 0; const auto& line : turned) vstore(line, tile + ((j + r++) * pitch() + i));
      }
    }
  }

  void write_row(Builder& k, const Global<Bits>& to, const Integer& stride, const Local<Bits>& from,
                 const Val<int>& begin) const {
    auto i = k.var(begin, "i");
    const auto copy_while = [&](const auto& condition) {
      k.while_([&] { return i < copy_.side && condition(); },
               [&] {
                 to[i] = from[i];
                 ++i;
               });
    };
    if (streams_) {
      const auto is_unaligned = [&] {
        return bit_cast<std::uint64_t>(to + i) % (lanes * sizeof(Bits)) != 0U;
      };
      // The lines at the ends of such rows are shared with other tiles, and so go through the caches.
      k.if_(is_unaligned(), [&] {
        prefetch(k, to + 8 * stride + i);
        prefetch(k, to + 8 * stride + (copy_.side - 1));
      });
      copy_while(is_unaligned);
    }
    k.while_([&] { return i + lanes <= copy_.side; },
             [&] {
               if (streams_) {
                 store_streaming(k, vload<lanes>(from + i),
                                 (to + i).template reinterpret<Vec<Bits, lanes>>());
               } else {
                 prefetch(k, to + i + 2 * stride);
                 vstore(vload<lanes>(from + i), to + i);
               }
               i += lanes;
             });
    copy_while([] { return true; });
  }

  const Schedule& schedule_;
  const TransposedCopy& copy_;
  ArraySlot<Bits> in_, out_;
  StrideArguments from_, to_;
  bool streams_;
};

template <class Bits>
bool launch_as(Call& call, const Schedule& schedule, const TransposedCopy& copy) {
  const TransposingCopy<Bits> kernel(call, schedule, copy);
  const TermShape& shape = schedule.shape();
  const std::size_t width = shape.extents[copy.row], height = shape.extents[copy.column];
  const auto side = static_cast<std::size_t>(copy.side);
  call.launch_by_key(
      grid(shape.size() / width / height * algo::divide_up(width, side) * algo::divide_up(height, side)),
      [&](Frame& frame) { kernel.record(frame); });
  return true;
}

}  // namespace

bool try_launch_transposing_copy(Call& call, const Schedule& schedule, std::size_t row, std::size_t column,
                                 int side) {
  const auto steps = schedule.steps();
  if (steps.size() != 3 || steps[1].kind != Schedule::Step::Kind::load) return false;
  const TransposedCopy copy{std::get<Stored>(steps[1].node->what), std::get<Stored>(steps[2].node->what), row,
                            column, side};
  const std::size_t bytes = steps[1].node->type->bytes;
  if (copy.source.strides[column] != 1 || copy.target.strides[row] != 1 ||
      !is_aligned(copy.source.footprint, bytes) || !is_aligned(copy.target.footprint, bytes))
    return false;
  if (bytes == 1) return launch_as<std::uint8_t>(call, schedule, copy);
  if (bytes == 2) return launch_as<std::uint16_t>(call, schedule, copy);
  if (bytes == 4) return launch_as<std::uint32_t>(call, schedule, copy);
  return bytes == 8 && launch_as<std::uint64_t>(call, schedule, copy);
}

}  // namespace kiln::detail::lazy
