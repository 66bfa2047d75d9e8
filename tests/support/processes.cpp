// support/processes.hpp on Windows and on Linux.
#include "support/processes.hpp"

#include <doctest/doctest.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <utility>

#include "os/this_process.hpp"

#ifdef _WIN32
#include <windows.h>

#include <tlhelp32.h>
#else
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.
#endif

namespace kiln::test {

#ifdef _WIN32
Subject::Subject(const std::string& test_case) {
  std::wstring line = std::filesystem::path("subject --no-skip --minimal \"-tc=" + test_case + "\"");
  STARTUPINFOW start{};
  start.cb = sizeof(start);
  PROCESS_INFORMATION child{};
  REQUIRE(CreateProcessW(detail::os::program_path().c_str(), line.data(), nullptr, nullptr, FALSE, 0, nullptr,
                         nullptr, &start, &child) != FALSE);
  CloseHandle(child.hThread);
  id_ = child.dwProcessId;
  handle_ = reinterpret_cast<std::intptr_t>(child.hProcess);
}

void Subject::kill() {
  if (handle_ == 0) return;
  TerminateProcess(reinterpret_cast<HANDLE>(handle_), 1);
  passes();
}

bool Subject::passes() {
  auto* const process = reinterpret_cast<HANDLE>(std::exchange(handle_, 0));
  DWORD code = 1;
  WaitForSingleObject(process, INFINITE);
  GetExitCodeProcess(process, &code);
  CloseHandle(process);
  return code == 0;
}

std::vector<ProcessId> children_of(ProcessId parent) {
  std::vector<ProcessId> children;
  HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32W entry{};
  entry.dwSize = sizeof(entry);
  for (BOOL found = Process32FirstW(all, &entry); found != FALSE; found = Process32NextW(all, &entry)) {
    // Windows starts a conhost.exe for each console.
    if (entry.th32ParentProcessID == parent && std::wstring_view(entry.szExeFile) != L"conhost.exe" &&
        is_running(entry.th32ProcessID)) {
      children.push_back(entry.th32ProcessID);
    }
  }
  CloseHandle(all);
  return children;
}

bool is_running(ProcessId process) {
  HANDLE handle = OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(process));
  if (handle == nullptr) return false;
  const bool runs = WaitForSingleObject(handle, 0) == WAIT_TIMEOUT;
  CloseHandle(handle);
  return runs;
}
#else
namespace {

/// The state and the parent of a process.
std::pair<char, ProcessId> facts_of(const std::filesystem::path& process) {
  std::string line;
  std::getline(std::ifstream(process / "stat"), line);
  const std::size_t end = line.rfind(')');
  if (end == std::string::npos) return {'X', 0};
  return {line[end + 2], std::stoi(line.substr(end + 4))};
}

}  // namespace

Subject::Subject(const std::string& test_case) {
  std::array<std::string, 4> words{detail::os::program_path(), "--no-skip", "--minimal", "-tc=" + test_case};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data()};
  pid_t child = 0;
  REQUIRE(posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0);
  id_ = handle_ = child;
}

void Subject::kill() {
  if (handle_ == 0) return;
  ::kill(static_cast<pid_t>(handle_), SIGKILL);
  passes();
}

bool Subject::passes() {
  int status = -1;
  waitpid(static_cast<pid_t>(std::exchange(handle_, 0)), &status, 0);
  return status == 0;
}

std::vector<ProcessId> children_of(ProcessId parent) {
  std::vector<ProcessId> children;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    if (facts_of(process).second == parent) children.push_back(std::stoi(process.path().filename()));
  }
  return children;
}

bool is_running(ProcessId process) {
  const char state = facts_of("/proc/" + std::to_string(process)).first;
  return state != 'X' && state != 'Z';
}
#endif

}  // namespace kiln::test
