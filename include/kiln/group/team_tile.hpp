// TeamTile, a small matrix in the registers of 32 work-items, with its arithmetic and reductions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <kiln/group/subgroup.hpp>
#include <kiln/group/tile_layout.hpp>
#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/lang/builtins/table.hpp>
#include <kiln/lang/memory/view.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): `symbol` is an operator
#define KILN_DETAIL_TILE_UPDATE(update, symbol) \
  TeamTile& operator update(const auto& x)& { return *this = *this symbol x; }
// NOLINTEND(bugprone-macro-parentheses)

namespace kiln {

template <class T>
class TeamTile;

namespace detail {

/// The rows and columns of what a tile loads or stores, as far as its type tells.
template <class M>
inline constexpr std::array<std::ptrdiff_t, 2> known_extents{dynamic, dynamic};
template <class T, auto Rows, auto Columns, class Order, Space In>
inline constexpr std::array<std::ptrdiff_t, 2> known_extents<View<T, Extents<Rows, Columns>, Order, In>>{
    Rows, Columns};

template <class M, class T>
inline constexpr bool is_global_matrix_of = false;
template <class T, auto Rows, auto Columns, class Order>
inline constexpr bool is_global_matrix_of<View<T, Extents<Rows, Columns>, Order, Space::global>, T> = true;

/// On tensor cores, four lanes take turns along a row, with `width` of these `items` each. This exchanges
/// them until a lane has neighbours alone. If that takes two rounds, the lanes then follow each other in
/// order.
template <class T>
void gather_neighbours(const Subgroup& team, std::vector<Val<T>>& items, std::size_t width) {
  for (int distance = 1; width < items.size(); width *= 2, distance *= 2) {
    const Val<bool> is_upper = (team.lane() & distance) != 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if ((i & width) != 0) continue;
      const Val<T> got = team.shuffle_xor(Val<T>(select(is_upper, items[i], items[i + width])), distance);
      items[i] = select(is_upper, got, items[i]);
      items[i + width] = select(is_upper, items[i + width], got);
    }
  }
}

/// Treats tiles and single values alike, as the operands of one operation.
struct TileAccess {
  template <class X>
  static matrix::TileLayout joined(const matrix::TileLayout& layout, const X& x) {
    if constexpr (is_tile<X>) return layout.joined(x.layout_);
    return layout;
  }

  /// What meets element `i` of a tile with this layout.
  template <class X>
  static const auto& element(const X& x, const matrix::TileLayout& layout, int i) {
    if constexpr (is_tile<X>) {
      const auto [row, column] = layout.place(i);
      return x[x.layout_.index(row, column)];
    } else {
      return x;
    }
  }

  template <class Rule, class... X>
  static auto apply(const X&... operands) {
    const auto& tile = first_tile(operands...);
    matrix::TileLayout layout = tile.layout_;
    ((layout = joined(layout, operands)), ...);
    const auto result = [&](int i) { return Rule::record(element(operands, layout, i)...); };
    return TeamTile<Plain<decltype(result(0))>>(tile.k_, layout, result);
  }

 private:
  template <class X, class... Rest>
  static const auto& first_tile(const X& x, const Rest&... rest) {
    if constexpr (is_tile<X>) {
      return x;
    } else {
      return first_tile(rest...);
    }
  }
};

template <class Rule>
struct ForEachInTile {
  static auto make(const auto&... operands) { return TileAccess::apply<Rule>(operands...); }
};

/// A softmax spends most of its time here, and NVIDIA's own takes four instructions to keep denormal results.
struct TileExp2 {
  template <class X>
  static auto record(const X& x) {
    if constexpr (std::same_as<X, Val<float>>) {
      Builder k(*current_recorder());
      if (k.target().ptx != 0) return ptx<float>(k, "ex2.approx.ftz.f32 %0, %1;", x);
    }
    return native_exp2(x);
  }
};

template <>
struct ForEachInTile<ApproximateRule<"native_exp2">> : ForEachInTile<TileExp2> {};

}  // namespace detail

