// os/process.hpp on Windows. Each child runs in a job, which kills it when its only handle is closed.
#include "os/process.hpp"

#include <array>
#include <charconv>

#include "os/this_process.hpp"
#include "os/windows/calls.hpp"

namespace kiln::detail::os {
namespace {

Handle killing_job() {
  Handle job = own("CreateJobObject", CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  check("SetInformationJobObject",
        SetInformationJobObject(raw(job), JobObjectExtendedLimitInformation, &limits, sizeof(limits)));
  return job;
}

Handle inheritable_copy(const Handle& handle) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), raw(handle), GetCurrentProcess(), &copy, 0, TRUE,
                  DUPLICATE_SAME_ACCESS);
  return own("DuplicateHandle", copy);
}

/// Windows' own search would try the working folder first, and would give a batch file to a shell.
std::wstring find_program(const std::string& name) {
  std::filesystem::path program = path_of(name);
  if (lstrcmpiW(program.extension().c_str(), L".exe") != 0) program += L".exe";
  if (program.has_parent_path()) return program.make_preferred();
  const std::wstring folders = path_of(environment_text("PATH", "C:\\Windows"));
  const std::wstring found = text_from([&](wchar_t* text, DWORD room) {
    return SearchPathW(folders.c_str(), program.c_str(), nullptr, room, text, nullptr);
  });
  if (found.empty()) throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory));
  return found;
}

/// The C library of the child splits this into the same words. Backslashes escape only before a quote.
std::wstring command_line(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) {
    line += line.empty() ? "\"" : " \"";
    std::size_t backslashes = 0;
    for (const char c : word) {
      if (c == '"') line.append(backslashes + 1, '\\');
      backslashes = c == '\\' ? backslashes + 1 : 0;
      line += c;
    }
    line.append(backslashes, '\\') += '"';
  }
  return path_of(line);
}

/// The child inherits only `handles`, of which the first three are its standard streams. Its console has no
/// window, and is its own, so Ctrl-C does not reach it.
Handle spawn(const std::vector<std::string>& command, const Handle& job, std::span<const Handle> handles) {
  const std::wstring program = find_program(command[0]);
  std::wstring line = command_line(command);
  std::vector<HANDLE> inherited;
  for (const Handle& handle : handles) inherited.push_back(raw(handle));
  HANDLE jobs = raw(job);

  STARTUPINFOEXW start{};
  start.StartupInfo.cb = sizeof(start);
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  start.StartupInfo.hStdInput = inherited[0];
  start.StartupInfo.hStdOutput = inherited[1];
  start.StartupInfo.hStdError = inherited[2];
  SIZE_T bytes = 0;
  InitializeProcThreadAttributeList(nullptr, 2, 0, &bytes);
  std::vector<std::byte> storage(bytes);
  start.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data());
  check("InitializeProcThreadAttributeList",
        InitializeProcThreadAttributeList(start.lpAttributeList, 2, 0, &bytes));
  const auto add = [&](DWORD_PTR attribute, std::span<HANDLE> list) {
    return UpdateProcThreadAttribute(start.lpAttributeList, 0, attribute, static_cast<void*>(list.data()),
                                     list.size_bytes(), nullptr, nullptr) != FALSE;
  };
  constexpr DWORD_PTR job_list = 0x2000D;  // PROC_THREAD_ATTRIBUTE_JOB_LIST, which MinGW lacks.
  PROCESS_INFORMATION child{};
  if (add(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited) && add(job_list, {&jobs, 1})) {
    CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE,
                   CREATE_NO_WINDOW | EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr, &start.StartupInfo,
                   &child);
  }
  const DWORD error = GetLastError();
  DeleteProcThreadAttributeList(start.lpAttributeList);
  if (child.hProcess == nullptr) throw std::system_error(static_cast<int>(error), std::system_category());
  CloseHandle(child.hThread);
  return own("CreateProcess", child.hProcess);
}

/// A process that an exception ends has the exception's code as its own, with the highest bit set.
ProcessResult wait_for(const Handle& process) {
  WaitForSingleObject(raw(process), INFINITE);
  DWORD code = 0;
  GetExitCodeProcess(raw(process), &code);
  ProcessResult result{static_cast<int>(code), "", "", ""};
  std::array<char, 8> digits{};
  std::to_chars(digits.data(), digits.data() + digits.size(), code, 16);
  if (code >> 28U == 0x8 || code >> 28U == 0xC)
    result.crash = "exception 0x" + std::string(digits.data(), digits.size());
  return result;
}

}  // namespace

ProcessResult run_process(std::vector<std::string> command, std::string_view input) {
  const File in = File::temporary(), out = File::temporary(), errors = File::temporary();
  in.write(input);
  in.seek_to_last(SIZE_MAX);
  const Handle job = killing_job();
  const Handle process =
      spawn(command, job, std::array{inheritable_copy(in), inheritable_copy(out), inheritable_copy(errors)});
  ProcessResult result = wait_for(process);
  result.output = out.read_last(SIZE_MAX);
  result.errors = errors.read_last(SIZE_MAX);
  return result;
}

struct ChildProcess::Identity {
  Handle job = killing_job();
  std::optional<Handle> process;
};

ChildProcess::ChildProcess(std::vector<std::string> command, std::initializer_list<const Handle*> inherited)
    : identity_(std::make_unique<Identity>()) {
  std::vector<Handle> handles;
  handles.push_back(inheritable_copy(File("NUL", Open::read)));
  for (int stream = 0; stream < 2; ++stream) handles.push_back(inheritable_copy(log_));
  command.push_back(std::to_string(process_id()));
  for (const Handle* handle : inherited)
    command.push_back(std::to_string(handles.emplace_back(inheritable_copy(*handle)).native()));
  identity_->process.emplace(spawn(command, identity_->job, handles));
}

ChildProcess::~ChildProcess() { reap(); }

void ChildProcess::kill() const { TerminateJobObject(raw(identity_->job), 1); }

ProcessResult ChildProcess::reap() {
  kill();
  const std::optional<Handle>& process = identity_->process;
  return process ? wait_for(*process) : ProcessResult{};
}

std::vector<Handle> attach_to_parent(std::span<char* const> arguments) {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  std::vector<Handle> handles;
  for (const char* argument : arguments.subspan(1)) {
    // A driver's own children must not keep it open after a crash here.
    SetHandleInformation(raw(handles.emplace_back(std::stoll(argument))), HANDLE_FLAG_INHERIT, 0);
  }
  return handles;
}

}  // namespace kiln::detail::os
