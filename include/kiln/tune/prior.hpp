// What other searches have found, as a search is given it.
#pragma once

#include <kiln/tune/configuration.hpp>

#include <string>
#include <vector>

namespace kiln {

/// The time of one configuration, on any device and for any shape.
struct Measurement {
  Configuration configuration;  ///< What was measured. It need not be in the present space.
  double seconds = 0;           ///< Only its ratio to the others counts. Infinite for a failure.
};

/// Results of other searches, from which a search starts. They only change the order of its trials.
class Prior {
 public:
  /// A journal or a file of records, which is read when the search starts.
  Prior(std::string path);
  Prior(const char* path);  ///< The same.
  /// Times from one device and one shape. Messages call them by `name`.
  Prior(std::string name, std::vector<Measurement> measurements);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }  ///< Or the file's path.
  /// Null for a file.
  [[nodiscard]] const std::vector<Measurement>* measurements() const noexcept {
    return is_file_ ? nullptr : &measurements_;
  }

 private:
  std::string name_;
  std::vector<Measurement> measurements_;
  bool is_file_ = true;
};

}  // namespace kiln
