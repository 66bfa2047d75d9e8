// The form for a matrix times a few vectors. Such a product is bound by memory, so the kernel reads the
// matrix once, in place, and in whichever direction is dense.
#pragma once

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

  /// A GPU needs many loads under way, but no more than its registers hold.
  [[nodiscard]] int unrolled(const Target& target) const {
    if (p_.group == 1) return baked_depth_ != 0 ? 4 : 1;
    return p_.columns > 2 && algo::prefers_small_tiles(target) ? 2 : 4;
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

  std::vector<Global<const T>> vectors(Frame& f, const WorkTile& work) const {
    return algo::tabulate(p_.columns,
                          [&](int j) { return row_of(f, x_, work.first.batch, work.first.column + j); });
  }

  /// Hands over one lane's sum for a place in the tile.
  void put(Frame& f, const Share& share, const Val<int>& row, int column, const Val<Sum>& sum) const {
    if (!sums_) return output_.store(f, {{output_.place(share.work, row, column), sum}});
    (*sums_)[(column * p_.rows + row) * pitch() + share.lane] = sum;
  }

  /// Dot products of a few rows at once, which share the loads of the vectors.
  void sum_along_k(Frame& f, const Share& share) const {
    Builder& k = f.builder();
    const GemmIndex& first = share.work.first;
    const int rows = std::min(team_rows(), p_.columns > 2 && sizeof(Run) > 16 ? 2 : 4);
    const auto xs = vectors(f, share.work);
    const auto runs_end = k.var(share.end - max(share.end - share.begin, 0) % Width, "runs_end");
    const auto sum_rows = [&](const Val<int>& top) {
      const auto lines =
          algo::tabulate(rows, [&](int i) { return row_of(f, a_, first.batch, first.row + top + i); });
      auto sums =
          algo::tabulate(rows * p_.columns, [&](int) { return k.var(repeated(product_.zero()), "sum"); });
      const auto add_runs = [&](const Val<int>& l, const auto& masked) {
        const auto x = algo::tabulate(
            xs.size(), [&](std::size_t j) { return masked(run(f, x_, xs[j], l, x_has_runs_)); });
        for (std::size_t i = 0; i < lines.size(); ++i) {
          const auto a = masked(run(f, a_, lines[i], l));
          for (std::size_t j = 0; j < x.size(); ++j)
            sums[i * x.size() + j] = step(sums[i * x.size() + j], a, x[j]);
        }
      };
      for (auto l :
           k.range(share.begin + share.lane * Width, runs_end, p_.lanes * Width).unroll(unrolled(k.target())))
        add_runs(l, [](const Val<Run>& x) { return x; });
      if constexpr (Width > 1) {
        // Teams have only whole runs. Elsewhere the last one moves back, and leaves out what it repeats.
        if (p_.group == 1) {
          k.if_(runs_end < share.end, [&] {
            add_runs(share.end - Width, [&](const Val<Run>& x) {
              return k.var(Lanes::without_first(x, runs_end + Width - share.end));
            });
          });
        }
      }
      for (int i = 0; i < rows * p_.columns; ++i)
        put(f, share, top + i / p_.columns, i % p_.columns,
            k.var(Lanes::total(sums[static_cast<std::size_t>(i)]), "total"));
    };
    if (rows == team_rows()) return sum_rows(share.row);
    for (auto top : k.range(share.row, min(share.row + team_rows(), a_.rows(f) - first.row), rows))
      sum_rows(top);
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
    const auto add_columns = [&](const Val<int>& l, int count) {
      const auto x = algo::tabulate(count * p_.columns, [&](int i) {
        return k.var(repeated(
            element(f, x_, xs[static_cast<std::size_t>(i % p_.columns)], l + i / p_.columns * p_.lanes)));
      });
      each_run([&](const Val<int>& u) {
        // A run that would pass the last row moves back, and repeats some rows of the run before it.
        const auto line = row_of(f, a_, first.batch, top + u * Width, Width);
        const auto a = algo::tabulate(count, [&](int i) { return run(f, a_, line, l + i * p_.lanes); });
        for (std::size_t j = 0; j < xs.size(); ++j) {
          auto sum = k.var(sums[u * p_.columns + static_cast<int>(j)]);
          for (std::size_t i = 0; i < a.size(); ++i) sum = step(sum, a[i], x[i * xs.size() + j]);
          sums[u * p_.columns + static_cast<int>(j)] = sum;
        }
      });
    };

    each_run([&](const Val<int>& u) {
      for (int j = 0; j < p_.columns; ++j) sums[u * p_.columns + j] = repeated(product_.zero());
    });
    const int at_once = p_.columns * sizeof(Sum) > 8 ? 4 : 8;
    auto l = k.var(share.begin + share.lane, "l");
    k.while_([&] { return l + (at_once - 1) * p_.lanes < share.end; },
             [&] {
               add_columns(l, at_once);
               l += at_once * p_.lanes;
             });
    for (auto rest : k.range(l, share.end, p_.lanes)) add_columns(rest, 1);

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

  void add_up_lanes(Frame& f, const Local<Sum>& sums, const WorkTile& work) const {
    Builder& k = f.builder();
    k.barrier();
    for (auto place : k.range(k.local_id<int>(0), p_.rows * p_.columns, p_.group)) {
      auto sum = k.var(sums[place * pitch()], "sum");
      for (auto lane : k.range(1, p_.lanes)) sum = product_.add(sum, sums[place * pitch() + lane]);
      output_.store(f, {{output_.place(work, place % p_.rows, place / p_.rows), sum}});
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
  call.launch_by_key(grid(product.problem.tiles(p) * p.splits * p.group),
                     [&](Frame& f) { kernel.record(f); });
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
