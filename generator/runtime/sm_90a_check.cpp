// Runs a small product through the tensor copy engine and `wgmma`, and compares it with the host's.
#include "runtime/sm_90a_check.hpp"

#include <kiln/group/pipeline.hpp>
#include <kiln/lang/lang.hpp>
#include <kiln/runtime/array.hpp>
#include <kiln/runtime/queue.hpp>

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "os/this_process.hpp"
#include "runtime/log.hpp"
#include "runtime/programs/program_folder.hpp"
#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

// Two matrices, whose edges cut the tiles.
constexpr int checked_rows = 120, checked_columns = 56;

/// The second matrix times the first rows of the first. Its 128 x 64 sums go to `out`.
constexpr auto checked_product =
    kernel("sm_90a_check", [](Builder& k, Global<float> out, Global<const half> in) {
      Pipeline pipeline(k, 8, 1);
      const auto matrices = view(in, {2, checked_rows, checked_columns});
      const auto a =
          pipeline.feed(matrices, {128, 64, 1}, [](const Val<int>& /*job*/) { return TileRun{1}; });
      const auto b = pipeline.feed(matrices, {64, 64, 1}, [](const Val<int>& /*job*/) { return TileRun{0}; });
      pipeline.run([&](const Val<int>& /*job*/) {
        MatrixTile<half> sums(k, 16, 64);
        const auto left = a.next();
        sums.multiply_add(left, b.next());
        sums.store(view<16, 64>(out + k.local_id<int>(0) / 32 * (16 * 64)));
      });
    });

/// Throws an `Error` that says what went wrong. A context of its own keeps a fault from the caller's.
void run_sm_90a_check(const Device& extended) {
  const Queue queue(extended, {.disk_cache = false});
  std::vector<half> in(std::size_t{2} * checked_rows * checked_columns);
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = half(static_cast<float>(i * i % 13) - 6);
  Array<float> out(queue, std::size_t{128} * 64, -1.0F);
  queue.launch(checked_product, grid(Pipeline::group_size(queue.target(), 8)), out, Array<half>(queue, in));
  const std::vector<float> sums = out.to_vector();
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const std::size_t row = i / 64, column = i % 64;
    float expected = 0;
    for (std::size_t j = 0; j < checked_columns && row < checked_rows && column < checked_columns; ++j)
      expected +=
          float{in[(checked_rows + row) * checked_columns + j]} * float{in[j * checked_columns + column]};
    if (sums[i] != expected)
      throw Error(join("element ", i, " of a product is ", sums[i], " and not ", expected));
  }
}

bool passes_sm_90a_check(const Device& extended, bool uses_disk) {
  std::optional<ProgramFolder> folder;
  if (uses_disk && program_folder_limit() != 0 && !program_folder_path().empty())
    folder.emplace(program_folder_path(), program_folder_limit());
  const std::string key = join("sm_90a check 1\n", extended.name(), "\n", extended.driver());
  if (folder && folder->find(key)) return true;
  try {
    run_sm_90a_check(extended);
  } catch (const Error& error) {
    write_log(LogLevel::warn,
              join(device_text(extended),
                   " gets mma.sync in place of wgmma, because the check of sm_90a failed: ", error.what()));
    return false;
  }
  try {
    if (folder) folder->store(key, "passed");
  } catch (const Error& error) {
    write_log(LogLevel::debug, join(error.what(), "; the next process checks sm_90a again"));
  }
  return true;
}

}  // namespace

Device after_sm_90a_check(const Device& device, const QueueOptions& options) {
  const std::string setting = os::environment_text("KILN_SM_90A");
  if (!setting.empty() && setting != "0" && setting != "1")
    throw UsageError(join("KILN_SM_90A is '", setting, "'; set it to 0 to do without wgmma, or to 1"));
  // A process in which every kernel is checked neither uses these instructions, nor could try them.
  if (device.target().ptx != 90 || device.target().sm_90a || setting == "0" ||
      os::environment_text("KILN_CHECK") == "1")
    return device;

  static std::mutex mutex;
  static std::map<NativeDevice, bool> verdicts;
  const Device extended = with_sm_90a(device);
  const std::scoped_lock lock(mutex);
  auto verdict = verdicts.find(device.native());
  if (verdict == verdicts.end())
    verdict = verdicts.emplace(device.native(), passes_sm_90a_check(extended, options.disk_cache)).first;
  return verdict->second ? extended : device;
}

}  // namespace kiln::detail
