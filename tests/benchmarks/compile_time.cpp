// What Kiln costs in the C++ compiler that built this program.
#include "bench.hpp"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr const char* saxpy_in_kiln = R"(
#include <kiln/kiln.hpp>
#include <vector>
using namespace kiln;

constexpr auto saxpy = kernel("saxpy", [](Builder& k, Span<float> y, Span<const float> x, Val<float> a) {
  auto i = k.global_id(0);
  k.if_(i < y.size(), [&] { y[i] = a * x[i] + y[i]; });
});

int main() {
  const std::vector<float> ones(1000, 1.0f);
  Queue queue;
  Array<float> x(queue, ones), y(queue, ones);
  queue.launch(saxpy, grid(y.size()), y, x, 2.0f);
  return y.to_vector()[0] == 3.0f ? 0 : 1;
})";

constexpr const char* saxpy_in_boost_compute = R"(
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <vector>
namespace compute = boost::compute;

int main() {
  using compute::lambda::_1, compute::lambda::_2;
  std::vector<float> host(1000, 1.0f);
  compute::command_queue queue = compute::system::default_queue();
  compute::vector<float> x(host.begin(), host.end(), queue), y(host.begin(), host.end(), queue);
  compute::transform(x.begin(), x.end(), y.begin(), y.begin(), 2.0f * _1 + _2, queue);
  compute::copy(y.begin(), y.end(), host.begin(), queue);
  return host[0] == 3.0f ? 0 : 1;
})";

// Each step is a load, a product, a sum and a store.
constexpr const char* thousand_operations = R"(
#include <kiln/kiln.hpp>
using namespace kiln;

constexpr auto large = kernel("large", {"data", "a"}, [](Builder&, Global<float> data, Val<float> a) {
  for (int i = 0; i < 250; ++i) data[i] = a * data[i + 1] + 0.5f;
});
)";

constexpr const char* print_at_run_time = "std::string text() { return source(large); }";

constexpr const char* print_at_compile_time = R"(
static_assert(source_v<large>.ends_with("data[249] = a * data[250] + 0.5f;\n}\n"));
std::string_view text() { return source_v<large>; })";

struct CompilerCost {
  double seconds = 0;  // Of processor time.
  double megabytes = 0;
};

/// What a command cost, with its children, or nothing if it failed.
std::optional<CompilerCost> cost_of(std::vector<std::string> command) {
  // A child's peak memory starts at its parent's. So a small shell starts the command and leaves it to us.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  command.insert(command.begin(), {"sh", "-c", "\"$@\" &", "sh"});
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t shell = 0;
  int status = 0;
  rusage usage{};
  if (posix_spawnp(&shell, words[0], nullptr, nullptr, words.data(), environ) != 0 ||
      waitpid(shell, &status, 0) < 0 || wait4(-1, &status, 0, &usage) < 0 || status != 0) {
    return std::nullopt;
  }
  const auto seconds = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  return CompilerCost{seconds(usage.ru_utime) + seconds(usage.ru_stime),
                      static_cast<double>(usage.ru_maxrss) * 1024 / 1e6};
}

/// Compiles with -O2 and the options that the CMake target gives its users.
CompilerCost compile_once(const std::string& program) {
  namespace fs = std::filesystem;
  std::string folder = fs::temp_directory_path() / "kiln_bench_XXXXXX";
  bench::require(mkdtemp(folder.data()) != nullptr, "cannot make the folder " + folder);
  const std::string input = folder + "/program.cpp";
  std::ofstream(input) << program;

  std::vector<std::string> command = {KILN_CXX_COMPILER, "-std=c++20", "-O2", "-c", input, "-o",
                                      input + ".o"};
  command.emplace_back("-I" KILN_SOURCE_DIR "/include");
  std::istringstream options(KILN_USER_OPTIONS);
  for (std::string option; options >> option;) command.push_back(option);

  const std::optional<CompilerCost> cost = cost_of(command);
  fs::remove_all(folder);
  if (!cost) throw std::runtime_error(KILN_CXX_COMPILER " did not compile the program");
  return *cost;
}

CompilerCost compiler_cost(const std::string& program) {
  return std::ranges::min({compile_once(program), compile_once(program)}, {}, &CompilerCost::seconds);
}

const bench::Add compile_row("compile_saxpy", [](const kiln::Queue&) {
  const CompilerCost own = compiler_cost(saxpy_in_kiln), peer = compiler_cost(saxpy_in_boost_compute);
  return bench::Result{.peer = "Boost.Compute",
                       .seconds = own.seconds,
                       .peer_seconds = peer.seconds,
                       .target = "at most 3 s and 400 MB, ratio 3 or more",
                       .met = own.seconds <= 3 && own.megabytes <= 400 && 3 * own.seconds <= peer.seconds,
                       .figures = {{"megabytes", own.megabytes}, {"peer_megabytes", peer.megabytes}},
                       .device = "host"};
});

const bench::Add source_v_row("compile_source_v", [](const kiln::Queue&) {
  constexpr double limit = 5;
  const CompilerCost without = compiler_cost(std::string(thousand_operations) + print_at_run_time);
  const CompilerCost with = compiler_cost(std::string(thousand_operations) + print_at_compile_time);
  const double added = with.seconds - without.seconds;
  return bench::Result{.peer = "limit",
                       .seconds = added,
                       .peer_seconds = limit,
                       .target = "at most 5 s added for 1,000 operations",
                       .met = added <= limit,
                       .figures = {{"total_seconds", with.seconds}, {"megabytes", with.megabytes}},
                       .device = "host"};
});

}  // namespace
