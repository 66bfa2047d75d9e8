// A value for each parameter of a search space.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// One value for each parameter of a search space.
class Configuration {
 public:
  /// One parameter and its value.
  struct Setting {
    std::string name;  ///< As given to `param`.
    int value = 0;     ///< For a type, its position in the parameter's list.
    /// A type's name, or else empty. Compilers spell types differently, so `==` ignores it.
    std::string label{};

    /// Compares the names and the values.
    friend bool operator==(const Setting& a, const Setting& b) {
      return a.name == b.name && a.value == b.value;
    }
  };

  Configuration() = default;                                       ///< Sets no parameter.
  explicit Configuration(std::vector<Setting> settings) noexcept;  ///< Checked only when a space is given it.

  /// The value of a parameter. Throws a `UsageError` that lists the names if there is no such parameter.
  [[nodiscard]] int operator[](std::string_view name) const;
  /// In the order of the search space.
  [[nodiscard]] const std::vector<Setting>& settings() const noexcept { return settings_; }
  /// Such as "group=64 unroll=4".
  [[nodiscard]] std::string to_string() const;

  friend bool operator==(const Configuration&, const Configuration&) = default;

 private:
  std::vector<Setting> settings_;
};

}  // namespace kiln
