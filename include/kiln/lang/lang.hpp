#pragma once

// The whole kernel language, with nothing that needs a device.

#include <kiln/ir/error.hpp>
#include <kiln/lang/builtins/approximate.hpp>
#include <kiln/lang/builtins/atomic.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/lang/builtins/complex.hpp>
#include <kiln/lang/builtins/geometric.hpp>
#include <kiln/lang/builtins/host.hpp>
#include <kiln/lang/builtins/math.hpp>
#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/lang/builtins/relational.hpp>
#include <kiln/lang/cast.hpp>
#include <kiln/lang/enum.hpp>
#include <kiln/lang/functions/external.hpp>
#include <kiln/lang/functions/function.hpp>
#include <kiln/lang/functions/kernel.hpp>
#include <kiln/lang/functions/kernel_set.hpp>
#include <kiln/lang/functions/recursive.hpp>
#include <kiln/lang/functions/source.hpp>
#include <kiln/lang/memory/image.hpp>
#include <kiln/lang/memory/view.hpp>
#include <kiln/lang/struct.hpp>
#include <kiln/lang/unroll.hpp>
