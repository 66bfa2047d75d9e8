// `std::plus`, `std::less` and their kin. GCC's library has them in <string>, and its <functional> would add
// a tenth to the time that a small program takes to compile.
#pragma once

#include <string>

#ifndef __GLIBCXX__
#include <functional>
#endif
