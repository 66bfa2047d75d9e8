#pragma once

#include <kiln/ir/error.hpp>

#include <string>
#include <utility>

#include "io/files.hpp"

namespace kiln::cli {

/// All of a file that the command line names. Throws an `Error` that names it and the cause.
inline std::string read_input(const std::string& path) {
  if (auto text = detail::read_whole_file(path, std::size_t{256} << 20U)) return std::move(*text);
  throw Error("'" + path + "' is larger than 256 MiB, which is the limit");
}

}  // namespace kiln::cli
