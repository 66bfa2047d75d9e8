// A program that uses only `source_v` links no library.
#include <cstdio>
#include <kiln/kiln.hpp>

constexpr auto twice =
    kiln::kernel("twice", [](kiln::Builder& k, kiln::Global<float> x) { x[k.global_id(0)] *= 2.0f; });

int main() { std::fwrite(kiln::source_v<twice>.data(), 1, kiln::source_v<twice>.size(), stdout); }
