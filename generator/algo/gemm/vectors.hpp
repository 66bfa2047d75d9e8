// The form for a matrix times a few vectors. Such a product is bound by memory, so the kernel reads the
// matrix once, in place, and in whichever direction is dense.
#pragma once

#include <kiln/algo/sizing.hpp>

#include <algorithm>
#include <optional>

#include "algo/gemm/output.hpp"
#include "algo/gemm/runs.hpp"
#include "algo/gemm/vector_policy.hpp"
#include "algo/registers.hpp"

namespace kiln::detail::product {

/// A group's tile is `rows` rows of the matrix, for `columns` vectors. Its work-items form teams of `lanes`.
/// A team has consecutive rows, and its lanes take turns along K. The loads move `Width` dense elements at
/// once.
template <class T, int Width>
class VectorKernel {
  using Sum = SumOf<T>;
  using Lanes = Runs<T, Width>;
  using Run = Lanes::Run;

 public:
  VectorKernel(Call& call, const Product<T>& product, const Matrices* partial)
      : product_(product),
        p_(product.policy),
        a_(call, product.problem.a, "matrix"),
        x_(call, product.problem.b, "vectors"),
        scheduler_(call, product.problem, p_),
        output_(call, product, partial),
        along_k_(is_dense_along_k(product.problem.a)),
        x_has_runs_(has_runs(product.problem.b, Width, p_)) {
    // On a CPU, the tests of so short a loop would take longer than its products.
    if (along_k_ && p_.group == 1 && p_.splits == 1 && product.problem.depth() <= 16)
      baked_depth_ = product.problem.depth();
    call.key(p_.group, p_.lanes, along_k_, x_has_runs_, baked_depth_);
  }

  void record(Frame& f) {
    Builder& k = f.builder();
    algo::require_tile_group(k, p_.group);
    const WorkTile work = scheduler_.work(f);
    // Neighbouring work-items read neighbouring elements.
    const auto item = p_.group > 1 ? k.local_id<int>(0) : Val<int>(0);
    const int teams = p_.group / p_.lanes;
    const Share share{
        work, k.var((along_k_ ? item / p_.lanes : item % teams) * team_rows(), "team_row"),
        k.var(along_k_ ? item % p_.lanes : item / teams, "lane"),
        baked_depth_ != 0 ? Val<int>(0) : k.var(work.begin * p_.depth, "begin"),
        baked_depth_ != 0 ? Val<int>(baked_depth_) : k.var(min(work.end * p_.depth, a_.columns(f)), "stop")};
    const int sum_count = p_.rows * p_.columns * pitch();
    if (p_.group > 1) sums_.emplace(k.local<Sum>(static_cast<std::size_t>(sum_count), "sums"));
    along_k_ ? sum_along_k(f, share) : sum_across_rows(f, share);
    if (sums_) add_up_lanes(f, *sums_, work);
  }

 private:
  /// What one work-item does.
  struct Share {
    const WorkTile& work;
    Val<int> row;  ///< Its team's first, within the tile.
    Val<int> lane;
    Val<int> begin;  ///< The group's part of K.
    Val<int> end;
  };

  [[nodiscard]] int team_rows() const { return p_.rows / (p_.group / p_.lanes); }
  /// An odd distance between the lanes of two sums avoids bank conflicts.
  [[nodiscard]] int pitch() const { return p_.lanes | 1; }

  /// The steps along K whose loads go together. A GPU needs many under way, but its registers must hold them,
  /// and the largest groups leave few to each work-item.
  [[nodiscard]] int steps_at_once(const Target& target, int runs) const {
    const int bytes = algo::prefers_small_tiles(target) || p_.group > 512 ? 96 : 192;
    return algo::elements_in(bytes, static_cast<std::size_t>(runs + p_.columns) * sizeof(Run), 16);
  }

