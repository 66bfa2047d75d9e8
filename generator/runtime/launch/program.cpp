// Launches a built kernel: checks its arguments, passes them to the driver, and queues it.
#include <kiln/runtime/program.hpp>

#include <kiln/emit/program.hpp>

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <cstring>
#include <vector>

#include "ir/digest.hpp"
#include "runtime/launch/launch_check.hpp"
#include "runtime/launch/launch_shape.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {

/// Checks launches and hands them to the driver. Text is put together only on the way to an error.
class Launcher {
 public:
  Launcher(const Queue& queue, const Generated& generated, const BuildOptions& options,
           std::vector<std::string> parameter_names)
      : state_(state_of(queue)),
        limits_(queue.device().limits()),
        rules_(generated, queue.device()),
        name_(generated.entry),
        parameter_names_(std::move(parameter_names)),
        measured_(generated.measured),
        reports_(generated.reports),
        is_library_(generated.is_library),
        packs_numbers_(generated.packs_numbers),
        sites_(generated.sites),
        needs_(generated.needs),
        has_needs_(!needs_.empty()) {
    require_driver_threads();
    require_features(generated, queue.device());
    rules_.check_local_memory(0);
    Context& context = *state_.context();
    found_ = context.programs.find_or_build(generated, build_flags(generated, options, context.driver),
                                            state_.uses_disk_cache ? context.disk.get() : nullptr);
    built_ = found_.kernel.get();
    if (generated.is_handwritten) {
      rules_ = ShapeRules(name_, built_->local_size, built_->local_bytes, queue.device());
      rules_.check_local_memory(0);
    }
    const auto is_recursion = [](const FaultSite& site) { return site.fault == Fault::too_deep; };
    if (reports_ && generated.reports_later && std::ranges::none_of(sites_, is_recursion))
      later_report_ = std::make_shared<const ReportBuffer>(state_, name_, sites_);
  }

  /// Counts a use of a user's kernel in the program cache. False if that has dropped it, so it is stale.
  [[nodiscard]] bool use_again() const { return is_library_ || state_.context()->programs.use_again(found_); }

  void launch(const Grid& grid, std::span<const Argument> arguments, Event* event) const {
    require_driver_threads();
    const LaunchShape shape = rules_.shape_of(grid);
    const bool other_queues = check_arguments(arguments);
    if (shape.empty()) return;
    if (has_needs_)
      check_launch(needs_, shape, rules_.largest_group(), arguments, name_,
                   [this](std::size_t i) { return named(i); });

    // A launch that waits has a report of its own, so that threads never see each other's faults.
    const auto own_report =
        reports_ && !later_report_ ? std::make_unique<ReportBuffer>(state_, name_, sites_) : nullptr;
    const ReportBuffer* const report = own_report ? own_report.get() : later_report_.get();
    if (other_queues) for_each_queue(arguments, [&](const QueueState& other) { state_.follow(other); });
    const cl_int code = state_.submit([&](cl_command_queue queue) {
      const std::scoped_lock lock(built_->launching);
      set_arguments(arguments);
      if (hidden_slots() != 0)
        set_hidden_arguments(arguments, report != nullptr ? report->native() : nullptr);
      cl_event made = nullptr;
      const cl_int result = clEnqueueNDRangeKernel(
          queue, built_->kernel.get(), static_cast<cl_uint>(shape.dimensions), nullptr, shape.global.data(),
          shape.grouped() ? shape.local.data() : nullptr, 0, nullptr, event != nullptr ? &made : nullptr);
      if (event != nullptr && result == CL_SUCCESS) *event = Event(made);
      return result;
    });
    if (code != CL_SUCCESS) explain_refusal(code, shape);
    if (later_report_) state_.watch(later_report_);
    if (other_queues) for_each_queue(arguments, [&](const QueueState& other) { other.follow(state_); });
    if (own_report) own_report->throw_if_reported(state_, shape.dimensions);
  }

  [[nodiscard]] const BuiltKernel& built() const noexcept { return *built_; }

