// Reads the arguments and the reference arguments of a T1 file.
#include "cli/problem/arguments.hpp"

#include <algorithm>

#include "io/text.hpp"
#include "tune/check/result_checker.hpp"

namespace kiln::cli {
namespace {

using detail::join;
using ArgumentKind = detail::Argument::Kind;

detail::Type type_of_argument(const Field& argument) {
  const Field name = argument["Type"], bytes = argument["TypeSize"];
  const std::optional<detail::Type> type = type_named(name.text());
  if (!type) {
    name.refuse(
        join("is ", python::in_quotes(name.text()),
             ", which is not supported; give int8 to int64, uint8 to uint64, half, float, double, or a "
             "vector such as float4"));
  }
  if (bytes && bytes.number() != static_cast<double>(size_of(*type)))
    bytes.refuse(join("must be ", size_of(*type), " for ", name.text(), "; correct or remove it"));
  return *type;
}

/// All candidates share an array, so only a parameter that has one value can be part of its size.
std::size_t size_of_array(const Field& size, const ProblemSpace& space) {
  const python::Expression expression = size.expression(space.names());
  return size_from(expression, [&](std::size_t variable) {
    const ProblemParameter& parameter = space.parameters()[variable];
    const std::string& name = parameter.axis.name;
    if (parameter.values.size() > 1)
      size.refuse(
          join("depends on ", name, ", but all configurations get the same arrays; write max(", name, ")"));
    return parameter.values[0];
  });
}

/// The file's constants, and the parameters that have one value.
python::Names fixed_names(const ProblemSpace& space) {
  python::Names names = space.names();
  for (const ProblemParameter& parameter : space.parameters()) {
    if (parameter.values.size() == 1) {
      names[parameter.axis.name] = {parameter.values[0]};
    } else {
      names.erase(parameter.axis.name);
    }
  }
  return names;
}

/// The methods mean what they do in KTT.
std::optional<detail::tuning::Tolerance> tolerance_of(const Field& reference) {
  const Field threshold = reference["ValidationThreshold"];
  const std::string_view method = reference["ValidationMethod"].one_of(
      {"SideBySideComparison", "SideBySideRelativeComparison", "AbsoluteDifference"});
  if (!threshold && !reference["ValidationMethod"]) return std::nullopt;
  const double allowed = threshold ? threshold.number() : 1e-4;
  if (allowed < 0) threshold.refuse("must not be negative");
  if (method == "SideBySideRelativeComparison") return detail::tuning::Tolerance{.relative = allowed};
  return detail::tuning::Tolerance{.absolute = allowed, .limits_sum = method == "AbsoluteDifference"};
}

}  // namespace

std::size_t size_from(const python::Expression& expression, python::Variables variables) {
  const python::Value value = expression.evaluate(variables);
  return at_place(expression.place(), [&] {
    if (value.whole() < 1)
      throw python::ValueError("a size must be at least 1, but this is " + value.describe());
    return static_cast<std::size_t>(value.whole());
  });
}

ProblemArguments::ProblemArguments(const Field& specification, const std::filesystem::path& folder,
                                   const ProblemSpace& space, const Queue& queue,
                                   const std::set<std::size_t>& const_parameters) {
  const python::Names constants = fixed_names(space);
  for (const Field& argument : specification["Arguments"].items())
    add_argument({argument, folder, constants, entries_.size()}, space, queue);
  if (std::ranges::none_of(entries_, &Entry::is_writable))
    specification["Arguments"].refuse(
        "has no Vector that is WriteOnly or ReadWrite, so there is no result to check");
  for (const Field& reference : specification["ReferenceArguments"].items())
    add_reference({reference, folder, constants});
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    Entry& entry = entries_[i];
    if (entry.kind != ArgumentKind::global || const_parameters.contains(i)) continue;
    const auto is_its_reference = [&](const Expected& one) {
      return detail::tuning::ExpectedValues::of(one).region.native() == entry.array.native();
    };
    // Only arrays with a reference are compared, so a wrong result in another could win.
    if (entry.is_writable && !expected_.empty() && std::ranges::none_of(expected_, is_its_reference)) {
      specification["ReferenceArguments"].refuse(
          join("has none for the output ", python::in_quotes(entry.name),
               "; add one, remove them all, or make that array ReadOnly if it holds no result"));
    }
    entry.is_writable = true;
  }
}

