#pragma once

// The whole kernel language, with nothing that needs a device.

#include <kiln/ir/error.hpp>
#include <kiln/lang/approximate.hpp>
#include <kiln/lang/atomic.hpp>
#include <kiln/lang/cast.hpp>
#include <kiln/lang/common.hpp>
#include <kiln/lang/complex.hpp>
#include <kiln/lang/enum.hpp>
#include <kiln/lang/external.hpp>
#include <kiln/lang/function.hpp>
#include <kiln/lang/geometric.hpp>
#include <kiln/lang/host.hpp>
#include <kiln/lang/image.hpp>
#include <kiln/lang/kernel.hpp>
#include <kiln/lang/kernel_set.hpp>
#include <kiln/lang/math.hpp>
#include <kiln/lang/ptx.hpp>
#include <kiln/lang/recursive.hpp>
#include <kiln/lang/relational.hpp>
#include <kiln/lang/source.hpp>
#include <kiln/lang/struct.hpp>
#include <kiln/lang/unroll.hpp>
#include <kiln/lang/view.hpp>
