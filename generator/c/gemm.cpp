// Matrix products for C: turns the arguments of BLAS into views.
#include <kiln/algo/gemm.hpp>

#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <utility>

#include "c/handle.hpp"
#include "c/operand.hpp"
#include "c/types.hpp"

namespace kiln::detail::c {
namespace {

struct Matrix {
  Place place;
  std::ptrdiff_t leading;
  int transpose = KILN_NO_TRANSPOSE;

  [[nodiscard]] bool is_transposed() const {
    return transpose == KILN_TRANSPOSE || transpose == KILN_CONJUGATE_TRANSPOSE;
  }
  [[nodiscard]] bool is_conjugated() const {
    return transpose == KILN_CONJUGATE || transpose == KILN_CONJUGATE_TRANSPOSE;
  }
};

struct Product {
  int type, layout;
  std::size_t batch, m, n, k;
  KilnScalar alpha, beta;
  Matrix a, b, c;
};

/// The batch of op(matrix), each of which has these rows and columns.
Operand matrices(const Queue& queue, const Product& product, const Matrix& matrix, Use use,
                 std::size_t element_bytes, std::size_t rows, std::size_t columns) {
  const bool by_rows = (product.layout == KILN_ROW_MAJOR) != matrix.is_transposed();
  if (const std::size_t least = by_rows ? columns : rows; std::cmp_less(matrix.leading, least)) {
    refuse_argument(join("ld", matrix.place.name), "is ", matrix.leading, ", but a stored ",
                    product.layout == KILN_ROW_MAJOR ? "row" : "column", " has ", least,
                    " elements; pass at least that");
  }
  const std::array<Operand::Dimension, 3> dimensions{{{product.batch, matrix.place.stride},
                                                      {rows, by_rows ? matrix.leading : 1},
                                                      {columns, by_rows ? 1 : matrix.leading}}};
  return {queue, matrix.place, use, element_bytes, dimensions};
}

template <class Sum>
Sum number_of(const char* name, const KilnScalar& given) {
  if constexpr (Complex<Sum>) {
    return Sum(std::complex(given.real, given.imag));
  } else {
    if (given.imag != 0) refuse_argument(name, "has an imaginary part, but the type is real; set that to 0");
    if (std::integral<Sum> && (std::abs(given.real) > INT32_MAX || given.real != std::trunc(given.real)))
      refuse_argument(name, "is ", given.real, ", but the sums are integers; pass a whole number of 32 bits");
    return static_cast<Sum>(given.real);
  }
}

template <class T, class Result = T>
void multiply_as(const KilnHandle& handle, const Product& product, Events& events) {
  using Sum = SumOf<T>;
  const GemmOptions<Sum> options{.alpha = number_of<Sum>("alpha", product.alpha),
                                 .beta = number_of<Sum>("beta", product.beta),
                                 .conjugate_a = product.a.is_conjugated(),
                                 .conjugate_b = product.b.is_conjugated(),
                                 .tf32 = handle.allows_tf32};
  const Queue& queue = handle.queue;
  const Operand a = matrices(queue, product, product.a, Use::read, sizeof(T), product.m, product.k);
  const Operand b = matrices(queue, product, product.b, Use::read, sizeof(T), product.k, product.n);
  const Operand c = matrices(queue, product, product.c, options.beta == Sum() ? Use::write : Use::update,
                             sizeof(Result), product.m, product.n);
  events.around(queue, [&] {
    gemm(ArrayView<Result, 3>(c.layout()), ArrayView<const T, 3>(a.layout()),
         ArrayView<const T, 3>(b.layout()), options);
  });
}

void require_transpose(const char* name, int value) {
  require_one_of(name, value,
                 {KILN_CHOICE(KILN_NO_TRANSPOSE), KILN_CHOICE(KILN_TRANSPOSE),
                  KILN_CHOICE(KILN_CONJUGATE_TRANSPOSE), KILN_CHOICE(KILN_CONJUGATE)});
}

void multiply(const KilnHandle* handle, const Product& product, Events& events) {
  const Queue& queue = queue_of(handle);
  require_one_of(
      "type", product.type,
      {KILN_CHOICE(KILN_HALF), KILN_CHOICE(KILN_HALF_TO_FLOAT), KILN_CHOICE(KILN_FLOAT),
       KILN_CHOICE(KILN_DOUBLE), KILN_CHOICE(KILN_COMPLEX_FLOAT), KILN_CHOICE(KILN_COMPLEX_DOUBLE),
       KILN_CHOICE(KILN_BFLOAT16), KILN_CHOICE(KILN_BFLOAT16_TO_FLOAT), KILN_CHOICE(KILN_INT8_TO_INT32)});
  require_arithmetic(queue, product.type);
  require_one_of("layout", product.layout, {KILN_CHOICE(KILN_ROW_MAJOR), KILN_CHOICE(KILN_COLUMN_MAJOR)});
  require_transpose("transpose_a", product.a.transpose);
  require_transpose("transpose_b", product.b.transpose);
  switch (product.type) {
    case KILN_HALF:
      return multiply_as<half>(*handle, product, events);
    case KILN_HALF_TO_FLOAT:
      return multiply_as<half, float>(*handle, product, events);
    case KILN_BFLOAT16:
      return multiply_as<bfloat16>(*handle, product, events);
    case KILN_BFLOAT16_TO_FLOAT:
      return multiply_as<bfloat16, float>(*handle, product, events);
    case KILN_INT8_TO_INT32:
      return multiply_as<std::int8_t, std::int32_t>(*handle, product, events);
    case KILN_FLOAT:
      return multiply_as<float>(*handle, product, events);
    case KILN_DOUBLE:
      return multiply_as<double>(*handle, product, events);
    case KILN_COMPLEX_FLOAT:
      return multiply_as<std::complex<float>>(*handle, product, events);
    default:
      return multiply_as<std::complex<double>>(*handle, product, events);
  }
}

}  // namespace
}  // namespace kiln::detail::c

