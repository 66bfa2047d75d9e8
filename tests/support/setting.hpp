#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include "os/file.hpp"
#include "os/this_process.hpp"

namespace kiln::test {

/// Sets an environment variable, or unsets it for a null value. On Windows an empty value unsets it too.
inline void set_variable(const char* name, const char* value) {
#ifdef _WIN32
  _wputenv_s(detail::os::path_of(name).c_str(), detail::os::path_of(value != nullptr ? value : "").c_str());
#else
  value != nullptr ? setenv(name, value, 1) : unsetenv(name);
#endif
}

/// The same, until the end of the scope.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) {
    if (std::getenv(name) != nullptr) old_ = detail::os::environment_text(name);
    set_variable(name, value);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { set_variable(name_, old_ ? old_->c_str() : nullptr); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace kiln::test
