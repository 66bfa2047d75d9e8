// Checks the positions of a sparse matrix's entries, and brings them to sorted CSR without repeats.
#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/algo/scatter.hpp>
#include <kiln/array/fuse.hpp>
#include <kiln/array/indexing.hpp>
#include <kiln/array/search.hpp>
#include <kiln/lang/builtins/common.hpp>

#include <algorithm>
#include <string>

#include "linalg/sparse_layout.hpp"

namespace kiln::detail::linalg {
namespace {

using std::to_string;
using Position = Val<std::int64_t>;

constexpr std::int64_t none_found = INT64_MAX;

void require_pattern_sizes(std::size_t rows, std::size_t columns, std::size_t entries, std::size_t values) {
  if (std::max({rows, columns, entries}) > INT32_MAX) {
    throw LimitError("a sparse matrix of " + to_string(rows) + " x " + to_string(columns) + " with " +
                     to_string(entries) +
                     " entries is beyond the limit of 2^31 - 1 for each; split it by rows");
  }
  if (values != entries) {
    throw UsageError("a sparse matrix was given " + to_string(entries) + " column indices and " +
                     to_string(values) + " values; give one of each for every entry");
  }
}

std::int64_t index_at(const GivenIndices& all, std::int64_t i) { return all.slice(i, i + 1).to_vector()[0]; }

[[noreturn]] void refuse_start(const GivenIndices& starts, std::int64_t row, std::size_t entries) {
  const std::int64_t start = index_at(starts, row);
  if (row == 0 && start != 0) {
    throw UsageError("row 0 of a sparse matrix starts at " + to_string(start) +
                     "; starts and columns count from 0");
  }
  const std::string which = "row " + to_string(std::max<std::int64_t>(row - 1, 0)) + " of a sparse matrix ";
  if (row != 0 && start < index_at(starts, row - 1)) {
    throw UsageError(which + "starts at " + to_string(index_at(starts, row - 1)) + " and ends at " +
                     to_string(start) + "; row starts must not fall");
  }
  throw UsageError(which + "ends at " + to_string(start) + ", but there are " + to_string(entries) +
                   " entries; the last row start is their number");
}

Words checked_row_starts(const Queue& queue, const GivenIndices& starts, std::size_t entries) {
  const auto fault_at = [](const Position& row, const Position& start, const Position& before,
                           const Position& rows, const Position& end) {
    const auto is_wrong =
        (row == 0 && start != 0) || start < before || start > end || (row == rows && start != end);
    return select(is_wrong, row, none_found);
  };
  Words narrow(queue, starts.size(), uninitialized);
  const auto found = make_scratch<std::int64_t>(queue, 1, uninitialized);
  fuse(assign(narrow, cast<std::uint32_t>(starts)),
       assign_min(found,
                  map(fault_at, indices<std::int64_t>(queue, starts.size()), starts,
                      neighbour(starts, {-1}, clamped_edges), static_cast<std::int64_t>(starts.size() - 1),
                      static_cast<std::int64_t>(entries))));
  if (const std::int64_t row = found[0]; row != none_found) refuse_start(starts, row, entries);
  return narrow;
}

/// An entry's row is the number of later rows that start at or before it.
Slice<std::uint32_t> rows_of_entries(const Words& starts, std::size_t entries) {
  const auto rows = make_scratch<std::uint32_t>(starts.queue(), entries + 1);
  scatter_add(1U, starts.slice(1, starts.size()), rows);
  inclusive_scan(rows, rows);
  return rows.slice(0, entries);
}

Expression<std::uint64_t> position_keys(const GivenIndices& rows, const GivenIndices& columns) {
  return map(
      [](const Position& row, const Position& column) {
        return cast<std::uint64_t>(row) << 32U | cast<std::uint64_t>(column);
      },
      rows, columns);
}

/// Sets the pattern's `indices` in the given order, and returns whether that is sorted, without repeats.
bool check_entries(SparsePattern& pattern, const Queue& queue, const GivenIndices& rows,
                   const GivenIndices& columns) {
  pattern.indices = Words(queue, pattern.given, uninitialized);
  if (pattern.given == 0) return true;
  const auto faults_at = [](const Position& entry, const Position& row, const Position& column,
                            const Val<std::uint64_t>& key, const Val<std::uint64_t>& key_before,
                            const Val<std::size_t>& height, const Val<std::size_t>& width) {
    return std::pair(
        select(cast<std::size_t>(row) >= height || cast<std::size_t>(column) >= width, entry, none_found),
        select(entry != 0 && key <= key_before, entry, none_found));
  };
  const auto keys = position_keys(rows, columns);
  const auto [outside, unsorted] =
      map(faults_at, indices<std::int64_t>(queue, pattern.given), rows, columns, keys,
          neighbour(keys, {-1}, clamped_edges), pattern.rows, pattern.columns);
  const auto found = make_scratch<std::int64_t>(queue, 2, uninitialized);
  fuse(assign(pattern.indices, cast<std::uint32_t>(columns)), assign_min(found.slice(0, 1), outside),
       assign_min(found.slice(1, 2), unsorted));
  const std::vector<std::int64_t> first = found.to_vector();
  if (first[0] != none_found) {
    throw UsageError("entry " + to_string(first[0]) + " of a sparse matrix is in row " +
                     to_string(index_at(rows, first[0])) + " and column " +
                     to_string(index_at(columns, first[0])) + ", which is outside its " +
                     to_string(pattern.rows) + " x " + to_string(pattern.columns) +
                     "; rows and columns count from 0");
  }
  return first[1] == none_found;
}

/// Sorts the entries and merges repeats. Returns the row of each that is left.
Slice<std::uint32_t> sort_entries(SparsePattern& pattern, const Expression<std::uint64_t>& given_keys) {
  const Queue queue = pattern.indices.queue();
  auto keys = make_scratch<std::uint64_t>(queue, pattern.given, uninitialized);
  pattern.order = Words(queue, pattern.given, uninitialized);
  fuse(assign(keys, given_keys), assign(pattern.order, indices<std::uint32_t>(queue, pattern.given)));
  sort_by_key(keys, pattern.order);

  const auto begins_entry = [](const Word& i, const Span<const std::uint64_t>& all) {
    return i == 0U || i == all.size() || all[i] != all[i - 1U];
  };
  const auto counter = indices<std::uint32_t>(queue, pattern.given + 1);
  const auto firsts = make_scratch<std::uint32_t>(queue, counter.size(), uninitialized);
  const std::size_t entries = copy_if(counter, firsts, map(begins_entry, counter, whole(keys))) - 1;
  if (entries != pattern.given) {
    pattern.repeats = Expression(firsts.slice(0, entries + 1)).to_array();
    pattern.indices = Words(queue, entries, uninitialized);
  }
  const auto split = [](const Word& first, const Span<const std::uint64_t>& all) {
    return std::pair(cast<std::uint32_t>(all[first] >> 32U), cast<std::uint32_t>(all[first]));
  };
  const auto [row, column] = map(split, firsts.slice(0, entries), whole(keys, unchecked));
  const auto rows = make_scratch<std::uint32_t>(queue, entries, uninitialized);
  fuse(assign(rows, row), assign(pattern.indices, column));
  return rows;
}

SparseStructure lay_out_sorted(SparsePattern pattern, const Slice<const std::uint32_t>& rows,
                               SparseLayout wanted) {
  pattern.starts =
      cast<std::uint32_t>(lower_bound(rows, indices<std::uint32_t>(rows.queue(), pattern.rows + 1)))
          .to_array();
  return lay_out(std::move(pattern), rows, wanted);
}

SparsePattern pattern_of_size(std::size_t rows, std::size_t columns, std::size_t entries) {
  SparsePattern pattern;
  pattern.rows = rows;
  pattern.columns = columns;
  pattern.given = entries;
  return pattern;
}

}  // namespace

SparseStructure analyze_rows(const Queue& queue, std::size_t rows, std::size_t columns,
                             const GivenIndices& starts, const GivenIndices& indices, std::size_t values,
                             SparseLayout wanted) {
  require_pattern_sizes(rows, columns, indices.size(), values);
  if (starts.size() != rows + 1) {
    throw UsageError("a sparse matrix of " + to_string(rows) + " rows was given " + to_string(starts.size()) +
                     " row starts; give one for each row, and then the number of entries");
  }
  SparsePattern pattern = pattern_of_size(rows, columns, values);
  pattern.starts = checked_row_starts(queue, starts, values);
  const auto entry_rows = rows_of_entries(pattern.starts, values);
  const GivenIndices wide_rows = cast<std::int64_t>(entry_rows);
  if (check_entries(pattern, queue, wide_rows, indices))
    return lay_out(std::move(pattern), entry_rows, wanted);
  const auto sorted_rows = sort_entries(pattern, position_keys(wide_rows, indices));
  return lay_out_sorted(std::move(pattern), sorted_rows, wanted);
}

SparseStructure analyze_triplets(const Queue& queue, std::size_t rows, std::size_t columns,
                                 const GivenIndices& row_indices, const GivenIndices& indices,
                                 std::size_t values, SparseLayout wanted) {
  require_pattern_sizes(rows, columns, indices.size(), values);
  if (row_indices.size() != values) {
    throw UsageError("a sparse matrix was given " + to_string(row_indices.size()) + " row indices and " +
                     to_string(values) + " values; give one of each for every entry");
  }
  SparsePattern pattern = pattern_of_size(rows, columns, values);
  if (check_entries(pattern, queue, row_indices, indices)) {
    Words entry_rows(queue, values, uninitialized);
    entry_rows = cast<std::uint32_t>(row_indices);
    return lay_out_sorted(std::move(pattern), entry_rows, wanted);
  }
  const auto sorted_rows = sort_entries(pattern, position_keys(row_indices, indices));
  return lay_out_sorted(std::move(pattern), sorted_rows, wanted);
}

SparseStructure analyze_transpose(const SparsePattern& pattern, SparseLayout wanted) {
  const std::size_t entries = pattern.indices.size();
  return analyze_triplets(pattern.starts.queue(), pattern.columns, pattern.rows,
                          cast<std::int64_t>(pattern.indices),
                          cast<std::int64_t>(rows_of_entries(pattern.starts, entries)), entries, wanted);
}

Words diagonal_entries(const SparsePattern& pattern) {
  const auto find = [](Builder& k, const Word& row, const Span<const std::uint32_t>& starts,
                       const Span<const std::uint32_t>& columns) {
    auto low = k.var(starts[row], "low"), high = k.var(starts[row + 1U], "high");
    k.while_([&] { return low < high; },
             [&] {
               const auto middle = k.var(low + (high - low) / 2U, "middle");
               k.if_(columns[middle] <= row, [&] { low = middle + 1U; }).else_([&] { high = middle; });
             });
    return select(low != starts[row] && columns[low - 1U] == row, low, 0U);
  };
  return map(find, indices<std::uint32_t>(pattern.starts.queue(), std::min(pattern.rows, pattern.columns)),
             whole(pattern.starts), whole(pattern.indices));
}

void refuse_narrow_entry(const SparsePattern& pattern, std::size_t entry) {
  const std::uint32_t row = rows_of_entries(pattern.starts, pattern.indices.size())[entry];
  throw UsageError("the entry in row " + to_string(row) + " and column " + to_string(pattern.indices[entry]) +
                   " of a sparse matrix would become 0 or infinite in the type that stores it; scale the "
                   "matrix, or store it in a wider type");
}

}  // namespace kiln::detail::linalg
