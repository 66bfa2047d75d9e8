// The product of a sparse matrix and dense vectors, as an array expression.
#pragma once

#include <kiln/algo/segmented_reduce.hpp>
#include <kiln/array/map.hpp>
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
                    const Span<const Stored>& values, const Span<const T>& x,
                    const Span<const T>& long_sums) const {
    // A CPU would wait for each addition, so there the entries go to two sums in turn.
    const bool has_two = k.target().kind == DeviceKind::cpu;
    auto sum = k.var(Val<T>(), "sum"), other = k.var(Val<T>(), "other");
    // Padding is skipped and not multiplied by 0, which would spread an infinity to rows that do not use it.
    const auto add = [&](const Val<std::size_t>& place, const Val<std::size_t>& column,
                         const Val<bool>& exists) {
      const auto value = k.var(cast<T>(values[place]), "value");
      const auto factor = k.var(operand_element(x, has_sides, column, side, sides), "factor");
      sum = select(exists, sum + value * factor, sum);
      if (has_two) std::swap(sum, other);
    };
    const Word number = visit_row(k, *structure, words, sections, row, add);
    if (has_two) sum = sum + other;
    if (structure->long_rows() != 0) {
      k.if_(number != not_long, [&] {
        sum = has_sides ? long_sums[long_sums.size() / sides * side + number] : long_sums[number];
      });
    }
    return sum;
  }
};

/// One term of a long row's sum.
template <class T, class Stored>
struct LongTerm {
  bool has_sides = false;

  Val<T> operator()(const Word& entry, const Word& side, const Val<std::size_t>& sides,
                    const Span<const std::uint32_t>& columns, const Span<const Stored>& values,
                    const Span<const T>& x) const {
    return cast<T>(values[entry]) * operand_element(x, has_sides, columns[entry], side, sides);
  }
};

template <class T, class Stored>
Expression<T> sparse_product(const std::shared_ptr<const SparseStructure>& structure,
                             const Slice<const Stored>& values, const Expression<T>& x) {
  const ProductIndices result = result_indices(structure->pattern, x.shape());
  const std::size_t sides = x.shape().size() == 2 ? x.shape()[1] : 1;
  const auto sum_long_rows = [=](const Slice<T>& sums) {
    const ProductIndices term = long_term_indices(*structure, sides);
    const Words& columns = structure->long_columns;
    segmented_sum(
        map(LongTerm<T, Stored>{sides != 1}, term.place, term.side, sides, whole(columns, unchecked),
            whole(values.slice(values.size() - columns.size(), values.size()), unchecked),
            whole(x, unchecked)),
        long_sum_starts(*structure, sides), sums);
  };
  const std::size_t sums = structure->long_rows() * sides;
  // Without long rows no kernel reads their sums, so any array can stand for them.
  const auto all_of_x = whole(x, unchecked);
  return map(RowProduct<T, Stored>{structure, sides != 1}, result.place, result.side, sides,
             structure->sections, whole(structure->words, unchecked), whole(values, unchecked), all_of_x,
             sums == 0 ? all_of_x : whole(deferred<T>(values.queue(), sums, sum_long_rows), unchecked));
}

}  // namespace kiln::detail::linalg
