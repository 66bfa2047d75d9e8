// Prints a whole product of two tiles as one statement of inline PTX.
#include <kiln/group/wgmma.hpp>

#include <kiln/group/feed.hpp>
#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/lang/operators.hpp>

#include <string>
#include <vector>

#include "io/text.hpp"

namespace kiln::detail::matrix {
namespace {

constexpr int slice_bytes = 32, line_bytes = 128;

/// Such as "{%4, %5}".
std::string operand_list(std::size_t first, std::size_t count) {
  std::string text = "{";
  for (std::size_t i = 0; i < count; ++i) text += join(i == 0 ? "%" : ",%", first + i);
  return text + "}";
}

/// The low word of the first slice's descriptor: its address, and the distance between panels, in 16 bytes.
Val<std::uint32_t> descriptor_of(const WgmmaOperand& m) {
  return (m.address >> 4U & 0x3FFFU) | static_cast<std::uint32_t>(m.is_transposed ? m.panel_bytes / 16 : 1)
                                           << 16U;
}

/// Sets the register `name` to the descriptor of a slice, from that low word in an operand.
std::string set_descriptor(const char* name, std::size_t operand, const WgmmaOperand& m, int slice) {
  const int along = slice * slice_bytes;
  const int bytes = m.is_transposed ? along / m.element_bytes * line_bytes
                                    : along / line_bytes * m.panel_bytes + along % line_bytes;
  // The high word says that groups of 8 lines are 1024 bytes apart, and swizzled over 128 bytes.
  return join("add.u32 low, %", operand, ", ", bytes / 16, "; mov.b64 ", name, ", {low, 0x40000040}; ");
}

/// As `ptx`, but for any number of operands.
void record_on_sums(Builder& k, const std::string& text, std::span<Val<float>> sums,
                    const std::vector<Val<std::uint32_t>>& inputs) {
  Recorder& recorder = Access::recorder(k);
  std::vector<Id> operands;
  operands.reserve(sums.size() + inputs.size());
  for (Val<float>& sum : sums) operands.push_back(ptx_operand(recorder, ptx_inout(sum)));
  for (const Val<std::uint32_t>& input : inputs) operands.push_back(ptx_operand(recorder, input));
  recorder.add({.op = Op::assembly,
                .bits = 1,
                .text = recorder.module().keep(text),
                .targets = static_cast<std::uint16_t>(sums.size())},
               operands.data(), static_cast<Id>(operands.size()));
}

/// The left factor is `a`, or if that is null the fragments among the `inputs`. The last input describes `b`.
void record_wgmma(Builder& k, std::span<Val<float>> sums, const std::vector<Val<std::uint32_t>>& inputs,
                  const WgmmaOperand* a, const WgmmaOperand& b, int slices, int pending) {
  const std::size_t count = sums.size();
  std::string text = on_sm_90a("{ .reg .b32 low; .reg .b64 a, b; wgmma.fence.sync.aligned;");
  for (int slice = 0; slice < slices; ++slice) {
    std::string line = set_descriptor("b", count + inputs.size() - 1, b, slice);
    if (a != nullptr) line += set_descriptor("a", count, *a, slice);
    line += join("wgmma.mma_async.sync.aligned.m64n", 2 * count, "k", slice_bytes / b.element_bytes, ".f32.",
                 b.type, ".", b.type, " ", operand_list(0, count), ", ",
                 a != nullptr ? "a" : operand_list(count + 4 * static_cast<std::size_t>(slice), 4),
                 ", b, 1, 1, 1");
    if (b.element_bytes == 2 && a != nullptr) line += a->is_transposed ? ", 1" : ", 0";
    if (b.element_bytes == 2) line += b.is_transposed ? ", 1" : ", 0";
    text += on_sm_90a(line + ";");
  }
  text += on_sm_90a(join("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned ", pending, "; }"));
  record_on_sums(k, text, sums, inputs);
}

}  // namespace

void check_product(int left_rows, int left_columns, int right_rows, int right_columns, int rows,
                   int columns) {
  if (left_rows == rows && left_columns == right_rows && right_columns == columns) return;
  refuse(join("factors of ", left_rows, " x ", left_columns, " and ", right_rows, " x ", right_columns,
              " do not make these sums of ", rows, " x ", columns,
              ": change the tiles' extents; a product of two stages has the sums of all teams together")
             .c_str());
}

Val<int> uniform_team(Builder& k) {
  auto team = k.var(k.local_id<int>(0) >> 5, "team");
  if (has_sm_90a(k.target())) ptx(k, "shfl.sync.idx.b32 %0, %0, 0, 31, -1;", ptx_inout(team));
  return team;
}

void wgmma(Builder& k, std::span<Val<float>> sums, const WgmmaOperand& a, const WgmmaOperand& b, int depth,
           int pending) {
  record_wgmma(k, sums, {descriptor_of(a), descriptor_of(b)}, &a, b, depth * b.element_bytes / slice_bytes,
               pending);
}

void await_wgmma(Builder& k, std::span<Val<float>> sums) {
  record_on_sums(k, on_sm_90a("wgmma.wait_group.sync.aligned 0;"), sums, {});
}

void wgmma(Builder& k, std::span<Val<float>> sums, std::span<const Val<std::uint32_t>> a,
           const WgmmaOperand& b) {
  std::vector<Val<std::uint32_t>> inputs(a.begin(), a.end());
  inputs.push_back(descriptor_of(b));
  record_wgmma(k, sums, inputs, nullptr, b, static_cast<int>(a.size() / 4), 0);
}

}  // namespace kiln::detail::matrix
