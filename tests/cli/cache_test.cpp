#include <nlohmann/json.hpp>

#include "command.hpp"
#include "runtime/programs/program_folder.hpp"
#include "support/files.hpp"
#include "support/setting.hpp"

namespace kiln::test {

TEST_CASE("cache info counts the programs and cache clear removes nothing else") {
  const TemporaryFolder folder;
  const Setting where("KILN_CACHE_DIR", folder.path.c_str()), limit("KILN_CACHE_LIMIT", "2M");
  const std::string programs = (folder.native / "programs").string();
  CHECK(run_kiln({"cache", "info"}).output == programs + ": 0 programs, 0 bytes of at most 2 MiB\n");
  CHECK(run_kiln({"cache", "clear"}).exit_code == 0);

  detail::ProgramFolder cache(programs, 1 << 20);
  cache.store("one", "binary");
  cache.store("two", "binary");
  cache.promise("three");
  std::filesystem::create_directories(folder.path + "/records");
  std::filesystem::create_directories(programs + "/0123456789abcdef.program");
  const std::string others[] = {folder.path + "/records/gemm.json", programs + "/my.program",
                                programs + "/.tmp", programs + "/0123456789abcdef.program/inside"};
  for (const std::string& file : others) write_text(file, "mine");

  CHECK(nlohmann::json::parse(run_kiln({"cache", "info", "--json"}).output) ==
        nlohmann::json{{"folder", programs}, {"programs", 2}, {"bytes", 3 * 4096}, {"limit", 2 << 20}});
  CHECK(run_kiln({"cache", "clear"}).output == programs + ": removed 2 programs, 12 KiB\n");
  CHECK(cache.usage().bytes == 0);
  for (const std::string& file : others) CHECK(read_text(file) == "mine");

#ifndef _WIN32  // There a folder under a file is merely missing.
  const Setting blocked("KILN_CACHE_DIR", others[0].c_str());
  check_refusal(run_kiln({"cache", "clear"}), "cannot list");
#endif
  const Setting own("KILN_CACHE_DIR", nullptr), caches("XDG_CACHE_HOME", nullptr), home("HOME", nullptr),
      local("LOCALAPPDATA", nullptr);
  check_refusal(run_kiln({"cache", "info"}), "set KILN_CACHE_DIR");
}

}  // namespace kiln::test
