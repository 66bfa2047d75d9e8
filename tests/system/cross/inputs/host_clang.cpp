// clang.exe for the tests under Wine. It passes its arguments and its streams to the host's Clang.
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <vector>

int main(int count, char** arguments) {
  using Spawn = int(WINAPI*)(const char* const* words, int waits);
  const auto spawn = reinterpret_cast<Spawn>(
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"ntdll"), "__wine_unix_spawnvp")));
  for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);

  // A host's program does not get this one's streams, so they go through files.
  const std::string folder = std::filesystem::current_path().generic_string().substr(2) + "/clang-" +
                             std::to_string(GetCurrentProcessId());
  std::filesystem::create_directory(folder);
  std::ofstream(folder + "/in", std::ios::binary) << std::cin.rdbuf();
  std::vector<const char*> words{"/bin/sh", "-c", R"(exec "$@" <"$0/in" >"$0/out" 2>"$0/errors")",
                                 folder.c_str(), KILN_HOST_CLANG};
  words.insert(words.end(), arguments + 1, arguments + count + 1);
  const int status = spawn(words.data(), TRUE);
  std::cout << std::ifstream(folder + "/out", std::ios::binary).rdbuf();
  std::cerr << std::ifstream(folder + "/errors", std::ios::binary).rdbuf();
  std::filesystem::remove_all(folder);
  return status;
}
