// Shares out the elements of a tile among work-items, which move them as plain bits.
#include "group/tile_copier.hpp"

#include <climits>
#include <numeric>
#include <optional>

namespace kiln::detail::pipeline {
namespace {

using matrix::Chunk;

/// Calls `visit` with the zero of an unsigned type of this size.
auto with_bits(int bytes, const auto& visit) {
  if (bytes == 1) return visit(Val<std::uint8_t>(std::uint8_t{0}));
  if (bytes == 2) return visit(Val<std::uint16_t>(std::uint16_t{0}));
  if (bytes == 4) return visit(Val<std::uint32_t>(0U));
  if (bytes == 8) return visit(Val<std::uint64_t>(std::uint64_t{0}));
  return visit(Val<Chunk>(0U));
}

/// A work-item's share of a tile, whose `rows` are cut into runs of `run` elements. Neighbouring work-items
/// take neighbouring runs of one row: up to `most_across`, unless that is 0.
class TileShare {
 public:
  /// Gets the number of a run, and its distance from the first. That distance is the same for all
  /// work-items, so it takes no register.
  using Visit = FunctionRef<void(const Val<int>& turn, const Val<int>& down, const Val<int>& across)>;

  TileShare(Builder& k, int rows, int columns, int run, int most_across)
      : k_(k),
        rows_(rows),
        run_(run),
        across_(std::gcd(std::gcd(columns / run, most_across), collective::group_size(k))),
        down_(collective::group_size(k) / across_),
        turns_across_(columns / run / across_),
        row_(cast<int>(k.local_id<unsigned>(0) / static_cast<unsigned>(across_))),
        column_(cast<int>(k.local_id<unsigned>(0) % static_cast<unsigned>(across_)) * run) {}

  /// Where the first run starts.
  [[nodiscard]] const Val<int>& row() const { return row_; }
  [[nodiscard]] const Val<int>& column() const { return column_; }
  [[nodiscard]] int turns() const { return (rows_ + down_ - 1) / down_ * turns_across_; }

  void each(Visit visit, Portion portion = {}) const {
    const auto take = [&](const Val<int>& turn, bool may_pass_tile) {
      const auto down = turn / turns_across_ * down_, across = turn % turns_across_ * (across_ * run_);
      if (!may_pass_tile) return visit(turn, down, across);
      k_.if_(row_ < rows_ - down, [&] { visit(turn, down, across); });
    };
    const auto first_of = [&](int index) { return (turns() * index + portion.count - 1) / portion.count; };
    const int begin = first_of(portion.index), end = first_of(portion.index + 1);
    k_.nothing();  // A portion may be empty.
    // A GPU keeps an array in registers only if its subscripts are constants.
    if (k_.target().kind == DeviceKind::cpu) {
      for (auto turn : k_.range(begin, end)) take(turn, rows_ % down_ != 0);
    } else {
      for (int turn = begin; turn < end; ++turn) take(turn, (turn / turns_across_ + 1) * down_ > rows_);
    }
  }

 private:
  Builder& k_;
  int rows_;
  int run_;
  int across_;
  int down_;
  int turns_across_;
  Val<int> row_;
  Val<int> column_;
};

/// Moves elements of the size of `Bits`, in a `Unit` that is one of them or a chunk.
template <class Bits, class Unit>
class UnitCopier final : public TileCopier {
  static constexpr int run = copy_width<Bits> / copy_width<Unit>;

 public:
  UnitCopier(Builder& k, const RingShape& shape)
      : k_(k),
        shape_(shape),
        // Elements that change direction have banks of their own only within 8 columns.
        share_(k, shape.options.rows, shape.options.columns, run, shape.form.column_stride == 1 ? 0 : 8) {
    if (!matrix::has_ampere_ptx(k.target()) || sizeof(Unit) < 4)
      held_.emplace(k.array<Unit>(static_cast<std::size_t>(share_.turns()), "held"));
    if (run > 1 && shape.options.alignment == Alignment::unknown)
      suits_.emplace(k.var(has_whole_chunks(shape.source), "aligned"));
  }

