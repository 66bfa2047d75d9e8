// What the other files here need from os/linux or os/macos, since POSIX has no call for it.
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <string>
#include <vector>

namespace kiln::detail::os {

timespec time_written(const struct stat& status);
/// This process's environment, as texts of the form "NAME=value".
std::vector<std::string> whole_environment();
/// Has this process killed when its parent ends, unless that has happened already.
void die_with(pid_t parent);
/// An address in the program itself, and not in a shared library.
const void* address_in_program();

}  // namespace kiln::detail::os
