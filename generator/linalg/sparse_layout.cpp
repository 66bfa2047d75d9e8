// Chooses the layout of a sparse matrix from its pattern, and builds it on the device.
//
// `diagonals` has a value for each row of each diagonal, and `words` has whole bytes of bits for each row.
//
// The others store *items*: runs of `block` entries in neighbouring columns. An item's column is stored
// whole, or as the gap from the row's last item, which starts from the row's word in the section `firsts`. In
// `rows`, the items follow each other as in CSR. In `slices`, a *step* holds the next item of each of 32 rows
// that has one, with a mask of those rows, and `step_items` counts the items before it. Long rows have no
// items, and in `balanced` every row with an entry is long.
//
// The entries of long rows follow each other as in CSR. A prologue sums them in *pieces*, which `row_pieces`
// counts. A piece ends with its row or with a group's tile. The first half of `piece_ends` has a bit for each
// entry, which is set for a piece's last, and the second half counts the bits before each word.
#include "linalg/sparse_layout.hpp"

#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/array/fuse.hpp>
#include <kiln/array/indexing.hpp>
#include <kiln/array/search.hpp>
#include <kiln/lang/builtins/atomic.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/linalg/numbers.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

namespace kiln::detail::linalg {
namespace {

using ConstWords = Slice<const std::uint32_t>;

/// Smaller matrices share one kernel, since they would never repay the build of their own.
constexpr std::size_t least_specialized = 1U << 14U;
/// One running sum over more entries would lose too much accuracy.
constexpr std::size_t longest_short_row = 512;
constexpr std::size_t most_diagonals = 64;
constexpr unsigned largest_block = 5;

/// The diagonals of some entries, which are all of them in a small matrix. It stops at one too many.
std::vector<int> sampled_offsets(const SparsePattern& pattern, const ConstWords& rows) {
  static constexpr std::uint32_t samples = 4096;
  // Multiples of the golden ratio spread evenly, and fall in step with no period of the matrix.
  const auto offset = [](const Word& i, const WordSpan& row, const WordSpan& column) {
    const Word entry =
        select(row.size() <= samples, i, mul_hi(i * 0x9E3779B9U, cast<std::uint32_t>(row.size())));
    return cast<int>(column[entry] - row[entry]);
  };
  const std::vector<int> found =
      map(offset, indices<std::uint32_t>(rows.queue(), std::min<std::size_t>(rows.size(), samples)),
          whole(rows, unchecked), whole(pattern.indices, unchecked))
          .to_vector();
  std::set<int> offsets;
  for (auto each = found.begin(); each != found.end() && offsets.size() <= most_diagonals; ++each)
    offsets.insert(*each);
  return {offsets.begin(), offsets.end()};
}

/// Writes the masks and the places. Returns whether all entries lie on these diagonals.
bool place_on_diagonals(SparseStructure& structure, const ConstWords& rows, const std::vector<int>& offsets) {
  const SparsePattern& pattern = structure.pattern;
  const Queue& queue = rows.queue();
  const auto known = make_scratch<int>(queue, offsets.size(), uninitialized);
  known.write(offsets);
  const auto place_of = [](const Word& row, const Val<int>& offset, const Val<std::size_t>& diagonal,
                           const Span<const int>& all, const Word& tile) {
    const Word count = cast<std::uint32_t>(all.size()), d = min(cast<std::uint32_t>(diagonal), count - 1U);
    return select(all[d] == offset, (row / tile * count + d) * tile + row % tile, UINT32_MAX);
  };
  const auto offset = cast<int>(pattern.indices - rows);
  const auto place =
      map(place_of, rows, offset, lower_bound(known, offset), whole(known, unchecked), structure.tile);
  const auto last = make_scratch<std::uint32_t>(queue, 1, uninitialized);
  fuse(assign(structure.places, place), assign_max(last, place));
  if (last[0] == UINT32_MAX) return false;

  const std::size_t bytes = parts_of(offsets.size(), 8);
  structure.words = Words(queue, parts_of(pattern.rows * bytes, 4), uninitialized);
  Call call(queue, "mask_diagonals");
  const auto starts = call.read(pattern.starts, "starts"), places = call.read(structure.places, "places");
  const auto count = call.value(static_cast<std::uint32_t>(offsets.size()), "count");
  const auto masks = call.write(structure.words, "masks");
  call.launch(grid(parts_of(pattern.rows, 256) * 256), [&](Frame& frame) {
    Builder& k = frame.builder();
    const auto row = k.global_id<std::uint32_t>(0);
    k.if_(row + 1U >= frame.read(starts).size(), [&] { k.return_(); });
    const Word begin = frame.read(starts)[row], end = frame.read(starts)[row + 1U];
    // Most rows are full, and need no look at their entries.
    auto mask = k.var(UINT64_MAX >> (64U - frame.value(count)), "mask");
    k.if_(end - begin != frame.value(count), [&] {
      mask = std::uint64_t{0};
      for (auto entry : k.range(begin, end))
        mask |= std::uint64_t{1} << frame.read(places)[entry] / structure.tile % frame.value(count);
    });
    for (std::size_t byte = 0; byte < bytes; ++byte)
      frame.write(masks).data().reinterpret<std::uint8_t>()[row * bytes + byte] =
          cast<std::uint8_t>(mask >> 8 * byte);
  });
  return true;
}

bool try_diagonals(SparseStructure& structure, const ConstWords& rows, bool is_wanted) {
  const SparsePattern& pattern = structure.pattern;
  const Queue& queue = rows.queue();
  std::vector<int> offsets = sampled_offsets(pattern, rows);
  const std::uint32_t tile = structure.tile = works_serially(queue) ? 1 : slice_rows;
  const std::size_t stored = parts_of(pattern.rows, tile) * tile * offsets.size();
  // Below this share of entries, the padding costs more than indices would.
  const bool is_filled = 10 * rows.size() >= 7 * stored;
  if (offsets.size() > most_diagonals || stored > UINT32_MAX || !(is_filled || is_wanted)) return false;

  if (!place_on_diagonals(structure, rows, offsets)) return false;
  structure.layout = SparseLayout::diagonals;
  structure.offsets = std::move(offsets);
  structure.stored = stored;
  return true;
}

/// Sets the largest block that all rows are made of, and whether the gaps between blocks fit 16 bits.
void find_blocks(SparseStructure& structure, const ConstWords& rows) {
  // Bit `b` rules out blocks of that size, and bit 0 narrow gaps.
  const auto ruled_out = [](const Word& entry, const WordSpan& row, const WordSpan& column) {
    const Word before = max(entry, 1U) - 1U, gap = column[entry] - column[before];
    const auto begins_row = row[entry] != row[before];
    Word bits = select(!begins_row && gap > UINT16_MAX - largest_block, 1U, 0U);
    for (unsigned block = 2; block <= largest_block; ++block)
      bits = bits | select((begins_row || gap != 1U) && entry % block != 0U, 1U << block, 0U);
    return bits;
  };
  const auto found = make_scratch<std::uint32_t>(rows.queue(), 1, uninitialized);
  fuse(assign_reduction(found,
                        map(ruled_out, indices<std::uint32_t>(rows.queue(), rows.size()),
                            whole(rows, unchecked), whole(structure.pattern.indices, unchecked)),
                        0U, [](const Word& a, const Word& b) { return a | b; }));
  const std::uint32_t bits = found[0];
  for (unsigned block = 2; block <= largest_block; ++block) {
    if ((bits >> block & 1U) == 0 && rows.size() % block == 0) structure.block = block;
  }
  // A row's first column takes a word, which only longer rows repay.
  structure.has_gaps = (bits & 1U) == 0 && rows.size() / structure.block > 3 * structure.pattern.rows;
}

/// The most entries that one work-item takes. The short rows must be enough to fill the device, and on a GPU
/// none may outlast its neighbours by far.
std::size_t short_row_limit(const SparseStructure& structure, const Target& target) {
  const std::size_t items = structure.places.size() / structure.block;
  const std::size_t share = items / (512 * static_cast<std::size_t>(std::max(target.compute_units, 1)));
  const std::size_t usual = target.kind == DeviceKind::cpu
                                ? longest_short_row
                                : 4 * items / std::max<std::size_t>(structure.pattern.rows, 1);
  const std::size_t least = target.kind == DeviceKind::cpu ? 256 : 48;
  return std::min(std::max(std::min(share, usual), least) * structure.block, longest_short_row);
}

/// The entries of long rows that one group sums. One work-item then adds up a row's pieces, so a tile grows
/// with the longest row, but no faster than its own time, nor so far that its running sum would lose
/// accuracy.
std::size_t tile_for(std::size_t longest_row, const Queue& queue) {
  constexpr std::size_t usual_pieces = 128, longest_tile = 256 * least_tile;
  const auto balanced = static_cast<std::size_t>(6 * std::sqrt(static_cast<double>(longest_row)));
  const std::size_t wanted =
      std::min(longest_row / usual_pieces, has_limited_loops(queue) ? longest_tile : balanced);
  // A CPU's threads prefetch only along a long stretch.
  return std::max<std::size_t>(parts_of(wanted, least_tile), works_serially(queue) ? 8 : 1) * least_tile;
}

/// Builds the layouts that have items.
class ItemLayout {
 public:
  /// Rows with fewer entries than `bound` are short.
  ItemLayout(SparseStructure& structure, const ConstWords& rows, std::size_t bound)
      : structure_(structure),
        pattern_(structure.pattern),
        queue_(rows.queue()),
        rows_(rows),
        row_items_(scratch(pattern_.rows + 1)),
        slice_steps_(scratch(parts_of(pattern_.rows, slice_rows) + 1)) {
    const auto items_of = [](const Word& start, const Word& end, const Word& block, const Word& first_long) {
      return select(end - start < first_long, (end - start) / block, 0U);
    };
    count_before(map(items_of, pattern_.starts, neighbour(pattern_.starts, {1}, clamped_edges),
                     structure.block, static_cast<std::uint32_t>(bound)),
                 row_items_);
    if (structure.layout == SparseLayout::slices) {
      // A scan would give each work-item many of these loops.
      slice_steps_.write(map(steps_of_slice, indices<std::uint32_t>(queue_, slice_steps_.size()),
                             whole(row_items_, unchecked)));
      count_before(slice_steps_, slice_steps_);
      steps_ = slice_steps_[slice_steps_.size() - 1];
    }
    items_ = row_items_[pattern_.rows];
  }

