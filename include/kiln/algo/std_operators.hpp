// `std::plus`, `std::less` and their kin. With GCC's library, all of <functional> would add a tenth to the
// time that a small program takes to compile.
#pragma once

#if __has_include(<bits/stl_function.h>)
#include <type_traits>

#include <bits/stl_function.h>
#else
#include <functional>
#endif
