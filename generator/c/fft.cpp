// Fourier transforms for C. Data with strides goes through scratch memory.
#include <kiln/algo/fft.hpp>
#include <kiln/algo/scratch.hpp>

#include <complex>
#include <variant>
#include <vector>

#include "c/handle.hpp"
#include "c/operand.hpp"
#include "c/types.hpp"
#include "runtime/memory/buffer.hpp"

namespace kiln::detail::c {

/// The input or the output of one transform.
struct FftSide {
  std::vector<std::size_t> lengths;
  std::size_t element_bytes;
  bool is_real;
};

}  // namespace kiln::detail::c

struct KilnFftPlan {
  kiln::Queue queue;
  std::variant<kiln::Fft<float>, kiln::Fft<double>> fft;
  bool is_forward;
  kiln::detail::c::FftSide in, out;
};

namespace kiln::detail::c {
namespace {

template <class T>
void transform_with(const Fft<T>& fft, const KilnFftPlan& plan, const Region& in, const Region& out) {
  const Slice<const std::complex<T>> from(in);
  const Slice<std::complex<T>> to(out);
  if (plan.in.is_real) return fft.forward(Slice<const T>(in), to);
  if (plan.out.is_real) return fft.inverse(from, Slice<T>(out));
  plan.is_forward ? fft.forward(from, to) : fft.inverse(from, to);
}

void transform_dense(const KilnFftPlan& plan, const Region& in, const Region& out) {
  std::visit([&](const auto& fft) { transform_with(fft, plan, in, out); }, plan.fft);
}

Region scratch_for_one(const Queue& queue, const FftSide& side) {
  std::size_t size = 1;
  for (const std::size_t length : side.lengths) size *= length;
  return algo::scratch_region(queue, size, side.element_bytes);
}

KilnFftPlan planned(const Queue& queue, int type, int direction, int scaling, std::size_t rank,
                    const std::size_t* given) {
  require_one_of("type", type,
                 {KILN_CHOICE(KILN_FLOAT), KILN_CHOICE(KILN_DOUBLE), KILN_CHOICE(KILN_COMPLEX_FLOAT),
                  KILN_CHOICE(KILN_COMPLEX_DOUBLE)});
  require_arithmetic(queue, type);
  require_one_of("direction", direction, {KILN_CHOICE(KILN_FORWARD), KILN_CHOICE(KILN_INVERSE)});
  require_one_of(
      "scaling", scaling,
      {KILN_CHOICE(KILN_SCALE_NONE), KILN_CHOICE(KILN_SCALE_INVERSE), KILN_CHOICE(KILN_SCALE_UNITARY)});
  if (rank < 1 || rank > 3) refuse_argument("rank", "is ", rank, "; pass 1, 2 or 3");
  pointee("lengths", given, "one length for each dimension");
  const std::vector<std::size_t> lengths(given, given + rank);
  for (std::size_t d = 0; d < rank; ++d) {
    if (lengths[d] == 0) refuse_argument(join("lengths[", d, "]"), "is 0; pass at least 1");
  }

  const bool is_real = type == KILN_FLOAT || type == KILN_DOUBLE, is_forward = direction == KILN_FORWARD;
  const FftSide signal{lengths, bytes_of(type), is_real};
  FftSide spectrum{lengths, bytes_of(type) * (is_real ? 2 : 1), false};
  if (is_real) spectrum.lengths.back() = lengths.back() / 2 + 1;
  const FftOptions options{.scaling = scaling == KILN_SCALE_NONE      ? FftScaling::none
                                      : scaling == KILN_SCALE_INVERSE ? FftScaling::inverse
                                                                      : FftScaling::unitary};
  using Either = decltype(KilnFftPlan::fft);
  KilnFftPlan plan{queue,
                   type == KILN_FLOAT || type == KILN_COMPLEX_FLOAT
                       ? Either(Fft<float>(queue, lengths, options))
                       : Either(Fft<double>(queue, lengths, options)),
                   is_forward, is_forward ? signal : spectrum, is_forward ? spectrum : signal};

  // The first transform waits for its tables, and so would hang behind a user event in a wait list.
  const Region zeros = scratch_for_one(queue, plan.in);
  zeros.fill_with_zeros();
  transform_dense(plan, zeros,
                  plan.in.is_real || plan.out.is_real ? scratch_for_one(queue, plan.out) : zeros);
  queue.finish();
  return plan;
}

Operand batch_of(const Queue& queue, const FftSide& side, std::size_t batch, const Place& place, Use use,
                 const std::ptrdiff_t* strides) {
  std::vector<Operand::Dimension> dimensions(side.lengths.size() + 1);
  std::ptrdiff_t dense = 1;
  for (std::size_t d = dimensions.size(); d-- > 0;) {
    dimensions[d] = {d == 0 ? batch : side.lengths[d - 1], strides != nullptr ? strides[d] : dense};
    if (d != 0) dense *= static_cast<std::ptrdiff_t>(dimensions[d].extent);
  }
  return {queue, place, use, side.element_bytes, dimensions};
}

/// Whether the plan's kernels can work on the operand where it lies. They read what they have written, and
/// even lines of real numbers that do not start at a complex one would need other tables.
bool is_direct(const Operand& operand, const FftSide& side) {
  const Region& memory = operand.footprint();
  const bool splits_pairs = side.is_real && side.lengths.back() % 2 == 0 &&
                            (memory.offset() % 2 != 0 || !is_aligned(memory, 2 * side.element_bytes));
  return operand.is_dense() && !splits_pairs && !buffer_of(memory).write_only;
}

void transform_batch(const KilnFftPlan& plan, const Operand& in, const Operand& out) {
  if (in.layout().size() == 0) return;
  const bool gathers = !is_direct(in, plan.in);
  const Region input = gathers ? in.gathered() : in.footprint();
  if (is_direct(out, plan.out)) return transform_dense(plan, input, out.footprint());
  const Region output = gathers && !plan.in.is_real && !plan.out.is_real ? input : out.scratch();
  transform_dense(plan, input, output);
  out.scatter(output);
}

}  // namespace
}  // namespace kiln::detail::c

int kiln_fft_create(KilnHandle* handle, int type, int direction, int scaling, size_t rank,
                    const size_t* lengths, KilnFftPlan** plan) {
  using namespace kiln::detail::c;
  return guarded(__func__, [&] {
    pointee("plan", plan, "the address of a KilnFftPlan*") = nullptr;
    *plan = new KilnFftPlan(planned(queue_of(handle), type, direction, scaling, rank, lengths));
  });
}

void kiln_fft_destroy(KilnFftPlan* plan) { delete plan; }

int kiln_fft(KilnFftPlan* plan, size_t batch, _cl_mem* in, size_t in_offset, const ptrdiff_t* in_strides,
             _cl_mem* out, size_t out_offset, const ptrdiff_t* out_strides, unsigned wait_count,
             _cl_event* const* wait_list, _cl_event** event) {
  using namespace kiln::detail::c;
  Events events(wait_count, wait_list, event);
  return guarded(__func__, [&] {
    const kiln::Queue& queue = pointee("plan", plan, "one from kiln_fft_create").queue;
    const Operand from = batch_of(queue, plan->in, batch, {"in", in, in_offset}, Use::read, in_strides);
    const Operand to = batch_of(queue, plan->out, batch, {"out", out, out_offset}, Use::write, out_strides);
    events.around(queue, [&] { transform_batch(*plan, from, to); });
  });
}
