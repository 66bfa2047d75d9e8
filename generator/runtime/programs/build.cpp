// Checks that the device has the features a kernel uses, and calls the driver's compiler.
#include "runtime/programs/build.hpp"

#include <kiln/ir/identifier.hpp>

#include <algorithm>
#include <chrono>
#include <span>
#include <utility>
#include <vector>

#include "emit/driver_options.hpp"
#include "emit/signature.hpp"
#include "runtime/log.hpp"
#include "runtime/programs/build_log.hpp"
#include "runtime/programs/driver_signature.hpp"
#include "runtime/programs/retarget.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

/// Empty if the driver gives none: a missing log must not hide the outcome of the build.
std::string build_log_of(cl_program program, const Device& device) {
  try {
    return query_text("clGetProgramBuildInfo", clGetProgramBuildInfo, program, device.native(),
                      CL_PROGRAM_BUILD_LOG);
  } catch (const DeviceError&) {
    return {};
  }
}

std::shared_ptr<BuiltKernel> kernel_of(Reference<cl_program> program, const Device& device,
                                       const Generated& generated) {
  const std::string& entry = generated.entry;
  auto built = std::make_shared<BuiltKernel>();
  built->source = generated.text;
  built->entry = entry;
  built->program = std::move(program);
  built->kernel = create(join("creating kernel '", entry, "'").c_str(), clCreateKernel, built->program.get(),
                         entry.c_str());
  built->slots = query<cl_uint>("clGetKernelInfo", clGetKernelInfo, built->kernel.get(), CL_KERNEL_NUM_ARGS);
  if (!generated.is_handwritten) return built;
  constexpr const char* action = "clGetKernelWorkGroupInfo";
  built->signature = checked_signature(generated);
  built->local_size = query<std::array<std::size_t, 3>>(action, clGetKernelWorkGroupInfo, built->kernel.get(),
                                                        device.native(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  built->local_bytes = query<cl_ulong>(action, clGetKernelWorkGroupInfo, built->kernel.get(), device.native(),
                                       CL_KERNEL_LOCAL_MEM_SIZE);
  return built;
}

/// The same, but a hand-written kernel is checked against its declaration.
std::shared_ptr<BuiltKernel> checked_kernel_of(cl_context context, Reference<cl_program> program,
                                               const Device& device, const Generated& generated,
                                               const std::string& flags) {
  if (generated.is_handwritten) require_entry(program.get(), generated);
  auto built = kernel_of(std::move(program), device, generated);
  if (generated.is_handwritten) check_with_driver(context, device, built->kernel.get(), generated, flags);
  return built;
}

/// Whether a source names `long`, `ulong` or a vector of them.
bool names_long(std::string_view text) {
  constexpr std::string_view word = "long";
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t start = at - (text.substr(0, at).ends_with('u') ? 1 : 0);
    const auto is_letter = [&](std::size_t i) { return i < text.size() && is_identifier(text.substr(i, 1)); };
    if (!is_letter(start - 1) && !is_letter(at + word.size())) return true;
  }
  return false;
}

cl_int run_compiler(cl_program program, const Device& device, const std::string& flags) {
  cl_device_id id = device.native();
  // Warnings are turned off, since some drivers print how many there were to the host's stderr.
  const std::string all_flags =
      flags.find("-Werror") == std::string::npos ? join("-w", flags.empty() ? "" : " ", flags) : flags;
  return clBuildProgram(program, 1, &id, all_flags.c_str(), nullptr, nullptr);
}

Reference<cl_program> program_from(const char* action, cl_context context, const Device& device,
                                   std::string_view binary) {
  cl_device_id id = device.native();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t length = binary.size();
  return create(action, clCreateProgramWithBinary, context, 1U, &id, &length, &bytes, nullptr);
}

/// Intel's compiler for GPUs silently takes 16 lanes in place of 32 if a function is not inlined.
void check_subgroup_size(cl_kernel kernel, const Device& device, const Generated& generated) {
  constexpr const char* name = "clGetKernelSubGroupInfoKHR";
  const auto ask = reinterpret_cast<GetKernelSubGroupInfo>(clGetExtensionFunctionAddressForPlatform(
      device_value<cl_platform_id>(device.native(), CL_DEVICE_PLATFORM), name));
  std::size_t lanes = 0;
  check(ask == nullptr ? CL_INVALID_OPERATION
                       : ask(kernel, device.native(), subgroup_size_for_range, sizeof generated.local_size,
                             generated.local_size.data(), sizeof lanes, &lanes, nullptr),
        name);
  if (std::cmp_not_equal(lanes, generated.features.subgroup_size)) {
    throw FeatureError(join("kernel '", generated.entry, "' requires subgroups of ",
                            generated.features.subgroup_size, " lanes, but ", device_text(device),
                            " built it with ", lanes, "; require that size, or none"));
  }
}

}  // namespace