/// A matrix in the registers of a *team*: 32 work-items whose `local_id(0) / 32` is the same. It starts as a
/// `MatrixTile`. Operators, built-ins, `cast` and `select` work on each element, and repeat a single value,
/// or a tile that has one row or one column.
template <class T>
class TeamTile {
  using Layout = detail::matrix::TileLayout;

 public:
  static constexpr int team_size = detail::matrix::team_size;  ///< The work-items that share a tile.

  /// For Kiln's own layers: the tile whose element `i` is `element(i)`.
  TeamTile(Builder& k, const Layout& layout, const auto& element)
      : k_(k), lane_(k.local_id<int>(0) & (team_size - 1)), layout_(layout) {
    values_.reserve(static_cast<std::size_t>(size()));
    for (int i = 0; i < size(); ++i) values_.push_back(element(i));
  }

  TeamTile(const TeamTile&) = default;  ///< A snapshot, as a copy of a `Val` is.
  ~TeamTile() = default;

  /// Assigns to each element, so it works in device branches and loops. The tile keeps its shape.
  ///@{
  TeamTile& operator=(const TeamTile& other) & {
    if (this != &other) assign(other);
    return *this;
  }
  template <class X>
    requires(detail::Operand<X> || detail::is_tile<X>)
  TeamTile& operator=(const X& x) & {
    assign(x);
    return *this;
  }
  KILN_DETAIL_TILE_UPDATE(+=, +)
  KILN_DETAIL_TILE_UPDATE(-=, -)
  KILN_DETAIL_TILE_UPDATE(*=, *)
  KILN_DETAIL_TILE_UPDATE(/=, /)
  ///@}

  [[nodiscard]] int rows() const { return layout_.down.extent; }       ///< The number of rows.
  [[nodiscard]] int columns() const { return layout_.across.extent; }  ///< The number of columns.

  /// A tile of one column that holds each row's number, as for a mask.
  [[nodiscard]] TeamTile<int> row_numbers() const {
    const Layout layout{layout_.down, {}, layout_.on_tensor_cores};
    return {k_, layout, [&](int i) { return first_row() + layout.down.offset(i); }};
  }
  /// A tile of one row that holds each column's number.
  [[nodiscard]] TeamTile<int> column_numbers() const {
    const Layout layout{{}, layout_.across, layout_.on_tensor_cores};
    return {k_, layout, [&](int i) { return first_column() + layout.across.offset(i); }};
  }
  /// A tile of one column, with `x` for each row.
  [[nodiscard]] TeamTile per_row(const Val<T>& x) const {
    return {k_, {layout_.down, {}, layout_.on_tensor_cores}, [&](int /*i*/) { return k_.var(x); }};
  }
  /// A tile of one row, with `x` for each column.
  [[nodiscard]] TeamTile per_column(const Val<T>& x) const {
    return {k_, {{}, layout_.across, layout_.on_tensor_cores}, [&](int /*i*/) { return k_.var(x); }};
  }

  /// A tile of one column, with each row's elements combined by an associative and commutative `op`. `Plus`
  /// promotes booleans and small integers, as `+` does. The whole group makes the call together.
  template <OperatorOn<T> Op = Plus>
  [[nodiscard]] auto reduce_rows(const Op& op = {}, detail::Where where = detail::Where::current()) const {
    return reduced({layout_.down, {}, layout_.on_tensor_cores}, 1, op, where);
  }
  /// The same for each column, as a tile of one row.
  template <OperatorOn<T> Op = Plus>
  [[nodiscard]] auto reduce_columns(const Op& op = {}, detail::Where where = detail::Where::current()) const {
    return reduced({{}, layout_.across, layout_.on_tensor_cores}, 1 << layout_.column_bits(), op, where);
  }

