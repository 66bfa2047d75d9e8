// What subcommands share to answer in JSON.
#pragma once

#include <kiln/tune/configuration.hpp>

#include <nlohmann/json.hpp>

#include <ostream>

namespace kiln::cli {

using Json = nlohmann::ordered_json;

/// Prints a subcommand's result. Paths and the names that drivers give need not be UTF-8.
inline void print_json(std::ostream& out, const Json& value) {
  out << value.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

/// Each parameter's value, or the name of its type.
inline Json settings_json(const Configuration& configuration) {
  Json object = Json::object();
  for (const auto& [name, value, label] : configuration.settings())
    object[name] = label.empty() ? Json(value) : Json(label);
  return object;
}

}  // namespace kiln::cli
