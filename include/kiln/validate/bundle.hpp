// Writes kernels to files, for programs that do not link Kiln.
#pragma once

#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <kiln/validate/translate.hpp>

namespace kiln {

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
    add_generated(name, kernel.generate(target), where);
  }

  /// Writes `NAME.cl` and each of `forms` for every kernel, and `bundle_name` with `.h` and `.json` for them
  /// all. Throws an `Error` if a file cannot be written.
  void write(const std::string& folder, std::string_view bundle_name,
             std::span<const Intermediate> forms = {}) const;

 private:
  void add_generated(std::string_view name, detail::Generated generated, const std::source_location& where);

  std::vector<std::string> names_;
  std::vector<detail::Generated> kernels_;
};

}  // namespace kiln

/// The one function that the sources given to `kiln_add_kernels()` define.
void define_kernels(kiln::Bundle& bundle);
