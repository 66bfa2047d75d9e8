#pragma once

#include <cstdint>
#include <source_location>
#include <string_view>
#include <type_traits>

#include <kiln/ir/module.hpp>

namespace kiln::detail {

/// Throws a UsageError that adds the kernel, and the last line known to be recorded, to `message`.
[[noreturn]] void throw_misuse(const char* message, std::string_view subject);

/// Rejects what a body did. In constant evaluation the compiler's trace shows this call, and so the message.
constexpr void refuse(const char* message, std::string_view subject = {}) {
  if (message != nullptr) throw_misuse(message, subject);
}

inline constexpr std::size_t name_limit = 63;

constexpr void check_name(std::string_view name) {
  bool is_valid = !name.empty() && name.size() <= name_limit && (name[0] < '0' || name[0] > '9');
  for (const char c : name) {
    is_valid =
        is_valid && (c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'));
  }
  if (!is_valid)
    refuse("a name must be 1 to 63 letters, digits and underscores, and not start with a digit", name);
}

/// Something that a recorder deletes when it ends.
struct Owned {
  Owned* next = nullptr;
  void (*destroy)(Owned*) = nullptr;
};

class Recorder;

/// The recorder at work on this thread, or null. Constant evaluation has none.
Recorder* current_recorder() noexcept;

/// Makes `recorder` current, and returns a serial number that no other recording has had.
std::uint64_t activate(Recorder* recorder) noexcept;

/// Builds a graph while a body runs, and enforces the rules of scope.
class Recorder {
 public:
  constexpr Recorder(Module& module, Graph& graph) : module_(module), graph_(graph) {
    if (!std::is_constant_evaluated()) {
      outer_ = current_recorder();
      serial_ = activate(this);
    }
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  constexpr ~Recorder() {
    block_ = 0;
    if (!std::is_constant_evaluated()) activate(outer_);
    while (owned_ != nullptr) {
      Owned* const item = owned_;
      owned_ = item->next;
      item->destroy(item);
    }
  }

  [[nodiscard]] constexpr Module& module() const { return module_; }
  [[nodiscard]] constexpr const Graph& graph() const { return graph_; }
  [[nodiscard]] constexpr std::uint64_t serial() const { return serial_; }
  [[nodiscard]] constexpr Id block() const { return block_; }
  [[nodiscard]] constexpr Id last_statement() const { return last_statement_; }
  [[nodiscard]] constexpr Origin origin() const { return module_.origins[origin_]; }

  /// What is recorded from now on comes from `where`.
  constexpr void locate(const std::source_location& where) {
    if (std::is_constant_evaluated()) return;
    const Origin last = origin();
    if (last.line == where.line() && last.file == where.file_name()) return;
    origin_ = module_.origins.push({where.file_name(), where.line()});
  }

  /// A copy of a name from the user, or null for none.
  constexpr const char* keep_name(std::string_view name) {
    if (name.empty()) return nullptr;
    check_name(name);
    return module_.keep(name);
  }

  [[gnu::noinline]] constexpr Id add(Node node, const Id* operands, Id count) {
    node.block = block_;
    node.origin = origin_;
    const Id id = graph_.add(node, operands, count);
    if (node.op >= Op::assign) last_statement_ = id;
    return id;
  }

  constexpr Id add(const Node& node, std::initializer_list<Id> operands = {}) {
    return add(node, operands.begin(), static_cast<Id>(operands.size()));
  }

  constexpr Id add_parameter(const Type& type, const char* name) {
    return graph_
        .parameters[graph_.parameters.push(graph_.add({.op = Op::parameter, .type = type, .name = name}))];
  }

  /// Returns `id` if the block that made it is still open.
  [[nodiscard]] constexpr Id in_scope(Id id) const {
    if (graph_.nodes.data[graph_.nodes.data[id].block].end != 0) {
      refuse(
          "a value is used outside the block that made it: declare it before the block with k.var, and "
          "assign to it inside");
    }
    return id;
  }

  /// The node that holds what `id` is now: a place is loaded.
  constexpr Id read(Id id) {
    const Node& node = graph_.nodes.data[in_scope(id)];
    return node.place ? add({.op = Op::load, .type = node.type}, {id}) : id;
  }

  constexpr Id open(const Node& node, std::initializer_list<Id> operands = {}) {
    return block_ = add(node, operands);
  }

  constexpr void close(Id block) {
    refuse(fault_);
    if (block != block_) refuse(unclosed_message);
    const Id end = add({.op = Op::end});
    graph_.nodes[block].end = end;
    block_ = graph_[block].block;
  }

  constexpr void finish() const {
    refuse(fault_);
    if (block_ != 0) refuse(unclosed_message);
  }

  /// Refuses from a destructor, which cannot throw: the error is raised when the block or the body ends.
  constexpr void refuse_later(const char* message) {
    if (std::is_constant_evaluated()) refuse(message);
    if (fault_ == nullptr) fault_ = message;
  }

  constexpr void note_destroyed(Id id) {
    if (block_ == 0) return;
    const Id home = graph_.nodes.data[id].block;
    if (home != block_ && graph_[home].end == 0) {
      refuse_later(
          "a value is destroyed in a deeper block than made it, as when a std::vector grows inside a device "
          "loop or branch: size the container before the block");
    }
  }

  constexpr void own(Owned* item) {
    item->next = owned_;
    owned_ = item;
  }

 private:
  static constexpr const char* unclosed_message =
      "a device loop or branch was left before its end: let no exception leave it, and use k.range only in a "
      "range-based for";

  Module& module_;
  Graph& graph_;
  Recorder* outer_ = nullptr;
  std::uint64_t serial_ = 0;
  Owned* owned_ = nullptr;
  const char* fault_ = nullptr;
  Id block_ = 0;
  Id last_statement_ = 0;
  Id origin_ = 0;
};

}  // namespace kiln::detail
