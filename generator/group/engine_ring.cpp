// Hopper's ring. One team has the tensor copy engine fill it, and two `mbarrier`s guard each stage.
#include <array>
#include <string>

#include "group/ring.hpp"
#include "io/text.hpp"

namespace kiln::detail::pipeline {
namespace {

using matrix::on_sm_90a;

/// The engine reads a tensor map from global memory, and OpenCL hides from the host the addresses that one
/// holds. So the team writes it, into a slot of a table in the program, which it locks while it copies.
class TensorMap {
 public:
  /// The whole team makes it. `draft` is 128 aligned bytes.
  TensorMap(Builder& k, const RingShape& shape, const Local<std::uint32_t>& draft, const Val<int>& lane)
      : k_(k), slot_(k.var(std::uint64_t{0}, "tensor_map")) {
    draft[lane] = 0U;
    ptx(k, "bar.warp.sync -1;");
    k.if_(lane == 0, [&] {
      describe(shape, draft);
      lock();
    });
    ptx(k,
        "{ .reg .b32 low, high; mov.b64 {low, high}, %0; shfl.sync.idx.b32 low, low, 0, 31, -1; "
        "shfl.sync.idx.b32 high, high, 0, 31, -1; mov.b64 %0, {low, high}; }",
        ptx_inout(slot_));
    ptx(k, "bar.warp.sync -1;");
    ptx(k,
        on_sm_90a("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
                  "[%0], [%1], 128;") +
            on_sm_90a("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;"),
        slot_, draft);
  }

  [[nodiscard]] const Val<std::uint64_t>& address() const { return slot_; }

  /// One lane calls it, once the last copy has ended.
  void unlock() const { ptx(k_, "st.relaxed.gpu.global.u32 [%0 + 128], 0;", slot_); }

 private:
  void describe(const RingShape& shape, const Local<std::uint32_t>& draft) const {
    const auto set = [&](const char* field, const std::string& rest, const auto&... value) {
      ptx(k_, on_sm_90a(join("tensormap.replace.tile.", field, ".shared::cta.b1024.", rest, ";")), draft,
          value...);
    };
    const Source& from = shape.source;
    // The engine's numbers for unsigned integers of 1, 2, 4 and 8 bytes, and for `float` that it rounds.
    const int type = shape.options.tf32 ? 11 : from.element_bytes / 2;
    set("global_address", "b64 [%0], %1", from.data);
    set("rank", "b32 [%0], 2");  // One less than it has.
    set("elemtype", join("b32 [%0], ", type));
    set("swizzle_mode", "b32 [%0], 3");  // Over 128 bytes.
    const std::array box{line_bytes / from.element_bytes, shape.options.rows, 1};
    for (std::size_t d = 0; d < 3; ++d) {
      set("box_dim", join("b32 [%0], ", d, ", ", box[d]));
      set("element_stride", join("b32 [%0], ", d, ", 1"));
      set("global_dim", join("b32 [%0], ", d, ", %1"), cast<int>(from.extents[2 - d]));
      if (d < 2)
        set("global_stride", join("b64 [%0], ", d, ", %1"), from.strides[1 - d] * from.element_bytes);
    }
  }

  /// A slot is a map and its lock. The search starts at the multiprocessor's number, which seldom fails.
  void lock() {
    ptx(k_,
        "{ .global .align 128 .b8 kiln_maps[131072]; .reg .b32 i, taken; .reg .b64 table; .reg .pred p; "
        "mov.u64 table, kiln_maps; mov.u32 i, %%smid; "
        "search: and.b32 i, i, 511; mad.wide.u32 %0, i, 256, table; add.u32 i, i, 149; "
        "atom.relaxed.gpu.global.exch.b32 taken, [%0 + 128], 1; setp.ne.u32 p, taken, 0; @p bra search; }",
        ptx_out(slot_));
  }