void require_features(const Generated& generated, const Device& device) {
  const auto refuse_feature = [&](const std::string& use, const char* verb, const std::string& remedy) {
    throw FeatureError(join("kernel '", generated.entry, "' ", use, ", which ", device_text(device), " ",
                            verb, "; ", remedy, ", or choose another device"));
  };
  const auto require = [&](bool used, bool offered, const char* feature, const char* field) {
    if (used && !offered)
      refuse_feature(join("uses ", feature), "lacks", join("branch on k.target().", field));
  };
  const Features& uses = generated.features;
  const Target& offers = device.target();
  require(uses.fp64, offers.fp64, "double (cl_khr_fp64)", "fp64");
  require(uses.fp16, offers.fp16, "half arithmetic (cl_khr_fp16)", "fp16");
  require(uses.int64_atomics, offers.int64_atomics, "64-bit atomics (cl_khr_int64_*_atomics)",
          "int64_atomics");
  require(uses.images, offers.images, "images", "images");
  if (uses.volume_writes && !device.has_extension("cl_khr_3d_image_writes"))
    refuse_feature("writes to a 3-D image (cl_khr_3d_image_writes)", "cannot", "write to a View");
  require(uses.subgroups, offers.subgroups, "subgroups (cl_khr_subgroups)", "subgroups");
  require(uses.subgroup_shuffles, offers.subgroup_shuffles, "shuffles (cl_khr_subgroup_shuffle)",
          "subgroup_shuffles");
  require(uses.subgroup_ballots, offers.subgroup_ballots, "ballots (cl_khr_subgroup_ballot)",
          "subgroup_ballots");
  require(uses.subgroup_size != 0, (offers.subgroup_sizes & uses.subgroup_size) != 0,
          "a required subgroup size", "subgroup_sizes");
  if (!has_64_bit_integers(device) && !generated.is_handwritten && names_long(generated.text)) {
    refuse_feature("uses 64-bit integers (cles_khr_int64)", "lacks",
                   "use pointers and ids of type int in place of spans and std::size_t");
  }
  require(uses.ptx, offers.ptx != 0, "inline PTX", "ptx");
  require(uses.ptx && needs_retargeting(generated.text), offers.sm_90a, "instructions of sm_90a", "sm_90a");
}

std::string build_flags(const Generated& generated, const BuildOptions& options, const DriverTraits& driver) {
  std::string flags = language_option(generated.features, driver.device_major_version);
  const auto add = [&](std::string_view flag) { flags += join(flags.empty() ? "" : " ", flag); };
  if (options.math == Math::fast) add(fast_math_option);
  if (options.math == Math::strict && driver.correctly_rounded_divide)
    add("-cl-fp32-correctly-rounded-divide-sqrt");
  // This changes the caches' keys, so that they serve no binary that was compiled without the remedy.
  if (driver.reloads_after_barriers) add("-DKILN_KEEPS_LOADS");
  if (generated.is_handwritten) add("-cl-kernel-arg-info");
  if (!options.flags.empty()) add(options.flags);
  return flags;
}

