// Writes kernels to files, for programs that do not link Kiln.
#pragma once

#include <array>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/validate/translate.hpp>

namespace kiln {
namespace detail {

/// One source of a bundled kernel. A tuned kernel has several, with their formulas in C.
struct BundledVariant {
  Generated generated;
  Target target;
  std::string configuration;
  std::vector<std::string> conditions;
  std::vector<std::string> grid;
  std::array<std::size_t, 3> local_size{};  ///< Of the grid.
};

/// What a launcher needs of a tuning record.
struct BundledRecord {
  std::size_t variant = 0;
  std::vector<std::size_t> shape;
  std::string platform;
  std::string device;
  std::string driver;
  Target target;
  bool has_other_options = false;
  int trusted = 0;  ///< How many kinds of `Match`, from the closest on, it may run at.
};

struct BundledKernel {
  std::string name;
  std::vector<BundledVariant> variants;  ///< The default first.
  std::size_t rank = 0;                  ///< Of a tuned kernel's shape; 0 if the host gives a grid.
  std::vector<BundledRecord> records;    ///< The latest first.
  std::vector<std::string> notes;        ///< On the records that were left out.
};

}  // namespace detail

/// The kernels that `kiln_add_kernels()` writes out during a build.
class Bundle {
 public:
  /// Adds `kernel`, printed for `target`, under its own name. Throws a `UsageError` if that is taken or is
  /// no name in C, or if Clang finds an error in the source.
  void add(const detail::Generates auto& kernel, const Target& target = {},
           std::source_location where = std::source_location::current()) {
    add(kernel.name(), kernel, target, where);
  }

  /// Adds it under `name`, which tells the specializations of one template apart.
  void add(std::string_view name, const detail::Generates auto& kernel, const Target& target = {},
           std::source_location where = std::source_location::current()) {
    add_generated(name, kernel.generate(target), target, where);
  }

  /// For Kiln's own layers; users call `add_tuned`.
  void add_variants(detail::BundledKernel kernel, const std::source_location& where);

  /// Writes `NAME.cl` and each of `forms` for every kernel, and `bundle_name` with `.h`, `.json`, `_launch.h`
  /// and `_launch.c` for them all. Throws an `Error` if a file cannot be written.
  void write(const std::string& folder, std::string_view bundle_name,
             std::span<const Intermediate> forms = {}) const;
  /// For Kiln's own layers: writes a rule for Make, by which `target` depends on the source kernels' files.
  void write_dependencies(const std::string& file, const std::string& target) const;

 private:
  void add_generated(std::string_view name, detail::Generated generated, const Target& target,
                     const std::source_location& where);

  std::vector<detail::BundledKernel> kernels_;
};

}  // namespace kiln

/// The one function that the sources given to `kiln_add_kernels()` define.
void define_kernels(kiln::Bundle& bundle);
