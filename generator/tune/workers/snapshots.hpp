// Copies of the caller's buffers that workers can read.
#pragma once

#include "tune/launches.hpp"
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
struct PackedRun {
  TestRun run;
  std::vector<NativeBuffer> handles;  ///< One for each buffer.
  std::vector<SharedSnapshot> snapshots;
  bool lacks_input = false;  ///< Whether it does without an array whose contents the check varies.
};

/// Turns launches on the caller's arrays into runs that a worker can do. An array is read once, as long as
/// something holds its snapshot.
class Snapshots {
 public:
  explicit Snapshots(SharedMemory& memory) : memory_(memory) {}

  SharedSnapshot of(const Region& region);
  PackedRun pack(const Launches& launches);
  /// Where `region` is among the buffers of `packed`, to which it is added if need be.
  BufferRange locate(PackedRun& packed, const std::string& name, const Region& region, PackedBuffer::Use use);

 private:
  SharedMemory& memory_;
  std::map<NativeBuffer, std::weak_ptr<const Snapshot>> known_;
};

/// Whether the buffer no longer holds what it did.
bool has_changed(const Snapshot& snapshot);

/// The size of the whole buffer that `region` is in.
std::size_t buffer_bytes(const Region& region);

}  // namespace kiln::detail::tuning
