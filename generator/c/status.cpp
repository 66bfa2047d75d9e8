// Keeps each thread's last message, and chooses the status for an exception.
#include "c/status.hpp"

#include <array>
#include <cstdio>
#include <new>
#include <string>

#include "runtime/opencl.hpp"

namespace kiln::detail::c {
namespace {

// A string's destructor would keep the library loaded until each thread has ended.
thread_local std::array<char, 2048> last_message{};

int failure(int status, const char* name, const char* cause) noexcept {
  std::snprintf(last_message.data(), last_message.size(), "%s: %s", name, cause);
  return status;
}

}  // namespace

int guarded(const char* name, FunctionRef<void()> body) noexcept {
  try {
    body();
    last_message.front() = '\0';
    return KILN_SUCCESS;
  } catch (const FeatureError& error) {
    return failure(KILN_UNSUPPORTED, name, error.what());
  } catch (const LimitError& error) {
    return failure(KILN_UNSUPPORTED, name, error.what());
  } catch (const UsageError& error) {
    return failure(KILN_INVALID_ARGUMENT, name, error.what());
  } catch (const DeviceError& error) {
    const bool is_memory =
        error.code() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.code() == CL_OUT_OF_HOST_MEMORY;
    return failure(is_memory ? KILN_OUT_OF_MEMORY : KILN_DEVICE_ERROR, name, error.what());
  } catch (const std::bad_alloc&) {
    return failure(KILN_OUT_OF_MEMORY, name, "the host is out of memory");
  } catch (const std::exception& error) {
    return failure(KILN_INTERNAL_ERROR, name, error.what());
  } catch (...) {
    return failure(KILN_INTERNAL_ERROR, name, "an exception of an unknown type was thrown");
  }
}

void require_one_of(const char* name, int value, std::span<const Choice> choices) {
  for (const Choice& choice : choices) {
    if (choice.value == value) return;
  }
  std::string names;
  for (const Choice& choice : choices)
    names += join(names.empty() ? "" : &choice == &choices.back() ? " or " : ", ", choice.name);
  refuse_argument(name, "is ", value, ", which this call does not take; pass ", names);
}

}  // namespace kiln::detail::c

const char* kiln_message() { return kiln::detail::c::last_message.data(); }
