// Copies tiles of a factor from global to local memory.
#pragma once

#include "algo/gemm/operands.hpp"

namespace kiln::detail::product {

/// Whether the teams can efficiently read a tile that is stored by rows. They always can by columns.
template <class T>
bool reads_rows(const Product<T>& product) {
  return std::same_as<T, half> || product.traits.on_tensor_cores;
}

/// Whether tiles can be copied 16 bytes at a time, in an order that the teams read well.
template <class T>
bool is_copyable(const Product<T>& product, const Matrices& m) {
  if (m.panel != 0) return true;
  if (m.conjugate) return false;
  return m.transposed().has_whole_runs(copy_width<T>) ||
         (reads_rows(product) && m.has_whole_runs(copy_width<T>));
}

/// One of `count` nearly equal portions of a tile's copies, which are started at different times.
struct Portion {
  int index = 0;
  int count = 1;

  [[nodiscard]] int begin(int total) const { return static_cast<int>(divide_up(Long{total} * index, count)); }
  [[nodiscard]] int size(int total) const { return Portion{index + 1, count}.begin(total) - begin(total); }
};

/// A work-item's share of a tile, which is cut into runs of `run` elements along its rows or down its
/// columns. All sizes are powers of two.
class TileShare {
 public:
  TileShare(Builder& k, int rows, int columns, bool along_rows, int run)
      : k_(k),
        along_rows_(along_rows),
        run_(run),
        runs_(rows * columns / run),
        in_line_((along_rows ? columns : rows) / run),
        line_(k.local_id<int>(0) >> std::countr_zero(static_cast<unsigned>(in_line_))),
        place_((k.local_id<int>(0) & (in_line_ - 1)) * run) {}

  /// Where the first run starts.
  [[nodiscard]] const Val<int>& row() const { return along_rows_ ? line_ : place_; }
  [[nodiscard]] const Val<int>& column() const { return along_rows_ ? place_ : line_; }

  /// Calls `visit(rows, columns)` with each run's distance from the first. That is the same for all
  /// work-items, so it takes no register.
  void each(FunctionRef<void(const Val<int>&, const Val<int>&)> visit, Portion portion = {}) const {
    const int items = static_cast<int>(k_.required_local_size()[0]), turns = runs_ / items;
    if (turns == 0) {
      if (portion.index == 0) k_.if_(k_.local_id<int>(0) < runs_, [&] { visit(0, 0); });
      return;
    }
    matrix::repeat(k_, portion.size(turns), [&](const Val<int>& turn) {
      const auto first = (turn + portion.begin(turns)) * items;
      const auto lines = first / in_line_, places = first % in_line_ * run_;
      along_rows_ ? visit(lines, places) : visit(places, lines);
    });
  }

 private:
  Builder& k_;
  bool along_rows_;
  int run_;
  int runs_;
  int in_line_;
  Val<int> line_;
  Val<int> place_;
};

template <class T>
class TileLoader {
 public:
  /// Teams read `team_width` of a tile's `width` rows.
  TileLoader(Call& call, const Product<T>& product, const Matrices& m, int width, int team_width,
             bool is_copyable, const char* name)
      : source_(call, m, name),
        width_(width),
        depth_(product.policy.depth),
        is_copyable_(is_copyable),
        has_edges_(m.rows % width != 0 || m.columns % depth_ != 0),
        along_rows_(m.panel == 0 && m.column_stride == 1 &&
                    !(is_copyable && m.transposed().has_whole_runs(copy_width<T>))),
        keeps_rows_(is_copyable && along_rows_),
        is_swizzled_(std::same_as<T, half> && (keeps_rows_ ? depth_ : team_width) % 64 == 0),
        pitch_(keeps_rows_ ? depth_ : width) {
    if (!is_swizzled_) pitch_ += keeps_rows_ ? product.traits.row_padding() : product.traits.padding();
    call.key(width, is_copyable, is_copyable && has_edges_, along_rows_, is_swizzled_);
  }

  /// Local memory for this many stages, aligned to 128 bytes. Copies that straddle such lines are slower.
  [[nodiscard]] Local<T> ring(Builder& k, int stages) const {
    using Banks = Vec<std::uint64_t, 16>;
    const Long count = divide_up(Long{sizeof(T)} * size() * stages, sizeof(Banks));
    return k.local<Banks>(static_cast<std::size_t>(count), "ring").template reinterpret<T>();
  }

  [[nodiscard]] LocalMatrix<T> stage(const Local<T>& ring, const Val<int>& index) const {
    return {ring + index * size(), keeps_rows_ ? pitch_ : 1, keeps_rows_ ? 1 : pitch_, is_swizzled_};
  }

  /// Fills `to` with the tile that starts at `first` if that `exists`, and else with anything.
  void fetch(Frame& f, const LocalMatrix<T>& to, const GemmIndex& first, const Val<bool>& exists,
             Portion portion = {}) const {
    Builder& k = f.builder();
    const TileShare share(k, width_, depth_, along_rows_, is_copyable_ ? copy_width<T> : 1);
    const auto mine = [&](const Val<int>& i, const Val<int>& l) {
      return to.at(share.row(), share.column(), i, l);
    };
    const GemmIndex at{first.batch, first.row + share.row(), first.column + share.column()};
    const auto moved = [&](const Val<int>& i, const Val<int>& l) -> GemmIndex {
      return {at.batch, at.row + i, at.column + l};
    };
    if (is_copyable_) {
      const auto from = source_.address(f, first) + source_.distance(f, share.row(), share.column());
      const auto copy = [&](const Val<int>& i, const Val<int>& l) {
        copy_async(k, mine(i, l), from + source_.distance(f, i, l),
                   has_edges_ ? source_.contains(f, moved(i, l)) : exists);
      };
      share.each(copy, portion);
    } else if (portion.index == 0) {
      // These loads are waited for, so they go together.
      k.if_(exists, [&] {
        share.each([&](const Val<int>& i, const Val<int>& l) {
          const auto x = source_.element(f, moved(i, l));
          *mine(i, l) = x;
        });
      });
    }
  }

 private:
  /// The elements of one stage.
  [[nodiscard]] int size() const { return pitch_ * (keeps_rows_ ? width_ : depth_); }

  MatrixInput<T> source_;
  int width_;
  int depth_;
  bool is_copyable_;
  bool has_edges_;
  bool along_rows_;
  bool keeps_rows_;
  bool is_swizzled_;  ///< Else it is padded, which costs `half` a tenth of its speed.
  int pitch_;
};

}  // namespace kiln::detail::product
