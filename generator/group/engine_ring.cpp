// Hopper's ring. One team has the tensor copy engine fill it, and two `mbarrier`s guard each stage.
#include <string>

#include "group/ring.hpp"
#include "group/tensor_maps.hpp"
#include "group/tile_copier.hpp"
#include "io/text.hpp"

namespace kiln::detail::pipeline {
namespace {

/// A place in the ring: a stage, and the parity of the passes around it.
struct Turn {
  Val<int> stage;
  Val<int> parity;

  void advance(int stages) {
    const Val<bool> wraps = stage == stages - 1;
    parity ^= select(wraps, 1, 0);
    stage = select(wraps, 0, stage + 1);
  }
};

/// How much of a tile is inside its matrix, and how many tiles of its run, from it on, are cut alike.
struct Cut {
  Val<int> rows;
  Val<int> panels;
  Val<int> tiles;
};

class EngineRing final : public Ring {
 public:
  /// `header` has room for the draft of a tensor map, and after it for the barriers.
  EngineRing(Builder& k, const Jobs& jobs, RingShape shape, const Local<std::uint8_t>& stages,
             const Local<std::uint64_t>& header, int teams)
      : Ring(k, std::move(shape)),
        jobs_(jobs),
        header_(header),
        lane_(k.local_id<int>(0) & 31),
        turn_{k.var(0), k.var(0)} {
    stages_ = std::make_unique<StageAddress>(stages);
    const Val<int> item = k.local_id<int>(0);
    k.if_(item < shape_.options.stages, [&] {
      ptx(k,
          join("mbarrier.init.shared::cta.b64 [%0], 1; mbarrier.init.shared::cta.b64 [%1], ", teams,
               "; fence.proxy.async.shared::cta;"),
          full(item), empty(item));
    });
  }

  void produce() override {
    if (shape_.source.element_bytes == 16) return produce_by_lanes();
    k_.if_(is_aligned(shape_.source) && TensorMaps::can_describe(shape_.source), [&] {
        produce_by_engine();
      }).else_([&] { produce_by_lanes(); });
  }

 private:
  [[nodiscard]] Local<std::uint64_t> full(const Val<int>& index) const { return header_ + 16 + index; }
  [[nodiscard]] Local<std::uint64_t> empty(const Val<int>& index) const { return header_ + 32 + index; }

  /// The elements in a line of a panel.
  [[nodiscard]] int span() const { return line_bytes / shape_.source.element_bytes; }

  void await(const Local<std::uint64_t>& barrier, const Val<int>& parity) const {
    ptx(k_, "{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra again; }",
        barrier, parity);
  }

  /// OpenCL cannot cancel a kernel. So if a driver loses a copy, this ends the kernel after 20 seconds.
  void await_tile(const Val<int>& index) const {
    const char* const test = "mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @p bra done; ";
    ptx(k_,
        join("{ .reg .pred p; .reg .u64 end, now; ", test,
             "mov.u64 end, %%globaltimer; add.u64 end, end, 20000000000; again: ", test,
             "mov.u64 now, %%globaltimer; setp.lt.u64 p, now, end; @p bra again; trap; done: }"),
        full(index), turn_.parity);
  }

  /// The team arrives once, after all its lanes.
  void arrive(const Local<std::uint64_t>& barrier) const {
    ptx(k_,
        "{ .reg .pred p; bar.warp.sync -1; setp.eq.s32 p, %1, 0; @p mbarrier.arrive.shared::cta.b64 _, [%0]; "
        "}",
        barrier, lane_);
  }

  Val<int> wait() override {
    const auto index = k_.var(turn_.stage);
    await_tile(index);
    turn_.advance(shape_.options.stages);
    return index;
  }

  void give_back(const Val<int>& index) override { arrive(empty(index)); }

  /// Calls `fill` for the first `count` tiles of `run`, each once the teams have given its stage back.
  void fill_tiles(TileRun& run, const Val<int>& count, Turn& turn, FunctionRef<void()> fill) const {
    for ([[maybe_unused]] auto tile : k_.range(0, count).unroll(1)) {
      await(empty(turn.stage), turn.parity ^ 1);
      fill();
      advance(run);
      turn.advance(shape_.options.stages);
    }
  }

  [[nodiscard]] Cut cut_of(const TileRun& run) const {
    const FeedOptions& options = shape_.options;
    const auto extent = [&](std::size_t d) { return cast<int>(shape_.source.extents[d]); };
    const auto rows = extent(1) - run.row * options.rows, columns = extent(2) - run.column * options.columns;
    const Val<bool> exists =
        (run.matrix | run.row | run.column) >= 0 && run.matrix < extent(0) && rows > 0 && columns > 0;
    const auto whole = options.direction == Direction::down ? rows / options.rows : columns / options.columns;
    return {k_.var(select(exists, min(rows, options.rows), 0), "rows"),
            k_.var(select(exists, min((columns - 1) / span() + 1, shape_.panels()), 0), "panels"),
            k_.var(select(exists, max(min(whole, run.count), 1), 1), "tiles")};
  }

