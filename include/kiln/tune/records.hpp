// Stores the winners of searches, and finds them again.
#pragma once

#include <kiln/ir/function_ref.hpp>
#include <kiln/ir/target.hpp>
#include <kiln/tune/configuration.hpp>
#include <kiln/tune/shape.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

class Queue;
class TuneResult;

namespace detail::records {
struct TuningRecord;
struct RecordsAccess;
class RecordStore;
}  // namespace detail::records

/// Where a configuration came from.
enum class Match : std::uint8_t {
  exact,           ///< A record for this device, driver and shape.
  nearest_shape,   ///< A record for this device and driver, and another shape.
  other_driver,    ///< A record for this device, made with another driver or other build options.
  related_device,  ///< A record for another device of the same family.
  none,            ///< No record: it is the default.
};

/// Such as "nearest shape".
[[nodiscard]] std::string_view to_string(Match match) noexcept;

/// A configuration, and why it was chosen. Immutable, and cheap to copy.
class Choice {
 public:
  [[nodiscard]] Match match() const noexcept { return match_; }       ///< How closely its record fits.
  [[nodiscard]] const Configuration& configuration() const noexcept;  ///< The values to use.
  /// The value of a parameter. Throws a `UsageError` if there is no such parameter.
  [[nodiscard]] int operator[](std::string_view name) const;
  /// The value of a parameter, or `otherwise` if the record does not have it.
  [[nodiscard]] int value_or(std::string_view name, int otherwise) const noexcept;
  /// The shape that it was tuned for.
  [[nodiscard]] const ProblemShape& shape() const noexcept;
  /// For people: where it came from, then a line for each closer record that was passed over.
  [[nodiscard]] std::string reason() const;

  /// Whether `kernel` still emits the source that was tuned. This records the kernel.
  template <class K>
    requires requires(const K& kernel) { kernel.generate(Target{}).text; }
  [[nodiscard]] bool is_for(const K& kernel) const {
    return has_source(kernel.generate(target()).text);
  }

 private:
  friend struct detail::records::RecordsAccess;
  Choice(std::shared_ptr<const detail::records::TuningRecord> record, Match match) noexcept;
  [[nodiscard]] const Target& target() const noexcept;
  [[nodiscard]] bool has_source(std::string_view source) const;

  std::shared_ptr<const detail::records::TuningRecord> record_;
  std::shared_ptr<const std::string> notes_;
  Match match_;
};

/// `records` under `KILN_CACHE_DIR`, or else under `kiln` in the XDG cache folder. Empty if there is neither.
[[nodiscard]] std::string default_records_folder();

/// Where `Records` come from.
struct RecordsOptions {
  /// Where records are read and written. If it is empty, new records stay in memory.
  std::string folder = default_records_folder();
  /// The texts of record files, which must outlive the `Records`: see `kiln_embed_records` in CMake.
  std::span<const std::string_view> shipped{};
};

/// The winners of earlier searches. A kernel's files are read once, when it is first asked for.
/// Copies are handles to the same records; all members are thread-safe.
class Records {
 public:
  Records();                                 ///< The user's own, in `default_records_folder()`.
  explicit Records(RecordsOptions options);  ///< Reads nothing until it is asked.

  /// The closest record under `name` for the queue's device or a related one. It is a hint, which is neither
  /// checked against a kernel nor verified, as those of a `Tuned` are. A repeated call allocates nothing.
  [[nodiscard]] std::optional<Choice> find(const Queue& queue, std::string_view name,
                                           const ProblemShape& shape) const {
    return find(queue, name, shape, [](const Choice&) { return true; });
  }
  /// The closest one that `accept` agrees to.
  [[nodiscard]] std::optional<Choice> find(const Queue& queue, std::string_view name,
                                           const ProblemShape& shape,
                                           FunctionRef<bool(const Choice&)> accept) const;

  /// Keeps the winner of a search, in place of an earlier one for the same name, device, driver and shape.
  /// If it cannot be written it stays in memory, and `problems` says why.
  void store(const Queue& queue, std::string_view name, const ProblemShape& shape,
             const TuneResult& result) const;

  /// A message for each file so far that was damaged, too new, or could not be read or written.
  [[nodiscard]] std::vector<std::string> problems() const;

 private:
  friend struct detail::records::RecordsAccess;

  std::shared_ptr<detail::records::RecordStore> store_;
};

}  // namespace kiln
