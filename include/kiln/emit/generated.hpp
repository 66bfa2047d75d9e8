// `Generated`, a printed kernel with what a host must know to build and launch it.
#pragma once

#include <array>
#include <concepts>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <kiln/ir/fault.hpp>
#include <kiln/ir/passes/launch_needs.hpp>
#include <kiln/ir/target.hpp>

namespace kiln::detail {

/// Optional device features that a program uses.
struct Features {
  bool fp16 = false;
  bool fp64 = false;
  bool int64_atomics = false;
  bool images = false;
  bool volume_writes = false;  ///< Writes to 3-D images.
  bool subgroups = false;
  bool subgroup_shuffles = false;
  bool subgroup_ballots = false;
  bool ptx = false;
  int subgroup_size = 0;  ///< From `require_subgroup_size`.
};

/// What a number in a `FaultReport` stands for: a check, or with only `text` the subject of one.
struct FaultSite {
  Fault fault = Fault::out_of_bounds;
  std::string text;
  Origin origin;
};

/// One parameter of an emitted signature, for hosts in other languages.
struct SignatureSlot {
  std::string name;
  std::string type;
  const char* kind = "value";  ///< Or an address space, or "image".
  std::size_t bytes = 0;       ///< Of the value, or of one element.
};

// NOLINTBEGIN(readability-redundant-member-init): only a view has the last two fields.
/// A parameter as the kernel's body declares it. It fills one slot of the signature, or several in a row.
struct DeclaredParameter {
  enum class Kind : std::uint8_t { value, pointer, span, view, image };

  Kind kind = Kind::value;
  Type type;  ///< Of the value, or of the pointer. An image has its channels' scalar, and a lane a dimension.
  std::span<const std::ptrdiff_t> extents{};  ///< Of a view; `PTRDIFF_MIN` where the launch gives it.
  std::span<const std::ptrdiff_t> strides{};  ///< Likewise.
};
// NOLINTEND(readability-redundant-member-init)

struct SourceFiles;

struct Generated {
  std::string text;
  std::string entry;                        ///< The kernel's name in `text`, after any renaming.
  std::array<std::size_t, 3> local_size{};  ///< From `require_local_size`; zeros where the launch chooses.
  std::size_t local_bytes = 0;              ///< The local arrays that the kernel declares.
  Features features;
  bool fast_math = false;       ///< Whether its target asked for `Math::fast`, which the text does not show.
  std::vector<Origin> origins;  ///< One for each line of `text`.

  /// The parameters whose sizes in bytes follow the declared arguments, each as a `ulong`.
  std::vector<unsigned> measured;
  bool reports = false;          ///< Whether the last argument is a buffer that holds a zeroed `FaultReport`.
  std::vector<FaultSite> sites;  ///< Counted from 1.
  std::vector<SignatureSlot> signature;
  std::vector<DeclaredParameter> parameters;  ///< Only from a kernel's `generate`.
  bool reports_later = false;  ///< Whether a launch may leave the report to the queue's next wait.
  bool is_library = false;     ///< As for `Module`.
  bool packs_numbers = false;  ///< Likewise. `signature` lists the numbers as if they came alone.
  LaunchNeeds needs;

  /// Whether a person wrote `text`. Then `signature` is only a claim, which the build checks, and only a
  /// compiler knows the local size and the local arrays.
  bool is_handwritten = false;
  std::shared_ptr<const SourceFiles> source_files;  ///< Of such a text; `origins` point into them.
};

/// A kernel, recorded or hand-written.
template <class K>
concept Generates = requires(const K& kernel, const Target& target) {
  { kernel.generate(target) } -> std::convertible_to<Generated>;
};

}  // namespace kiln::detail
