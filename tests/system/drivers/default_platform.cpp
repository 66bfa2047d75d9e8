// Prints the platform of the default device.
#include <kiln/runtime/device.hpp>

#include <cstdio>

int main() { std::puts(kiln::default_device().platform().c_str()); }
