// Words the error for a mistake in a body.
#include <kiln/ir/origin.hpp>

#include <string>

#include <kiln/ir/error.hpp>

namespace kiln::detail {

void throw_misuse(const char* message, std::string_view subject, const char* function, Origin origin) {
  std::string text;
  if (function != nullptr) {
    text = std::string("in '") + function + "'";
    if (origin.file != nullptr)
      text += std::string(", at or after ") + origin.file + ":" + std::to_string(origin.line);
    text += ": ";
  }
  text += message;
  if (!subject.empty()) text += " (got '" + std::string(subject) + "')";
  throw UsageError(text);
}

}  // namespace kiln::detail