  /// How many elements each work-item holds. Which they are depends on the target, but with several columns,
  /// an element with an even number has an even column, and the next is its right neighbour.
  [[nodiscard]] int size() const { return layout_.size(); }
  /// How many elements, from a number that is a multiple of it on, lie side by side in a row.
  [[nodiscard]] int run() const { return layout_.across.run; }
  /// This work-item's element `i`, from 0 to `size() - 1`.
  ///@{
  [[nodiscard]] Val<T>& operator[](int i) { return values_[checked(i)]; }
  [[nodiscard]] const Val<T>& operator[](int i) const { return values_[checked(i)]; }
  ///@}
  /// The row of the tile in which element `i` lies.
  [[nodiscard]] Val<int> row(int i) const { return first_row() + distance(i)[0]; }
  /// The column of the tile in which element `i` lies.
  [[nodiscard]] Val<int> column(int i) const { return first_column() + distance(i)[1]; }
  /// The rows and columns from element 0 to element `i`, which are the same in all work-items.
  [[nodiscard]] std::array<int, 2> distance(int i) const {
    const auto [down, across] = layout_.place(i);
    return {layout_.down.offset(down), layout_.across.offset(across)};
  }

  /// Reads the tile from anything that has elements `m(row, column)`, such as a view. A view whose type has
  /// one row or one column is repeated.
  template <class M>
  void load(const M& m) {
    constexpr auto extents = detail::known_extents<M>;
    require_room(extents[0] == 1 ? dynamic : extents[0], extents[1] == 1 ? dynamic : extents[1]);
    for (int i = 0; i < size(); ++i)
      (*this)[i] =
          detail::as<T>(m(extents[0] == 1 ? Val<int>(0) : row(i), extents[1] == 1 ? Val<int>(0) : column(i)));
  }
  /// Writes the tile to anything that has elements `m(row, column)`, where `mask` holds. That is a boolean,
  /// or a tile of them.
  template <class M, class Mask = bool>
  void store(const M& m, const Mask& mask = true) const {
    if (!detail::is_tile<Mask>) require_room(detail::known_extents<M>[0], detail::known_extents<M>[1]);
    require_within(mask);
    if constexpr (detail::ShortFloat<T> && detail::is_global_matrix_of<M, T>) {
      if (layout_.on_tensor_cores && rows() != 1 && columns() % 32 == 0 &&
          detail::TileAccess::joined({{}, {}, true}, mask).across.extent == 1) {
        const auto is_aligned =
            (bit_cast<std::uint64_t>(m.data()) & 15U) == 0U && (m.stride(0) & 7) == 0 && m.stride(1) == 1;
        return k_.if_(is_aligned, [&] { store_chunks(m, mask); }).else_([&] { store_elements(m, mask); });
      }
    }
    store_elements(m, mask);
  }

 private:
  friend detail::TileAccess;
  template <class>
  friend class MatrixTile;

  /// A lane's own pairs would each fill an eighth of a sector of the cache.
  void store_chunks(const auto& m, const auto& mask) const {
    const Subgroup team = Subgroup::fixed(k_);
    for (int line = 0; line < layout_.down.count(); ++line) {
      for (int first = 0; first < layout_.across.count(); first += 8) {
        std::vector<Val<std::uint32_t>> pairs;
        for (int j = first; j < first + 8; j += 2) {
          const int i = layout_.index(line, j);
          pairs.push_back(k_.var(bit_cast<std::uint32_t>(Val<Vec<T, 2>>((*this)[i], (*this)[i + 1]))));
        }
        detail::gather_neighbours(team, pairs, 1);
        const int i = layout_.index(line, first);
        k_.if_(detail::TileAccess::element(mask, layout_, i), [&] {
          using Chunk = Vec<std::uint32_t, 4>;
          *(m.data() + row(i) * m.stride(0) + ((lane_ & 3) * 8 + first * 4)).template reinterpret<Chunk>() =
              Val<Chunk>(pairs[0], pairs[1], pairs[2], pairs[3]);
        });
      }
    }
  }

