#include <kiln/lang/recorder.hpp>

#include <atomic>
#include <string>

#include <kiln/ir/error.hpp>

namespace kiln::detail {
namespace {

thread_local Recorder* current = nullptr;
std::atomic<std::uint64_t> last_serial = 0;

}  // namespace

Recorder* current_recorder() noexcept { return current; }

std::uint64_t activate(Recorder* recorder) noexcept {
  current = recorder;
  return ++last_serial;
}

void throw_misuse(const char* message, std::string_view subject) {
  std::string text;
  if (current != nullptr) {
    text = std::string("kernel '") + current->module().name + "'";
    if (const Origin origin = current->origin(); origin.file != nullptr) {
      text += std::string(", at or after ") + origin.file + ":" + std::to_string(origin.line);
    }
    text += ": ";
  }
  text += message;
  if (!subject.empty()) text += " (got '" + std::string(subject) + "')";
  throw UsageError(text);
}

}  // namespace kiln::detail
