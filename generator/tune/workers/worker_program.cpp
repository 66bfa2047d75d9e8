// Where the program kiln-worker is.
#include "runtime/text.hpp"
#include "tune/workers/worker.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

namespace kiln::detail::tuning {
namespace {

/// The absolute path of the program or shared library that holds `address`, or nothing.
std::filesystem::path module_of(const void* address) {
  if (Dl_info module{}; dladdr(address, &module) != 0 && module.dli_fname[0] == '/') return module.dli_fname;
  // A relative name says nothing, since the working folder may have changed since it was loaded.
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t begin = 0, end = 0;
    std::istringstream fields(line);
    fields.imbue(std::locale::classic());
    (fields >> std::hex >> begin).ignore() >> end;
    const std::size_t path = line.find('/');
    if (begin <= wanted && wanted < end && path != std::string::npos) return line.substr(path);
  }
  return {};
}

std::vector<std::filesystem::path> places_of_worker(const char* clue) {
  static constexpr char in_kiln = 0;
  std::error_code ignored;
  std::vector<std::filesystem::path> places;
  // A plug-in's own comes first, since the program may have one of another version.
  for (const std::filesystem::path& module :
       {module_of(clue), module_of(&in_kiln), std::filesystem::read_symlink("/proc/self/exe", ignored)}) {
    for (const char* way : {"kiln-worker", KILN_WORKER_FROM_BINDIR, KILN_WORKER_FROM_LIBDIR}) {
      places.push_back(module.parent_path() / way);
    }
  }
  if (const std::filesystem::path given = clue ? clue : ""; given.filename() == "kiln-worker") {
    places.push_back(given);
  } else {
    places.push_back(given.parent_path() / KILN_WORKER_FROM_HEADERS);
    places.emplace_back(KILN_BUILT_WORKER);
  }
  places.emplace_back(KILN_INSTALLED_WORKER);
  return places;
}

}  // namespace

std::string find_worker_program(const char* clue) {
  if (const auto named = environment_text("KILN_WORKER"); !named.empty()) return std::string(named);
  const std::vector<std::filesystem::path> places = places_of_worker(clue);
  for (const std::filesystem::path& place : places) {
    // Nothing is run from wherever the working folder happens to be.
    const std::filesystem::path path = place.lexically_normal();
    if (path.is_absolute() && access(path.c_str(), X_OK) == 0) return path;
  }
  throw Error(join("tune: the program kiln-worker is neither beside this one nor at ",
                   places[places.size() - 2].string(),
                   "; copy it beside this program, or give its path in KILN_WORKER", isolation_remedy));
}

}  // namespace kiln::detail::tuning
