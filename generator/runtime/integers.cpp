#include <kiln/runtime/integers.hpp>

#include "runtime/text.hpp"

namespace kiln::detail {

void throw_negative(const char* what, long long value) {
  throw UsageError(join(what, " must not be negative, but is ", value));
}

void throw_out_of_range(std::string_view kernel, std::string_view parameter, WideInteger value,
                        WideInteger lowest, WideInteger highest) {
  const auto text = [](WideInteger number) {
    return number.negative ? join(static_cast<long long>(number.bits)) : join(number.bits);
  };
  throw UsageError(join("kernel '", kernel, "': ", text(value), " does not fit parameter '", parameter,
                        "', which holds ", text(lowest), " to ", text(highest),
                        "; give the parameter a type that holds the value"));
}

}  // namespace kiln::detail
