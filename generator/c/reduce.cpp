// Reductions and dot products for C, with their results on the device.
#include <kiln/algo/reduce.hpp>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "c/handle.hpp"
#include "c/operand.hpp"
#include "c/types.hpp"

namespace kiln::detail::c {
namespace {

/// Calls `visit` with a value of a type that `require_summable` has let through.
void with_type(int type, const auto& visit) {
  switch (type) {
    case KILN_INT32:
      return visit(std::int32_t());
    case KILN_UINT32:
      return visit(std::uint32_t());
    case KILN_INT64:
      return visit(std::int64_t());
    case KILN_UINT64:
      return visit(std::uint64_t());
    case KILN_FLOAT:
      return visit(float());
    case KILN_DOUBLE:
      return visit(double());
    case KILN_COMPLEX_FLOAT:
      return visit(std::complex<float>());
    default:
      return visit(std::complex<double>());
  }
}

std::size_t sum_bytes(int type) { return type == KILN_INT32 || type == KILN_UINT32 ? 8 : bytes_of(type); }

// The public `argmin` would also compile the kernels for an axis.
template <class Op, class T>
void find_index(const char* name, const Expression<T>& x, const Region& result) {
  if (x.size() == 0) return result.fill_with_zeros();
  using Found = algo::Indexed<T>;
  const Region found = algo::scratch_region(x.queue(), 1, sizeof(Found));
  algo::fold_indexed<Op>(name, x, found);
  result.reinterpreted(1).copy_from(found.reinterpreted(1).slice(offsetof(Found, index), sizeof(Found)));
}

template <class T>
void reduce_vector(int reduction, const Expression<T>& x, const Region& result) {
  if (reduction == KILN_SUM) algo::fold_input<algo::Summing, algo::WideSum<T>>("sum", x, result);
  if constexpr (!Complex<T>) {
    if (reduction == KILN_MIN) algo::fold_input<Minimum, T>("minimum", x, result);
    if (reduction == KILN_MAX) algo::fold_input<Maximum, T>("maximum", x, result);
    if (reduction == KILN_ARGMIN) find_index<Minimum>("argmin", x, result);
    if (reduction == KILN_ARGMAX) find_index<Maximum>("argmax", x, result);
  }
}

/// The conjugates of complex elements, as an algorithm's input.
template <class T>
struct Conjugates : Expression<T> {
  [[nodiscard]] auto bind(Call& call) const {
    return [load = Expression<T>::bind(call)](const algo::At& at) -> Val<T> { return conj(load(at)); };
  }
};

void dot_vectors(const Queue& queue, int type, bool conjugates, std::size_t size, const Place& x_at,
                 const Place& y_at, const Place& result_at, Events& events) {
  require_summable(queue, type, true);
  const Operand x(queue, x_at, Use::read, bytes_of(type), size);
  const Operand y(queue, y_at, Use::read, bytes_of(type), size);
  const Operand result(queue, result_at, Use::write, sum_bytes(type), 1);
  events.around(queue, [&] {
    with_type(type, [&]<class T>(T /*zero*/) {
      if constexpr (Complex<T>) {
        if (conjugates)
          return algo::fold_products<T>(Conjugates<T>{x.input<T>()}, y.input<T>(), result.footprint());
      }
      algo::fold_products<algo::WideSum<T>>(x.input<T>(), y.input<T>(), result.footprint());
    });
  });
}

}  // namespace
}  // namespace kiln::detail::c

int kiln_reduce(KilnHandle* handle, int type, int reduction, size_t n, _cl_mem* x, size_t x_offset,
                ptrdiff_t x_stride, _cl_mem* result, size_t result_offset, unsigned wait_count,
                _cl_event* const* wait_list, _cl_event** event) {
  using namespace kiln::detail::c;
  Events events(wait_count, wait_list, event);
  return guarded(__func__, [&] {
    const kiln::Queue& queue = queue_of(handle);
    require_one_of("reduction", reduction,
                   {KILN_CHOICE(KILN_SUM), KILN_CHOICE(KILN_MIN), KILN_CHOICE(KILN_MAX),
                    KILN_CHOICE(KILN_ARGMIN), KILN_CHOICE(KILN_ARGMAX)});
    require_summable(queue, type, reduction == KILN_SUM);
    const std::size_t bytes = reduction == KILN_SUM                            ? sum_bytes(type)
                              : reduction == KILN_MIN || reduction == KILN_MAX ? bytes_of(type)
                                                                               : sizeof(std::uint64_t);
    const Operand from(queue, {"x", x, x_offset, x_stride}, Use::read, bytes_of(type), n);
    const Operand to(queue, {"result", result, result_offset}, Use::write, bytes, 1);
    events.around(queue, [&] {
      with_type(type,
                [&]<class T>(T /*zero*/) { reduce_vector(reduction, from.input<T>(), to.footprint()); });
    });
  });
}

int kiln_dot(KilnHandle* handle, int type, size_t n, _cl_mem* x, size_t x_offset, ptrdiff_t x_stride,
             _cl_mem* y, size_t y_offset, ptrdiff_t y_stride, _cl_mem* result, size_t result_offset,
             unsigned wait_count, _cl_event* const* wait_list, _cl_event** event) {
  using namespace kiln::detail::c;
  Events events(wait_count, wait_list, event);
  return guarded(__func__, [&] {
    dot_vectors(queue_of(handle), type, false, n, {"x", x, x_offset, x_stride}, {"y", y, y_offset, y_stride},
                {"result", result, result_offset}, events);
  });
}

int kiln_dotc(KilnHandle* handle, int type, size_t n, _cl_mem* x, size_t x_offset, ptrdiff_t x_stride,
              _cl_mem* y, size_t y_offset, ptrdiff_t y_stride, _cl_mem* result, size_t result_offset,
              unsigned wait_count, _cl_event* const* wait_list, _cl_event** event) {
  using namespace kiln::detail::c;
  Events events(wait_count, wait_list, event);
  return guarded(__func__, [&] {
    dot_vectors(queue_of(handle), type, true, n, {"x", x, x_offset, x_stride}, {"y", y, y_offset, y_stride},
                {"result", result, result_offset}, events);
  });
}
