// Lets unrelated calls in one function share a local array.
#pragma once

#include <kiln/lang/builder.hpp>

namespace kiln::detail {

/// The local arrays of one name in the function being recorded. Calls that know nothing of each other find
/// them here, to share one or to limit their total size.
template <class T>
class LocalPool {
 public:
  constexpr LocalPool(Builder& k, const char* name) : recorder_(Access::recorder(k)), name_(name) {
    const Graph& graph = recorder_.graph();
    for (Id id = 1; id < graph.nodes.size; ++id) {
      const Node& node = graph.nodes.data[id];
      if ((node.op != Op::array && node.op != Op::parameter) || node.bits == 0) continue;
      if (!same_text(node.name, name)) continue;
      bytes_ += node.bits * size_of(node.type);
      if (node.type == type) shared_ = id;
    }
  }

  /// The size of them all, whatever their element types.
  [[nodiscard]] constexpr std::size_t bytes() const { return bytes_; }

  /// Whether one of them is of `T`.
  [[nodiscard]] constexpr bool has_shared() const { return shared_ != 0; }

  /// That array, made or grown to have at least `count` elements.
  [[nodiscard]] constexpr Local<T> shared(std::size_t count) const {
    const Id array = has_shared() ? shared_ : recorder_.add_local_array(type, count, name_);
    std::uint64_t& length = recorder_.function().graph.nodes[array].bits;
    if (length < count) length = count;
    return {recorder_, recorder_.add({Op::copy, type}, {array}),
            [&] { return whole_bounds(recorder_, CheckBuilder(recorder_).number(count), name_); }};
  }

  /// Whether a work-item can come back to what is recorded now, and so to an array that it has used.
  [[nodiscard]] constexpr bool repeats() const {
    return recorder_.function().kind != Function::Kind::kernel ||
           recorder_.graph().loop_of(recorder_.block()) != 0;
  }

 private:
  static constexpr Type type = pointer_type<T, Space::local>;

  Recorder& recorder_;
  const char* name_;
  std::size_t bytes_ = 0;
  Id shared_ = 0;
};

}  // namespace kiln::detail
