#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace kiln::test {

/// Sets an environment variable, or unsets it for a null value, until the end of the scope.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    put(value);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { put(old_ ? old_->c_str() : nullptr); }

 private:
  void put(const char* value) const { value != nullptr ? setenv(name_, value, 1) : unsetenv(name_); }

  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace kiln::test