  void store_elements(const auto& m, const auto& mask) const {
    // Several lanes hold each element of a single row or column, and the first of them writes it.
    const int bits = layout_.column_bits();
    const int sharers = (rows() == 1 ? team_size - (1 << bits) : 0) | (columns() == 1 ? (1 << bits) - 1 : 0);
    const Val<bool> is_first = sharers == 0 ? Val<bool>(true) : (lane_ & sharers) == 0;
    for (int i = 0; i < size(); ++i)
      k_.if_(is_first && detail::TileAccess::element(mask, layout_, i),
             [&] { m(row(i), column(i)) = (*this)[i]; });
  }

  [[nodiscard]] std::size_t checked(int i) const {
    if (i < 0 || i >= size()) detail::refuse("a matrix tile's elements are numbered from 0 to size() - 1");
    return static_cast<std::size_t>(i);
  }

  [[nodiscard]] Val<int> first_row() const {
    return rows() == 1 ? Val<int>(0) : (lane_ >> layout_.column_bits()) * layout_.down.run;
  }
  [[nodiscard]] Val<int> first_column() const {
    return columns() == 1 ? Val<int>(0) : (lane_ & (layout_.across.lanes - 1)) * run();
  }

  void require_room(std::ptrdiff_t height, std::ptrdiff_t width) const {
    if ((height != dynamic && height < rows()) || (width != dynamic && width < columns()))
      detail::refuse("this view is smaller than the tile: give it the tile's extents, or store with a mask");
  }

  void require_within(const auto& x) const {
    if (detail::TileAccess::joined(layout_, x) != layout_)
      detail::refuse("a tile of one row or column cannot take a larger one: reduce that first");
  }

  void assign(const auto& x) {
    require_within(x);
    for (int i = 0; i < size(); ++i) (*this)[i] = detail::TileAccess::element(x, layout_, i);
  }

  /// The lanes that share an element of the result lie `stride` apart.
  template <class Op>
  [[nodiscard]] auto reduced(const Layout& result, int stride, const Op& op,
                             const detail::Where& where) const {
    using namespace detail::collective;
    using Result = std::conditional_t<std::same_as<Op, Plus>, detail::Promoted<T>, T>;
    using Sum = Accumulator<Result, Op>;
    const bool of_rows = stride == 1;
    const detail::matrix::Share along = of_rows ? layout_.across : layout_.down;
    const Subgroup team = Subgroup::fixed(k_);
    const Scope scope(k_, team.is_independent() ? nullptr : "a tile's reduction", where);
    TeamTile<Sum> sums(k_, result, [&](int i) {
      const auto element = [&](int j) {
        return converted<Sum>((*this)[of_rows ? layout_.index(i, j) : layout_.index(j, i)]);
      };
      auto sum = k_.var(element(0));
      for (int j = 1; j < along.count(); ++j) sum = combine(k_, op, sum, element(j));
      for (int distance = stride; team.is_independent() && distance < stride * along.lanes; distance *= 2)
        sum = combine(k_, op, sum, team.shuffle_xor(sum, distance));
      return sum;
    });
    if (!team.is_independent() && along.lanes > 1) {
      // One exchange for all the sums takes far fewer barriers than a shuffle for each.
      const int items = group_size(k_);
      const auto shared = local_scratch<Sum>(k_, items * sums.size());
      const auto item = index_in_group(k_), first = item & ~((along.lanes - 1) * stride);
      for (int i = 0; i < sums.size(); ++i) shared[i * items + item] = sums[i];
      k_.barrier();
      for (int i = 0; i < sums.size(); ++i) {
        sums[i] = shared[i * items + first];
        for (int j = 1; j < along.lanes; ++j)
          sums[i] = combine(k_, op, sums[i], k_.var(shared[i * items + j * stride + first]));
      }
    }
    return TeamTile<Result>(k_, result, [&](int i) { return converted<Result>(sums[i]); });
  }

  Builder& k_;
  Val<int> lane_;
  Layout layout_;
  std::vector<Val<T>> values_;
};

namespace detail {

template <class T>
inline constexpr bool is_tile<TeamTile<T>> = true;

}  // namespace detail
}  // namespace kiln