  [[nodiscard]] std::string_view parameter_name(std::size_t index) const noexcept {
    return index < parameter_names_.size() ? std::string_view(parameter_names_[index]) : "unnamed";
  }

 private:
  using Kind = Argument::Kind;

  template <class Action>
  static void for_each_queue(std::span<const Argument> arguments, const Action& action) {
    for (const Argument& argument : arguments) {
      if (argument.region != nullptr) action(*argument.region->buffer()->state);
    }
  }

  [[nodiscard]] std::string named(std::size_t index) const {
    return ArgumentName{name_, parameter_name(index), is_library_ ? 0 : index + 1}.text();
  }

  [[nodiscard]] std::size_t hidden_slots() const { return measured_.size() + (reports_ ? 1 : 0); }

  /// Returns whether an array belongs to another queue of this context.
  [[nodiscard]] bool check_arguments(std::span<const Argument> arguments) const {
    std::size_t slots = arguments.size() + hidden_slots();
    std::size_t signature_bytes = hidden_slots() * sizeof(cl_ulong);
    std::size_t local_bytes = 0;
    std::size_t constants = 0;
    bool other_queues = false;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const Argument& argument = arguments[index];
      signature_bytes += argument.kind == Kind::value ? argument.bytes : limits_.address_bits / 8;
      if (argument.kind == Kind::value) continue;
      if (argument.kind == Kind::local) {
        local_bytes = saturated_sum(local_bytes, argument.bytes);
        continue;
      }
      check_array(argument, index);
      other_queues = other_queues || argument.region->buffer()->state != &state_;
      if (argument.kind == Kind::constant) ++constants;
      if (argument.kind == Kind::image && argument.writable) check_not_read(arguments, index);
      slots += slots_of(argument) - 1;
      signature_bytes += (slots_of(argument) - 1) * sizeof(cl_ulong);
    }
    if (slots != built_->slots && !packs_numbers_)
      refuse("its signature has ", built_->slots, " parameters, but the arguments fill ", slots);
    if (local_bytes != 0) rules_.check_local_memory(local_bytes);
    check_limit(signature_bytes, limits_.argument_bytes, "bytes of arguments",
                "pass large values in an array");
    check_limit(constants, limits_.constant_arguments, "Constant arguments", "make some Global<const T>");
    return other_queues;
  }

  void check_array(const Argument& argument, std::size_t index) const {
    const Buffer* buffer = argument.region->buffer();
    const char* const noun = argument.kind == Kind::image ? "the image for " : "the array for ";
    if (buffer == nullptr)
      refuse(noun, named(index), argument.kind == Kind::image ? " was moved from" : without_buffer);
    if (buffer->state != &state_ && buffer->state->native_context() != state_.native_context()) {
      refuse(noun, named(index), " belongs to another context, on ", device_text(buffer->state->device()),
             ", than the queue, on ", device_text(state_.device()), context_remedy);
    }
    if (argument.writable && buffer->read_only) {
      refuse("the buffer for ", named(index),
             " was made with CL_MEM_READ_ONLY, but the kernel may write to it; give the parameter const "
             "elements");
    }
    if (!argument.writable && buffer->write_only) {
      refuse(noun, named(index),
             " was made with CL_MEM_WRITE_ONLY, but the kernel reads it; make it with CL_MEM_READ_WRITE");
    }
    if (buffer->mapping_forbids(argument.writable))
      buffer->refuse_mapped(join("kernel '", name_, "': the array for ", named(index)));
    if (slots_of(argument) == 1 && argument.region->offset() != 0) {
      refuse(named(index), " is a bare pointer, and cannot take a slice; make it a Span");
    }
    if (argument.kind != Kind::constant) return;
    // The limit is on the whole buffer, however little of it was adopted.
    const std::size_t bytes = std::max(argument.region->bytes(), buffer->adopted_bytes);
    if (bytes > limits_.constant_memory) {
      throw LimitError(rules_.limit_text(bytes, limits_.constant_memory,
                                         "bytes of constant memory for " + named(index),
                                         "make it Global<const T>"));
    }
  }

  void check_not_read(std::span<const Argument> arguments, std::size_t written) const {
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const Argument& other = arguments[index];
      if (other.kind == Kind::image && !other.writable &&
          other.region->native() == arguments[written].region->native()) {
        refuse("one image is read as ", named(index), " and written as ", named(written),
               "; write to a second image");
      }
    }
  }

  void check_limit(std::size_t value, std::size_t limit, const char* unit, const char* remedy) const {
    if (value > limit) throw LimitError(rules_.limit_text(value, limit, unit, remedy));
  }

  void set_arguments(std::span<const Argument> arguments) const {
    cl_uint slot = packs_numbers_ ? 1 : 0;
    boost::container::small_vector<cl_ulong, 64> numbers;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const auto pass = [&](std::size_t bytes, const void* value) {
        const cl_int code = clSetKernelArg(built_->kernel.get(), slot++, bytes, value);
        if (code != CL_SUCCESS) explain_refusal(code, index);
      };
      const auto set = [&](std::size_t bytes, const void* value) {
        if (!packs_numbers_ || bytes > sizeof(cl_ulong)) return pass(bytes, value);
        std::memcpy(&numbers.emplace_back(), value, bytes);
      };
      const Argument& argument = arguments[index];
      if (argument.kind == Kind::value || argument.kind == Kind::local) {
        set(std::max<std::size_t>(argument.bytes, 1), argument.value);  // Drivers refuse a size of 0.
        continue;
      }
      cl_mem memory = argument.region->buffer()->memory.get();
      pass(sizeof(cl_mem), static_cast<const void*>(&memory));
      if (argument.kind == Kind::span) {
        const cl_ulong offset = argument.region->offset();
        const cl_ulong size = argument.region->size();
        set(sizeof(offset), &offset);
        set(sizeof(size), &size);
      } else if (argument.kind == Kind::view) {
        for (std::size_t done = 0; done < argument.bytes; done += sizeof(cl_ulong)) {
          cl_ulong word = 0;
          std::memcpy(&word, static_cast<const std::byte*>(argument.value) + done, sizeof(word));
          if (done == 0) word += argument.region->offset();
          set(sizeof(word), &word);
        }
      }
    }
    if (packs_numbers_)
      check(clSetKernelArg(built_->kernel.get(), 0, numbers.size() * sizeof(cl_ulong), numbers.data()),
            "passing a kernel's numbers");
  }

  /// Passes what a checked kernel has after its own parameters: the sizes of its pointers, and the report.
  void set_hidden_arguments(std::span<const Argument> arguments, cl_mem report) const {
    auto slot = static_cast<cl_uint>(built_->slots - hidden_slots());
    const auto set = [&](std::size_t bytes, const void* value) {
      check(clSetKernelArg(built_->kernel.get(), slot++, bytes, value), "passing a checked kernel's sizes");
    };
    for (const unsigned wanted : measured_) {
      const Argument* argument = arguments.data();
      for (std::size_t position = 0; position < wanted; ++argument) position += slots_of(*argument);
      const cl_ulong bytes = argument->region != nullptr ? argument->region->bytes() : argument->bytes;
      set(sizeof(bytes), &bytes);
    }
    if (reports_) set(sizeof(cl_mem), static_cast<const void*>(&report));
  }

  [[noreturn]] void explain_refusal(cl_int code, std::size_t index) const {
    throw_device_error(code, join("passing ", named(index), " to kernel '", name_, "'"));
  }

  /// The kernel's own group limit only explains a refusal, as some drivers report less than they can run.
  [[noreturn]] void explain_refusal(cl_int code, const LaunchShape& shape) const {
    if (shape.grouped() && (code == CL_INVALID_WORK_GROUP_SIZE || code == CL_OUT_OF_RESOURCES)) {
      const auto limit =
          query<std::size_t>("clGetKernelWorkGroupInfo", clGetKernelWorkGroupInfo, built_->kernel.get(),
                             state_.device().native(), CL_KERNEL_WORK_GROUP_SIZE);
      if (const std::size_t size = shape.local[0] * shape.local[1] * shape.local[2]; size > limit) {
        throw GroupRefused(rules_.limit_text(size, limit, "work-items in a group of this kernel",
                                             "use a smaller local size, or fewer private values"),
                           limit);
      }
    }
    throw_device_error(
        code, join("launching kernel '", name_, "' over ", extents_text(shape.global, shape.dimensions),
                   " work-items",
                   shape.grouped() ? " in groups of " + extents_text(shape.local, shape.dimensions) : "",
                   " on ", device_text(state_.device())));
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    throw UsageError(join("kernel '", name_, "': ", parts...));
  }

  const QueueState& state_;
  DeviceLimits limits_;
  ShapeRules rules_;
  std::string name_;
  std::vector<std::string> parameter_names_;
  std::vector<unsigned> measured_;
  bool reports_;
  bool is_library_;
  bool packs_numbers_;
  std::vector<FaultSite> sites_;  // Not in `built_`: the same text may come from other lines of C++.
  LaunchNeeds needs_;
  bool has_needs_;
  std::shared_ptr<const ReportBuffer> later_report_;  // Shared by launches that do not wait for it.
  ProgramCache::Found found_;
  BuiltKernel* built_ = nullptr;
};