  /// Whether most work-items would mostly wait for others of their slice, or most entries are in long rows.
  [[nodiscard]] bool is_uneven() const {
    return 2 * items_ + slice_steps_.size() * step_batch * slice_rows < steps_ * slice_rows ||
           8 * items_ * structure_.block < rows_.size();
  }

  void build() {
    const bool is_sliced = structure_.layout == SparseLayout::slices;
    const std::size_t long_entries = rows_.size() - items_ * structure_.block;
    const ConstWords row_pieces = long_entries != 0 ? count_pieces() : scratch(0);
    const ConstWords& starts = is_sliced                                 ? slice_steps_
                               : structure_.layout == SparseLayout::rows ? row_items_
                                                                         : scratch(0);
    // A slice reads up to two batches too far, and idle rows one item.
    const std::size_t steps = is_sliced ? steps_ + std::size_t{2} * step_batch : 0;
    SparseSections& sections = structure_.sections;
    sections.masks = parts_of(starts.size(), step_batch) * step_batch;
    sections.step_items = sections.masks + steps;
    sections.firsts = sections.step_items + steps;
    sections.row_pieces = sections.firsts + (structure_.has_gaps ? pattern_.rows : 0);
    sections.columns = sections.row_pieces + row_pieces.size();
    const std::size_t end_words = parts_of(long_entries, 32);
    structure_.first_piece_end = sections.columns + (structure_.has_gaps ? items_ / 2 : items_) + 1;
    structure_.first_long_column = structure_.first_piece_end + 2 * end_words;
    Words& words = structure_.words;
    words = Words(queue_, structure_.first_long_column + long_entries, uninitialized);
    words.slice(0, starts.size()) = starts;
    if (is_sliced)
      write_steps(words.slice(sections.masks, sections.step_items),
                  words.slice(sections.step_items, sections.firsts));
    if (structure_.has_gaps) write_firsts(words.slice(sections.firsts, sections.row_pieces));
    words.slice(sections.row_pieces, sections.columns) = row_pieces;
    structure_.stored = rows_.size() + 1;
    const auto ends = words.slice(structure_.first_piece_end, structure_.first_long_column);
    if (end_words != 0) ends.fill(0);
    if (!rows_.empty()) place_entries();
    if (end_words != 0) count_before(popcount(ends.slice(0, end_words)), ends.slice(end_words, ends.size()));
  }

