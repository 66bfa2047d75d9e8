// Feed, from which a pipeline's body takes tiles, and Stage, one such tile in local memory.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>

#include <kiln/group/local_matrix.hpp>
#include <kiln/ir/function_ref.hpp>
#include <kiln/lang/builder.hpp>

namespace kiln {

/// Where each tile of a `TileRun` lies from the one before.
enum class Direction : std::uint8_t {
  down,    ///< Below it.
  across,  ///< On its right.
};

/// The tiles of a feed.
struct FeedOptions {
  int rows;        ///< Of a tile: a multiple of 8, up to 256.
  int columns;     ///< Of a tile: a multiple of 16 bytes. They take room in units of 128.
  int stages = 2;  ///< The most tiles in local memory at once, from 1 to 16.
  Direction direction = Direction::down;  ///< In which its runs go.
  bool tf32 = false;  ///< Whether `float` may be rounded to 11 significant bits, which `wgmma` needs.
};

/// What a feed can bring: numbers of 1, 2, 4 or 8 bytes.
template <class T>
concept FeedElement = detail::Number<T> && !std::same_as<T, bool>;

namespace detail::pipeline {

class Ring;
using StageAddress = Local<std::uint8_t>;

/// Waits for the ring's next tile.
StageAddress take(Ring& ring, const Where& where);
void release(Ring& ring, const Where& where);
std::shared_ptr<const int> releases_of(const Ring& ring);

/// Calls `use` for each pair of the tiles that the job has left in both rings. With a `finish`, each use may
/// go on until the next one, or `finish`, has ended. That takes Hopper's rings, of two stages or more.
void take_pairs(Ring& a, Ring& b, FunctionRef<void(const StageAddress&, const StageAddress&)> use,
                const FunctionRef<void()>* finish, const Where& where);

}  // namespace detail::pipeline

/// A tile in local memory, from `Feed::next`. It lasts until that feed's next `next` or `release`.
template <class T>
class Stage {
 public:
  /// For Kiln's own layers. The stage lasts while `*releases` keeps its value.
  Stage(const LocalMatrix<T>& elements, int height, int width, bool has_tf32,
        std::shared_ptr<const int> releases)
      : matrix_(elements),
        rows_(height),
        columns_(width),
        is_tf32_(has_tf32),
        releases_(std::move(releases)),
        taken_at_(*releases_) {}

  [[nodiscard]] int rows() const { return rows_; }         ///< The number of rows.
  [[nodiscard]] int columns() const { return columns_; }   ///< The number of columns.
  [[nodiscard]] bool is_tf32() const { return is_tf32_; }  ///< Whether its feed has the option `tf32`.

  /// The same memory, with rows and columns exchanged.
  [[nodiscard]] Stage transposed() const {
    return {matrix().transposed(), columns_, rows_, is_tf32_, releases_};
  }

  /// The value of an element, whose place checked mode tests. So a `TeamTile` can `load` a stage.
  [[nodiscard]] Val<T> operator()(const Val<int>& row, const Val<int>& column,
                                  detail::Where where = detail::Where::current()) const {
    Builder k(detail::Value::need_recorder({detail::Access::of(matrix_.data)}));
    const auto i = k.checked_index(row, rows_, "a stage's rows", where);
    return *matrix().at(0, 0, i, k.checked_index(column, columns_, "a stage's columns", where));
  }

  /// Where the elements are. They are only to be read.
  [[nodiscard]] const LocalMatrix<T>& matrix() const {
    if (*releases_ != taken_at_)
      detail::refuse(
          "this stage has been given back to its feed: use it before that feed's next() or release()");
    return matrix_;
  }

 private:
  LocalMatrix<T> matrix_;
  int rows_;
  int columns_;
  bool is_tf32_;
  std::shared_ptr<const int> releases_;
  int taken_at_;
};

/// The tiles of one view, in the order in which a pipeline's body takes them. The whole group makes each
/// call.
template <FeedElement T>
class Feed {
 public:
  /// Waits for the job's next tile, and gives the one before back. Elements beyond the view's edges are 0.
  [[nodiscard]] Stage<T> next(detail::Where where = detail::Where::current()) const {
    return stage_at(detail::pipeline::take(*ring_, where));
  }

  /// Gives the last tile back early, so that its stage can be filled again sooner.
  void release(detail::Where where = detail::Where::current()) const {
    detail::pipeline::release(*ring_, where);
  }

  /// The same feed, with the rows and columns of each tile exchanged.
  [[nodiscard]] Feed transposed() const { return {ring_, options_, !is_transposed_}; }

 private:
  friend class Pipeline;
  template <class>
  friend class MatrixTile;

  Feed(std::shared_ptr<detail::pipeline::Ring> ring, const FeedOptions& options, bool is_transposed = false)
      : ring_(std::move(ring)), options_(options), is_transposed_(is_transposed) {}

  [[nodiscard]] Stage<T> stage_at(const detail::pipeline::StageAddress& address) const {
    constexpr int span = 128 / sizeof(T);
    const Stage<T> stage({address.reinterpret<T>(), span, 1, true, false, options_.rows * span},
                         options_.rows, options_.columns, options_.tf32,
                         detail::pipeline::releases_of(*ring_));
    return is_transposed_ ? stage.transposed() : stage;
  }

  std::shared_ptr<detail::pipeline::Ring> ring_;
  FeedOptions options_;
  bool is_transposed_;
};

namespace detail::matrix {

/// Refuses factors that do not make a product of `rows` x `columns`.
void check_product(int left_rows, int left_columns, int right_rows, int right_columns, int rows, int columns);

}  // namespace detail::matrix
}  // namespace kiln
