#pragma once

/// The language, the runtime, the tuner, array expressions and the common algorithms. GEMM, FFT, matrix
/// tiles, bundles and the adapters in kiln/ext/ have headers of their own.

#if __cplusplus < 202002L
#error "kiln: this library needs C++20; link the CMake target kiln::kiln, or pass -std=c++20"
#endif

// These come first because GCC's errors list the chain of includes that led to each header.
#include <concepts>

#include <kiln/lang/lang.hpp>

#include <kiln/algo/by_key.hpp>
#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/histogram.hpp>
#include <kiln/algo/merge.hpp>
#include <kiln/algo/partition.hpp>
#include <kiln/algo/policy.hpp>
#include <kiln/algo/prologue.hpp>
#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/algo/scatter.hpp>
#include <kiln/algo/segmented_reduce.hpp>
#include <kiln/algo/sort.hpp>
#include <kiln/algo/top_k.hpp>
#include <kiln/algo/unique.hpp>
#include <kiln/array/fuse.hpp>
#include <kiln/array/random.hpp>
#include <kiln/array/reductions.hpp>
#include <kiln/array/search.hpp>
#include <kiln/array/sorting.hpp>
#include <kiln/group/work_group.hpp>
#include <kiln/ir/error.hpp>
#include <kiln/ir/target.hpp>
#include <kiln/registry/tune_algorithm.hpp>
#include <kiln/runtime/pinned_array.hpp>
#include <kiln/runtime/queue.hpp>
#include <kiln/tune/tune.hpp>
#include <kiln/tune/tuned.hpp>
#include <kiln/validate/translate.hpp>
#include <kiln/validate/validate.hpp>