 private:
  [[nodiscard]] Slice<std::uint32_t> scratch(std::size_t size) const {
    return make_scratch<std::uint32_t>(queue_, size, uninitialized);
  }

  static void count_before(const Expression<std::uint32_t>& counts, const Slice<std::uint32_t>& out) {
    exclusive_scan(counts, out);
  }

  static Word items_of_row(const WordSpan& row_items, const Word& row) {
    const Word rows = cast<std::uint32_t>(row_items.size()) - 1U;
    return row_items[min(row + 1U, rows)] - row_items[min(row, rows)];
  }

  static Word steps_of_slice(Builder& k, const Word& slice, const WordSpan& row_items) {
    auto steps = k.var(0U, "steps");
    for (auto lane : k.range(slice_rows))
      steps = max(steps, items_of_row(row_items, slice * slice_rows + lane));
    return (steps + (step_batch - 1)) / step_batch * step_batch;
  }

  void write_steps(Slice<std::uint32_t> masks, const Slice<std::uint32_t>& step_items) const {
    const auto mask_of = [](Builder& k, const Word& step, const Val<std::size_t>& next_slice,
                            const WordSpan& slice_steps, const WordSpan& row_items) {
      const auto slice = k.var(cast<std::uint32_t>(next_slice) - 1U, "slice");
      auto mask = k.var(0U, "mask");
      for (auto lane : k.range(slice_rows))
        mask |= select(step - slice_steps[slice] < items_of_row(row_items, slice * slice_rows + lane),
                       1U << lane, 0U);
      return mask;
    };
    const auto step = indices<std::uint32_t>(queue_, masks.size());
    masks = map(mask_of, step, upper_bound(slice_steps_, step), whole(slice_steps_, unchecked),
                whole(row_items_, unchecked));
    count_before(popcount(masks), step_items);
  }

