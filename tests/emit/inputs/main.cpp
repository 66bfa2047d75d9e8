#include <cstring>
#include <string_view>

#include "support/first_kernels.hpp"

int main() {
  constexpr std::string_view baked = kiln::source_v<kiln::test::saxpy>;
  const char* const text = baked.data();
  return baked.starts_with("kernel void saxpy(") && std::strlen(text) == baked.size() ? 0 : 1;
}
