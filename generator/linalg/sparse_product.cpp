// The part of a sparse product that walks a row in each layout. `sparse_layout.cpp` describes those.
#include <kiln/array/indexing.hpp>
#include <kiln/lang/builtins/common.hpp>

#include <string>

#include "linalg/sparse_layout.hpp"

namespace kiln::detail::linalg {
namespace {

class RowWalk {
 public:
  RowWalk(Builder& k, const SparseStructure& structure, const Span<const std::uint32_t>& words,
          const Val<SparseSections>& sections, const Word& row, EntryVisitor visit)
      : k_(k),
        structure_(structure),
        words_(words.data()),
        sections_(sections),
        row_(k.var(row, "row")),
        visit_(visit) {}

  void along_diagonals() const {
    const std::vector<int>& offsets = structure_.offsets;
    const auto count = static_cast<std::uint32_t>(offsets.size()), tile = structure_.tile;
    const auto first = k_.var(wide(row_ / tile * (tile * count) + row_ % tile), "first");
    const auto masks = words_.reinterpret<std::uint8_t>() + wide(row_) * ((count + 7) / 8);
    if (tile != 1) {
      for (std::uint32_t d = 0; d < count; ++d) {
        const Val<bool> exists = (masks[d / 8] & 1U << d % 8) != 0U;
        visit_(first + d * tile, select(exists, row_ + static_cast<std::uint32_t>(offsets[d]), 0U), exists);
      }
      return;
    }
    // Most rows are full, which a CPU predicts. The loop for the others also keeps its compiler from
    // vectorizing over rows, whose gathers would be several times slower.
    Word missing = 0U;
    for (std::uint32_t d = 0; d < count; d += 8)
      missing = missing | (masks[d / 8] ^ (255U >> (8 - std::min(count - d, 8U))));
    k_.if_(missing == 0U, [&] {
        for (std::uint32_t d = 0; d < count; ++d)
          visit_(first + d, wide(row_) + static_cast<std::size_t>(offsets[d]), true);
      }).else_([&] {
      for (auto d : k_.range(count).named("d").unroll(1)) {
        k_.if_((masks[d / 8U] & 1U << d % 8U) != 0U,
               [&] { visit_(first + d, row_ + cast<std::uint32_t>(k_.constants(offsets)[d]), true); });
      }
    });
  }

  void along_items() const {
    const bool is_sliced = structure_.layout == SparseLayout::slices;
    const std::uint32_t height = is_sliced ? slice_rows : 1;
    auto column =
        k_.var(structure_.has_gaps ? Word(section(&SparseSections::firsts)[row_]) : Word(0U), "column");
    const auto begin = k_.var(words_[wide(row_) / height], "begin"),
               end = k_.var(words_[wide(row_) / height + 1U], "end");
    is_sliced ? along_slice(begin, end, column) : along_row(begin, end, column);
  }

 private:
  /// Sums of 64 bits need not wrap, so their constants can become part of a load.
  static Val<std::size_t> wide(const Word& word) { return word; }

  [[nodiscard]] Global<const std::uint32_t> section(std::size_t SparseSections::* which) const {
    return words_ + sections_[which];
  }

  /// What is stored of an item's column.
  [[nodiscard]] Word index_of(const Val<std::size_t>& item) const {
    const auto stored = section(&SparseSections::columns);
    return structure_.has_gaps ? Word(stored.reinterpret<std::uint16_t>()[item]) : Word(stored[item]);
  }

  /// The column that an index stands for, given that of the row's last item.
  [[nodiscard]] Word column_of(const Word& index, const Word& last) const {
    return structure_.has_gaps ? last + index : index;
  }

  void along_row(const Word& begin, const Word& end, Word& column) const {
    for (auto item :
         k_.range(wide(begin), wide(end)).named("item").unroll(k_.target().kind == DeviceKind::cpu ? 1 : 4)) {
      column = column_of(index_of(item), column);
      for (unsigned i = 0; i < structure_.block; ++i)
        visit_(item * structure_.block + i, wide(column) + i, true);
    }
  }

