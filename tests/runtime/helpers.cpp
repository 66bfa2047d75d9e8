#include "helpers.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/files.hpp"

namespace kiln::test {

bool is_child() {
  const char* proof = std::getenv("KILN_TEST_PROOF");
  if (proof != nullptr) write_text(proof, "ran");
  return proof != nullptr;
}

int run_child(const std::vector<std::string>& libraries, std::vector<std::string> settings) {
  const TemporaryFolder vendors;
  const std::string& folder = vendors.path;
  for (std::size_t i = 0; i < libraries.size(); ++i) {
    std::ofstream(folder + "/" + std::to_string(i) + ".icd") << libraries[i] << '\n';
  }
  settings.insert(settings.end(), {"KILN_TEST_PROOF=" + folder + "/proof", "OCL_ICD_VENDORS=" + folder + "/",
                                   "STARPU_HOME=" + folder});
  std::vector<char*> environment;
  environment.reserve(settings.size());
  for (std::string& setting : settings) environment.push_back(setting.data());
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view setting = *inherited;
    if (!setting.starts_with("OCL_ICD_") && !setting.starts_with("KILN_DEVICE="))
      environment.push_back(*inherited);
  }
  environment.push_back(nullptr);

  std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::string filter = std::string("--test-case=") + doctest::getContextOptions()->currentTest->m_name;
  std::string quiet = "--minimal";
  char* const arguments[] = {program.data(), filter.data(), quiet.data(), nullptr};
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, program.c_str(), nullptr, nullptr, arguments, environment.data()) == 0);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(std::filesystem::exists(folder + "/proof"));
  return status;
}

bool in_own_process(const std::vector<std::string>& libraries, std::vector<std::string> settings) {
  if (is_child()) return true;
  CHECK(run_child(libraries, std::move(settings)) == 0);
  return false;
}

}  // namespace kiln::test