  /// Calls `add` with batches of a lane's positions along K, and whether some of them may be `end` or beyond.
  static void in_batches(Builder& k, const Val<int>& first, const Val<int>& end, int stride, int count,
                         FunctionRef<void(const Val<int>&, bool)> add) {
    auto l = k.var(first, "l");
    k.while_([&] { return l + (count - 1) * stride < end; },
             [&] {
               add(l, false);
               l += count * stride;
             });
    if (count > 1) k.if_(l < end, [&] { add(l, true); });
  }

  /// The start of a row. Beyond the edge it is the last one, whose sums are then not stored.
  static Global<const T> row_of(Frame& f, const MatrixInput<T>& m, const Val<int>& batch, const Val<int>& row,
                                int rows = 1) {
    return m.address(f, {batch, min(row, m.rows(f) - rows), 0});
  }

  static Val<Sum> element(Frame& f, const MatrixInput<T>& m, const Global<const T>& row, const Val<int>& l) {
    auto x = f.builder().var(as<Sum>(row[m.distance(f, 0, l)]));
    if constexpr (Complex<T>) {
      if (m.matrices().conjugate) x.imag(-x.imag());
    }
    return x;
  }

  /// `Width` elements from `l` on, along the dense direction. If `is_dense` is false, that is K with a
  /// stride.
  Val<Run> run(Frame& f, const MatrixInput<T>& m, const Global<const T>& row, const Val<int>& l,
               bool is_dense = true) const {
    if constexpr (Width > 1) {
      if (is_dense)
        return f.builder().var(Lanes::load(row + m.distance(f, 0, l), p_.group > 1, m.matrices().conjugate));
    }
    return Lanes::of([&](int i) { return element(f, m, row, l + i); });
  }

  static Val<Run> repeated(const Val<Sum>& x) {
    return Lanes::of([&](int /*i*/) { return x; });
  }

  Val<Run> step(const Val<Run>& sum, const Val<Run>& a, const Val<Run>& x) const {
    if constexpr (Width == 1) {
      return product_.step(sum, a, x);
    } else {
      return Lanes::add_product(sum, a, x);
    }
  }

  /// A branch would draw the loads into it, where each would be waited for alone.
  Val<Run> step_if(Builder& k, const Val<bool>& exists, const Val<Run>& sum, const Val<Run>& a,
                   const Val<Run>& x) const {
    return k.var(select(exists, Val<Run>(k.var(step(sum, a, x))), sum));
  }

  std::vector<Global<const T>> vectors(Frame& f, const WorkTile& work) const {
    return algo::tabulate(p_.columns,
                          [&](int j) { return row_of(f, x_, work.first.batch, work.first.column + j); });
  }

  /// Hands over one lane's sum for a place in the tile.
  void put(Frame& f, const Share& share, const Val<int>& row, int column, const Val<Sum>& sum) const {
    if (!sums_) return output_.store(f, share.work, {row, column, {{sum}}});
    (*sums_)[(column * p_.rows + row) * pitch() + share.lane] = sum;
  }

  /// Dot products of a few rows at once, which share the loads of the vectors.
  void sum_along_k(Frame& f, const Share& share) const {
    Builder& k = f.builder();
    const GemmIndex& first = share.work.first;
    const int rows = std::min(team_rows(), p_.columns > 2 && sizeof(Run) > 16 ? 2 : 4);
    const auto xs = vectors(f, share.work);
    const auto runs_end = k.var(share.end - max(share.end - share.begin, 0) % Width, "runs_end");
    const auto sum_rows = [&](const Val<int>& top) { dot_rows(f, share, top, rows, xs, runs_end); };
    if (rows == team_rows()) return sum_rows(share.row);
    for (auto top : k.range(share.row, min(share.row + team_rows(), a_.rows(f) - first.row), rows))
      sum_rows(top);
  }

