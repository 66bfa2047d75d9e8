// A key by which the launch cache knows a recording again.
#pragma once

#include <string>

#include <kiln/ir/module.hpp>

namespace kiln::detail {

/// Bytes that two modules for one target share only if they print alike, from the same lines of C++.
/// They hold addresses, and so mean nothing in another process.
std::string digest(const Module& module);

}  // namespace kiln::detail
