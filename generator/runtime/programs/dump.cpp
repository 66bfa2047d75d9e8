#include "runtime/programs/dump.hpp"

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <functional>

#include "os/this_process.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {

void dump_source(const Generated& generated) {
  const std::string_view folder = os::environment_text("KILN_DUMP");
  if (folder.empty()) return;

  // The entry is an identifier of bounded length, and so a safe file name.
  const std::filesystem::path path =
      std::filesystem::path(folder) /
      join(generated.entry, "-", std::hash<std::string>()(generated.text), ".cl");
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) {
    std::ofstream file(path, std::ios::binary);
    if (!(file << generated.text).flush()) error.assign(errno, std::generic_category());
  }
  if (error) {
    throw UsageError(join("cannot save '", path.string(), "': ", error.message(),
                          "; set KILN_DUMP to a folder that can be written, or unset it"));
  }
}

}  // namespace kiln::detail