void ProblemArguments::add_argument(const Fill& fill, const ProblemSpace& space, const Queue& queue) {
  const Field& field = fill.field;
  field.allow_only({"Name", "Type", "TypeSize", "MemoryType", "MemType", "AccessType", "Output", "Size",
                    "FillType", "FillValue", "DataSource", "RandomSeed"});
  static_cast<void>(
      field["MemType"].one_of({"Constant", "Global"}));  // In OpenCL C, the source decides that.
  const std::string_view memory = field["MemoryType"].one_of({"Vector", "Scalar", "Local"});
  Entry entry{field["Name"] ? field["Name"].text() : join("argument", entries_.size() + 1),
              type_of_argument(field)};
  detail::SignatureSlot slot{entry.name, name_in_opencl(entry.type), "value", size_of(entry.type)};
  if (memory == "Scalar") {
    static_cast<void>(field["FillType"].one_of({"Constant"}));
    entry.amount = field["FillValue"].expression(space.names());
  } else if (memory == "Local") {
    entry.kind = ArgumentKind::local;
    entry.amount = field["Size"].expression(space.names());
    slot = {slot.name, join("local ", slot.type, "*"), "local", slot.bytes};
  } else {
    entry.kind = ArgumentKind::global;
    entry.is_writable = field["AccessType"].one_of({"ReadWrite", "WriteOnly", "ReadOnly"}) != "ReadOnly" ||
                        (field["Output"] && field["Output"].value().is_true());
    slot = {slot.name, join("global ", slot.type, "*"), "buffer", slot.bytes};
    const bool is_sized_by_file = !field["Size"] && fill.kind() == "BinaryRaw";
    const std::size_t size =
        is_sized_by_file ? fill.size_of_file(entry.type) : size_of_array(field["Size"], space);
    const DeviceLimits& limits = queue.device().limits();
    const std::size_t room = std::min(limits.allocation, limits.global_memory - bytes_);
    if (size > room / slot.bytes) {
      field.refuse(join("has ", size, " elements, but the device has room for ",
                        detail::in_binary_units(room), "; give a smaller Size"));
    }
    bytes_ += size * slot.bytes;
    entry.array = detail::Region(queue, size, slot.bytes);
    entry.array.write(fill.contents(entry.type, size).data(), size);
  }
  declared_.features.fp64 = declared_.features.fp64 || entry.type.scalar == detail::Scalar::f64;
  declared_.signature.push_back(std::move(slot));
  entries_.push_back(std::move(entry));
}

void ProblemArguments::add_reference(const Fill& fill) {
  const Field &field = fill.field, name = field["TargetName"];
  field.allow_only({"Name", "TargetName", "FillType", "FillValue", "DataSource", "RandomSeed",
                    "ValidationMethod", "ValidationThreshold", "Type", "TypeSize", "Size"});
  const auto target = std::ranges::find(entries_, name.text(), &Entry::name);
  if (target == entries_.end() || !target->is_writable ||
      std::ranges::count(entries_, name.text(), &Entry::name) > 1) {
    name.refuse(join("is ", python::in_quotes(name.text()),
                     ", but must name one Vector that is WriteOnly or ReadWrite"));
  }
  const detail::Region& array = target->array;
  if ((field["Type"] && type_of_argument(field) != target->type) ||
      (field["Size"] && field["Size"].number() != static_cast<double>(array.size()))) {
    field.refuse("has another Type or Size than its target; remove them");
  }
  expected_.push_back(detail::tuning::ExpectedValues::make(
      {array, target->type, fill.contents(target->type, array.size()), target->name, tolerance_of(field)}));
}

Candidate ProblemArguments::candidate(detail::Generated generated, const Grid& grid,
                                      python::Variables values) const {
  std::vector<std::string> scalars(entries_.size());
  std::vector<detail::Argument> arguments;
  std::vector<std::string_view> names;
  std::vector<detail::Type> types;
  for (const Entry& entry : entries_) {
    std::string& scalar = scalars[arguments.size()];
    detail::Argument& argument = arguments.emplace_back(detail::Argument{entry.kind, entry.is_writable});
    names.push_back(entry.name);
    types.push_back(entry.type);
    if (entry.kind == ArgumentKind::global) argument.region = &entry.array;
    if (!entry.amount) continue;
    const python::Expression& amount = *entry.amount;
    if (entry.kind == ArgumentKind::local) {
      // No device has room for the bound, which keeps the product from overflowing.
      argument.bytes = std::min(size_from(amount, values), std::size_t{1} << 48U) * size_of(entry.type);
    } else {
      const python::Value value = amount.evaluate(values);
      scalar = at_place(amount.place(), [&] { return element_of(entry.type, value); });
      argument.value = scalar.data();
      argument.bytes = scalar.size();
    }
  }
  return detail::tuning::make_candidate(std::move(generated), grid, arguments, names, types);
}

}  // namespace kiln::cli
