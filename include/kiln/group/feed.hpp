// Feed, from which a pipeline's body takes tiles, and Stage, one such tile in local memory.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>

#include <kiln/group/local_matrix.hpp>
#include <kiln/ir/function_ref.hpp>
#include <kiln/lang/builder.hpp>
#include <kiln/lang/complex.hpp>

namespace kiln {

/// Where each tile of a `TileRun` lies from the one before.
enum class Direction : std::uint8_t {
  down,    ///< Below it.
  across,  ///< On its right.
};

/// How a tile lies in local memory, where the teams copy it. The tensor copy engine always swizzles.
enum class StageLayout : std::uint8_t {
  swizzled,  ///< Row by row, as a `swizzled` matrix. It suits `half` and `bfloat16` on tensor cores.
  rows,      ///< Row by row, with padding after each.
  columns,   ///< Column by column, with padding after each. The elements are turned as they come, one by one.
};

/// What is known of a feed's view while recording, which decides how the teams copy it.
enum class Alignment : std::uint8_t {
  unknown,   ///< The kernel tests for `chunks`, and else takes a slow loop.
  chunks,    ///< A promise that rows are dense, and start and end at multiples of 16 bytes.
  elements,  ///< Any strides: single elements are copied, in unrolled code that overlaps the products.
};

/// The tiles of a feed.
struct FeedOptions {
  int rows;        ///< Of a tile: a multiple of 8, up to 256.
  int columns;     ///< Of a tile: a multiple of 16 bytes. If swizzled, they take room in units of 128.
  int stages = 2;  ///< The most tiles in local memory at once, from 1 to 16.
  Direction direction = Direction::down;  ///< In which its runs go.
  bool tf32 = false;  ///< Whether `float` may be rounded to 11 significant bits, which `wgmma` needs.
  StageLayout layout = StageLayout::swizzled;  ///< Of a tile in local memory.
  int padding_bytes = 16;                      ///< For the layouts that have it: a multiple of 16, up to 128.
  Alignment alignment = Alignment::unknown;    ///< Checked mode tests a promise.
  bool whole_tiles = false;  ///< A promise that no run leaves the view, which checked mode tests.
  bool conjugate = false;    ///< Whether its stages give the conjugates of complex elements.
};

/// What a feed can bring: real and complex numbers.
template <class T>
concept FeedElement = (detail::Number<T> && !std::same_as<T, bool>) || detail::Complex<T>;

namespace detail::pipeline {

class Ring;
using StageAddress = Local<std::uint8_t>;

/// Where the elements of a stage are, in the terms of a `LocalMatrix`.
struct StageForm {
  int row_stride;
  int column_stride;
  int panel_stride;
  bool swizzled;
  bool is_for_engine;  ///< Whether it is in one of Hopper's rings, which alone `wgmma` can read.
  int bytes;

  template <class T>
  [[nodiscard]] LocalMatrix<T> matrix_at(const StageAddress& address, bool conjugate = false) const {
    return {address.reinterpret<T>(), row_stride, column_stride, swizzled, conjugate, panel_stride};
  }
};

const StageForm& form_of(const Ring& ring);

/// Waits for the ring's next tile.
StageAddress take(Ring& ring, const Where& where);
void release(Ring& ring, const Where& where);
std::shared_ptr<const int> releases_of(const Ring& ring);

/// A tile of each of two rings. Its user calls `copy` for each of the `portions` of later tiles' copies.
struct Pair {
  StageAddress left;
  StageAddress right;
  Val<int> number;
  int portions;
  FunctionRef<void(int portion)> copy;
};

struct PairWork {
  FunctionRef<void(const Pair&)> use;
  FunctionRef<void()> finish;  ///< Follows the last use.
  int slices = 1;              ///< The most portions that a use takes.
  /// Whether a use goes on until the next, or `finish`, has ended. That takes Hopper's rings, of two stages
  /// or more.
  bool overlaps = false;
};

/// Does the work for each pair of the tiles that the job has left in both rings.
void take_pairs(Ring& a, Ring& b, const PairWork& work, const Where& where);

}  // namespace detail::pipeline

/// A tile in local memory, from `Feed::next`. It lasts until that feed's next `next` or `release`.
template <class T>
class Stage {
 public:
  /// For Kiln's own layers. The stage lasts while `*releases` keeps its value.
  Stage(const LocalMatrix<T>& elements, int height, int width, bool has_tf32, bool is_for_engine,
        std::shared_ptr<const int> releases)
      : matrix_(elements),
        rows_(height),
        columns_(width),
        is_tf32_(has_tf32),
        is_for_engine_(is_for_engine),
        releases_(std::move(releases)),
        taken_at_(*releases_) {}

  [[nodiscard]] int rows() const { return rows_; }         ///< The number of rows.
  [[nodiscard]] int columns() const { return columns_; }   ///< The number of columns.
  [[nodiscard]] bool is_tf32() const { return is_tf32_; }  ///< Whether its feed has the option `tf32`.

  /// The same memory, with rows and columns exchanged.
  [[nodiscard]] Stage transposed() const {
    return {matrix().transposed(), columns_, rows_, is_tf32_, is_for_engine_, releases_};
  }

  /// The value of an element, whose place checked mode tests. So a `TeamTile` can `load` a stage.
  [[nodiscard]] Val<T> operator()(const Val<int>& row, const Val<int>& column,
                                  detail::Where where = detail::Where::current()) const {
    Builder k(detail::Value::need_recorder({detail::Access::of(matrix_.data)}));
    const auto i = k.checked_index(row, rows_, "a stage's rows", where);
    Val<T> x = *matrix().at(0, 0, i, k.checked_index(column, columns_, "a stage's columns", where));
    if constexpr (detail::Complex<T>) {
      if (matrix_.conjugate) x.imag(-x.imag());
    }
    return x;
  }

  /// Where the elements are. They are only to be read.
  [[nodiscard]] const LocalMatrix<T>& matrix() const {
    if (*releases_ != taken_at_)
      detail::refuse(
          "this stage has been given back to its feed: use it before that feed's next() or release()");
    return matrix_;
  }

 private:
  template <class>
  friend class MatrixTile;

  LocalMatrix<T> matrix_;
  int rows_;
  int columns_;
  bool is_tf32_;
  bool is_for_engine_;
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

  [[nodiscard]] const detail::pipeline::StageForm& form() const { return detail::pipeline::form_of(*ring_); }

  [[nodiscard]] Stage<T> stage_at(const detail::pipeline::StageAddress& address) const {
    const Stage<T> stage(form().template matrix_at<T>(address, options_.conjugate), options_.rows,
                         options_.columns, options_.tf32, form().is_for_engine,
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