  void write_firsts(Slice<std::uint32_t> firsts) const {
    const auto first_of = [](const Word& start, const Word& end, const WordSpan& columns) {
      return select(end != start, columns[start], 0U);
    };
    firsts = map(first_of, pattern_.starts.slice(0, pattern_.rows),
                 pattern_.starts.slice(1, pattern_.rows + 1), whole(pattern_.indices, unchecked));
  }

  /// Cuts the long rows, and returns the pieces before each row and before the end.
  Slice<std::uint32_t> count_pieces() const {
    const Expression<std::uint32_t> starts = pattern_.starts - row_items_ * structure_.block;
    const auto ends = neighbour(starts, {1}, clamped_edges);
    const std::size_t longest = max(ends - starts), tile = tile_for(longest, queue_);
    structure_.long_tile = static_cast<std::uint32_t>(tile);
    if (has_limited_loops(queue_))
      structure_.unrolled_pieces = static_cast<std::uint32_t>(std::bit_ceil(longest / tile + 2));
    const auto pieces_of = [](const Word& start, const Word& end, const Word& length) {
      return select(start == end, 0U, (end - 1U) / length - start / length + 1U);
    };
    const auto row_pieces = scratch(pattern_.rows + 1);
    count_before(map(pieces_of, starts, ends, structure_.long_tile), row_pieces);
    structure_.pieces = row_pieces[pattern_.rows];
    return row_pieces;
  }

