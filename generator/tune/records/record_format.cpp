// Parses and prints records as JSON.
#include "tune/records/record_format.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <utility>

#include "io/text.hpp"

namespace kiln::detail::records {
namespace {

using RecordJson = nlohmann::ordered_json;

constexpr std::string_view records_format = "kiln-records";

// In the order of the enumerators.
constexpr std::array<std::string_view, 2> basis_names{"tuned", "verified"};
constexpr std::array<std::string_view, 3> math_names{"standard", "strict", "fast"};
constexpr std::array<std::string_view, 4> kind_names{"other", "cpu", "gpu", "accelerator"};
constexpr std::array<std::string_view, 4> vendor_names{"other", "amd", "intel", "nvidia"};

std::span<const std::string_view> names_of(Basis /*value*/) { return basis_names; }
std::span<const std::string_view> names_of(Math /*value*/) { return math_names; }
std::span<const std::string_view> names_of(DeviceKind /*value*/) { return kind_names; }
std::span<const std::string_view> names_of(Vendor /*value*/) { return vendor_names; }

/// Calls `visit(name, field)` for each field. The binding stops compiling when `Target` gains one: list it
/// here, and give it the default under which kernels emit what they did before.
template <class AnyTarget, class Visit>
void for_each_field(AnyTarget& target, const Visit& visit) {
  auto& [kind, vendor, fp16, fp64, int64_atomics, images, subgroups, subgroup_shuffles, subgroup_ballots,
         subgroup_sizes, ptx, sm_90a, compute_units, vector_bytes, max_group_size, local_memory, math,
         checked] = target;
  visit("kind", kind);
  visit("vendor", vendor);
  visit("fp16", fp16);
  visit("fp64", fp64);
  visit("int64_atomics", int64_atomics);
  visit("images", images);
  visit("subgroups", subgroups);
  visit("subgroup_shuffles", subgroup_shuffles);
  visit("subgroup_ballots", subgroup_ballots);
  visit("subgroup_sizes", subgroup_sizes);
  visit("ptx", ptx);
  visit("sm_90a", sm_90a);
  visit("compute_units", compute_units);
  visit("vector_bytes", vector_bytes);
  visit("max_group_size", max_group_size);
  visit("local_memory", local_memory);
  visit("math", math);
  visit("checked", checked);
}

[[noreturn]] void refuse_field(std::string_view name, std::string_view need) {
  throw UsageError(join("\"", name, "\" must be ", need));
}

// The JSON library's own conversions would round 1.5 and wrap -1.
template <class T>
T value_as(const RecordJson& value, std::string_view name) {
  if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(T{});
    const auto found = std::ranges::find(names, value_as<std::string>(value, name));
    if (found == names.end()) refuse_field(name, join("a known name, such as \"", names.front(), "\""));
    return static_cast<T>(found - names.begin());
  } else {
    if constexpr (std::same_as<T, bool>) {
      if (!value.is_boolean()) refuse_field(name, "true or false");
    } else if constexpr (std::same_as<T, std::string>) {
      if (!value.is_string()) refuse_field(name, "a string");
    } else if constexpr (std::same_as<T, double>) {
      if (!value.is_number() || value.get<double>() < 0) refuse_field(name, "a number, 0 or more");
    } else if (!value.is_number_integer() ||
               !(value.is_number_unsigned() ? std::in_range<T>(value.get<std::uint64_t>())
                                            : std::in_range<T>(value.get<std::int64_t>()))) {
      refuse_field(name, std::is_signed_v<T> ? "a whole number that fits in an int" : "whole, and 0 or more");
    }
    return value.get<T>();
  }
}

const RecordJson& member_of(const RecordJson& object, const char* name) {
  if (!object.contains(name)) throw UsageError(join("\"", name, "\" is missing"));
  return object[name];
}

const RecordJson& member_of(const RecordJson& object, const char* name, RecordJson::value_t type) {
  const RecordJson& member = member_of(object, name);
  if (member.type() != type) refuse_field(name, join("an ", RecordJson(type).type_name()));
  return member;
}

template <class T>
T field_of(const RecordJson& object, const char* name) {
  return value_as<T>(member_of(object, name), name);
}

Configuration parse_configuration(const RecordJson& record) {
  std::vector<Configuration::Setting> settings;
  for (const auto& [name, value] : member_of(record, "configuration", RecordJson::value_t::object).items()) {
    settings.push_back({name, value_as<int>(value, name)});
    if (record.contains("labels") && record["labels"].contains(name)) {
      settings.back().label = value_as<std::string>(record["labels"][name], name);
    }
  }
  return Configuration(std::move(settings));
}

/// A table: the parameters' names, and then a row of values and a time for each trial.
std::vector<Measurement> parse_trials(const RecordJson& record) {
  const RecordJson& table = member_of(record, "trials", RecordJson::value_t::array);
  std::vector<Measurement> trials;
  for (std::size_t n = 1; n < table.size(); ++n) {
    const RecordJson &names = table[0], &row = table[n];
    if (!names.is_array() || !row.is_array() || row.size() != names.size() + 1)
      refuse_field("trials", "a list of names, and then lists of a value for each name and a time");
    std::vector<Configuration::Setting> settings;
    settings.reserve(names.size());
    for (std::size_t i = 0; i < names.size(); ++i)
      settings.push_back({value_as<std::string>(names[i], "trials"), value_as<int>(row[i], "trials")});
    trials.push_back({Configuration(std::move(settings)), value_as<double>(row.back(), "trials")});
  }
  return trials;
}

RecordJson trials_json(const std::vector<Measurement>& trials) {
  RecordJson table = RecordJson::array({RecordJson::array()});
  for (const auto& setting : trials.front().configuration.settings()) table[0].push_back(setting.name);
  for (const auto& [configuration, ratio] : trials) {
    RecordJson& row = table.emplace_back(RecordJson::array());
    for (const auto& setting : configuration.settings()) row.push_back(setting.value);
    row.push_back(ratio);
  }
  return table;
}

/// Puts each row of the trials, which are indented furthest, on one line.
std::string with_rows_joined(std::string_view text) {
  std::string joined;
  for (const std::string_view line : split_lines(text)) {
    const std::size_t indent = line.find_first_not_of(' ');
    const bool is_in_row = indent > 8 || (indent == 8 && line[indent] == ']');
    if (is_in_row) joined.pop_back();
    joined.append(line.substr(is_in_row ? indent : 0)).push_back('\n');
  }
  return joined;
}

/// Times are compared as text, which is right only if all have one form.
std::string parse_created(const RecordJson& record) {
  auto text = field_of<std::string>(record, "created");
  const auto zeroed = [](char c) { return c >= '0' && c <= '9' ? '0' : c; };
  if (!std::ranges::equal(text, std::string_view("0000-00-00T00:00:00.000000Z"), {}, zeroed)) {
    refuse_field("created", "a time in UTC, such as \"2026-01-02T03:04:05.000006Z\"");
  }
  return text;
}

/// Whether it looks like one that Kiln 0.1 stored for an algorithm of its own.
bool could_be_former(const TuningRecord& record) {
  return record.default_source.empty() && former_name("kiln." + record.kernel).has_value();
}

TuningRecord parse_record(const RecordJson& object) {
  TuningRecord record;
  record.kernel = field_of<std::string>(object, "kernel");
  std::vector<std::size_t> sizes;
  for (const RecordJson& size : member_of(object, "shape", RecordJson::value_t::array)) {
    sizes.push_back(value_as<std::size_t>(size, "shape"));
  }
  record.shape = ProblemShape(sizes);
  record.configuration = parse_configuration(object);
  record.seconds = field_of<double>(object, "seconds");
  record.basis = field_of<Basis>(object, "basis");
  record.created = parse_created(object);
  record.device = field_of<std::string>(object, "device");
  record.platform = field_of<std::string>(object, "platform");
  record.driver = field_of<std::string>(object, "driver");
  record.flags = field_of<std::string>(object, "flags");
  const RecordJson& target = member_of(object, "target", RecordJson::value_t::object);
  for_each_field(record.target, [&]<class T>(const char* name, T& field) {
    if (target.contains(name)) field = field_of<T>(target, name);
  });
  record.source = field_of<std::string>(object, "source");
  record.default_source = field_of<std::string>(object, "default_source");
  if (object.contains("grid")) record.grid = field_of<std::string>(object, "grid");
  if (object.contains("trials")) record.trials = parse_trials(object);
  if (could_be_former(record) && !object.contains("own_name")) {
    record.kernel = "kiln." + record.kernel;
    record.is_migrated = true;
  }
  return record;
}

RecordJson parse_document(std::string_view text) {
  try {
    // Copying a value recurses, so depth must be bounded before a value is built.
    return RecordJson::parse(text, [](int depth, RecordJson::parse_event_t, RecordJson&) {
      if (depth > 16) throw UsageError("it is nested too deeply");
      return true;
    });
  } catch (const RecordJson::exception& error) {
    const std::string_view message = error.what();
    const std::string_view cause = message.substr(message.find(' ') + 1);
    throw UsageError(join("it is not JSON in UTF-8 (", cause.substr(0, cause.find("; last read")), ")"));
  }
}

RecordJson record_json(const TuningRecord& record) {
  RecordJson object{{"kernel", record.stored_name()},
                    {"shape", std::vector(record.shape.sizes().begin(), record.shape.sizes().end())},
                    {"configuration", RecordJson::object()}};
  for (const auto& setting : record.configuration.settings()) {
    object["configuration"][setting.name] = setting.value;
    if (!setting.label.empty()) object["labels"][setting.name] = setting.label;
  }
  object["seconds"] = record.seconds;
  object["basis"] = basis_name(record.basis);
  object["created"] = record.created;
  object["device"] = record.device;
  object["platform"] = record.platform;
  object["driver"] = record.driver;
  object["flags"] = record.flags;
  for_each_field(record.target, [&]<class T>(const char* name, const T& field) {
    if constexpr (std::is_enum_v<T>) {
      object["target"][name] = names_of(field)[static_cast<std::size_t>(field)];
    } else {
      object["target"][name] = field;
    }
  });
  object["source"] = record.source;
  object["default_source"] = record.default_source;
  if (!record.grid.empty()) object["grid"] = record.grid;
  if (could_be_former(record)) object["own_name"] = true;
  if (!record.trials.empty()) object["trials"] = trials_json(record.trials);
  return object;
}

}  // namespace

