// Stage, a tile that a pipeline has brought to local memory.
#pragma once

#include <memory>
#include <utility>

#include <kiln/group/local_matrix.hpp>

namespace kiln {

/// A tile in local memory, from `Feed::next`. It lasts until that feed's next `next` or `release`.
template <class T>
class Stage {
 public:
  /// For Kiln's own layers. The stage lasts while `*releases` keeps its value.
  Stage(const LocalMatrix<T>& elements, int height, int width, bool has_tf32, std::shared_ptr<const int> releases)
      : matrix_(elements), rows_(height), columns_(width), is_tf32_(has_tf32), releases_(std::move(releases)),
        taken_at_(*releases_) {}

  [[nodiscard]] int rows() const { return rows_; }        ///< The number of rows.
  [[nodiscard]] int columns() const { return columns_; }  ///< The number of columns.
  [[nodiscard]] bool is_tf32() const { return is_tf32_; }  ///< Whether its feed has the option `tf32`.

  /// The same memory, with rows and columns exchanged.
  [[nodiscard]] Stage transposed() const {
    return {matrix().transposed(), columns_, rows_, is_tf32_, releases_};
  }

  /// The value of an element. So a `TeamTile` can `load` a stage.
  [[nodiscard]] Val<T> operator()(const Val<int>& row, const Val<int>& column) const {
    return *matrix().at(0, 0, row, column);
  }

  /// Where the elements are. They are only to be read.
  [[nodiscard]] const LocalMatrix<T>& matrix() const {
    if (*releases_ != taken_at_)
      detail::refuse("this stage has been given back to its feed: use it before that feed's next() or release()");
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

namespace detail::matrix {

/// Refuses factors that do not make a product of `rows` x `columns`.
void check_product(int left_rows, int left_columns, int right_rows, int right_columns, int rows, int columns);

}  // namespace detail::matrix
}  // namespace kiln
