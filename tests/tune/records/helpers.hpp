#pragma once

#include <doctest/doctest.h>
#include <kiln/runtime/queue.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <sstream>
#include <string>

#include "io/text.hpp"
#include "support/files.hpp"
#include "tune/records/record_files.hpp"
#include "tune/records/record_format.hpp"

namespace kiln::test::records {

using detail::records::TuningRecord;

struct Folder : TemporaryFolder {
  /// What a new process would see.
  [[nodiscard]] Records open() const { return Records({.folder = path}); }
};

inline void check_mentions(const std::string& text, std::initializer_list<std::string> parts) {
  for (const std::string& part : parts)
    CHECK_MESSAGE(text.find(part) != std::string::npos, part, " is not in: ", text);
}

}  // namespace kiln::test::records
