// Looks up and prints the settings of a `Configuration`.
#include <kiln/tune/configuration.hpp>

#include <kiln/ir/error.hpp>

#include <utility>

namespace kiln {

Configuration::Configuration(std::vector<Setting> settings) noexcept : settings_(std::move(settings)) {}

int Configuration::operator[](std::string_view name) const {
  for (const Setting& setting : settings_) {
    if (setting.name == name) return setting.value;
  }
  throw UsageError("no tuning parameter is named \"" + std::string(name) + "\"; the configuration is " +
                   to_string());
}

std::string Configuration::to_string() const {
  std::string text;
  for (const Setting& setting : settings_) {
    if (!text.empty()) text += ' ';
    text += setting.name + '=' + (setting.label.empty() ? std::to_string(setting.value) : setting.label);
  }
  return text;
}

}  // namespace kiln
