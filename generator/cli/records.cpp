// `kiln records list`, `show` and `merge`.
#include <algorithm>
#include <utility>

#include "cli/json.hpp"
#include "cli/record_input.hpp"
#include "tune/records/record_format.hpp"

namespace kiln::cli {
namespace {

using namespace detail::records;

/// Text from a file must not move the cursor or break a row.
std::string for_terminal(std::string_view text) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto c = static_cast<unsigned char>(text[i]);
    const bool is_c1 = c == 0xc2 && i + 1 < text.size() && static_cast<unsigned char>(text[i + 1]) < 0xa0;
    if (is_c1) c = static_cast<unsigned char>(text[++i]);
    if (c < 0x20 || c == 0x7f || is_c1) {
      shown += {'\\', 'x', "0123456789abcdef"[c >> 4U], "0123456789abcdef"[c & 15U]};
    } else {
      shown += text[i];
    }
  }
  return shown;
}

void print_columns(std::ostream& out, std::vector<std::vector<std::string>> rows) {
  const auto width_of = [](const std::string& cell) {
    return static_cast<std::size_t>(std::ranges::count_if(cell, [](char c) { return (c & 0xc0) != 0x80; }));
  };
  std::vector<std::size_t> widths(rows.front().size());
  for (auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = for_terminal(row[i]);
      widths[i] = std::max(widths[i], width_of(row[i]));
    }
  }
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      out << row[i] << std::string(widths[i] + 2 - width_of(row[i]), ' ');
    out << row.back() << '\n';
  }
}

std::string record_id(const TuningRecord& record) { return key_of(record).substr(0, 8); }

class ListRecords final : public Command {
  std::vector<Argument> arguments() override { return input_.arguments(); }

  void run(std::ostream& out, bool json) override {
    const LoadedRecords reading = input_.read();
    std::vector<std::vector<std::string>> rows{
        {"ID", "KERNEL", "SHAPE", "DEVICE", "DRIVER", "TIME", "CONFIGURATION"}};
    for (const TuningRecord& record : reading.records) {
      rows.push_back(
          {record_id(record), record.kernel, record.shape.to_string(), record.device, record.driver,
           duration_text(record.seconds),
           record.configuration.to_string() + (record.basis == Basis::verified ? " (verified only)" : "")});
    }
    if (json) {
      out << print_records(reading.records);
    } else if (!reading.records.empty()) {
      print_columns(out, std::move(rows));
    } else if (reading.problems.empty()) {
      out << "No records" << (input_.paths.empty() ? " in " + default_records_folder() : "") << '\n';
    }
    fail_on_problems(reading);
  }

  RecordInput input_;
};

class ShowRecords final : public Command {
  std::vector<Argument> arguments() override {
    return input_.arguments(
        {{"WHICH", &which_, "A record's ID, from `kiln records list`, or a kernel's name", true}});
  }

  void run(std::ostream& out, bool json) override {
    LoadedRecords reading = input_.read();
    std::erase_if(reading.records, [&](const TuningRecord& record) {
      return record.kernel != which_ && record_id(record) != which_;
    });
    if (reading.records.empty()) {
      reading.problems.push_back("no record has the ID or the name '" + which_ +
                                 "'; `kiln records list` has them");
    } else if (json) {
      out << print_records(reading.records);
    } else {
      for (const TuningRecord& record : reading.records) {
        if (&record != reading.records.data()) out << '\n';
        print_columns(out, {{"id", record_id(record)},
                            {"kernel", record.kernel},
                            {"shape", record.shape.to_string()},
                            {"configuration", record.configuration.to_string()},
                            {"time", duration_text(record.seconds)},
                            {std::string(basis_name(record.basis)), record.created},
                            {"device", record.device},
                            {"platform", record.platform},
                            {"driver", record.driver},
                            {"build", std::string(math_name(record.target.math)) + " math" +
                                          (record.target.checked ? ", checked" : "") +
                                          (record.flags.empty() ? "" : ", " + record.flags)},
                            {"source", record.source}});
        for (const auto& [configuration, ratio] : record.trials)
          print_columns(out, {{"trial        ",
                               configuration.to_string() + ", " + number_text(ratio) + " x the time"}});
      }
    }
    fail_on_problems(reading);
  }

  std::string which_;
  RecordInput input_;
};

class MergeRecords final : public Command {
  std::vector<Argument> arguments() override {
    return input_.arguments(
        {{"--output,-o", &output_, "A file to merge into; by default the result is printed"}});
  }

  void run(std::ostream& out, bool json) override {
    LoadedRecords reading = input_.read();
    fail_on_problems(reading);
    if (output_.empty()) {
      out << print_records(reading.records);
      return;
    }
    const std::size_t count = merge_into(path_of(output_), std::move(reading.records));
    if (json) {
      print_json(out, {{"records", count}});
    } else {
      out << output_ << " holds " << count << (count == 1 ? " record\n" : " records\n");
    }
  }

  std::string output_;
  RecordInput input_;
};

const AddHeading records_heading("records", "Work with the winners that tuning has stored");
const Add<ListRecords> list_command("records list", "List the records, one a line");
const Add<ShowRecords> show_command("records show", "Show a record, or all of a kernel's, in full");
const Add<MergeRecords> merge_command("records merge", "Join records into one file; the latest of each wins");

}  // namespace
}  // namespace kiln::cli
