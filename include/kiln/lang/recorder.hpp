// `Recorder`, which builds a function's graph while its body runs.
#pragma once

#include <source_location>
#include <string_view>
#include <type_traits>

#include <kiln/ir/identifier.hpp>
#include <kiln/ir/module.hpp>
#include <kiln/lang/audit/audit.hpp>

namespace kiln::detail {

using Where = std::source_location;

/// Throws a UsageError that adds the function, and the last line known to be recorded, to `message`.
[[noreturn]] void throw_misuse_here(const char* message, std::string_view subject);

/// Rejects what a body did. In constant evaluation the compiler's trace shows this call, and so the message.
constexpr void refuse(const char* message, std::string_view subject = {}) {
  if (*message != '\0') throw_misuse_here(message, subject);
}

inline constexpr std::size_t name_limit = 63;

constexpr void check_name(std::string_view name) {
  if (name.size() > name_limit || !is_identifier(name))
    refuse("a name must be 1 to 63 letters, digits and underscores, and not start with a digit", name);
}

/// Something that a recorder deletes when it ends.
struct RecorderOwned {
  RecorderOwned* next = nullptr;
  void (*destroy)(RecorderOwned*) = nullptr;
};

class Recorder;

/// The recorder at work on this thread, or null. Constant evaluation has none.
Recorder* current_recorder() noexcept;

/// Makes `recorder` current, and returns a serial number that no other recording has had.
std::uint64_t activate(Recorder* recorder) noexcept;

/// Throws if the recording has used more nodes or more stack than it may.
void enforce_limits(RecordingLimits& limits);

/// Builds one function while its body runs, and enforces the rules of scope.
class Recorder {
 public:
  static constexpr const char* report_name = "fault_report";

  Audit audit;

  /// `caller` is the recorder of the function that calls this one. It is suspended until this one ends.
  constexpr Recorder(Module& module, Function::Kind kind, std::string_view name, Recorder* caller = nullptr)
      : module_(module), function_{kind, module.keep(name)}, graph_(function_.graph), caller_(caller) {
    if (caller != nullptr) {
      caller->is_suspended_ = true;
      origin_ = caller->origin_;
    }
    if (!std::is_constant_evaluated()) {
      outer_ = current_recorder();
      serial_ = activate(this);
    }
  }
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  constexpr ~Recorder() {
    block_ = 0;
    if (caller_ != nullptr) caller_->is_suspended_ = false;
    if (!std::is_constant_evaluated()) activate(outer_);
    while (owned_ != nullptr) {
      RecorderOwned* const item = owned_;
      owned_ = item->next;
      item->destroy(item);
    }
  }

  [[nodiscard]] constexpr Module& module() const { return module_; }
  [[nodiscard]] constexpr Function& function() { return function_; }
  [[nodiscard]] constexpr const Function& kernel() const {
    return caller_ != nullptr ? caller_->kernel() : function_;
  }
  constexpr Function& kernel() { return caller_ != nullptr ? caller_->kernel() : function_; }
  [[nodiscard]] constexpr const Graph& graph() const { return graph_; }
  [[nodiscard]] constexpr bool is_checked() const { return module_.target.checked; }
  [[nodiscard]] constexpr std::uint64_t serial() const { return serial_; }
  [[nodiscard]] constexpr Id block() const { return block_; }
  [[nodiscard]] constexpr Id last_statement() const { return last_statement_; }
  [[nodiscard]] constexpr Origin origin() const { return module_.origins[origin_]; }

  /// What is recorded from now on comes from `where`.
  KILN_DETAIL_NOINLINE constexpr void locate(const Where& where) {
    if (std::is_constant_evaluated()) return;
    const Origin last = origin();
    if (where.line() == 0 || (last.line == where.line() && last.file == where.file_name())) return;
    origin_ = module_.origins.push({where.file_name(), where.line()});
  }