  void start(const StageAddress& to, const SourceTile& from, Portion portion) const override {
    if (held_ && portion.index != 0) return;
    const auto start_units = [&] { start_portion(to, from, held_ ? Portion() : portion); };
    if (!suits_) return start_units();
    k_.if_(*suits_, start_units).else_([&] {
      k_.nothing();
      if (portion.index == 0)
        copy_in_loop(k_, shape_, to, from, k_.local_id<int>(0), collective::group_size(k_));
    });
  }

  void finish(const StageAddress& to) const override {
    if (!held_) return;
    const auto store = [&] {
      share_.each([&](const Val<int>& turn, const Val<int>& down, const Val<int>& across) {
        *mine(to, down, across).template reinterpret<Unit>() = (*held_)[turn];
      });
    };
    if (!suits_) return store();
    k_.if_(*suits_, store);
  }

 private:
  void start_portion(const StageAddress& to, const SourceTile& from, Portion portion) const {
    const auto& strides = shape_.source.strides;
    const auto distance = [&](const Val<int>& down, const Val<int>& across) {
      return down * strides[1] + (run > 1 ? cast<std::int64_t>(across) : across * strides[2]);
    };
    const Val<int> rows_left = from.rows - share_.row(), columns_left = from.columns - share_.column();
    const auto first =
        shape_.source.data.reinterpret<Bits>() + from.offset + distance(share_.row(), share_.column());
    const auto copy = [&](const Val<int>& turn, const Val<int>& down, const Val<int>& across) {
      // Written so, the runs in one column share all but a comparison with a constant.
      const Val<bool> exists =
          shape_.options.whole_tiles ? from.is_in_run : down < select(across < columns_left, rows_left, 0);
      const auto address = first + distance(down, across);
      if (!held_) return copy_async(k_, mine(to, down, across), address, exists, run);
      (*held_)[turn] = select(exists, *address.template reinterpret<Unit>(), Val<Unit>(Unit{}));
    };
    share_.each(copy, portion);
  }

  [[nodiscard]] Local<Bits> mine(const StageAddress& to, const Val<int>& down, const Val<int>& across) const {
    return shape_.form.matrix_at<Bits>(to).at(share_.row(), share_.column(), down, across);
  }

  Builder& k_;
  const RingShape& shape_;
  TileShare share_;
  std::optional<Private<Unit>> held_;
  std::optional<Val<bool>> suits_;  // Whether the source has whole chunks, if only the launch knows.
};

/// It relies on no promise, so a broken one is reported and does no harm.
class CheckedCopier final : public TileCopier {
 public:
  CheckedCopier(Builder& k, const RingShape& shape) : k_(k), shape_(shape) {
    if (shape.options.alignment != Alignment::chunks) return;
    k.assert_(has_whole_chunks(shape.source),
              "the feed's rows are not dense, or do not start and end at multiples of 16 bytes: leave out "
              "Alignment::chunks",
              shape.where);
  }

  void start(const StageAddress& to, const SourceTile& from, Portion /*portion*/) const override {
    const FeedOptions& options = shape_.options;
    if (options.whole_tiles) {
      k_.assert_(!from.is_in_run || (from.rows >= options.rows && from.columns >= options.columns),
                 "a tile of the feed is not all inside its view: leave out whole_tiles", shape_.where);
    }
    copy_in_loop(k_, shape_, to, from, k_.local_id<int>(0), collective::group_size(k_));
  }
  void finish(const StageAddress& /*to*/) const override {}

