// The product of a sparse matrix and dense vectors, as an array expression.
#pragma once

#include <kiln/array/assignment.hpp>
#include <kiln/array/map.hpp>
#include <kiln/lang/builtins/cache.hpp>
#include <kiln/linalg/sparse_structure.hpp>

#include <memory>
#include <utility>

namespace kiln::detail::linalg {

/// The element of a row-major operand with `sides` columns. `has_sides` is false if that is 1.
template <class T>
Val<T> operand_element(const Span<const T>& x, bool has_sides, const Val<std::size_t>& row, const Word& side,
                       const Val<std::size_t>& sides) {
  return has_sides ? x[row * sides + side] : x[row];
}

/// The sum of `parts` from `first` on, in a tree. Those at `end` or beyond count as zero.
template <std::uint32_t Count, class T>
Val<T> tree_sum(const Global<const T>& parts, const Word& first, const Word& end) {
  if constexpr (Count == 1) {
    return select(first < end, parts[first], Val<T>());
  } else {
    return tree_sum<Count / 2>(parts, first, end) + tree_sum<Count / 2>(parts, first + Count / 2, end);
  }
}

/// One element of a product.
template <class T, class Stored>
struct RowProduct {
  std::shared_ptr<const SparseStructure> structure;
  bool has_sides = false;

  void key(Call& call) const {
    key_structure(call, *structure);
    call.key(has_sides);
  }

  Val<T> operator()(Builder& k, const Word& row, const Word& side, const Val<std::size_t>& sides,
                    const Val<SparseSections>& sections, const Span<const std::uint32_t>& words,
                    const Span<const Stored>& values, const Span<const T>& x, const Span<const T>& long_sums,
                    const Val<std::size_t>& first_sum) const {
    // A CPU would wait for each addition, so there the entries go to two sums in turn.
    const bool has_two = k.target().kind == DeviceKind::cpu;
    auto sum = k.var(Val<T>(), "sum"), other = k.var(Val<T>(), "other");
    auto has_entries = k.var(false, "has_entries");
    // Otherwise other work-items, or this one's next steps, need the same lines of the cache.
    const bool is_read_once = !has_sides && structure->layout != SparseLayout::rows;
    // Padding is skipped and not multiplied by 0, which would spread an infinity to rows that do not use it.
    const auto add = [&](const Val<std::size_t>& place, const Val<std::size_t>& column,
                         const Val<bool>& exists) {
      const auto value =
          k.var(cast<T>(is_read_once ? load_streaming(k, values.data() + place) : Val<Stored>(values[place])),
                "value");
      const auto factor = k.var(operand_element(x, has_sides, column, side, sides), "factor");
      sum = select(exists, sum + value * factor, sum);
      if (has_two) std::swap(sum, other);
      if (structure->pieces != 0) has_entries = has_entries || exists;
    };
    visit_row(k, *structure, words, sections, row, add);
    if (has_two) sum = sum + other;
    if (structure->pieces == 0) return sum;
    // A long row has no entries but those in its pieces.
    k.if_(!has_entries, [&] {
      const auto sums = long_sums.data() + first_sum;
      sum = sum_of_pieces(k, words.data() + sections[&SparseSections::row_pieces] + row,
                          has_sides ? sums + (long_sums.size() - first_sum) / sides * side : sums);
    });
    return sum;
  }

  /// `pieces` points to the number of the row's first piece, which that of the next row follows.
  Val<T> sum_of_pieces(Builder& k, const Global<const std::uint32_t>& pieces,
                       const Global<const T>& sums) const {
    const auto begin = k.var(pieces[0], "first_piece"), end = k.var(pieces[1], "end_piece");
    auto sum = k.var(select(begin != end, sums[begin], Val<T>()), "long_sum");
    // Other work-items wait for this one, so it has many loads in flight.
    constexpr std::uint32_t batch = 128 / std::max(sizeof(T), sizeof(double));
    const auto add_batch = [&](const Word& piece) { sum = sum + tree_sum<batch>(sums, piece, end); };
    if (structure->unrolled_pieces == 0) {
      for (auto piece : k.range(begin + 1U, end, batch).named("piece").unroll(1)) add_batch(piece);
    }
    for (std::uint32_t i = 1; i < structure->unrolled_pieces; i += batch)
      k.if_(begin + i < end, [&] { add_batch(begin + i); });
    return sum;
  }
};

/// One term of a long row's sum.
template <class T, class Stored>
struct LongTerm {
  bool has_sides = false;

  void key(Call& call) const { call.key(has_sides); }

  Val<T> operator()(Builder& k, const Word& entry, const Word& side, const Val<std::size_t>& sides,
                    const Span<const std::uint32_t>& columns, const Span<const Stored>& values,
                    const Span<const T>& x) const {
    return cast<T>(load_streaming(k, values.data() + entry)) *
           operand_element(x, has_sides, load_streaming(k, columns.data() + entry), side, sides);
  }
};

template <class T, class Stored>
Expression<T> sparse_product(const std::shared_ptr<const SparseStructure>& structure,
                             const Slice<const Stored>& values, const Expression<T>& x) {
  const ProductIndices result = result_indices(structure->pattern, x.shape());
  const std::size_t sides = x.shape().size() == 2 ? x.shape()[1] : 1;
  const auto product = [&](const Expression<T>& factor, const Expression<T>& long_sums,
                           std::size_t first_sum) {
    return map(RowProduct<T, Stored>{structure, sides != 1}, result.place, result.side, sides,
               structure->sections, whole(structure->words, unchecked), whole(values, unchecked),
               whole(factor, unchecked), whole(long_sums, unchecked), first_sum);
  };
  const std::size_t sums = structure->pieces * sides;
  // Without long rows no kernel reads their sums, so any array can stand for them.
  if (sums == 0) return product(x, x, 0);

  // Both parts read the operand. One that is not stored goes in front of the sums, so that it is computed
  // once.
  const std::size_t copied = x.is_stored() ? 0 : x.size();
  const auto scratch = deferred<T>(values.queue(), copied + sums, [=](const Slice<T>& out) {
    const Slice<T> copy = out.slice(0, copied);
    if (copied != 0) x.shape().size() == 2 ? view(copy, {x.shape()[0], sides}).write(x) : copy.write(x);
    const ProductIndices term = long_term_indices(*structure, sides);
    const auto columns = structure->long_columns();
    return sum_pieces(
        *structure, sides,
        map(LongTerm<T, Stored>{sides != 1}, term.place, term.side, sides, whole(columns, unchecked),
            whole(values.slice(values.size() - columns.size(), values.size()), unchecked),
            whole(copied != 0 ? Expression<T>(copy) : x, unchecked)),
        out.slice(copied, out.size()));
  });
  return product(copied != 0 ? scratch : x, scratch, copied);
}

}  // namespace kiln::detail::linalg
