// `std::plus`, `std::less` and their kin, from the cheapest header that has them.
#pragma once

#include <string>

// GCC's library has them in that header, and this one would add a tenth to a small program's compile time.
#ifndef __GLIBCXX__
#include <functional>
#endif