 private:
  Builder& k_;
  const RingShape& shape_;
};

}  // namespace

SourceRun::SourceRun(Builder& k, const RingShape& shape, const TileRun& run)
    : shape_(shape), count_(run.count), skipped_(0), origin_(0), length_(0), width_(0) {
  using Long = std::int64_t;
  const Source& from = shape.source;
  const bool goes_down = shape.options.direction == Direction::down;
  const std::size_t along = goes_down ? 1 : 2, beside = goes_down ? 2 : 1;
  const std::array<Long, 3> size{1, shape.options.rows, shape.options.columns};
  std::array<Val<int>, 3> at{run.matrix, run.row, run.column};
  if (!shape.options.whole_tiles || k.target().checked) {
    skipped_ = select(at[along] < 0, -at[along], 0);
    at[along] += skipped_;
  }
  const auto first = [&](std::size_t d) { return at[d] * size[d]; };
  const auto inside = [&](std::size_t d, const Val<Long>& most) {
    return max(min(from.extents[d] - first(d), most), Long{0});
  };
  const Val<Long> length = inside(along, (cast<Long>(count_) - skipped_) * size[along]);
  k.assert_(length <= INT_MAX, "a TileRun spans 2^31 rows or columns, or more: cut it into several jobs",
            shape.where);
  // As an unsigned number, a negative one is beyond the extent too.
  const Val<bool> exists =
      cast<std::uint64_t>(first(0)) < cast<std::uint64_t>(from.extents[0]) && at[beside] >= 0;
  length_ = k.var(cast<int>(length), "length");
  width_ = k.var(select(exists, cast<int>(inside(beside, size[beside])), 0), "width");
  origin_ = first(0) * from.strides[0] + first(1) * from.strides[1] + first(2) * from.strides[2];
}

SourceTile SourceRun::tile(const Val<int>& number) const {
  const FeedOptions& options = shape_.options;
  const bool goes_down = options.direction == Direction::down;
  const Val<int> passed = (number - skipped_) * (goes_down ? options.rows : options.columns);
  const Val<int> left = select(cast<unsigned>(number) < cast<unsigned>(skipped_), 0, length_ - passed);
  return {origin_ + passed * shape_.source.strides[goes_down ? 1 : 2], goes_down ? left : width_,
          goes_down ? width_ : left, number < count_};
}

Val<bool> is_aligned(const Source& source) {
  const auto bytes = cast<std::int64_t>(bit_cast<std::uint64_t>(source.data)) |
                     (source.strides[0] | source.strides[1]) * source.element_bytes;
  return source.strides[2] == 1 && (bytes & 15) == 0;
}

Val<bool> has_whole_chunks(const Source& source) {
  return is_aligned(source) && (source.extents[2] * source.element_bytes & 15) == 0;
}

void copy_in_loop(Builder& k, const RingShape& shape, const StageAddress& to, const SourceTile& from,
                  const Val<int>& item, int items) {
  const auto& strides = shape.source.strides;
  with_bits(shape.source.element_bytes, [&]<class Bits>(const Val<Bits>& zero) {
    const int across = shape.options.columns / copy_width<Bits>;
    for (auto chunk : k.range(item, shape.options.rows * across, items).unroll(1)) {
      const auto row = cast<int>(cast<unsigned>(chunk) / static_cast<unsigned>(across)),
                 column = (chunk - row * across) * copy_width<Bits>;
      const auto inside = select(row < from.rows, from.columns - column, 0);
      const auto first =
          shape.source.data.reinterpret<Bits>() + from.offset + (row * strides[1] + column * strides[2]);
      const auto place = shape.form.matrix_at<Bits>(to).at(0, 0, row, column);
      matrix::repeat(k, copy_width<Bits>, [&](const Val<int>& i) {
        auto x = k.var(select(i < inside, first[i * strides[2]], zero));
        if constexpr (sizeof(Bits) == 4) {
          if (shape.options.tf32 && shape.form.is_for_engine)
            x = ptx<Bits>(k, "cvt.rna.tf32.f32 %0, %1;", bit_cast<float>(x));
        }
        place[i * shape.form.column_stride] = x;
      });
    }
  });
}

std::unique_ptr<TileCopier> make_copier(Builder& k, const RingShape& shape) {
  if (k.target().checked) return std::make_unique<CheckedCopier>(k, shape);
  return with_bits(shape.source.element_bytes,
                   [&]<class Bits>(const Val<Bits>& /*zero*/) -> std::unique_ptr<TileCopier> {
                     if (shape.options.alignment == Alignment::elements || shape.form.column_stride != 1)
                       return std::make_unique<UnitCopier<Bits, Bits>>(k, shape);
                     return std::make_unique<UnitCopier<Bits, Chunk>>(k, shape);
                   });
}

}  // namespace kiln::detail::pipeline
