// Where the program kiln-worker is.
#include "os/this_process.hpp"
#include "tune/workers/worker.hpp"

namespace kiln::detail::tuning {
namespace {

std::vector<std::filesystem::path> places_of_worker(const char* clue) {
  static constexpr char in_kiln = 0;
  std::vector<std::filesystem::path> places;
  // A plug-in's own comes first, since the program may have one of another version.
  for (const std::filesystem::path& module :
       {os::module_path(clue), os::module_path(&in_kiln), os::program_path()}) {
    for (const char* way : {KILN_WORKER_NAME, KILN_WORKER_FROM_BINDIR, KILN_WORKER_FROM_LIBDIR}) {
      places.push_back(module.parent_path() / way);
    }
  }
  if (const std::filesystem::path given = path_of(clue ? clue : ""); given.filename() == KILN_WORKER_NAME) {
    places.push_back(given);
  } else {
    places.push_back(given.parent_path() / KILN_WORKER_FROM_HEADERS);
    places.push_back(path_of(KILN_BUILT_WORKER));
  }
  places.push_back(path_of(KILN_INSTALLED_WORKER));
  return places;
}

}  // namespace

std::string find_worker_program(const char* clue) {
  if (std::string named = os::environment_text("KILN_WORKER"); !named.empty()) return named;
  const std::vector<std::filesystem::path> places = places_of_worker(clue);
  for (const std::filesystem::path& place : places) {
    // Nothing is run from wherever the working folder happens to be.
    const std::filesystem::path path = place.lexically_normal();
    if (path.is_absolute() && os::is_executable(path)) return text_of(path);
  }
  throw Error(join("tune: the program kiln-worker is neither beside this one nor at ",
                   text_of(places[places.size() - 2]),
                   "; copy it beside this program, or give its path in KILN_WORKER", isolation_remedy));
}

}  // namespace kiln::detail::tuning
