// Copies tiles of a factor from global to local memory.
#pragma once

#include <numeric>

#include "algo/gemm/operands.hpp"

namespace kiln::detail::product {

/// The unit in which tiles get local memory. Copies that straddle two of these are slower.
using BankRow = Vec<std::uint64_t, 16>;

/// One of `count` nearly equal portions of a tile's copies, which are started at different times.
struct Portion {
  int index = 0;
  int count = 1;

  [[nodiscard]] int begin(int total) const { return divide_up(total * index, count); }
  [[nodiscard]] int size(int total) const { return Portion{index + 1, count}.begin(total) - begin(total); }
};

/// A work-item's share of a tile, whose `lines` are cut into runs of `run` elements. Up to `most_across`
/// neighbouring work-items take neighbouring runs of one line.
class TileShare {
 public:
  /// Gets the number of a run, and its distance from the first in lines and along a line. That distance is
  /// the same for all work-items, so it takes no register.
  using Visit = FunctionRef<void(const Val<int>& turn, const Val<int>& lines, const Val<int>& places)>;

  TileShare(Builder& k, int lines, int length, int run, int most_across)
      : k_(k),
        lines_(lines),
        run_(run),
        across_(std::gcd(std::min(length / run, most_across), items())),
        down_(items() / across_),
        turns_across_(length / run / across_),
        line_(cast<int>(k.local_id<unsigned>(0) / static_cast<unsigned>(across_))),
        place_(cast<int>(k.local_id<unsigned>(0) % static_cast<unsigned>(across_)) * run) {}

  /// Where the first run starts.
  [[nodiscard]] const Val<int>& line() const { return line_; }
  [[nodiscard]] const Val<int>& place() const { return place_; }
  [[nodiscard]] int turns() const { return divide_up(lines_, down_) * turns_across_; }

  void each(Visit visit, Portion portion = {}) const {
    const auto take = [&](const Val<int>& turn, bool may_pass_tile) {
      const auto lines = turn / turns_across_ * down_, places = turn % turns_across_ * (across_ * run_);
      if (!may_pass_tile) return visit(turn, lines, places);
      k_.if_(line_ < lines_ - lines, [&] { visit(turn, lines, places); });
    };
    const int begin = portion.begin(turns()), end = begin + portion.size(turns());
    // A GPU keeps an array in registers only if its subscripts are constants.
    if (k_.target().kind == DeviceKind::cpu) {
      for (auto turn : k_.range(begin, end)) take(turn, lines_ % down_ != 0);
    } else {
      for (int turn = begin; turn < end; ++turn) take(turn, (turn / turns_across_ + 1) * down_ > lines_);
    }
  }

 private:
  [[nodiscard]] int items() const { return static_cast<int>(k_.required_local_size()[0]); }

  Builder& k_;
  int lines_;
  int run_;
  int across_;
  int down_;
  int turns_across_;
  Val<int> line_;
  Val<int> place_;
};

template <class T>
class TileLoader {
  using Chunk = matrix::Chunk;

 public:
  /// Teams read `team_width` of a tile's `width` rows. If that is 0, the tile is to be copied on by columns.
  TileLoader(Call& call, const Product<T>& product, const Matrices& m, int width, int team_width,
             const char* name)
      : source_(call, m, name),
        width_(width),
        depth_(product.policy.depth),
        in_chunks_(team_width != 0 ? product.traits.moves_in_chunks(m)
                                   : m.transposed().has_whole_runs(copy_width<T>)),
        has_edges_(!in_chunks_ || m.rows % width != 0 || m.columns % depth_ != 0),
        along_rows_(m.panel == 0 && m.column_stride == 1 && !m.transposed().has_whole_runs(copy_width<T>)),
        keeps_rows_(along_rows_ && team_width != 0 && product.traits.reads_rows()),
        is_swizzled_(ShortFloat<T> && team_width != 0 && (keeps_rows_ ? depth_ : team_width) % 64 == 0),
        pitch_(keeps_rows_ ? depth_ : width) {
    if (!is_swizzled_) pitch_ += keeps_rows_ ? product.traits.row_padding() : product.traits.padding();
    call.key(width, in_chunks_, has_edges_, along_rows_, is_swizzled_);
  }

  /// The room that this many stages take.
  [[nodiscard]] int bank_rows(int stages) const {
    return divide_up(int{sizeof(T)} * size() * stages, int{sizeof(BankRow)});
  }

  [[nodiscard]] LocalMatrix<T> stage(const Local<BankRow>& ring, const Val<int>& index) const {
    return {ring.reinterpret<T>() + index * size(), keeps_rows_ ? pitch_ : 1, keeps_rows_ ? 1 : pitch_,
            is_swizzled_, source_.matrices().conjugate};
  }