  /// A copy of a name from the user, or null for none.
  constexpr const char* keep_name(std::string_view name) {
    if (name.empty()) return nullptr;
    check_name(name);
    return module_.keep(name);
  }

  KILN_DETAIL_NOINLINE constexpr Id add(const Node& node, const Id* operands, Id count) {
    if (is_suspended_)
      refuse(
          "a function uses a value or the Builder of its caller: pass the value as an argument, and use the "
          "function's own Builder");
    ++module_.limits.nodes;
    if (!std::is_constant_evaluated()) {
      enforce_limits(module_.limits);
    } else if (module_.limits.nodes > module_.limits.node_limit) {
      refuse(
          "the recording passed its limit, which is 100000 nodes at compile time: use k.range for a long "
          "loop, call source at run time, or raise it with k.limit_recording");
    }
    const Id id = graph_.add(node, operands, count);
    Node& added = graph_.nodes.data[id];
    added.block = block_;
    added.origin = origin_;
    if (added.op >= Op::assign) {
      last_statement_ = id;
      ++audit.statements;
    }
    return id;
  }

  KILN_DETAIL_NOINLINE constexpr Id add(const Node& node, std::initializer_list<Id> operands = {}) {
    return add(node, operands.begin(), static_cast<Id>(operands.size()));
  }

  KILN_DETAIL_NOINLINE constexpr Id add_parameter(const Type& type, const char* name) {
    ++function_.declared;
    return graph_
        .parameters[graph_.parameters.push(graph_.add({.op = Op::parameter, .type = type, .name = name}))];
  }

  /// Adds a parameter that follows the declared ones; see `Function`.
  KILN_DETAIL_NOINLINE constexpr Id add_hidden(const Type& type, const char* name, std::uint64_t bits) {
    return hidden_[hidden_.push(graph_.add({.op = Op::parameter, .type = type, .bits = bits, .name = name}))];
  }

  /// The hidden parameter to which faults are reported.
  KILN_DETAIL_NOINLINE constexpr Id report() {
    constexpr Type type{.scalar = Scalar::i64, .pointer = true, .space = Space::global};
    if (report_ == 0) report_ = graph_.add({.op = Op::parameter, .type = type, .name = report_name});
    return report_;
  }

  /// A local array. Only a kernel may declare one, so another function gets it from its caller.
  constexpr Id add_local_array(const Type& type, std::uint64_t count, const char* name) {
    if (function_.kind != Function::Kind::kernel)
      return add_hidden(type, name != nullptr ? name : "tile", count);
    return graph_.add({.op = Op::array, .type = type, .bits = count, .name = name, .origin = origin_});
  }

