// Prefix sums for C. Results with a stride go through scratch memory.
#include <kiln/algo/scan.hpp>

#include <cstdint>

#include "c/handle.hpp"
#include "c/operand.hpp"
#include "c/types.hpp"

namespace kiln::detail::c {
namespace {

template <class T>
void scan_as(const Operand& x, const Region& out, int kind) {
  const T zero{};
  algo::scan_input<T>(x.input<T>(), out, kind == KILN_EXCLUSIVE ? &zero : nullptr, Plus());
}

void scan_vector(int type, int kind, const Operand& x, const Operand& out) {
  const Region sums = out.is_dense() ? out.footprint() : out.scratch();
  // Sums that wrap have the same bits with and without a sign, which saves compiling two scans.
  const auto scan = type == KILN_FLOAT    ? scan_as<float>
                    : type == KILN_DOUBLE ? scan_as<double>
                    : bytes_of(type) == 4 ? scan_as<std::uint32_t>
                                          : scan_as<std::uint64_t>;
  scan(x, sums, kind);
  if (!out.is_dense()) out.scatter(sums);
}

}  // namespace
}  // namespace kiln::detail::c

int kiln_scan(KilnHandle* handle, int type, int kind, size_t n, _cl_mem* x, size_t x_offset,
              ptrdiff_t x_stride, _cl_mem* out, size_t out_offset, ptrdiff_t out_stride, unsigned wait_count,
              _cl_event* const* wait_list, _cl_event** event) {
  using namespace kiln::detail::c;
  Events events(wait_count, wait_list, event);
  return guarded(__func__, [&] {
    const kiln::Queue& queue = queue_of(handle);
    require_summable(queue, type, false);
    require_one_of("kind", kind, {KILN_CHOICE(KILN_INCLUSIVE), KILN_CHOICE(KILN_EXCLUSIVE)});
    const Operand from(queue, {"x", x, x_offset, x_stride}, Use::read, bytes_of(type), n);
    const Operand to(queue, {"out", out, out_offset, out_stride}, Use::write, bytes_of(type), n);
    events.around(queue, [&] { scan_vector(type, kind, from, to); });
  });
}