  /// The products of `rows` rows from `top` on with the vectors `xs`, whose whole runs stop at `runs_end`.
  void dot_rows(Frame& f, const Share& share, const Val<int>& top, int rows,
                const std::vector<Global<const T>>& xs, const Val<int>& runs_end) const {
    Builder& k = f.builder();
    const GemmIndex& first = share.work.first;
    const auto lines =
        algo::tabulate(rows, [&](int i) { return row_of(f, a_, first.batch, first.row + top + i); });
    auto sums =
        algo::tabulate(rows * p_.columns, [&](int) { return k.var(repeated(product_.zero()), "sum"); });
    const int stride = p_.lanes * Width, count = p_.group == 1 ? 1 : steps_at_once(k.target(), rows);
    const auto add_runs = [&](const Val<int>& l, bool may_end, const auto& masked) {
      const auto load = [&](const MatrixInput<T>& m, const auto& starts, bool is_dense) {
        return algo::tabulate(count, [&](int s) {
          const Val<int> at = may_end ? min(l + s * stride, runs_end - Width) : l + s * stride;
          return algo::tabulate(starts.size(),
                                [&](std::size_t i) { return masked(run(f, m, starts[i], at, is_dense)); });
        });
      };
      const auto x = load(x_, xs, x_has_runs_), a = load(a_, lines, true);
      for (std::size_t s = 0; s < x.size(); ++s) {
        const Val<bool> exists = may_end ? l + static_cast<int>(s) * stride < runs_end : Val<bool>(true);
        for (std::size_t i = 0; i < sums.size(); ++i)
          sums[i] = step_if(k, exists, sums[i], a[s][i / xs.size()], x[s][i % xs.size()]);
      }
    };
    const auto whole = [](const Val<Run>& x) { return x; };
    if (p_.group == 1) {
      for (auto l : k.range(share.begin, runs_end, Width).unroll(baked_depth_ != 0 ? 4 : 1))
        add_runs(l, false, whole);
    } else {
      in_batches(k, share.begin + share.lane * Width, runs_end, stride, count,
                 [&](const Val<int>& l, bool may_end) { add_runs(l, may_end, whole); });
    }
    if constexpr (Width > 1) {
      // Teams have only whole runs. Elsewhere the last one moves back, and leaves out what it repeats.
      if (p_.group == 1) {
        k.if_(runs_end < share.end, [&] {
          add_runs(share.end - Width, false, [&](const Val<Run>& x) {
            return k.var(Lanes::without_first(x, runs_end + Width - share.end));
          });
        });
      }
    }
    for (int i = 0; i < rows * p_.columns; ++i)
      put(f, share, top + i / p_.columns, i % p_.columns,
          k.var(Lanes::total(sums[static_cast<std::size_t>(i)]), "total"));
  }

  /// Adds multiples of a few columns at once to the sums of the team's rows.
  void sum_across_rows(Frame& f, const Share& share) const {
    Builder& k = f.builder();
    const GemmIndex& first = share.work.first;
    const int most = team_rows() / Width;
    const auto xs = vectors(f, share.work);
    const auto top = k.var(first.row + share.row, "top");
    const auto sums = k.array<Run>(static_cast<std::size_t>(most) * xs.size(), "runs");
    // A GPU keeps the sums in registers only if their subscripts are constants.
    const auto each_run = [&](const auto& visit) {
      if (p_.group == 1) {
        for (auto u : k.range(0, min((a_.rows(f) - top + (Width - 1)) / Width, most))) visit(u);
      } else {
        for (int u = 0; u < most; ++u) visit(Val<int>(u));
      }
    };
    const int on_cpu = p_.columns * sizeof(Sum) > 8 ? 4 : 8;
    const int count = p_.group == 1 ? on_cpu : steps_at_once(k.target(), most);
    const auto add_columns = [&](const Val<int>& l, bool may_end) {
      const auto at = [&](int s) -> Val<int> {
        return may_end ? min(l + s * p_.lanes, share.end - 1) : l + s * p_.lanes;
      };
      const auto x = algo::tabulate(count * p_.columns, [&](int i) {
        return k.var(
            repeated(element(f, x_, xs[static_cast<std::size_t>(i % p_.columns)], at(i / p_.columns))));
      });
      each_run([&](const Val<int>& u) {
        // A run that would pass the last row moves back, and repeats some rows of the run before it.
        const auto line = row_of(f, a_, first.batch, top + u * Width, Width);
        const auto a = algo::tabulate(count, [&](int i) { return run(f, a_, line, at(i)); });
        for (std::size_t j = 0; j < xs.size(); ++j) {
          auto sum = k.var(sums[u * p_.columns + static_cast<int>(j)]);
          for (std::size_t i = 0; i < a.size(); ++i) {
            const Val<bool> exists =
                may_end ? l + static_cast<int>(i) * p_.lanes < share.end : Val<bool>(true);
            sum = step_if(k, exists, sum, a[i], x[i * xs.size() + j]);
          }
          sums[u * p_.columns + static_cast<int>(j)] = sum;
        }
      });
    };

    each_run([&](const Val<int>& u) {
      for (int j = 0; j < p_.columns; ++j) sums[u * p_.columns + j] = repeated(product_.zero());
    });
    in_batches(k, share.begin + share.lane, share.end, p_.lanes, count, add_columns);

    each_run([&](const Val<int>& u) {
      for (int j = 0; j < p_.columns; ++j)
        put_run(f, share, share.row + u * Width, j, sums + (u * p_.columns + j));
    });
  }

