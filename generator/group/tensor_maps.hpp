// TensorMaps, which tell Hopper's tensor copy engine where a feed's matrices are.
#pragma once

#include "group/ring.hpp"

namespace kiln::detail::pipeline {

/// The engine reads a tensor map from global memory, and OpenCL hides from the host the addresses that one
/// holds. So a team writes them, into a slot of a table in the program, which it locks while it copies. The
/// whole team makes each call.
class TensorMaps {
 public:
  /// Whether a map can describe the source, given that it is aligned.
  static Val<bool> can_describe(const Source& source);

  /// `draft` is 128 aligned bytes.
  TensorMaps(Builder& k, const RingShape& shape, const Local<std::uint32_t>& draft);

  /// The address of the map whose box is one panel of a tile.
  [[nodiscard]] const Val<std::uint64_t>& of_whole_tiles() const { return slot_; }
  /// The same for the tiles that the lower edge cuts, which all have `rows` inside it. It is made on first
  /// use.
  [[nodiscard]] Val<std::uint64_t> of_cut_tiles(const Val<int>& rows);

  /// Frees the slot, once the last copy has ended.
  void unlock() const;

 private:
  void set(const char* field, const std::string& rest, const auto&... value) const;
  void describe(const RingShape& shape) const;
  void publish(const Val<std::uint64_t>& address) const;

  Builder& k_;
  Local<std::uint32_t> draft_;
  Val<int> lane_;
  Val<std::uint64_t> slot_;
  Val<bool> has_second_;
};

}  // namespace kiln::detail::pipeline
