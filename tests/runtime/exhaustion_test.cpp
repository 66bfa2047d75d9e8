// A process that runs out of memory, or of memory mappings, gets an error where PoCL would abort or hang.

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include "helpers.hpp"

namespace kiln::test {
namespace {

#ifdef KILN_POCL_ICD

// AddressSanitizer needs its own share of both.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool is_sanitized = true;
#elif defined(__clang__)
constexpr bool is_sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool is_sanitized = false;
#endif

TEST_CASE("an array beyond the process's address space is an error" * doctest::skip(is_sanitized)) {
  if (!in_own_process({KILN_POCL_ICD})) return;
  const Queue queue;
  CHECK(Array<int>(queue, 1, 7)[0] == 7);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  constexpr rlim_t spare = rlim_t{64} << 20U;
  const rlim_t most = pages * static_cast<rlim_t>(getpagesize()) + spare;
  const rlimit limit{most, most};
  REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
  check_error<DeviceError>([&] { return Array<char>(queue, 2 * spare); },
                           {"allocating 134217728 bytes", "release other arrays"});
}

TEST_CASE("a build is refused before PoCL runs out of mappings" * doctest::skip(is_sanitized)) {
  if (!in_own_process({KILN_POCL_ICD})) return;
  const Queue queue;
  std::ptrdiff_t most = 0;
  std::ifstream("/proc/sys/vm/max_map_count") >> most;
  constexpr std::ptrdiff_t reachable = 1 << 21;
  if (most > reachable) return;  // Some systems have lifted the limit.
  std::ifstream maps("/proc/self/maps");
  // Neighbours with the same protection would merge.
  for (auto used = std::count(std::istreambuf_iterator<char>(maps), {}, '\n'); used < most - 500; ++used)
    mmap(nullptr, 1, used % 2 == 0 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  check_error<LimitError>([&] { return build_adder(queue, 1); },
                          {"kernel 'k'", "as arguments", "vm.max_map_count"});
}

#endif

}  // namespace
}  // namespace kiln::test
