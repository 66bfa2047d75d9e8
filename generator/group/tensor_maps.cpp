// Writes tensor maps on the device. A slot of their table has two of 128 bytes, and then its lock.
#include "group/tensor_maps.hpp"

#include <array>
#include <string>

#include "io/text.hpp"

namespace kiln::detail::pipeline {

using matrix::on_sm_90a;

Val<bool> TensorMaps::can_describe(const Source& source) {
  const auto& [matrices, rows, columns] = source.extents;
  const auto bytes = (source.strides[0] | source.strides[1]) * source.element_bytes;
  return bytes >> 40 == 0 && ((matrices - 1) | (rows - 1) | (columns - 1)) >> 30 == 0;
}

void TensorMaps::set(const char* field, const std::string& rest, const auto&... value) const {
  ptx(k_, on_sm_90a(join("tensormap.replace.tile.", field, ".shared::cta.b1024.", rest, ";")), draft_,
      value...);
}

TensorMaps::TensorMaps(Builder& k, const RingShape& shape, const Local<std::uint32_t>& draft)
    : k_(k),
      draft_(draft),
      lane_(k.local_id<int>(0) & 31),
      slot_(k.var(std::uint64_t{0}, "maps")),
      has_second_(k.var(false)) {
  draft[lane_] = 0U;
  ptx(k, "bar.warp.sync -1;");
  k.if_(lane_ == 0, [&] {
    describe(shape);
    // The search for a free slot starts at the multiprocessor's number, which seldom fails.
    ptx(k,
        "{ .global .align 128 .b8 kiln_maps[196608]; .reg .b32 i, taken; .reg .b64 table; .reg .pred p; "
        "mov.u64 table, kiln_maps; mov.u32 i, %%smid; "
        "search: and.b32 i, i, 511; mad.wide.u32 %0, i, 384, table; add.u32 i, i, 149; "
        "atom.relaxed.gpu.global.exch.b32 taken, [%0 + 256], 1; setp.ne.u32 p, taken, 0; @p bra search; }",
        ptx_out(slot_));
  });
  ptx(k,
      "{ .reg .b32 low, high; mov.b64 {low, high}, %0; shfl.sync.idx.b32 low, low, 0, 31, -1; "
      "shfl.sync.idx.b32 high, high, 0, 31, -1; mov.b64 %0, {low, high}; }",
      ptx_inout(slot_));
  publish(slot_);
}

Val<std::uint64_t> TensorMaps::of_cut_tiles(const Val<int>& rows) {
  k_.if_(!has_second_, [&] {
    k_.if_(lane_ == 0, [&] { set("box_dim", "b32 [%0], 1, %1", rows); });
    publish(slot_ + 128U);
    has_second_ = true;
  });
  return slot_ + 128U;
}

void TensorMaps::unlock() const {
  k_.if_(lane_ == 0, [&] { ptx(k_, "st.relaxed.gpu.global.u32 [%0 + 256], 0;", slot_); });
}

void TensorMaps::describe(const RingShape& shape) const {
  const Source& from = shape.source;
  // The engine's numbers for `float` that it rounds, and for unsigned integers of 1, 2, 4 and 8 bytes.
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
    if (d < 2) set("global_stride", join("b64 [%0], ", d, ", %1"), from.strides[1 - d] * from.element_bytes);
  }
}

void TensorMaps::publish(const Val<std::uint64_t>& address) const {
  ptx(k_, "bar.warp.sync -1;");
  ptx(k_,
      on_sm_90a("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
                "[%0], [%1], 128;") +
          on_sm_90a("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;"),
      address, draft_);
}

}  // namespace kiln::detail::pipeline
