// The text form of records, which docs/formats.md describes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tune/records/record.hpp"

namespace kiln::detail::records {

inline constexpr int records_version = 1;

/// The records in the text of a file. Throws an `Error` that begins with `origin` if any part is damaged, or
/// if the file is of a later version.
std::vector<TuningRecord> parse_records(std::string_view text, const std::string& origin);

/// The text of a file.
std::string print_records(std::span<const TuningRecord> records);

std::string_view basis_name(Basis basis);
std::string_view math_name(Math math);
std::string_view kind_name(DeviceKind kind);

}  // namespace kiln::detail::records
