// Reads the `KernelSpecification` of a T1 file, and makes the candidate of each configuration.
#include "cli/problem/kernel.hpp"

#include <kiln/ir/compiler.hpp>

#include <algorithm>

#include "io/files.hpp"

namespace kiln::cli {
namespace {

using detail::join;
using python::Value;

/// Refuses what would change the meaning of the problem, and cannot be done. Returns the kernel's name.
std::string checked_kernel_name(const Field& specification) {
  const Field language = specification["Language"], shared = specification["SharedMemory"];
  if (detail::in_lower_case(language.text()) != "opencl") {
    language.refuse(
        join("is ", python::in_quotes(language.text()),
             ", but Kiln runs only OpenCL; port the kernel, or give --count to count its configurations"));
  }
  if (specification["SimulationInput"])
    specification["SimulationInput"].refuse(
        "is not supported; remove it, or give those results to kiln replay");
  if (shared && shared.number() != 0)
    shared.refuse("must be 0; give the kernel an argument whose MemoryType is Local");
  if (const Field profiling = specification["Profiling"]; profiling && profiling.value().is_true())
    profiling.refuse("is not supported, since Kiln measures only time; remove it");
  specification.allow_only({"Language", "KernelName", "KernelFile", "CompilerOptions", "Device",
                            "GlobalSizeType", "GlobalSize", "LocalSize", "ProblemSize", "GridDivX",
                            "GridDivY", "GridDivZ", "Arguments", "ReferenceArguments", "SharedMemory",
                            "Profiling", "BenchmarkName", "Misc"});
  for (const char* size : {"GlobalSize", "LocalSize"}) specification[size].allow_only({"X", "Y", "Z"});
  return specification["KernelName"].text();
}

std::string macro_text(const Value& value) {
  if (value.is_int()) return join(value.integer());
  return value.is_number() ? value.describe() : value.text();
}

/// A list's items, or else the field itself.
std::vector<Field> one_or_more(const Field& field) {
  return !field || field.is_list() ? field.items() : std::vector{field};
}

}  // namespace

ProblemKernel::ProblemKernel(const Field& specification, const std::filesystem::path& folder,
                             const ProblemSpace& space)
    : space_(space), name_(checked_kernel_name(specification)), source_(read_source(specification, folder)) {
  for (std::size_t dimension = 0; dimension < 3; ++dimension)
    extents_.push_back(read_extent(specification, dimension));
  if (specification["ProblemSize"]) searched_text_ = source_.generate({}).text;
  for (const ProblemParameter& parameter : space.parameters()) {
    try {
      for (const Value& value : parameter.values)
        static_cast<void>(source_.define(parameter.axis.name, macro_text(value)));
    } catch (const Error& error) {
      throw Error(join(parameter.field.place(), ": ", error.what()));
    }
  }
}

detail::SourceText ProblemKernel::read_source(const Field& specification,
                                              const std::filesystem::path& folder) {
  std::vector<std::string> include_folders;
  bool awaits_folder = false;
  for (const Field& field : specification["CompilerOptions"].items()) {
    std::string option = field.text();
    if (option.find_first_of("\r\n") != std::string::npos) field.refuse("must be on one line");
    // Kiln reads the includes itself, so the driver needs no folder, and a folder's name needs no quotes.
    if (awaits_folder || option.starts_with("-I")) {
      if (!awaits_folder) option.erase(0, option.find_first_not_of(' ', 2));
      awaits_folder = option.empty();
      if (option.find(" -") != std::string::npos &&
          !std::filesystem::exists(folder / detail::path_of(option)))
        field.refuse("holds more than a folder; give each option a string of its own");
      if (!awaits_folder) include_folders.push_back(detail::text_of(folder / detail::path_of(option)));
    } else if (!option.empty()) {
      flags_ += join(flags_.empty() ? "" : " ", option);
    }
  }

  const Field field = specification["KernelFile"];
  const std::filesystem::path file = detail::path_of(field.text());
  // KTT looks beside the problem, and Kernel Tuner in all three places.
  for (const std::filesystem::path& path : {folder / file, file, folder / ".." / file}) {
    if (std::error_code error; std::filesystem::is_regular_file(path, error))
      return detail::SourceText::of_file(detail::text_of(path), include_folders);
  }
  field.refuse(join("is ", python::in_quotes(field.text()),
                    ", but there is no such file; give its path from the problem's folder"));
}

ProblemKernel::Extent ProblemKernel::read_extent(const Field& specification, std::size_t dimension) const {
  python::Names names = space_.names();
  // Kernel Tuner gives these a value where they are no parameters.
  for (const char* name : {"block_size_y", "block_size_z"})
    names.try_emplace(name, python::Binding{Value::of_int(1)});
  const std::string letter(1, "XYZ"[dimension]);
  const python::Expression one("1", "", {});
  const auto size_in = [&](const char* key) {
    const Field field = specification[key][letter];
    return field || dimension == 0 ? field.expression(names) : one;
  };
  Extent extent{size_in("LocalSize"), one, true};

  // A file that has divisors is written for Kernel Tuner, which never reads the GlobalSize.
  const auto divisors_in = [&](const std::string& axis) {
    return one_or_more(specification["GridDiv" + axis]);
  };
  const bool is_divided = !divisors_in("X").empty() || !divisors_in("Y").empty() || !divisors_in("Z").empty();
  const Field problem_size = specification["ProblemSize"];
  if (!is_divided && (specification["GlobalSize"] || !problem_size)) {
    extent.size = size_in("GlobalSize");
    extent.counts_items = specification["GlobalSizeType"].one_of({"OpenCL", "CUDA", "Vulkan"}) == "OpenCL";
    return extent;
  }
  const std::vector<Field> sizes = one_or_more(problem_size);
  if (sizes.empty() || sizes.size() > 3)
    problem_size.refuse("must have one to three sizes, which GridDivX and its kin divide");
  if (dimension < sizes.size()) extent.size = sizes[dimension].expression(names);
  for (const Field& divisor : divisors_in(letter)) extent.divisors.push_back(divisor.expression(names));
  extent.counts_items = extent.divisors.empty();
  return extent;
}

std::size_t ProblemKernel::Extent::groups(python::Variables values) const {
  std::size_t count = size_from(size, values);
  const auto divide = [&](const python::Expression& divisor) {
    count = (count - 1) / size_from(divisor, values) + 1;
  };
  std::ranges::for_each(divisors, divide);
  if (counts_items) divide(local);
  return count;
}

std::set<std::size_t> ProblemKernel::const_parameters() const {
  const auto& signatures = source_.signatures();
  // Conditions may choose among several kernels of one name.
  if (std::ranges::count(signatures, name_, &detail::WrittenSignature::entry) != 1) return {};
  const auto& parameters = std::ranges::find(signatures, name_, &detail::WrittenSignature::entry)->parameters;
  std::set<std::size_t> positions;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const auto star = std::ranges::find(parameters[i], "*");
    const auto says_const = [](const std::string& word) {
      return word == "const" || word == "constant" || word == "__constant";
    };
    if (star != parameters[i].end() && std::any_of(parameters[i].begin(), star, says_const))
      positions.insert(i);
  }
  return positions;
}

