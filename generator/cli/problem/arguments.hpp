// The arguments of a T1 problem's kernel on a device, and the results that they should hold.
#pragma once

#include <kiln/tune/options.hpp>

#include <set>

#include "cli/problem/contents.hpp"
#include "cli/problem/space.hpp"

namespace kiln::cli {

/// The value of an expression that must be a whole number, and at least 1.
std::size_t size_from(const python::Expression& expression, python::Variables variables);

class ProblemArguments {
 public:
  /// Reads `Arguments` and `ReferenceArguments`, and fills the arrays. Only those at the positions in
  /// `const_parameters` are trusted to be `ReadOnly`; the others are restored before each run all the same.
  ProblemArguments(const Field& specification, const std::filesystem::path& folder, const ProblemSpace& space,
                   const Queue& queue, const std::set<std::size_t>& const_parameters);

  /// What the source must declare, with no entry.
  [[nodiscard]] const detail::Generated& declared() const { return declared_; }
  [[nodiscard]] const std::vector<Expected>& expected() const { return expected_; }
  /// A launch with these arguments, for the parameters' `values`.
  [[nodiscard]] Candidate candidate(detail::Generated generated, const Grid& grid,
                                    python::Variables values) const;

 private:
  struct Entry {
    std::string name;
    detail::Type type;
    detail::Argument::Kind kind = detail::Argument::Kind::value;
    bool is_writable = false;
    detail::Region array{nullptr, 0, 1};
    std::optional<python::Expression> amount{};  ///< A scalar's value, or the size of local memory.
  };

  void add_argument(const Fill& fill, const ProblemSpace& space, const Queue& queue);
  void add_reference(const Fill& fill);

  std::vector<Entry> entries_;
  std::size_t bytes_ = 0;
  detail::Generated declared_;
  std::vector<Expected> expected_;
};

}  // namespace kiln::cli
