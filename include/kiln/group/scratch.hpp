#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kiln/lang/builder.hpp>

namespace kiln::detail::collective {

/// The number of work-items in a group.
constexpr int group_size(const Builder& k) {
  const auto size = k.required_local_size();
  if (size[0] == 0) {
    refuse("a collective needs the group's size while recording: call k.require_local_size(...) before it");
  }
  if (size[0] > 65536 || size[1] > 65536 || size[2] > 65536 || size[0] * size[1] * size[2] > 65536) {
    refuse("a collective works on groups of at most 65536 work-items: require a smaller local size");
  }
  return static_cast<int>(size[0] * size[1] * size[2]);
}

/// A work-item's place in its group, with dimension 0 running fastest.
constexpr Val<int> index_in_group(Builder& k) {
  const auto size = k.required_local_size();
  auto index = k.var(0);
  for (std::size_t dimension = 3; dimension-- > 0;) {
    if (size[dimension] == 1) continue;
    index = index * static_cast<int>(size[dimension]) + k.local_id<int>(static_cast<int>(dimension));
  }
  return named("item", index);
}

/// Whether a collective's own barriers keep one run's writes from the reads of the run before.
enum class Reuse : std::uint8_t { needs_barrier, is_safe };

/// The local arrays that collectives have declared in the function being recorded.
class ScratchLedger {
 public:
  static constexpr const char* own_name = "partials";
  static constexpr const char* shared_name = "group_scratch";

  constexpr ScratchLedger(Builder& k, const Type& shared_type) : recorder_(Access::recorder(k)) {
    const Graph& graph = recorder_.graph();
    for (Id id = 1; id < graph.nodes.size; ++id) {
      const Node& node = graph.nodes.data[id];
      if ((node.op != Op::array && node.op != Op::parameter) || node.bits == 0) continue;
      if (same_text(node.name, own_name)) own_bytes_ += node.bits * size_of(node.type);
      if (same_text(node.name, shared_name) && node.type == shared_type) shared_ = id;
    }
  }

  /// An array of its own saves a collective a barrier, so small ones get one until an allowance is spent.
  [[nodiscard]] constexpr bool can_spare(std::size_t bytes) const {
    const std::size_t allowance = recorder_.module().target.local_memory / 8;
    return bytes <= allowance / 2 && own_bytes_ + bytes <= allowance;
  }

  [[nodiscard]] constexpr bool has_shared() const { return shared_ != 0; }

  /// Whether what is recorded now can run more than once in a work-item.
  [[nodiscard]] constexpr bool repeats() const {
    return recorder_.function().kind != Function::Kind::kernel ||
           recorder_.graph().loop_of(recorder_.block()) != 0;
  }

  /// The shared array, grown to at least `count` elements.
  template <class Unit>
  [[nodiscard]] constexpr Local<Unit> shared(std::size_t count) const {
    constexpr Type type = pointer_type<Unit, Space::local>;
    const Id array = has_shared() ? shared_ : recorder_.add_local_array(type, count, shared_name);
    std::uint64_t& length = recorder_.function().graph.nodes[array].bits;
    if (length < count) length = count;
    return {recorder_, recorder_.add({Op::copy, type}, {array}),
            [&] { return whole_bounds(recorder_, Checker(recorder_).number(count), shared_name); }};
  }

 private:
  Recorder& recorder_;
  std::size_t own_bytes_ = 0;
  Id shared_ = 0;
};

/// `count` elements of local memory that no work-item is still reading. The whole group must call it.
template <class T>
constexpr Local<T> scratch(Builder& k, int count, Reuse reuse = Reuse::needs_barrier) {
  using Unit = std::conditional_t<alignof(T) <= 16, Vec<std::uint32_t, 4>, Vec<std::uint64_t, 16>>;
  const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
  const ScratchLedger ledger(k, pointer_type<Unit, Space::local>);
  if (ledger.can_spare(bytes)) {
    if (ledger.repeats() && reuse == Reuse::needs_barrier) k.barrier();
    return k.local<T>(static_cast<std::size_t>(count), ScratchLedger::own_name);
  }
  if (ledger.repeats() || ledger.has_shared()) k.barrier();
  return ledger.shared<Unit>((bytes + sizeof(Unit) - 1) / sizeof(Unit)).template reinterpret<T>();
}

}  // namespace kiln::detail::collective
