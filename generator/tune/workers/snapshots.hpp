#pragma once

#include "tune/session/launch.hpp"
#include "tune/workers/job.hpp"

#include <map>
#include <memory>
#include <vector>

namespace kiln::detail::tuning {

/// What a whole buffer of the caller's held when the search first met it.
struct Snapshot {
  Region buffer;  ///< Kept, so that no other buffer gets its handle.
  SharedBlock contents;
  std::size_t hash = 0;
};

using SharedSnapshot = std::shared_ptr<const Snapshot>;

/// A run, with the snapshots that it refers to.
struct Packed {
  Run run;
  std::vector<NativeBuffer> buffers;  ///< One for each store.
  std::vector<SharedSnapshot> snapshots;
  bool lacks_input = false;  ///< Whether it does without an array whose contents the check varies.
};

/// Turns launches on the caller's arrays into runs that a worker can do. An array is read once, as long as
/// something holds its snapshot.
class Snapshots {
 public:
  explicit Snapshots(Arena& arena) : arena_(arena) {}

  SharedSnapshot of(const Region& region);
  Packed pack(const Launches& launches);
  /// Where `region` is among the stores of `packed`, to which it is added if need be.
  Part locate(Packed& packed, const std::string& name, const Region& region, Store::Use use);

 private:
  Arena& arena_;
  std::map<NativeBuffer, std::weak_ptr<const Snapshot>> known_;
};

/// Whether the buffer no longer holds what it did.
bool has_changed(const Snapshot& snapshot);

/// The size of the whole buffer that `region` is in.
std::size_t buffer_bytes(const Region& region);

}  // namespace kiln::detail::tuning
