#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace kiln::test {

/// Sets an environment variable, or unsets it for a null value. On Windows an empty value unsets it too.
inline void set_variable(const char* name, const char* value) {
#ifdef _WIN32
  const std::filesystem::path key = name,
                              wide = reinterpret_cast<const char8_t*>(value != nullptr ? value : "");
  _wputenv_s(key.c_str(), wide.c_str());
#else
  value != nullptr ? setenv(name, value, 1) : unsetenv(name);
#endif
}

/// The same, until the end of the scope.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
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
