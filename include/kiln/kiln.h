/// @file
/// Kiln's algorithms for C and its kin, on the caller's OpenCL queue and buffers. Link `kiln::c`.
///
/// Offsets and strides count elements. Element `i` of a vector is at `offset + i * stride` in its buffer, so
/// a negative stride runs down from the offset, and an input may have a stride of 0. The buffer of an operand
/// without elements may be null. An output may overlap an input, which is then read first.
///
/// Each algorithm only queues work, which follows the `wait_count` events in `wait_list` and all that the
/// queue holds. Unless `event` is null, it gets an event that ends with the work, for the caller to release,
/// or null if the call fails.
#pragma once

#include <stddef.h>

/// @cond
#if defined(_WIN32) && defined(KILN_DETAIL_C_EXPORTS)
#define KILN_DETAIL_C_API __declspec(dllexport)
#elif defined(_WIN32)
#define KILN_DETAIL_C_API __declspec(dllimport)
#elif defined(__GNUC__)
#define KILN_DETAIL_C_API __attribute__((visibility("default")))
#else
#define KILN_DETAIL_C_API
#endif

// `cl_command_queue`, `cl_event` and `cl_mem` point to these, so OpenCL's header may have any settings.
struct _cl_command_queue;
struct _cl_event;
struct _cl_mem;
/// @endcond

