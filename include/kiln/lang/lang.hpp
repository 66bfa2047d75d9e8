// The whole kernel language, with nothing that needs a device.
#pragma once

#include <kiln/ir/error.hpp>
#include <kiln/lang/builtins/atomic.hpp>
#include <kiln/lang/builtins/cache.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/builtins/host.hpp>
#include <kiln/lang/builtins/packed.hpp>
#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/lang/functions/external.hpp>
#include <kiln/lang/functions/function.hpp>
#include <kiln/lang/functions/kernel_set.hpp>
#include <kiln/lang/functions/recursive.hpp>
#include <kiln/lang/functions/source.hpp>
#include <kiln/lang/functions/source_kernel.hpp>
#include <kiln/lang/memory/image.hpp>
#include <kiln/lang/memory/view.hpp>
#include <kiln/lang/struct.hpp>
#include <kiln/lang/unroll.hpp>
