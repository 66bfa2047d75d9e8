// Where the entries of a sparse matrix are, and how they are stored. None of it depends on their type.
#pragma once

#include <kiln/algo/prologue.hpp>
#include <kiln/array/expression.hpp>
#include <kiln/lang/struct.hpp>

#include <boost/hana/define_struct.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace kiln {

/// How a `SparseMatrix` stores its entries.
enum class SparseLayout : std::uint8_t {
  automatic,  ///< Whichever suits the matrix and the device.
  diagonals,  ///< Up to 64 diagonals, with a bit for each entry and no indices.
  slices,     ///< For GPUs: the rows of each slice of 32 are interleaved, without padding.
  rows,       ///< Row after row, as in CSR.
  balanced,   ///< The same, but work-items share the entries evenly, whatever their rows.
};

namespace detail::linalg {

using GivenIndices = Expression<std::int64_t>;
using Words = Array<std::uint32_t>;
using Word = Val<std::uint32_t>;
using WordSpan = Span<const std::uint32_t>;

/// The positions of a matrix's entries as CSR, sorted and without repeats.
struct SparsePattern {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t given = 0;  ///< The entries that the user gave, with repeats.
  Words starts;
  Words indices;
  Words order;    ///< For each of those in sorted order, its number. Empty if they came sorted.
  Words repeats;  ///< Where each entry starts in `order`. Empty if there are no repeats.
};

/// Where each part of a layout starts in `SparseStructure::words`. The first has the starts of rows or
/// slices.
struct SparseSections {
  BOOST_HANA_DEFINE_STRUCT(SparseSections, (std::size_t, masks), (std::size_t, step_items),
                           (std::size_t, firsts), (std::size_t, row_pieces), (std::size_t, columns));
};

/// A pattern in the layout that was chosen for it. `generator/linalg/sparse_layout.cpp` describes the
/// layouts.
struct SparseStructure {
  SparsePattern pattern;
  SparseLayout layout = SparseLayout::rows;
  std::vector<int> offsets;  ///< Of the diagonals.
  unsigned tile = 1;         ///< Rows whose diagonals are interleaved.
  unsigned block = 1;        ///< Entries in neighbouring columns that share an index.
  bool has_gaps = false;     ///< Whether an index is a difference of 16 bits.
  Words words;
  SparseSections sections{};

  std::size_t stored = 0;  ///< The size of the array of values.
  Words places;            ///< Of each entry, in that array.

  // Rows that are too long for a work-item are summed in pieces. Their values and their words come last.
  std::size_t pieces = 0;
  std::uint32_t long_tile = 0;        ///< No piece passes a multiple of this many entries.
  std::uint32_t unrolled_pieces = 0;  ///< The most of one row, where loops are limited. Otherwise 0.
  std::size_t first_piece_end = 0, first_long_column = 0;

  [[nodiscard]] Slice<const std::uint32_t> piece_ends() const {
    return words.slice(first_piece_end, first_long_column);
  }
  [[nodiscard]] Slice<const std::uint32_t> long_columns() const {
    return words.slice(first_long_column, words.size());
  }
};

/// Checks a pattern in CSR, and lays it out.
SparseStructure analyze_rows(const Queue& queue, std::size_t rows, std::size_t columns,
                             const GivenIndices& starts, const GivenIndices& indices, std::size_t values,
                             SparseLayout wanted);
/// The same for the row and the column of each entry.
SparseStructure analyze_triplets(const Queue& queue, std::size_t rows, std::size_t columns,
                                 const GivenIndices& row_indices, const GivenIndices& indices,
                                 std::size_t values, SparseLayout wanted);
/// The structure of the transpose, which is given the values in the order of `pattern`.
SparseStructure analyze_transpose(const SparsePattern& pattern, SparseLayout wanted);

/// For each element of the main diagonal, the number of its entry plus 1, or 0 if it has none.
Words diagonal_entries(const SparsePattern& pattern);
/// Throws that the narrower type cannot hold this entry.
[[noreturn]] void refuse_narrow_entry(const SparsePattern& pattern, std::size_t entry);

/// Gets an entry's place among the values, its column, and whether it exists. If not, both are still in
/// bounds.
using EntryVisitor =
    FunctionRef<void(const Val<std::size_t>& place, const Val<std::size_t>& column, const Val<bool>& exists)>;

/// Records a visit to each entry of a row, unless that is long.
void visit_row(Builder& k, const SparseStructure& structure, const Span<const std::uint32_t>& words,
               const Val<SparseSections>& sections, const Word& row, EntryVisitor visit);
/// Adds to the key all that `visit_row` bakes in.
void key_structure(Call& call, const SparseStructure& structure);

/// The indices of the elements of a product.
struct ProductIndices {
  Expression<std::uint32_t> place;  ///< Of each element, its row or its entry,
  Expression<std::uint32_t> side;   ///< and its right side.
};
/// Those of the result. Throws unless the matrix can multiply an operand of this shape.
ProductIndices result_indices(const SparsePattern& pattern, std::span<const std::size_t> operand);
/// Those of the long rows' terms, one side after the other.
ProductIndices long_term_indices(const SparseStructure& structure, std::size_t sides);
/// The launch that sums those terms for each piece of each side.
template <class T>
Prologue sum_pieces(const SparseStructure& structure, std::size_t sides, const Expression<T>& terms,
                    const Slice<T>& sums);

}  // namespace detail::linalg
}  // namespace kiln