int kiln_gemm(KilnHandle* handle, int type, int layout, int transpose_a, int transpose_b, size_t m, size_t n,
              size_t k, KilnScalar alpha, _cl_mem* a, size_t a_offset, ptrdiff_t lda, _cl_mem* b,
              size_t b_offset, ptrdiff_t ldb, KilnScalar beta, _cl_mem* c, size_t c_offset, ptrdiff_t ldc,
              unsigned wait_count, _cl_event* const* wait_list, _cl_event** event) {
  using namespace kiln::detail::c;
  Events events(wait_count, wait_list, event);
  const Matrix left{{"a", a, a_offset, 0}, lda, transpose_a}, right{{"b", b, b_offset, 0}, ldb, transpose_b};
  const Product product{type, layout, 1, m, n, k, alpha, beta, left, right, {{"c", c, c_offset, 0}, ldc}};
  return guarded(__func__, [&] { multiply(handle, product, events); });
}

int kiln_gemm_strided_batched(KilnHandle* handle, int type, int layout, int transpose_a, int transpose_b,
                              size_t m, size_t n, size_t k, KilnScalar alpha, _cl_mem* a, size_t a_offset,
                              ptrdiff_t lda, ptrdiff_t a_stride, _cl_mem* b, size_t b_offset, ptrdiff_t ldb,
                              ptrdiff_t b_stride, KilnScalar beta, _cl_mem* c, size_t c_offset, ptrdiff_t ldc,
                              ptrdiff_t c_stride, size_t batch, unsigned wait_count,
                              _cl_event* const* wait_list, _cl_event** event) {
  using namespace kiln::detail::c;
  Events events(wait_count, wait_list, event);
  const Matrix left{{"a", a, a_offset, a_stride}, lda, transpose_a};
  const Matrix right{{"b", b, b_offset, b_stride}, ldb, transpose_b};
  const Matrix result{{"c", c, c_offset, c_stride}, ldc};
  const Product product{type, layout, batch, m, n, k, alpha, beta, left, right, result};
  return guarded(__func__, [&] { multiply(handle, product, events); });
}