  void place_entries() const {
    Call call(queue_, "place_entries");
    const auto rows = call.read(rows_, "rows"), starts = call.read(pattern_.starts, "starts"),
               columns = call.read(pattern_.indices, "columns"),
               row_items = call.read(row_items_, "row_items");
    const auto sections = call.value(structure_.sections, "sections");
    const auto ends = call.value(structure_.first_piece_end, "ends"),
               long_columns = call.value(structure_.first_long_column, "long_columns");
    const auto tile = call.value(structure_.long_tile, "tile");
    const auto words = call.write(structure_.words, "words"),
               places = call.write(structure_.places, "places");
    call.launch(grid(parts_of(rows_.size(), 256) * 256), [&](Frame& frame) {
      Builder& k = frame.builder();
      const auto entry = k.global_id<std::uint32_t>(0);
      k.if_(entry >= frame.read(rows).size(), [&] { k.return_(); });
      const WordSpan column = frame.read(columns), items = frame.read(row_items);
      const auto row = k.var(frame.read(rows)[entry], "row");
      const unsigned block = structure_.block;
      const Span<std::uint32_t> word = frame.write(words);
      k.if_(items[row + 1U] == items[row], [&] {
        const Word number = entry - items[row] * block;
        word[frame.value(long_columns) + number] = column[entry];
        k.if_(entry + 1U == frame.read(starts)[row + 1U] || (number + 1U) % frame.value(tile) == 0U,
              [&] { atomic_or(word[frame.value(ends) + number / 32U], 1U << number % 32U); });
        frame.write(places)[entry] = items[items.size() - 1U] * block + 1U + number;
        k.return_();
      });
      const Val<SparseSections> section = frame.value(sections);
      const auto own = k.var(entry - frame.read(starts)[row], "own");
      Word item = items[row] + own / block, place = items[row] * block + own;
      if (structure_.layout == SparseLayout::slices) {
        const auto step = k.var(word[row / slice_rows] + own / block, "step");
        const auto mask = k.var(word[section[&SparseSections::masks] + step], "mask");
        const auto before = k.var(word[section[&SparseSections::step_items] + step], "before");
        const Word rank = popcount(mask & ((1U << row % slice_rows) - 1U));
        item = before + rank;
        place = before * block + own % block * popcount(mask) + rank;
      }
      frame.write(places)[entry] = place;
      const auto stored_columns = word.data() + section[&SparseSections::columns];
      k.if_(own % block == 0U, [&] {
        if (structure_.has_gaps) {
          stored_columns.reinterpret<std::uint16_t>()[item] =
              cast<std::uint16_t>(column[entry] - column[entry - min(own, block)]);
        } else {
          stored_columns[item] = column[entry];
        }
      });
    });
  }

  SparseStructure& structure_;
  const SparsePattern& pattern_;
  Queue queue_;
  ConstWords rows_;
  Slice<std::uint32_t> row_items_;    ///< For each row and for the end, the items before it.
  Slice<std::uint32_t> slice_steps_;  ///< For each slice and for the end, the steps before it.
  std::size_t items_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace

SparseStructure lay_out(SparsePattern pattern, const ConstWords& rows, SparseLayout wanted) {
  const Queue& queue = rows.queue();
  SparseStructure structure;
  structure.pattern = std::move(pattern);
  structure.places = Words(queue, rows.size(), uninitialized);
  const bool is_free = wanted == SparseLayout::automatic || wanted == SparseLayout::diagonals;
  const bool is_specialized =
      !rows.empty() && (wanted != SparseLayout::automatic || rows.size() >= least_specialized);
  if (is_free && is_specialized && try_diagonals(structure, rows, wanted == SparseLayout::diagonals))
    return structure;

  // Where loops are limited, a work-item that takes many elements cannot afford one for each.
  if (wanted != SparseLayout::balanced && !has_limited_loops(queue)) {
    if (is_specialized) find_blocks(structure, rows);
    // Short rows lie so close together that they are read well as they are.
    const bool suits_slices = is_specialized && queue.target().kind != DeviceKind::cpu &&
                              2 * rows.size() >= 5 * structure.pattern.rows;
    structure.layout = !is_free ? wanted : suits_slices ? SparseLayout::slices : SparseLayout::rows;
    ItemLayout layout(structure, rows, short_row_limit(structure, queue.target()) + 1);
    if (!is_free || !layout.is_uneven()) {
      layout.build();
      return structure;
    }
  }
  structure.layout = SparseLayout::balanced;
  structure.block = 1;
  structure.has_gaps = false;
  ItemLayout(structure, rows, 0).build();
  return structure;
}

}  // namespace kiln::detail::linalg
