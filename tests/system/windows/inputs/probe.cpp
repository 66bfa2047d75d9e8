// The child of the tests beside this folder. Its first argument says what to do.
#include <windows.h>

#include <kiln/runtime/queue.hpp>

#include <iostream>

#include "io/text.hpp"

int main(int count, char** arguments) {
  const std::vector<std::string> words(arguments + 1, arguments + count);
  if (words[0] == "echo") std::cout << kiln::detail::join_each(words, "|");
  if (words[0] == "window") std::cout << (GetConsoleWindow() == nullptr ? "none" : "a window");
  if (words[0] == "crash") RaiseException(EXCEPTION_ACCESS_VIOLATION, 0, 0, nullptr);
  if (words[0] == "unload" || words[0] == "leave") {
    HMODULE library = LoadLibraryW(L"windows_plug_in.dll");
    std::cout << reinterpret_cast<int (*)()>(reinterpret_cast<void*>(GetProcAddress(library, "total")))();
    if (words[0] == "unload") FreeLibrary(library);
  }
  if (words[0] == "devices") {
    std::cout << kiln::devices().size() << " devices; ";
    try {
      const kiln::Queue queue;
    } catch (const kiln::DeviceError& error) {
      std::cout << error.what();
    }
  }
}
