#pragma once

/// The language, the runtime, the tuner, array expressions and the common algorithms. GEMM, FFT, matrix
/// tiles, bundles and the adapters in kiln/ext/ have headers of their own.

#if __cplusplus < 202002L
#error "kiln: this library needs C++20; link the CMake target kiln::kiln, or pass -std=c++20"
#endif

// These come first because GCC's errors list the chain of includes that led to each header.
#include <concepts>

#include <kiln/lang/lang.hpp>

#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/histogram.hpp>
#include <kiln/algo/policy.hpp>
#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/algo/sort.hpp>
#include <kiln/array/fuse.hpp>
#include <kiln/array/random.hpp>
#include <kiln/array/reductions.hpp>
#include <kiln/array/search.hpp>
#include <kiln/array/sorting.hpp>
#include <kiln/group/work_group.hpp>
#include <kiln/ir/error.hpp>
#include <kiln/ir/target.hpp>
#include <kiln/registry/tune_algorithm.hpp>
#include <kiln/runtime/queue.hpp>
#include <kiln/tune/tune.hpp>
#include <kiln/tune/tuned.hpp>
#include <kiln/validate/translate.hpp>
#include <kiln/validate/validate.hpp>
