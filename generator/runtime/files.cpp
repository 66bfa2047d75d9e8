#include "runtime/files.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

struct CloseStream {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, CloseStream>;

std::error_code last_error() { return {errno, std::generic_category()}; }

}  // namespace

std::string cache_folder() {
  if (const auto own = environment_text("KILN_CACHE_DIR"); !own.empty()) return std::string(own);
  if (const auto caches = environment_text("XDG_CACHE_HOME"); !caches.empty()) return join(caches, "/kiln");
  const std::string_view home = environment_text("HOME");
  return home.empty() ? "" : join(home, "/.cache/kiln");
}

std::string unique_name() {
  std::random_device random;
  return stable_hash(join(random(), " ", random(), " ", getpid()));
}

void throw_file_error(const char* action, const std::filesystem::path& path, const std::error_code& error) {
  throw Error(join("cannot ", action, " '", path.string(), "': ", error.message()));
}

std::optional<std::string> read_whole_file(const std::filesystem::path& file, std::size_t limit) {
  const Stream stream(std::fopen(file.c_str(), "rbe"));
  if (!stream) throw_file_error("read", file, last_error());
  std::string text;
  std::array<char, 16384> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), stream.get())) {
    text.append(block.data(), count);
    if (text.size() > limit) return std::nullopt;
  }
  if (std::ferror(stream.get()) != 0) throw_file_error("read", file, last_error());
  return text;
}

void replace_file(const std::filesystem::path& file, std::string_view text, Survives survives) {
  const auto draft = std::filesystem::path(file).replace_filename(join(".", unique_name(), ".tmp"));
  const Stream stream(std::fopen(draft.c_str(), "wbxe"));
  if (!stream) throw_file_error("write", file, last_error());
  if (std::fwrite(text.data(), 1, text.size(), stream.get()) != text.size() ||
      std::fflush(stream.get()) != 0 || (survives == Survives::machine && fsync(fileno(stream.get())) != 0) ||
      std::rename(draft.c_str(), file.c_str()) != 0) {
    const std::error_code error = last_error();
    std::remove(draft.c_str());
    throw_file_error("write", file, error);
  }
}

}  // namespace kiln::detail