namespace {

std::string launch_key(std::string key, const BuildOptions& options,
                       std::span<const std::string_view> parameter_names) {
  const auto& [math, flags, checked] = options;
  key += {static_cast<char>(math), static_cast<char>(checked)};  // The device gives the rest of the target.
  key += flags;
  for (const std::string_view name : parameter_names) (key += '\0') += name;
  return key;
}

}  // namespace

Program::Program(const Queue& queue, const Generated& generated, const BuildOptions& options,
                 std::span<const std::string_view> parameter_names)
    : queue_(shared_state_of(queue)),
      launcher_(std::make_shared<Launcher>(
          queue, generated, options,
          std::vector<std::string>(parameter_names.begin(), parameter_names.end()))) {}

Program::Program(const Queue& queue, const Module& module, const BuildOptions& options,
                 std::span<const std::string_view> parameter_names)
    : Program(queue, digest(module), [&] { return print(module); }, options, parameter_names) {}

Program::Program(const Queue& queue, std::string source_key, FunctionRef<Generated()> generate,
                 const BuildOptions& options, std::span<const std::string_view> parameter_names)
    : Program(
          queue, launch_key(std::move(source_key), options, parameter_names), options,
          [&]() -> NamedSource { return {generate(), {parameter_names.begin(), parameter_names.end()}}; }) {}