ProblemKernel::Macros ProblemKernel::macros(const Configuration& configuration) const {
  const std::vector<Value> values = space_.values_of(configuration);
  const auto read = [&](std::size_t parameter) { return values[parameter]; };
  Macros macros;
  for (std::size_t i = 0; i < values.size(); ++i)
    macros.emplace_back(space_.parameters()[i].axis.name, macro_text(values[i]));
  const auto add_if_used = [&](const std::string& name, std::size_t value) {
    if (searched_text_.find(name) != std::string::npos &&
        std::ranges::count(macros, name, &Macros::value_type::first) == 0)
      macros.emplace_back(name, join(value));
  };
  for (const char* axis = "xyz"; const Extent& extent : extents_) {
    const std::string letter(1, *axis++);
    add_if_used("block_size_" + letter, size_from(extent.local, read));
    add_if_used("grid_size_" + letter, extent.groups(read));
  }
  add_if_used("kernel_tuner", 1);
  return macros;
}

Candidate ProblemKernel::candidate(const Configuration& configuration,
                                   const ProblemArguments& arguments) const {
  const std::vector<Value> values = space_.values_of(configuration);
  const auto read = [&](std::size_t parameter) { return values[parameter]; };
  std::array<std::size_t, 3> local{}, items{};
  for (std::size_t d = 0; d < 3; ++d) {
    items[d] = local[d] = size_from(extents_[d].local, read);
    if (detail::multiply_overflows(items[d], extents_[d].groups(read)))
      throw Error(extents_[d].size.place() +
                  " gives more work-items than 64 bits can count; use smaller sizes");
  }
  const Grid whole = items[2] > 1   ? grid(items[0], items[1], items[2])
                     : items[1] > 1 ? grid(items[0], items[1])
                                    : grid(items[0]);

  detail::SourceText source = source_;
  for (const auto& [name, value] : macros(configuration)) source = source.define(name, value);
  detail::Generated declared = arguments.declared();
  declared.entry = name_;
  return arguments.candidate(source.generate(std::move(declared)), whole.local(local[0], local[1], local[2]),
                             read);
}

}  // namespace kiln::cli