#ifdef __cplusplus
extern "C" {
#endif

/// What a call returns. Like all constants here, these are passed as `int`, whose size no compiler changes.
enum KilnStatus {
  KILN_SUCCESS = 0,           ///< The work is queued.
  KILN_INVALID_ARGUMENT = 1,  ///< The call was refused, and has queued nothing.
  KILN_UNSUPPORTED = 2,       ///< The device lacks a feature, or a size is beyond a limit.
  KILN_OUT_OF_MEMORY = 3,     ///< The host or the device has too little memory.
  KILN_DEVICE_ERROR = 4,      ///< A call to the driver has failed, or an event in the wait list.
  KILN_INTERNAL_ERROR = 5     ///< Kiln itself is at fault.
};

/// The options of a handle, to be joined with `|`.
enum KilnFlag {
  KILN_NO_DISK_CACHE = 1,  ///< Built programs are neither written to files nor read from them.
  KILN_ALLOW_TF32 = 2      ///< Tensor cores may round the `float` factors of products to 11 significant bits.
};

/// The type of an element. No two kinds of constants from here on share a value, so a swap is refused.
enum KilnType {
  KILN_INT8 = 11,               ///< `cl_char`
  KILN_UINT8 = 12,              ///< `cl_uchar`
  KILN_INT16 = 13,              ///< `cl_short`
  KILN_UINT16 = 14,             ///< `cl_ushort`
  KILN_INT32 = 15,              ///< `cl_int`
  KILN_UINT32 = 16,             ///< `cl_uint`
  KILN_INT64 = 17,              ///< `cl_long`
  KILN_UINT64 = 18,             ///< `cl_ulong`
  KILN_HALF = 19,               ///< `cl_half`
  KILN_FLOAT = 20,              ///< `cl_float`
  KILN_DOUBLE = 21,             ///< `cl_double`
  KILN_COMPLEX_FLOAT = 22,      ///< `cl_float2`, with the real part first.
  KILN_COMPLEX_DOUBLE = 23,     ///< `cl_double2`, likewise.
  KILN_HALF_TO_FLOAT = 24,      ///< For products: A and B of `cl_half`, and C of `cl_float`.
  KILN_BFLOAT16 = 25,           ///< The upper 16 bits of a `cl_float`.
  KILN_BFLOAT16_TO_FLOAT = 26,  ///< For products: A and B of those, and C of `cl_float`.
  KILN_INT8_TO_INT32 = 27       ///< For products: A and B of `cl_char`, and C of `cl_int`.
};

/// How the matrices of a product are stored. The values are those of CBLAS.
enum KilnLayout {
  KILN_ROW_MAJOR = 101,    ///< The leading dimension is the distance between rows.
  KILN_COLUMN_MAJOR = 102  ///< It is the distance between columns.
};

/// What a product does to a stored factor. The values are those of CBLAS.
enum KilnTranspose {
  KILN_NO_TRANSPOSE = 111,         ///< Nothing.
  KILN_TRANSPOSE = 112,            ///< Transposes it.
  KILN_CONJUGATE_TRANSPOSE = 113,  ///< Transposes and conjugates it.
  KILN_CONJUGATE = 114             ///< Only conjugates it.
};

/// The direction of a Fourier transform.
enum KilnDirection {
  KILN_FORWARD = 201,  ///< Sums with exp(-2 pi i j k / n).
  KILN_INVERSE = 202   ///< Sums with exp(+2 pi i j k / n).
};

/// What a transform's results are divided by, where N is the product of the lengths.
enum KilnScaling {
  KILN_SCALE_NONE = 211,     ///< Nothing, as in FFTW and cuFFT.
  KILN_SCALE_INVERSE = 212,  ///< An inverse by N, as in NumPy.
  KILN_SCALE_UNITARY = 213   ///< Either direction by the square root of N.
};

/// The direction of a sort. The two zeros are equal, and all NaNs are equal and greatest.
enum KilnOrder {
  KILN_ASCENDING = 301,  ///< The least key first.
  KILN_DESCENDING = 302  ///< The greatest key first.
};

/// Which elements a scan adds up for each result.
enum KilnScan {
  KILN_INCLUSIVE = 401,  ///< Those up to and including its own.
  KILN_EXCLUSIVE = 402   ///< Those before its own, so that the first result is 0.
};

/// The result of `kiln_reduce`.
enum KilnReduction {
  KILN_SUM = 501,     ///< The sum, which has 64 bits for integers, and wraps. 0 for no elements.
  KILN_MIN = 502,     ///< The least element, or a NaN if there is one. For none, the type's greatest value.
  KILN_MAX = 503,     ///< The greatest element, or a NaN if there is one. For none, the type's least value.
  KILN_ARGMIN = 504,  ///< The first index of what `KILN_MIN` gives, from 0, as a `cl_ulong`. For none, 0.
  KILN_ARGMAX = 505   ///< The same for `KILN_MAX`.
};

/// A number on the host. It is rounded to the type of a product's sums.
typedef struct KilnScalar {
  double real;  ///< The real part.
  double imag;  ///< The imaginary part, which must be 0 for a real type.
} KilnScalar;

/// A queue, with the programs and the scratch memory for it. Any number of threads may use it at once.
typedef struct KilnHandle KilnHandle;

/// A Fourier transform of one shape, type and direction. Any number of threads may use it at once.
typedef struct KilnFftPlan KilnFftPlan;

/// The version of the library, such as "0.1.0".
KILN_DETAIL_C_API const char* kiln_version(void);

/// Why this thread's last call that returns a status has failed, or "" if it has not. The next overwrites it.
KILN_DETAIL_C_API const char* kiln_message(void);

/// Makes a handle, which takes a reference to `queue`. `flags` is 0, or has values of `KilnFlag`.
KILN_DETAIL_C_API int kiln_create(struct _cl_command_queue* queue, int flags, KilnHandle** handle);

/// Makes a handle for another queue of the same context and device, which shares the programs and the flags.
KILN_DETAIL_C_API int kiln_create_sibling(KilnHandle* handle, struct _cl_command_queue* queue,
                                          KilnHandle** sibling);

/// Frees a handle that no call is using, or does nothing for null. Queued work, siblings and plans go on.
KILN_DETAIL_C_API void kiln_destroy(KilnHandle* handle);

/// Frees the device memory that the handle keeps for temporary results. Queued work keeps what it uses.
KILN_DETAIL_C_API int kiln_release_scratch(KilnHandle* handle);

/// Queues C = alpha op(A) op(B) + beta C, where op(A) is m x k and op(B) is k x n. The type is a floating or
/// complex one, or `KILN_HALF_TO_FLOAT`. Whatever a zero `alpha` or `beta` multiplies is not read.
KILN_DETAIL_C_API int kiln_gemm(KilnHandle* handle, int type, int layout, int transpose_a, int transpose_b,
                                size_t m, size_t n, size_t k, KilnScalar alpha, struct _cl_mem* a,
                                size_t a_offset, ptrdiff_t lda, struct _cl_mem* b, size_t b_offset,
                                ptrdiff_t ldb, KilnScalar beta, struct _cl_mem* c, size_t c_offset,
                                ptrdiff_t ldc, unsigned wait_count, struct _cl_event* const* wait_list,
                                struct _cl_event** event);

/// Queues `batch` such products, whose matrices are a stride apart. A stride of 0 repeats a factor.
KILN_DETAIL_C_API int kiln_gemm_strided_batched(
    KilnHandle* handle, int type, int layout, int transpose_a, int transpose_b, size_t m, size_t n, size_t k,
    KilnScalar alpha, struct _cl_mem* a, size_t a_offset, ptrdiff_t lda, ptrdiff_t a_stride,
    struct _cl_mem* b, size_t b_offset, ptrdiff_t ldb, ptrdiff_t b_stride, KilnScalar beta, struct _cl_mem* c,
    size_t c_offset, ptrdiff_t ldc, ptrdiff_t c_stride, size_t batch, unsigned wait_count,
    struct _cl_event* const* wait_list, struct _cl_event** event);

/// Plans transforms of `rank` lengths, 1 to 3, on the handle's queue. With `KILN_FLOAT` or `KILN_DOUBLE`, the
/// forward input or the inverse output is real, and the other side is complex with n / 2 + 1 for the last
/// length n. This call builds the kernels and waits for the queue, so that `kiln_fft` need not.
KILN_DETAIL_C_API int kiln_fft_create(KilnHandle* handle, int type, int direction, int scaling, size_t rank,
                                      const size_t* lengths, KilnFftPlan** plan);

/// Frees a plan that no call is using, or does nothing for null. Queued work goes on.
KILN_DETAIL_C_API void kiln_fft_destroy(KilnFftPlan* plan);

/// Queues `batch` transforms. Each side has null strides if it is dense with the last index running fastest.
/// Otherwise it has `rank + 1`, in its own elements: the one between transforms, and one for each length.
KILN_DETAIL_C_API int kiln_fft(KilnFftPlan* plan, size_t batch, struct _cl_mem* in, size_t in_offset,
                               const ptrdiff_t* in_strides, struct _cl_mem* out, size_t out_offset,
                               const ptrdiff_t* out_strides, unsigned wait_count,
                               struct _cl_event* const* wait_list, struct _cl_event** event);

/// Queues a stable sort of `n` keys of an integer or a floating type, in place.
KILN_DETAIL_C_API int kiln_sort(KilnHandle* handle, int type, int order, size_t n, struct _cl_mem* keys,
                                size_t keys_offset, ptrdiff_t keys_stride, unsigned wait_count,
                                struct _cl_event* const* wait_list, struct _cl_event** event);

/// Does the same, and moves a value of `value_bytes` with each key. The two may interleave, but not overlap.
KILN_DETAIL_C_API int kiln_sort_by_key(KilnHandle* handle, int type, int order, size_t n,
                                       struct _cl_mem* keys, size_t keys_offset, ptrdiff_t keys_stride,
                                       size_t value_bytes, struct _cl_mem* values, size_t values_offset,
                                       ptrdiff_t values_stride, unsigned wait_count,
                                       struct _cl_event* const* wait_list, struct _cl_event** event);

/// Queues the prefix sums of `x` into `out`. The type is `KILN_FLOAT`, `KILN_DOUBLE`, or an integer of 32 or
/// 64 bits, which wraps. `kind` is a `KilnScan`.
KILN_DETAIL_C_API int kiln_scan(KilnHandle* handle, int type, int kind, size_t n, struct _cl_mem* x,
                                size_t x_offset, ptrdiff_t x_stride, struct _cl_mem* out, size_t out_offset,
                                ptrdiff_t out_stride, unsigned wait_count, struct _cl_event* const* wait_list,
                                struct _cl_event** event);

/// Queues a `KilnReduction` of `x` into one element of `result`, whose offset counts elements of the result's
/// type. It takes the types of `kiln_scan`, and for `KILN_SUM` the complex ones too.
KILN_DETAIL_C_API int kiln_reduce(KilnHandle* handle, int type, int reduction, size_t n, struct _cl_mem* x,
                                  size_t x_offset, ptrdiff_t x_stride, struct _cl_mem* result,
                                  size_t result_offset, unsigned wait_count,
                                  struct _cl_event* const* wait_list, struct _cl_event** event);

/// Queues the sum of the products of `x` and `y`, with the types and the result of `KILN_SUM`.
KILN_DETAIL_C_API int kiln_dot(KilnHandle* handle, int type, size_t n, struct _cl_mem* x, size_t x_offset,
                               ptrdiff_t x_stride, struct _cl_mem* y, size_t y_offset, ptrdiff_t y_stride,
                               struct _cl_mem* result, size_t result_offset, unsigned wait_count,
                               struct _cl_event* const* wait_list, struct _cl_event** event);

/// Does the same with the conjugate of `x`.
KILN_DETAIL_C_API int kiln_dotc(KilnHandle* handle, int type, size_t n, struct _cl_mem* x, size_t x_offset,
                                ptrdiff_t x_stride, struct _cl_mem* y, size_t y_offset, ptrdiff_t y_stride,
                                struct _cl_mem* result, size_t result_offset, unsigned wait_count,
                                struct _cl_event* const* wait_list, struct _cl_event** event);

#ifdef __cplusplus
}
#endif