std::shared_ptr<BuiltKernel> build_kernel(cl_context context, const Device& device,
                                          const Generated& generated, const std::string& flags) {
  const std::string subject = join("kernel '", generated.entry, "' for ", device_text(device),
                                   flags.empty() ? "" : join(" with flags '", flags, "'"));
  write_log(LogLevel::trace, join("building ", subject, ":\n", generated.text));
  const auto start = std::chrono::steady_clock::now();

  const char* text = generated.text.c_str();
  const std::size_t length = generated.text.size();
  auto program = create("clCreateProgramWithSource", clCreateProgramWithSource, context, 1U, &text, &length);
  cl_int code = run_compiler(program.get(), device, flags);
  if (code == CL_SUCCESS && needs_retargeting(generated.text)) {
    program = program_from("loading the PTX for sm_90a", context, device,
                           retargeted(binary_of(program.get(), device)));
    code = run_compiler(program.get(), device, flags);
  }
  const std::string log = build_log_of(program.get(), device);
  if (code != CL_SUCCESS) {
    const std::string message = join("building ", subject, " failed with ", code_name(code),
                                     log.empty() ? "" : ":\n", log, lines_named_in(log, generated));
    // These say nothing about the program. Drivers refuse one with several other codes.
    if (code == CL_OUT_OF_HOST_MEMORY || code == CL_COMPILER_NOT_AVAILABLE) throw DeviceError(message, code);
    throw BuildError(message, code, log, generated.text);
  }
  auto built = checked_kernel_of(context, std::move(program), device, generated, flags);
  if (generated.features.subgroup_size != 0) check_subgroup_size(built->kernel.get(), device, generated);

  const auto elapsed =
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  write_log(LogLevel::debug,
            join("built ", subject, " in ", elapsed.count(), " ms", log.empty() ? "" : ":\n", log));
  return built;
}

std::shared_ptr<BuiltKernel> load_kernel(cl_context context, const Device& device, const Generated& generated,
                                         const std::string& flags, std::string_view binary) {
  constexpr const char* action = "loading the cached binary";
  auto program = program_from(action, context, device, binary);
  check(run_compiler(program.get(), device, flags), action);
  auto built = kernel_of(std::move(program), device, generated);
  built->is_loaded = true;
  write_log(LogLevel::debug,
            join("loaded kernel '", generated.entry, "' for ", device_text(device), " from disk"));
  return built;
}

std::string binary_of(cl_program program, const Device& device) {
  constexpr const char* action = "asking for a program's binary";
  // A program has a place for a binary on each device of its context.
  const auto devices = query_list<cl_device_id>(action, clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const auto position =
      static_cast<std::size_t>(std::ranges::find(devices, device.native()) - devices.begin());
  if (position == devices.size()) return {};
  std::vector<std::size_t> sizes(devices.size());
  query_into(std::span(sizes), action, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  std::vector<std::string> binaries(sizes.size());
  std::vector<char*> places(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    binaries[i].resize(sizes[i]);
    places[i] = binaries[i].data();
  }
  query_into(std::span(places), action, clGetProgramInfo, program, CL_PROGRAM_BINARIES);
  // PoCL packs the binaries of the devices that were built for, which is only this one, at the front.
  return std::move(binaries[position].empty() ? binaries.front() : binaries[position]);
}

std::shared_ptr<BuiltKernel> other_kernel_of(cl_context context, const Device& device,
                                             const BuiltKernel& built, const Generated& generated,
                                             const std::string& flags) {
  check(clRetainProgram(built.program.get()), "clRetainProgram");
  return checked_kernel_of(context, Reference<cl_program>(built.program.get()), device, generated, flags);
}

std::string checked_signature(const Generated& generated) {
  return generated.is_handwritten ? signature_key(generated) : "";
}

}  // namespace kiln::detail