std::string_view basis_name(Basis basis) { return basis_names[static_cast<std::size_t>(basis)]; }
std::string_view math_name(Math math) { return math_names[static_cast<std::size_t>(math)]; }
std::string_view kind_name(DeviceKind kind) { return kind_names[static_cast<std::size_t>(kind)]; }

std::vector<TuningRecord> parse_records(std::string_view text, const std::string& origin) {
  if (is_wide_text(text)) throw Error(join(origin, " is in UTF-16 or UTF-32; save it in UTF-8"));
  std::vector<TuningRecord> records;
  std::string place;
  try {
    const RecordJson document = parse_document(text);
    if (!document.contains("format") || document["format"] != records_format) {
      throw Error(join(origin, R"( is not a file of records: its "format" is not ")", records_format, "\""));
    }
    const int version = field_of<int>(document, "version");
    if (version < 1) refuse_field("version", "1 or more");
    if (version > records_version) {
      throw Error(join(origin, " has format version ", version, ", and this release reads up to ",
                       records_version, "; it is left as it is, for a newer Kiln"));
    }
    for (const RecordJson& record : member_of(document, "records", RecordJson::value_t::array)) {
      place = join("in record ", records.size() + 1, ", ");
      records.push_back(parse_record(record));
    }
  } catch (const UsageError& error) {
    throw Error(
        join(origin, " is damaged: ", place, error.what(), "; it is left as it is, to repair or delete"));
  }
  return records;
}

std::string print_records(std::span<const TuningRecord> records) {
  RecordJson list = RecordJson::array();
  for (const TuningRecord& record : records) list.push_back(record_json(record));
  const RecordJson document{{"format", records_format}, {"version", records_version}, {"records", list}};
  return with_rows_joined(document.dump(2, ' ', false, RecordJson::error_handler_t::replace));
}

}  // namespace kiln::detail::records
