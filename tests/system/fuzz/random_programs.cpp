// Random programs must leave the same bits in memory on the device as the same C++ does on the host.
//
// KILN_FUZZ_PROGRAMS says how many to run, and KILN_FUZZ_SEED the seed of the first.
#include <kiln/kiln.hpp>
#include <kiln/validate/validate.hpp>

#include "random.hpp"
#include "settings.hpp"
#include "sides.hpp"
#include "statements.hpp"
#include "types.hpp"

#include <doctest/doctest.h>

#include <cstring>
#include <iostream>
#include <span>
#include <sstream>
#include <string>
#include <vector>

namespace fuzz {
namespace {

// A build costs far more than a program, so each kernel holds many.
constexpr std::uint64_t programs_per_kernel = 20;
constexpr std::uint64_t default_programs = 120;
constexpr std::size_t inputs_per_program = 8;

struct alignas(kiln::Vec<double, lanes>) ItemMemory {
  std::uint8_t bytes[item_bytes];
};

struct Case {
  std::uint64_t seed;
  Tree program;
};

ItemMemory random_input(Random& random) {
  ItemMemory memory{};
  for (std::size_t region = 0; region < region_count; ++region) {
    const std::size_t size = kiln::detail::bytes_of(scalar_in(region));
    for (std::size_t i = 0; i < array_size * lanes; ++i) {
      const std::uint64_t bits = random.number(scalar_in(region));
      std::memcpy(memory.bytes + region * region_bytes + i * size, &bits, size);
    }
  }
  return memory;
}

bool is_nan(std::uint64_t bits, Scalar scalar) {
  const std::uint64_t sign = bits_of(-0.0, scalar);
  return kiln::detail::is_floating(scalar) && (bits & ~sign) > bits_of(INFINITY, scalar);
}

/// The first difference in words, or nothing. All NaNs are alike.
std::string difference(const std::uint8_t* host, const std::uint8_t* device) {
  if (std::memcmp(host, device, item_bytes) == 0) return {};
  for (std::size_t offset = 0, size = 0; offset < item_bytes; offset += size) {
    const Scalar scalar = scalar_in(offset / region_bytes);
    size = kiln::detail::bytes_of(scalar);
    std::uint64_t expected = 0, actual = 0;
    std::memcpy(&expected, host + offset, size);
    std::memcpy(&actual, device + offset, size);
    if (expected == actual || (is_nan(expected, scalar) && is_nan(actual, scalar))) continue;
    std::ostringstream out;
    out << "number " << offset % region_bytes / size << " of the region at " << offset - offset % region_bytes
        << " is 0x" << std::hex << actual << " on the device and 0x" << expected << " on the host";
    return out.str();
  }
  return {};
}

auto kernel_of(std::span<const Case> cases) {
  return kiln::kernel("programs", {"a", "b"}, [cases](kiln::Builder& k, Bytes a, Bytes b) {
    const auto item = k.global_id(0);
    const auto memory = kiln::named("offset", item * item_bytes);
    const Bytes first = a + memory, second = b + memory;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      k.if_(item / inputs_per_program == i, [&] { record(*cases[i].program, k, first, second); });
    }
  });
}

// Kernels take turns. An optimizer shows up undefined behaviour in the source, but hides an unguarded load by
// moving or dropping it. Checked mode must find no fault, and change no result.
kiln::BuildOptions build_options(std::span<const Case> cases) {
  const std::uint64_t turn = cases[0].seed / programs_per_kernel % 6;
  kiln::BuildOptions options{.math = kiln::Math::strict, .flags = turn == 2 ? "-w" : "-w -cl-opt-disable"};
  options.checked = turn == 3;
  return options;
}

std::string source_of(const kiln::Queue& queue, std::span<const Case> cases) {
  return kiln::source(kernel_of(cases), queue.target(build_options(cases)));
}

void report(const kiln::Queue& queue, const Case& failed, const std::string& problem) {
  FAIL_CHECK("KILN_FUZZ_SEED=" << failed.seed << " KILN_FUZZ_PROGRAMS=1: " << problem
                               << to_string(*failed.program) << "\n\n"
                               << source_of(queue, {&failed, 1}));
}

bool is_valid(const kiln::Queue& queue, std::span<const Case> cases) {
  const kiln::Validation validation = kiln::validate(kernel_of(cases), queue.target(build_options(cases)));
  if (validation.ok()) return true;
  if (cases.size() == 1) {
    report(queue, cases[0], validation.to_string());
  } else {
    for (const Case& each : cases) is_valid(queue, {&each, 1});
  }
  return false;
}

void compare(const kiln::Queue& queue, std::span<const Case> cases) {
  std::vector<ItemMemory> host;
  for (const Case& each : cases) {
    Random random(~each.seed);
    for (std::size_t i = 0; i < inputs_per_program; ++i) host.push_back(random_input(random));
  }
  kiln::Array<std::uint8_t> memory(
      queue, std::span(reinterpret_cast<const std::uint8_t*>(host.data()), host.size() * item_bytes));
  // In groups of one, no work-item shares its local arrays.
  auto programs = queue.compile(kernel_of(cases), build_options(cases));
  programs(kiln::grid(host.size()).local(1), memory, memory);
  const std::vector<std::uint8_t> device = memory.to_vector();

  for (std::size_t i = 0; i < cases.size(); ++i) {
    std::string problem;
    for (std::size_t item = i * inputs_per_program; item < (i + 1) * inputs_per_program && problem.empty();
         ++item) {
      run_on_host(*cases[i].program, host[item].bytes);
      problem = difference(host[item].bytes, &device[item * item_bytes]);
    }
    if (!problem.empty()) report(queue, cases[i], problem);
  }
}

TEST_CASE("random programs compute on the device what they compute on the host") {
  const kiln::Queue queue = trapping_queue();
  const std::uint64_t first = setting("KILN_FUZZ_SEED", 0);
  const std::uint64_t end = first + setting("KILN_FUZZ_PROGRAMS", default_programs);
  REQUIRE(first < end);

  for (std::uint64_t seed = first; seed < end;) {
    std::vector<Case> cases;
    do {
      cases.push_back({seed, generate_program(seed, queue.target().fp64)});
      ++seed;
    } while (seed < end && seed % programs_per_kernel != 0);
    // A fault on a CPU device ends the process, so say first what runs.
    std::cout << "KILN_FUZZ_SEED=" << cases[0].seed << " KILN_FUZZ_PROGRAMS=" << cases.size() << '\n';
    if (end - first == 1) {
      std::cout << to_string(*cases[0].program) << "\n\n" << source_of(queue, cases);
    }
    std::cout.flush();
    const bool compiles = is_valid(queue, cases);
    CHECK(compiles);
    if (compiles) compare(queue, cases);
  }
}

}  // namespace
}  // namespace fuzz
