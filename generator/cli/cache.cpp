// `kiln cache`, which shows and clears the cache of built programs.
#include <kiln/ir/error.hpp>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "runtime/programs/program_folder.hpp"

namespace kiln::cli {
namespace {

std::filesystem::path required_program_folder() {
  std::filesystem::path path = detail::program_folder_path();
  if (path.empty()) throw UsageError("there is no home folder, and so no cache; set KILN_CACHE_DIR");
  return path;
}

std::string usage_text(const detail::FolderUsage& usage) {
  return join(usage.programs, usage.programs == 1 ? " program, " : " programs, ",
              in_binary_units(usage.bytes));
}

Json usage_json(const std::filesystem::path& path, const detail::FolderUsage& usage) {
  return {{"folder", text_of(path)}, {"programs", usage.programs}, {"bytes", usage.bytes}};
}

class CacheInfo final : public Command {
  void run(std::ostream& out, bool json) override {
    const std::filesystem::path path = required_program_folder();
    const std::size_t limit = detail::program_folder_limit();
    const detail::FolderUsage usage = detail::ProgramFolder(path, limit).usage();
    if (json) {
      Json result = usage_json(path, usage);
      result["limit"] = limit;
      print_json(out, result);
    } else {
      out << text_of(path) << ": " << usage_text(usage)
          << (limit == 0 ? "; the cache is off" : " of at most " + in_binary_units(limit)) << '\n';
    }
  }
};

class CacheClear final : public Command {
  void run(std::ostream& out, bool json) override {
    const std::filesystem::path path = required_program_folder();
    const detail::FolderUsage removed = detail::ProgramFolder(path, 0).clear();
    if (json) {
      print_json(out, usage_json(path, removed));
    } else {
      out << text_of(path) << ": removed " << usage_text(removed) << '\n';
    }
  }
};

const AddHeading cache_heading("cache", "Work with the cache of built programs");
const Add<CacheInfo> cache_info_command("cache info", "Show the cache's folder, size and limit");
const Add<CacheClear> cache_clear_command("cache clear", "Remove the built programs; tuning records stay");

}  // namespace
}  // namespace kiln::cli