  /// Hands over the sums of the rows from `row` on, without those that a run has repeated.
  void put_run(Frame& f, const Share& share, const Val<int>& row, int column,
               const Private<Run>& sums) const {
    if (p_.group > 1) {
      for (int w = 0; w < Width; ++w) put(f, share, row + w, column, Lanes::element(Val<Run>(*sums), w));
      return;
    }
    const auto skipped = max(share.work.first.row + row + Width - a_.rows(f), 0);
    for (auto w : f.builder().range(skipped, Width))
      put(f, share, row + w - skipped, column, sums.template reinterpret<Sum>()[w]);
  }

  /// Each round leaves a sixteenth of the lanes' sums.
  void add_up_lanes(Frame& f, const Local<Sum>& sums, const WorkTile& work) const {
    Builder& k = f.builder();
    for (int lanes = p_.lanes, left = 0; left != 1; lanes = left) {
      left = std::max(lanes / 16, 1);
      k.barrier();
      for (auto i : k.range(k.local_id<int>(0), p_.rows * p_.columns * left, p_.group)) {
        const auto place = i / left;
        const auto first = sums + (place * pitch() + i % left);
        auto sum = k.var(*first, "sum");
        for (int lane = left; lane < lanes; lane += left) sum = product_.add(sum, first[lane]);
        if (left == 1) output_.store(f, work, {place % p_.rows, place / p_.rows, {{sum}}});
        if (left != 1) *first = sum;
      }
    }
  }

  const Product<T>& product_;
  const GemmPolicy& p_;
  MatrixInput<T> a_, x_;
  TileScheduler scheduler_;
  SumDestination<T> output_;
  bool along_k_;
  bool x_has_runs_;
  int baked_depth_ = 0;
  std::optional<Local<Sum>> sums_;  ///< Every lane's, unless the work-item is alone.
};

template <class T, int Width>
void launch_vector_kernel(const Product<T>& product, const Matrices* partial) {
  const GemmPolicy& p = product.policy;
  Call call = product.call("gemm_vectors");
  VectorKernel<T, Width> kernel(call, product, partial);
  call.launch_by_key(grid(product.problem.parts(p) * p.group), [&](Frame& f) { kernel.record(f); });
}

template <class T>
void multiply_vectors(const Product<T>& product, const Matrices* partial) {
  constexpr int narrow = 16 / sizeof(SumOf<T>);
  const int width = run_width(product.problem.a, product.traits, product.policy);
  if (width == 4 * narrow) return launch_vector_kernel<T, 4 * narrow>(product, partial);
  if (width == narrow) return launch_vector_kernel<T, narrow>(product, partial);
  launch_vector_kernel<T, 1>(product, partial);
}

}  // namespace kiln::detail::product