  Builder& k_;
  Val<std::uint64_t> slot_;
};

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

class EngineRing final : public Ring {
 public:
  /// `header` has room for the draft of a tensor map, and after it for the barriers.
  EngineRing(Builder& k, const Jobs& jobs, RingShape shape, const Local<std::uint8_t>& stages,
             const Local<std::uint64_t>& header, int teams)
      : Ring(k, jobs, std::move(shape), stages),
        header_(header),
        lane_(k.local_id<int>(0) & 31),
        turn_{k.var(0), k.var(0)} {
    const Val<int> item = k.local_id<int>(0);
    k.if_(item < shape_.options.stages, [&] {
      ptx(k,
          join("mbarrier.init.shared::cta.b64 [%0], 1; mbarrier.init.shared::cta.b64 [%1], ", teams,
               "; fence.proxy.async.shared::cta;"),
          full(item), empty(item));
    });
  }

  void produce() override {
    k_.if_(suits_engine(), [&] { produce_by_engine(); }).else_([&] { produce_by_lanes(); });
  }

 private:
  [[nodiscard]] Local<std::uint64_t> full(const Val<int>& index) const { return header_ + 16 + index; }
  [[nodiscard]] Local<std::uint64_t> empty(const Val<int>& index) const { return header_ + 32 + index; }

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

  [[nodiscard]] Val<bool> suits_engine() const {
    const Source& from = shape_.source;
    const auto& [matrices, rows, columns] = from.extents;
    const auto bytes = (from.strides[0] | from.strides[1]) * from.element_bytes;
    return is_aligned() && bytes >> 40 == 0 && ((matrices - 1) | (rows - 1) | (columns - 1)) >> 30 == 0;
  }

  /// Calls `fill` for each tile of the group's jobs, once the teams have given its stage back.
  void each_tile(Turn& turn, FunctionRef<void(const TileRun&)> fill) const {
    for (auto round : k_.range(0, jobs_.rounds()).unroll(1)) {
      TileRun run = run_of(jobs_.of_round(round));
      for ([[maybe_unused]] auto tile : k_.range(0, run.count).unroll(1)) {
        await(empty(turn.stage), turn.parity ^ 1);
        fill(run);
        advance(run);
        turn.advance(shape_.options.stages);
      }
    }
  }

  void produce_by_engine() const {
    const FeedOptions& options = shape_.options;
    const TensorMap map(k_, shape_, header_.reinterpret<std::uint32_t>(), lane_);
    k_.if_(lane_ == 0, [&] {
      Turn turn{k_.var(0), k_.var(0)};
      each_tile(turn, [&](const TileRun& run) {
        ptx(k_, join("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], ", shape_.stage_bytes(), ";"),
            full(turn.stage));
        const int span = line_bytes / shape_.source.element_bytes;
        for (int panel = 0; panel < shape_.panels(); ++panel) {
          ptx(k_,
              "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
              "%3, %4}], [%5];",
              stage(turn.stage) + panel * options.rows * line_bytes, map.address(),
              run.column * options.columns + panel * span, run.row * options.rows, run.matrix,
              full(turn.stage));
        }
      });
      for ([[maybe_unused]] auto last : k_.range(0, options.stages).unroll(1)) {
        await(full(turn.stage), turn.parity ^ 1);
        turn.advance(options.stages);
      }
      map.unlock();
    });
  }

  void produce_by_lanes() const {
    Turn turn{k_.var(0), k_.var(0)};
    each_tile(turn, [&](const TileRun& run) {
      copy_elements(turn.stage, run, lane_, matrix::team_size);
      ptx(k_, "fence.proxy.async.shared::cta;");  // `wgmma` would not see ordinary stores without it.
      arrive(full(turn.stage));
    });
  }

  Local<std::uint64_t> header_;
  Val<int> lane_;
  Turn turn_;  // That of the teams that compute.
};

}  // namespace

std::shared_ptr<Ring> make_engine_ring(Builder& k, const Jobs& jobs, RingShape shape, int teams) {
  // The engine swizzles by the bits of an address, so stages start at multiples of 1024 bytes.
  const int bytes = shape.options.stages * shape.stage_bytes();
  const auto room = aligned_local<std::uint8_t>(k, bytes + engine_ring_overhead);
  const auto stages = room + (-cast<int>(bit_cast<std::uint64_t>(room)) & 1023);
  return std::make_shared<EngineRing>(k, jobs, std::move(shape), stages,
                                      (stages + bytes).reinterpret<std::uint64_t>(), teams);
}

}  // namespace kiln::detail::pipeline
