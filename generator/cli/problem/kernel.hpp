// The kernel of a T1 problem: its source, its grid and its macros.
#pragma once

#include <kiln/emit/source_text.hpp>

#include "cli/problem/arguments.hpp"

namespace kiln::cli {

class ProblemKernel {
 public:
  using Macros = std::vector<std::pair<std::string, std::string>>;

  /// Reads the `KernelSpecification` but for its arguments, and the source. The space must outlive it.
  ProblemKernel(const Field& specification, const std::filesystem::path& folder, const ProblemSpace& space);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// For the queue's build options.
  [[nodiscard]] const std::string& flags() const { return flags_; }
  /// The positions of the parameters that the source plainly declares as pointers to constants.
  [[nodiscard]] std::set<std::size_t> const_parameters() const;
  /// Whether the source has a definition of its own, which a header before it would not replace.
  [[nodiscard]] bool redefines(std::string_view macro) const { return source_.redefines(macro); }
  /// All that a configuration defines, with their values.
  [[nodiscard]] Macros macros(const Configuration& configuration) const;
  [[nodiscard]] Candidate candidate(const Configuration& configuration,
                                    const ProblemArguments& arguments) const;

 private:
  /// The grid in one dimension.
  struct Extent {
    python::Expression local;
    python::Expression size;
    bool counts_items = false;                   ///< Whether `size` is in work-items, and not in groups.
    std::vector<python::Expression> divisors{};  ///< Of `size`; the quotient is rounded up.

    [[nodiscard]] std::size_t groups(python::Variables values) const;
  };

  [[nodiscard]] Extent read_extent(const Field& specification, std::size_t dimension) const;
  detail::SourceText read_source(const Field& specification, const std::filesystem::path& folder);

  const ProblemSpace& space_;
  std::string name_;
  std::string flags_;
  detail::SourceText source_;
  std::vector<Extent> extents_;
  std::string searched_text_;  // The source, if it may use the macros that Kernel Tuner adds.
};

}  // namespace kiln::cli