  /// The array to pass for a hidden parameter of another function. All calls share it.
  constexpr Id local_array_for(const Node& parameter) {
    for (const PassedArray& passed : passed_arrays_) {
      if (passed.parameter == &parameter) return passed.array;
    }
    return passed_arrays_[passed_arrays_.push(
                              {&parameter, add_local_array(parameter.type, parameter.bits, parameter.name)})]
        .array;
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
  KILN_DETAIL_NOINLINE constexpr Id read(Id id) {
    if (!graph_.nodes.data[in_scope(id)].place) return id;
    const Type type = graph_.nodes.data[id].type;
    const Id load = add({Op::load, type}, &id, 1);
    if (!module_.target.checked && !has_enforced_bounds(id)) return load;
    return add({Op::select, type}, {in_bounds(id), load, add({Op::constant, type})});
  }

  /// Records `target = value`, or `target op= value`.
  KILN_DETAIL_NOINLINE constexpr void write(Id target, Id value, Op op) {
    const bool is_guarded = module_.target.checked && graph_[target].place;
    const Id guard = is_guarded ? open({Op::if_}, {in_bounds(target)}) : 0;
    add({.op = Op::assign, .bits = static_cast<std::uint64_t>(op), .targets = 1}, {in_scope(target), value});
    if (is_guarded) close(guard);
  }

  /// Whether a place lies behind a pointer whose subscripts are checked in every mode.
  [[nodiscard]] constexpr bool has_enforced_bounds(Id place) const {
    while (graph_.nodes.data[place].place && graph_.nodes.data[place].op >= Op::lanes)
      place = graph_.operand(place, 0);
    return graph_.nodes.data[place].place && graph_.nodes.data[place].bits != 0;
  }

  /// A condition that checks the indices of a place, and holds if it may be touched.
  constexpr Id in_bounds(Id place) { return add({Op::in_bounds, {Scalar::boolean}}, {place}); }

  constexpr Id open(const Node& node, std::initializer_list<Id> operands = {}) {
    return block_ = add(node, operands);
  }

  KILN_DETAIL_NOINLINE constexpr void close(Id block) {
    refuse(deferred_error_);
    if (block != block_) refuse(unclosed_message);
    const Id end = add({Op::end});
    graph_.nodes[block].end = end;
    block_ = graph_[block].block;
  }

  /// Ends the recording, and returns the function's index in the module.
  KILN_DETAIL_NOINLINE constexpr Id finish() {
    refuse(deferred_error_);
    if (block_ != 0) refuse(unclosed_message);
    if (audit.has_pipeline && audit.pipeline_end != last_statement_)
      refuse(
          "a kernel with a pipeline ends with its run: call that last, and put later work in its body or in "
          "another kernel");
    if (audit.empty_block != 0) {
      origin_ = graph_[audit.empty_block].origin;
      refuse(
          "the body of a device branch or loop does nothing on the device, as when it holds only a native "
          "return or changes a host variable: use k.return_() or a k.var, or call k.nothing() in a body that "
          "may be empty");
    }
    for (const Id id : returns_) {
      if (graph_[id].type != function_.result) {
        origin_ = graph_[id].origin;
        refuse(
            "k.return_ must give what the body returns: nothing in a kernel, else a value of exactly that "
            "type");
      }
    }
    for (const Id id : hidden_) graph_.parameters.push(id);
    if (report_ != 0) graph_.parameters.push(report_);
    return module_.add(static_cast<Function&&>(function_));
  }

  /// Records a return of `value`, or with 0 of nothing.
  constexpr void add_return(Id value) {
    returns_.push(add({Op::return_, graph_[value].type}, &value, value != 0 ? 1 : 0));
  }

  /// Refuses from a destructor, which cannot throw: the error is raised when the block or the body ends.
  constexpr void refuse_later(const char* message) {
    if (std::is_constant_evaluated()) refuse(message);
    if (*deferred_error_ == '\0') deferred_error_ = message;
  }

  constexpr void note_destroyed(Id id) {
    if (block_ == 0 || audit.is_repeating) return;
    const Id home = graph_.nodes.data[id].block;
    if (home != block_ && graph_[home].end == 0) {
      refuse_later(
          "a value is destroyed in a deeper block than made it, as when a std::vector grows inside a device "
          "loop or branch: size the container before the block");
    }
  }

  constexpr void own(RecorderOwned* item) {
    item->next = owned_;
    owned_ = item;
  }

 private:
  static constexpr const char* unclosed_message =
      "a device loop or branch was left before its end: let no exception leave it, and use k.range only in a "
      "range-based for";

  struct PassedArray {
    const Node* parameter = nullptr;
    Id array = 0;
  };

  Module& module_;
  Function function_;
  Graph& graph_;
  Recorder* caller_;
  Recorder* outer_ = nullptr;
  std::uint64_t serial_ = 0;
  RecorderOwned* owned_ = nullptr;
  const char* deferred_error_ = "";
  List<Id> hidden_;
  List<Id> returns_;
  List<PassedArray> passed_arrays_;
  Id report_ = 0;
  Id block_ = 0;
  Id last_statement_ = 0;
  Id origin_ = 0;
  bool is_suspended_ = false;
};

}  // namespace kiln::detail
