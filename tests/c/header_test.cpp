// Compiled as C++98, with the header before OpenCL's. It links only if the functions have C linkage.
#include <kiln/kiln.h>

#include <CL/cl.h>

#include <cstring>

int main() {
  const cl_command_queue none = 0;
  KilnHandle* handle = 0;
  const bool is_refused = kiln_create(none, 0, &handle) == KILN_INVALID_ARGUMENT;
  return is_refused && std::strstr(kiln_message(), "'queue' is null") != 0 ? 0 : 1;
}
