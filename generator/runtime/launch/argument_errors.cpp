// The messages of the checks that the headers make inline, on sizes and on arguments.
#include <kiln/runtime/binders.hpp>

#include <cmath>

#include "runtime/text.hpp"

namespace kiln::detail {

std::string ArgumentName::text() const {
  return join("'", parameter, "'", position == 0 ? "" : join(" (argument ", position, ")"));
}

void throw_negative(const char* what, long long value) {
  throw UsageError(join(what, " must not be negative, but is ", value));
}

void throw_out_of_range(const ArgumentName& name, bool is_negative, std::uint64_t bits, std::int64_t lowest,
                        std::uint64_t highest) {
  throw UsageError(join("kernel '", name.kernel,
                        "': ", is_negative ? join(static_cast<std::int64_t>(bits)) : join(bits),
                        " does not fit parameter ", name.text(), ", which holds ", lowest, " to ", highest,
                        "; give the parameter a type that holds the value"));
}

void throw_out_of_range(const ArgumentName& name, double value, const char* type) {
  throw UsageError(join("kernel '", name.kernel, "': ", number_text(value), " would become ",
                        std::abs(value) < 1 ? "0" : "infinite", " as the ", type, " ", name.text(),
                        "; compute in a wider type, or round it with cast<", type, ">(x)"));
}

}  // namespace kiln::detail
