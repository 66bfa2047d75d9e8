// Work on whole vectors that the solvers and the preconditioners share.
#pragma once

#include <kiln/array/fuse.hpp>
#include <kiln/linalg/linear_operator.hpp>
#include <kiln/linalg/numbers.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <string>
#include <tuple>
#include <vector>

namespace kiln::detail::linalg::krylov {

template <class T>
inline constexpr RealPart<T> epsilon = std::numeric_limits<RealPart<T>>::epsilon();

template <class X>
auto squared(const X& x) {
  if constexpr (has_real_elements<X>) {
    return x * x;
  } else {
    return norm(x);
  }
}

/// Gives flat vectors the shape of an operator's result, which for a stencil is that of its grid.
template <class T>
class Shaped {
 public:
  static constexpr std::size_t rank_limit = 4;

  explicit Shaped(std::span<const std::size_t> shape) : shape_(shape) {}

  Expression<T> operator()(const Slice<const T>& vector) const {
    return with_view(vector, [](const auto& elements) { return Expression<T>(elements); });
  }
  Assignment store(const Slice<T>& vector, const Expression<T>& source) const {
    return with_view(vector, [&](const auto& elements) { return assign(elements, source); });
  }

 private:
  auto with_view(const auto& vector, const auto& use) const {
    if (shape_.size() == 2) return use(view(vector, {shape_[0], shape_[1]}));
    if (shape_.size() == 3) return use(view(vector, {shape_[0], shape_[1], shape_[2]}));
    if (shape_.size() == 4) return use(view(vector, {shape_[0], shape_[1], shape_[2], shape_[3]}));
    return use(vector);
  }

  std::span<const std::size_t> shape_;
};

/// Throws unless `a` has these sizes, or is a callable, which has none.
template <class T>
void require_shape(const Operator<T>& a, const char* name, std::size_t rows, std::size_t columns) {
  if (a.rows.value_or(rows) == rows && a.columns.value_or(columns) == columns) return;
  throw UsageError(std::string(name) + " has " + std::to_string(a.rows.value_or(rows)) + " rows and " +
                   std::to_string(a.columns.value_or(columns)) + " columns, but the vectors need " +
                   std::to_string(rows) + " and " + std::to_string(columns) + "; make the sizes agree");
}

/// `a.apply(x, y)`, with a check of what it returns.
template <class T>
std::optional<Expression<T>> checked_product(const Operator<T>& a, const Slice<const T>& x,
                                             const Slice<T>& y) {
  std::optional<Expression<T>> product = a.apply(x, y);
  if (product && product->size() != y.size()) {
    throw UsageError("an operator returned " + std::to_string(product->size()) +
                     " elements for a vector of " + std::to_string(y.size()) +
                     "; return one for each unknown");
  }
  if (product && product->shape().size() > Shaped<T>::rank_limit)
    throw UsageError(
        "an operator returned an expression of over 4 dimensions; let it take (x, y) and write y");
  return product;
}

/// Queues `y = A x`.
template <class T>
void multiply(const Operator<T>& a, const Slice<const T>& x, const Slice<T>& y) {
  if (const auto product = checked_product(a, x, y)) fuse(Shaped<T>(product->shape()).store(y, *product));
}

/// The same, and the tuple of reductions that `sums(with, y)` returns: in one launch, if `a` allows it.
template <class T>
void multiply(const Operator<T>& a, const Slice<const T>& x, const Slice<T>& y, const Slice<const T>& with,
              const auto& sums) {
  if (const auto product = checked_product(a, x, y)) {
    const Shaped<T> shaped(product->shape());
    std::apply([&](const auto&... each) { fuse(shaped.store(y, *product), each...); },
               sums(shaped(with), shaped(y)));
  } else {
    std::apply([](const auto&... each) { fuse(each...); }, sums(Expression<T>(with), Expression<T>(y)));
  }
}

/// How a kernel that is no array statement shares out a vector. Each group takes consecutive elements.
class Tiling {
 public:
  /// A work-item takes several elements, unless each needs a loop of its own.
  Tiling(const Target& target, bool elements_loop) {
    const bool is_cpu = target.kind == DeviceKind::cpu;
    if (is_cpu && !elements_loop) {
      items_ = 4096;
    } else {
      group_ = std::min<std::size_t>(is_cpu ? 64 : 256, target.max_group_size);
      items_ = elements_loop ? 1 : 4;
    }
  }

  /// Launches `body(frame, tiling)` by key. Even an empty vector gets a group, for the work on scalars.
  static void launch(Call& call, std::size_t size, bool elements_loop, const auto& body) {
    call.fit_groups([&] {
      const Tiling tiling(call.target(), elements_loop);
      call.key(tiling.group_, tiling.items_);
      const std::size_t groups = std::max<std::size_t>(parts_of(size, tiling.tile()), 1);
      call.launch_by_key(grid(groups * tiling.group_), [&](Frame& frame) {
        frame.builder().require_local_size(tiling.group_);
        body(frame, tiling);
      });
    });
  }

  /// Sets element `i` of each target to its value in `compute(i)`, for this work-item's elements.
  template <class T>
  void write(Builder& k, const std::vector<Span<T>>& targets,
             FunctionRef<std::vector<Val<T>>(const Val<std::size_t>&)> compute) const {
    // All loads come before the first store, so that a GPU waits for memory once.
    const auto process = [&](const Val<std::size_t>& first, std::size_t count) {
      std::vector<std::vector<Val<T>>> values;
      values.reserve(count);
      for (std::size_t item = 0; item < count; ++item) values.push_back(compute(first + item * group_));
      for (std::size_t item = 0; item < count; ++item) {
        for (std::size_t t = 0; t < targets.size(); ++t) targets[t][first + item * group_] = values[item][t];
      }
    };
    const Val<std::size_t> size = targets[0].size(), start = named("start", k.group_id(0) * tile());
    const Val<std::size_t> first = named("first", start + k.local_id(0));
    const auto one_by_one = [&] {
      for (auto i : k.range(first, min(start + tile(), size), group_)) process(i, 1);
    };
    if (items_ == 1) {
      k.if_(first < size, [&] { process(first, 1); });
    } else if (group_ == 1) {
      one_by_one();
    } else {
      k.if_(start + tile() <= size, [&] { process(first, items_); }).else_(one_by_one);
    }
  }

 private:
  [[nodiscard]] std::size_t tile() const { return group_ * items_; }

  std::size_t group_ = 1;
  std::size_t items_ = 1;
};

}  // namespace kiln::detail::linalg::krylov