Program::Program(const Queue& queue, std::string_view key, const BuildOptions& options,
                 FunctionRef<NamedSource()> print)
    : queue_(shared_state_of(queue)) {
  require_driver_threads();  // Another thread may have held the cache's lock.
  LaunchCache& cache = queue_->launches();
  launcher_ = cache.find(key);
  if (launcher_ && cache.verifies && print().generated.text != source())
    throw InternalError(join("kernel '", name(), "' has two sources under one key"));
  if (launcher_ && launcher_->use_again()) return;
  NamedSource printed = print();
  launcher_ = std::make_shared<Launcher>(queue, printed.generated, options, std::move(printed.names));
  cache.keep(key, launcher_);
}

Program::Program(const Program& other) noexcept = default;
Program& Program::operator=(const Program& other) noexcept = default;
Program::~Program() = default;

void Program::enqueue(const Grid& grid, std::span<const Argument> arguments) const {
  launcher_->launch(grid, arguments, nullptr);
}

Event Program::launch(const Grid& grid, std::span<const Argument> arguments) const {
  Event event;
  launcher_->launch(grid, arguments, &event);
  return {event.release(), queue_};
}

std::string_view Program::name() const noexcept { return launcher_->built().entry; }
std::string_view Program::parameter_name(std::size_t index) const noexcept {
  return launcher_->parameter_name(index);
}
const std::string& Program::source() const noexcept { return launcher_->built().source; }
NativeKernel Program::native() const noexcept { return launcher_->built().kernel.get(); }

}  // namespace kiln::detail
