// Decides which programs are loaded from disk and saved there, when, and under what key.
#include "runtime/programs/disk_cache.hpp"

#include <utility>

#include "io/files.hpp"
#include "os/this_process.hpp"
#include "runtime/log.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

/// Each one holds its program's memory, and delays the closing of the context.
constexpr std::size_t most_deferred = 256;

std::string compiler_identity(cl_context context, const Device& device) {
  cl_device_id id = device.native();
  std::string identity;
  for (const std::string& part :
       {device.platform(), platform_string(id, CL_PLATFORM_VERSION), device.name(), device.driver(),
        device_string(id, CL_DEVICE_VENDOR), device_string(id, CL_DEVICE_VERSION),
        device_string(id, CL_DEVICE_EXTENSIONS), join(device.limits().address_bits)})
    identity += part + '\n';
  for (const char* name : {"POCL_EXTRA_BUILD_FLAGS", "POCL_KERNEL_CACHE"})
    identity += join(os::environment_text(name), "\n");
  for (cl_device_id member : devices_of(context)) identity += device_string(member, CL_DEVICE_NAME) + '\n';
  return identity;
}

/// A file that the source or the flags pull in may change while the key does not. A hand-written
/// kernel has its includes in place already.
bool may_read_files(const BuiltKernel& built, const std::string& flags) {
  return (built.signature.empty() && built.source.find("include") != std::string::npos) ||
         flags.find("-include") != std::string::npos;
}

/// With its own cache off, PoCL unpacks a binary into a temporary folder that the binary's header names, and
/// removes that with the program, whoever else is using it. So each load needs a new name. False if none can
/// be given.
bool rename_pocl_folder(std::string& binary) {
  constexpr std::string_view prefix = "_UNCACHED_";
  constexpr std::size_t header_bytes = 64, letters = 6;
  const std::size_t at = std::string_view(binary).substr(0, header_bytes).find(prefix);
  if (at != std::string_view::npos) binary.replace(at + prefix.size(), letters, unique_name(), 0, letters);
  const std::string setting = os::environment_text("POCL_KERNEL_CACHE");
  return at != std::string_view::npos || setting.empty() || setting == "1";
}

}  // namespace

std::unique_ptr<DiskCache> DiskCache::open(cl_context context, const Device& device,
                                           const DriverTraits& driver) {
  const std::size_t limit = program_folder_limit();
  std::filesystem::path folder = program_folder_path();
  if (limit == 0 || folder.empty() || driver.binaries == Binaries::useless) return nullptr;
  return std::make_unique<DiskCache>(context, device, driver, std::move(folder), limit);
}

DiskCache::DiskCache(cl_context context, Device device, const DriverTraits& driver,
                     std::filesystem::path folder, std::size_t limit)
    : context_(context),
      device_(std::move(device)),
      driver_(driver),
      compiler_(compiler_identity(context, device_)),
      folder_(std::move(folder), limit) {}

DiskCache::~DiskCache() {
  if (deferred_.empty() || os::has_lost_threads() || os::is_exiting()) return;
  try {
    save_deferred();
  } catch (const std::exception&) {
    return;  // The host is out of memory. The notes remain, so a later process saves these programs.
  }
}

std::shared_ptr<BuiltKernel> DiskCache::load(const Generated& generated, const std::string& flags) const {
  const std::string key = key_for(generated.text, flags + checked_signature(generated));
  std::optional<std::string> binary = folder_.find(key);
  if (!binary || (driver_.is_pocl && !rename_pocl_folder(*binary))) return nullptr;
  try {
    return load_kernel(context_, device_, generated, flags, *binary);
  } catch (const DeviceError& error) {
    write_log(LogLevel::warn, join("kernel '", generated.entry, "' is built anew, because ", error.what()));
    folder_.remove(key);
    return nullptr;
  }
}

void DiskCache::keep(const std::shared_ptr<BuiltKernel>& built, const std::string& flags) {
  if (!saving_ || may_read_files(*built, flags)) return;
  Unsaved program{key_for(built->source, flags + built->signature), built};
  // If an earlier process deferred this program and never saved it, this one probably would not either.
  if (driver_.binaries == Binaries::ready || folder_.is_overdue(program.key)) return save(program);
  try {
    folder_.promise(program.key);
  } catch (const Error& error) {
    return stop_saving(error);
  }
  const std::scoped_lock lock(mutex_);
  if (deferred_.size() < most_deferred) deferred_.push_back(std::move(program));
}

void DiskCache::save_deferred() {
  const std::scoped_lock lock(mutex_);
  for (const Unsaved& program : std::exchange(deferred_, {})) save(program);
}

std::string DiskCache::key_for(const std::string& source, const std::string& flags) const {
  return join(compiler_.size(), " ", flags.size(), "\n", compiler_, flags, source);
}

void DiskCache::save(const Unsaved& program) {
  if (!saving_) return;
  try {
    const std::string binary = binary_of(program.built->program.get(), device_);
    if (!binary.empty()) folder_.store(program.key, binary);
  } catch (const Error& error) {
    stop_saving(error);
  }
}

void DiskCache::stop_saving(const Error& cause) {
  if (saving_.exchange(false))
    write_log(LogLevel::warn, join(cause.what(), "; this context's programs stay in memory only"));
}

}  // namespace kiln::detail