  /// The engine would write zeros beyond the edges itself, but takes five times as long for such a line. So
  /// it gets only the rows and panels that are inside, and the lanes clear the rest.
  void produce_by_engine() const {
    const FeedOptions& options = shape_.options;
    TensorMaps maps(k_, shape_, header_.reinterpret<std::uint32_t>());
    Turn turn{k_.var(0), k_.var(0)};
    // A stage keeps its zeros for as long as the tiles are cut alike.
    auto last_rows = k_.var(-1), last_panels = k_.var(-1), uncleared = k_.var(0);
    for (auto round : k_.range(0, jobs_.rounds()).unroll(1)) {
      TileRun run = run_of(jobs_.of_round(round));
      k_.while_(
          [&] { return run.count > 0; },
          [&] {
            const Cut cut = cut_of(run);
            const Val<bool> is_whole = cut.rows == options.rows && cut.panels == shape_.panels();
            uncleared =
                select(is_whole, 0,
                       select(cut.rows == last_rows && cut.panels == last_panels, uncleared, options.stages));
            last_rows = cut.rows;
            last_panels = cut.panels;
            auto map = k_.var(maps.of_whole_tiles());
            k_.if_(cut.rows != options.rows && cut.rows != 0, [&] { map = maps.of_cut_tiles(cut.rows); });
            fill_tiles(run, cut.tiles, turn, [&] {
              k_.if_(uncleared > 0, [&] {
                clear_beyond(turn.stage, cut);
                uncleared -= 1;
              });
              start_copy(turn.stage, run, cut, map);
            });
          });
    }
    for ([[maybe_unused]] auto last : k_.range(0, options.stages).unroll(1)) {
      await(full(turn.stage), turn.parity ^ 1);
      turn.advance(options.stages);
    }
    maps.unlock();
  }

  /// One lane tells the stage's barrier how many bytes to expect, and asks the engine for each panel.
  void start_copy(const Val<int>& index, const TileRun& run, const Cut& cut,
                  const Val<std::uint64_t>& map) const {
    const FeedOptions& options = shape_.options;
    std::string text =
        "{ .reg .pred p, q; .reg .b32 x; elect.sync _|p, -1; @p mbarrier.arrive.expect_tx.shared::cta.b64 _, "
        "[%0], %1; ";
    for (int panel = 0; panel < shape_.panels(); ++panel) {
      text += join("setp.gt.and.s32 q, %2, ", panel, ", p; add.s32 x, %5, ", panel * span(),
                   "; @q cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%3 + ",
                   panel * options.rows * line_bytes, "], [%4, {x, %6, %7}], [%0]; ");
    }
    ptx(k_, matrix::on_sm_90a(text + "}"), full(index), cut.rows * cut.panels * line_bytes, cut.panels,
        stage(index), map, run.column * options.columns, run.row * options.rows, run.matrix);
  }

  void clear_beyond(const Val<int>& index, const Cut& cut) const {
    const int chunks = shape_.options.rows * line_bytes / 16;
    for (auto panel : k_.range(0, shape_.panels()).unroll(1)) {
      const auto first = stage(index).reinterpret<matrix::Chunk>() + panel * chunks;
      for (auto i : k_.range(select(panel < cut.panels, cut.rows * (line_bytes / 16), 0) + lane_, chunks,
                             matrix::team_size)
                        .unroll(4))
        first[i] = Val<matrix::Chunk>(0U);
    }
    publish_stores();
    ptx(k_, "bar.warp.sync -1;");
  }

  /// `wgmma` would not see ordinary stores without it.
  void publish_stores() const { ptx(k_, "fence.proxy.async.shared::cta;"); }

  void produce_by_lanes() const {
    Turn turn{k_.var(0), k_.var(0)};
    for (auto round : k_.range(0, jobs_.rounds()).unroll(1)) {
      TileRun run = run_of(jobs_.of_round(round));
      fill_tiles(run, k_.var(run.count), turn, [&] {
        const SourceRun first(k_, shape_, {run.matrix, run.row, run.column});
        copy_in_loop(k_, shape_, stage(turn.stage), first.tile(0), lane_, matrix::team_size);
        publish_stores();
        arrive(full(turn.stage));
      });
    }
  }

  Jobs jobs_;
  Local<std::uint64_t> header_;
  Val<int> lane_;
  Turn turn_;  // That of the teams that compute.
};

}  // namespace

std::shared_ptr<Ring> make_engine_ring(Builder& k, const Jobs& jobs, RingShape shape, int teams) {
  // The engine swizzles by the bits of an address, so stages start at multiples of 1024 bytes.
  const int bytes = shape.bytes();
  const auto room = aligned_local<std::uint8_t>(k, bytes + engine_ring_overhead);
  const auto stages = room + (-cast<int>(bit_cast<std::uint64_t>(room)) & 1023);
  return std::make_shared<EngineRing>(k, jobs, std::move(shape), stages,
                                      (stages + bytes).reinterpret<std::uint64_t>(), teams);
}

}  // namespace kiln::detail::pipeline
