#include <kiln/runtime/integers.hpp>

#include <array>
#include <charconv>
#include <cmath>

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

void throw_out_of_range(std::string_view kernel, std::string_view parameter, double value,
                        std::size_t bytes) {
  std::array<char, 32> digits{};
  std::to_chars(digits.data(), digits.data() + digits.size() - 1, value);
  const char* const type = bytes == 2 ? "half" : "float";
  throw UsageError(join("kernel '", kernel, "': ", digits.data(), " would become ",
                        std::abs(value) < 1 ? "0" : "infinite", " as the ", type, " '", parameter,
                        "'; compute in a wider type, or round it with cast<", type, ">(x)"));
}

}  // namespace kiln::detail