  /// One work-item's part in the copying of a tile. Without asynchronous copies it goes through registers, so
  /// that the loads too are under way while the kernel computes.
  class Transfer {
   public:
    Transfer(Frame& f, const TileLoader& loader)
        : f_(f),
          k_(f.builder()),
          loader_(loader),
          // Elements that change direction have banks of their own only within 8 columns.
          share_(k_, loader.along_rows_ ? loader.width_ : loader.depth_,
                 loader.along_rows_ ? loader.depth_ : loader.width_, run(),
                 loader.along_rows_ && !loader.keeps_rows_ ? 8 : loader.width_ * loader.depth_) {
      if (matrix::has_ampere_ptx(k_.target()) && run() * sizeof(T) >= 4) return;
      const auto turns = static_cast<std::size_t>(share_.turns());
      if (loader.in_chunks_) chunks_.emplace(k_.array<Chunk>(turns, "held"));
      if (!loader.in_chunks_) elements_.emplace(k_.array<T>(turns, "held"));
    }

    /// Starts to fill `to` with the tile at `first`, and with zeros beyond the edges and from column `end`
    /// on.
    void start(const LocalMatrix<T>& to, const GemmIndex& first, const Val<int>& end,
               Portion portion = {}) const {
      if (is_held() && portion.index != 0) return;
      const MatrixInput<T>& source = loader_.source_;
      const auto left = oriented(source.rows(f_) - first.row, min(end, source.columns(f_)) - first.column);
      const Val<int> lines_left = left.first - share_.line(), places_left = left.second - share_.place();
      const auto distance = [&](const Val<int>& lines, const Val<int>& places) {
        const auto [rows, columns] = oriented(lines, places);
        return source.distance(f_, rows, columns);
      };
      const auto from = source.address(f_, first) + distance(share_.line(), share_.place());
      const auto copy = [&](const Val<int>& turn, const Val<int>& lines, const Val<int>& places) {
        // Written so, the runs at one place share all but a comparison with a constant.
        const Val<bool> exists =
            loader_.has_edges_ ? lines < select(places < places_left, lines_left, 0) : first.column < end;
        const auto address = from + distance(lines, places);
        if (!is_held()) return copy_async(k_, mine(to, lines, places), address, exists, run());
        if (chunks_)
          (*chunks_)[turn] = select(exists, *address.template reinterpret<Chunk>(), Val<Chunk>(0U));
        if (elements_) (*elements_)[turn] = select(exists, *address, Val<T>(T{}));
      };
      share_.each(copy, is_held() ? Portion() : portion);
    }

    /// Stores what went through registers. The tile is whole after the next `await_copies`.
    void finish(const LocalMatrix<T>& to) const {
      if (!is_held()) return;
      share_.each([&](const Val<int>& turn, const Val<int>& lines, const Val<int>& places) {
        if (chunks_) *mine(to, lines, places).template reinterpret<Chunk>() = (*chunks_)[turn];
        if (elements_) *mine(to, lines, places) = (*elements_)[turn];
      });
    }

   private:
    [[nodiscard]] int run() const { return loader_.in_chunks_ ? copy_width<T> : 1; }
    [[nodiscard]] bool is_held() const { return chunks_ || elements_; }

    /// Turns rows and columns into lines and places, and back.
    [[nodiscard]] std::pair<Val<int>, Val<int>> oriented(const Val<int>& x, const Val<int>& y) const {
      return {loader_.along_rows_ ? x : y, loader_.along_rows_ ? y : x};
    }

    [[nodiscard]] Local<T> mine(const LocalMatrix<T>& tile, const Val<int>& lines,
                                const Val<int>& places) const {
      return (loader_.along_rows_ ? tile : tile.transposed())
          .at(share_.line(), share_.place(), lines, places);
    }

    Frame& f_;
    Builder& k_;
    const TileLoader& loader_;
    TileShare share_;
    std::optional<Private<Chunk>> chunks_;
    std::optional<Private<T>> elements_;
  };

 private:
  /// The elements of one stage.
  [[nodiscard]] int size() const { return pitch_ * (keeps_rows_ ? width_ : depth_); }

  MatrixInput<T> source_;
  int width_;
  int depth_;
  bool in_chunks_;  ///< Whether it moves 16 bytes at a time, and not single elements.
  bool has_edges_;
  bool along_rows_;
  bool keeps_rows_;
  bool is_swizzled_;  ///< Else it is padded, which costs `half` a tenth of its speed.
  int pitch_;
};

}  // namespace kiln::detail::product
