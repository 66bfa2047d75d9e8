// Lists the algorithms that can be tuned, with the names of their records.
#include "registry/algorithms.hpp"

namespace kiln::detail::algo {

// Each is defined in the tuning.cpp of its family's folder.
using Tune = TuneResult(const TuningRequest&);
Tune tune_elementwise, tune_stencil, tune_transpose, tune_reduce, tune_rows, tune_columns, tune_histogram,
    tune_scan, tune_copy_if, tune_radix_sort, tune_merge_sort, tune_gemm, tune_fft;

std::span<const RegisteredAlgorithm> registered_algorithms() {
  static const std::vector<RegisteredAlgorithm> table{
      {"elementwise", "kiln.elementwise", tune_elementwise},
      {"stencil", "kiln.stencil", tune_stencil},
      {"transpose", "kiln.transpose", tune_transpose},
      {"reduce", "kiln.reduce", tune_reduce},
      {"rows", "kiln.reduce_rows", tune_rows},
      {"columns", "kiln.reduce_columns", tune_columns},
      {"histogram", "kiln.histogram", tune_histogram},
      {"scan", "kiln.scan", tune_scan},
      {"copy_if", "kiln.copy_if", tune_copy_if},
      {"sort", "kiln.radix_sort", tune_radix_sort},
      {"merge_sort", "kiln.merge_sort", tune_merge_sort},
      {"gemm",
       "kiln.gemm",
       tune_gemm,
       {"int8", "half", "tf32", "float", "double", "complex_float", "complex_double"},
       {4096, 4096, 4096},
       {1024, 1024, 1024}},
      {"fft", "kiln.fft", tune_fft, {"float", "double"}, {1024}, {1024}},
  };
  return table;
}

}  // namespace kiln::detail::algo
