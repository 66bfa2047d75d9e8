// Adds a factor to a pipeline, with the options that suit its layout and its readers.
#pragma once

#include <kiln/group/pipeline.hpp>

#include "algo/gemm/operands.hpp"
#include "algo/gemm/pipeline_policy.hpp"
#include "group/ring.hpp"

namespace kiln::detail::product {

/// No factor has more matrices, or more panels.
inline constexpr int most_matrices = 1 << 30;

/// A factor's feed, whose tiles have `width` rows of the factor. It is read along its dense side.
template <class T>
class FactorFeed {
 public:
  /// Teams read `team_width` of a tile's rows. If that is 0, one tile is to be copied on by columns.
  FactorFeed(Call& call, const Product<T>& product, const Matrices& m, int width, int team_width,
             const char* name)
      : width_(width),
        by_rows_(product.policy.form == GemmForm::pipeline
                     ? is_read_by_rows(m)
                     : m.panel == 0 && m.column_stride == 1 && !m.transposed().has_whole_runs(copy_width<T>)),
        source_(call, by_rows_ || m.panel != 0 ? m : m.transposed(), name),
        options_{.rows = by_rows_ ? width : product.policy.depth,
                 .columns = by_rows_ ? product.policy.depth : width,
                 .stages = team_width != 0 ? product.policy.stages : 1,
                 .direction = by_rows_ ? Direction::across : Direction::down,
                 .tf32 = std::same_as<T, float> && product.traits.on_tensor_cores,
                 .conjugate = m.conjugate} {
    if (product.policy.form == GemmForm::groups) specialize(product, m, team_width);
    call.key(width, by_rows_, options_.layout, options_.alignment, options_.whole_tiles);
  }

  /// The local memory that it takes in the form `groups`.
  [[nodiscard]] int bytes() const {
    return pipeline::ring_bytes(pipeline::stage_form(options_, sizeof(T), false), options_.stages);
  }

  /// `run_of(job)` gives a run across the factor's own rows and columns. It stays below `batches`.
  [[nodiscard]] Feed<T> add_to(Pipeline& pipeline, const Frame& f, const Val<int>& batches,
                               const auto& run_of) const {
    const Feed<T> feed =
        pipeline.feed(source_.view(f, batches), options_, [this, &f, run_of](const Val<int>& job) {
          const TileRun run = run_of(job);
          if (source_.matrices().panel != 0)
            return TileRun{source_.first_panel(f, run.matrix) + run.row, run.column, 0, run.count};
          return by_rows_ ? run : TileRun{run.matrix, run.column, run.row, run.count};
        });
    return by_rows_ ? feed : feed.transposed();
  }

 private:
  /// The teams copy faster with a kernel for each kind of factor. The engine gains nothing from that.
  void specialize(const Product<T>& product, const Matrices& m, int team_width) {
    const ElementTraits& traits = product.traits;
    const int depth = product.policy.depth;
    const bool in_chunks =
        team_width != 0 ? traits.moves_in_chunks(m) : m.transposed().has_whole_runs(copy_width<T>);
    const bool keeps_rows = by_rows_ && team_width != 0 && traits.reads_rows();
    // Padding costs `half` a tenth of its speed.
    if (!ShortFloat<T> || team_width == 0 || (keeps_rows ? depth : team_width) % 64 != 0)
      options_.layout = by_rows_ && !keeps_rows ? StageLayout::columns : StageLayout::rows;
    options_.padding_bytes = (keeps_rows ? traits.row_padding() : traits.padding()) * int{sizeof(T)};
    options_.alignment = in_chunks ? Alignment::chunks : Alignment::elements;
    options_.whole_tiles = in_chunks && m.rows % width_ == 0 && m.columns % depth == 0;
  }

  int width_;
  bool by_rows_;
  MatrixInput<T> source_;
  FeedOptions options_;
};

}  // namespace kiln::detail::product
