// The arguments by which the subcommands of `kiln records` choose their records.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "tune/records/record_files.hpp"

namespace kiln::cli {

/// The arguments with which each `records` subcommand picks its records.
struct RecordInput {
  std::vector<std::string> paths;
  std::string kernel;

  /// `own` and then these.
  std::vector<Argument> arguments(std::vector<Argument> own = {});
  /// The latest record of each key, from the files that are sound.
  [[nodiscard]] detail::records::LoadedRecords read() const;
};

/// Throws one error with all the problems, if there are any.
void fail_on_problems(const detail::records::LoadedRecords& reading);

}  // namespace kiln::cli