  // A column needs its index, and that its mask. So those are loaded one and two batches early, and a batch
  // waits for memory only once. An idle row reads a neighbour's item and column 0, which saves a branch.
  void along_slice(const Word& begin, const Word& end, Word& column) const {
    using Batch = Vec<std::uint32_t, step_batch>;
    const auto own = k_.var(1U << row_ % slice_rows, "own");
    const auto batches = section(&SparseSections::masks).reinterpret<Batch>();
    auto before = k_.var(section(&SparseSections::step_items)[begin], "before");
    auto masks = k_.var(batches[begin / step_batch], "masks");
    auto next_masks = k_.var(batches[begin / step_batch + 1U], "next_masks");
    auto next_indices = k_.var(Val<Batch>(), "next_indices"),
         next_places = k_.var(Val<Batch>(), "next_places");
    const auto load_indices = [&](const Val<Batch>& of) {
      for (int step = 0; step < static_cast<int>(step_batch); ++step) {
        const Word rank = popcount(of[step] & (own - 1U));
        next_indices[step] = index_of(before + rank);
        next_places[step] = before * structure_.block + rank;
        before += popcount(of[step]);
      }
    };
    load_indices(masks);
    for (auto batch : k_.range(begin / step_batch, end / step_batch).named("batch").unroll(1)) {
      const Val<Batch> indices = next_indices, places = next_places,
                       later_masks = k_.var(batches[batch + 2U]);
      load_indices(next_masks);
      for (int step = 0; step < static_cast<int>(step_batch); ++step) {
        const Val<bool> exists = (masks[step] & own) != 0U;
        column = select(exists, column_of(indices[step], column), 0U);
        for (unsigned i = 0; i < structure_.block; ++i)
          visit_(places[step] + i * popcount(masks[step]), wide(column) + i, exists);
      }
      masks = next_masks;
      next_masks = later_masks;
    }
  }

  Builder& k_;
  const SparseStructure& structure_;
  Global<const std::uint32_t> words_;
  const Val<SparseSections>& sections_;
  Word row_;
  EntryVisitor visit_;
};

}  // namespace

void visit_row(Builder& k, const SparseStructure& structure, const Span<const std::uint32_t>& words,
               const Val<SparseSections>& sections, const Word& row, EntryVisitor visit) {
  if (structure.layout == SparseLayout::balanced) return;
  const RowWalk walk(k, structure, words, sections, row, visit);
  structure.layout == SparseLayout::diagonals ? walk.along_diagonals() : walk.along_items();
}

void key_structure(Call& call, const SparseStructure& structure) {
  call.key(structure.layout, structure.tile, structure.block, structure.has_gaps, structure.pieces != 0,
           structure.unrolled_pieces, structure.offsets.size());
  for (const int offset : structure.offsets) call.key(offset);
}

ProductIndices result_indices(const SparsePattern& pattern, std::span<const std::size_t> operand) {
  if (operand.empty() || operand.size() > 2 || operand[0] != pattern.columns) {
    std::string shape = operand.empty() ? "a scalar" : std::to_string(operand[0]);
    for (std::size_t d = 1; d < operand.size(); ++d) shape += " x " + std::to_string(operand[d]);
    throw UsageError("a sparse matrix of " + std::to_string(pattern.rows) + " x " +
                     std::to_string(pattern.columns) + " cannot multiply " + shape +
                     (operand.empty() ? "" : " elements") +
                     "; give a vector with an element for each column, or a view with a row for each");
  }
  const Queue& queue = pattern.starts.queue();
  if (operand.size() == 1) {
    const auto row = indices<std::uint32_t>(queue, pattern.rows);
    return {row, row};
  }
  if (operand[1] > UINT32_MAX)
    throw LimitError("a sparse matrix multiplies at most 2^32 - 1 right sides at once");
  return {indices<std::uint32_t>(queue, {pattern.rows, operand[1]}, 0),
          indices<std::uint32_t>(queue, {pattern.rows, operand[1]}, 1)};
}

ProductIndices long_term_indices(const SparseStructure& structure, std::size_t sides) {
  const Queue& queue = structure.words.queue();
  const std::size_t entries = structure.long_columns().size();
  if (sides == 1) {
    const auto entry = indices<std::uint32_t>(queue, entries);
    return {entry, entry};
  }
  return {indices<std::uint32_t>(queue, {sides, entries}, 1),
          indices<std::uint32_t>(queue, {sides, entries}, 0)};
}

}  // namespace kiln::detail::linalg
