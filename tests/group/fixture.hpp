#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <kiln/group/work_group.hpp>
#include <kiln/lang/lang.hpp>
#include <kiln/runtime/queue.hpp>
#include <kiln/validate/validate.hpp>

#include "support/drivers.hpp"

namespace group_test {

enum class Colour : std::uint8_t { red, green, blue };

/// A map `x * scale + offset`, with padding and with passengers of every other kind of type.
struct Affine {
  std::uint8_t scale;
  std::uint64_t offset;
  kiln::Vec<short, 3> first;
  std::array<Colour, 2> last;
  bool flag;

  friend bool operator==(const Affine&, const Affine&) = default;
};

}  // namespace group_test

KILN_STRUCT(group_test::Affine, scale, offset, first, last, flag);

namespace group_test {

/// One map after another: associative, and not commutative. It serves the host and the device.
inline constexpr auto compose = [](const auto& a, const auto& b) {
  auto result = a;
  result.scale = kiln::cast<std::uint8_t>(a.scale * b.scale);
  result.offset = (a.offset * b.scale + b.offset) & 255U;
  result.last = b.last;
  result.flag = a.flag != b.flag;
  return result;
};

inline int scrambled(int i) {
  return static_cast<int>(static_cast<unsigned>(i + 1) * 2654435761U >> 21U) - 1000;
}

inline Affine affine(int i) {
  const auto bits = static_cast<unsigned>(scrambled(i));
  return {static_cast<std::uint8_t>(bits | 1U),
          bits >> 3U & 255U,
          {i, -i, 7},
          {static_cast<Colour>(i % 3), static_cast<Colour>(bits % 3)},
          bits % 5 == 0};
}

/// `values[begin]` to `values[end - 1]`, combined from the left.
template <class T>
T fold(const std::vector<T>& values, int begin, int end, const auto& op) {
  T result = values.at(static_cast<std::size_t>(begin));
  for (int i = begin + 1; i < end; ++i)
    result = static_cast<T>(op(result, values.at(static_cast<std::size_t>(i))));
  return result;
}

template <class T>
std::vector<T> table(int count, const auto& element) {
  std::vector<T> values;
  values.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) values.push_back(static_cast<T>(element(i)));
  return values;
}

/// The groups in each launch.
inline constexpr int groups = 2;

/// The shape of a group, and the kind of device whose code it runs.
struct Setup {
  enum class Code : std::uint8_t { own, portable, basic_subgroups };

  Code code = Code::own;
  int x = 1;
  int y = 1;
  int z = 1;

  [[nodiscard]] int size() const { return x * y * z; }
  [[nodiscard]] kiln::Grid grid() const { return kiln::grid(groups * x, y, z); }

  /// Any device can run the code for a GPU that has neither PTX nor subgroups, and one with subgroups the
  /// code that needs no further extension.
  void apply(kiln::Builder& k) const {
    k.require_local_size(x, y, z);
    if (code == Code::own) return;
    kiln::Target& target = kiln::detail::Access::recorder(k).module().target;
    target.subgroup_shuffles = target.subgroup_ballots = false;
    target.subgroup_sizes = 0;
    if (code == Code::basic_subgroups) return;
    target.kind = kiln::DeviceKind::gpu;
    target.subgroups = false;
    target.ptx = 0;
  }
};

inline std::string describe(const Setup& setup) {
  return std::to_string(setup.x) + " x " + std::to_string(setup.y) + " x " + std::to_string(setup.z) +
         std::array{"", ", portable code", ", basic subgroups"}.at(static_cast<std::size_t>(setup.code));
}

/// The `usual` setups, and on a GPU, where builds are quick and warps real, many more.
inline std::vector<Setup> setups(const kiln::Queue& queue, std::vector<Setup> usual) {
  if (queue.target().kind != kiln::DeviceKind::gpu || queue.target().max_group_size < 256) return usual;
  if (kiln::test::on_disguised_cpu()) return usual;
  for (const int size : {1, 7, 32, 33, 70, 128, 250, 256}) usual.push_back({.x = size});
  usual.push_back({.x = 5, .y = 3, .z = 3});
  return usual;
}

inline constexpr kiln::Target with_ptx{.kind = kiln::DeviceKind::gpu, .ptx = 90, .local_memory = 49152};
inline constexpr kiln::Target with_subgroups{.kind = kiln::DeviceKind::gpu, .subgroups = true};
inline constexpr kiln::Target with_shuffles{.kind = kiln::DeviceKind::gpu,
                                            .subgroups = true,
                                            .subgroup_shuffles = true,
                                            .subgroup_ballots = true,
                                            .subgroup_sizes = 16 | 32};

/// Checks that Clang accepts the code of all paths without a warning.
void check_valid(const kiln::AnyKernel auto& kernel) {
  for (const kiln::Target& target : {kiln::Target{}, with_ptx, with_subgroups, with_shuffles}) {
    const kiln::Validation verdict = kiln::validate(kernel, target);
    CHECK_MESSAGE(verdict.diagnostics.empty(), verdict.to_string());
  }
}

/// Checks row `row` of `results`, which has `width` elements, against `expected(i)`.
template <class T>
void check_row(const char* name, const std::vector<T>& results, int row, int width, const auto& expected) {
  const int first = row * width;
  const auto at = [&](int i) { return results.at(static_cast<std::size_t>(i)); };
  int right = 0;
  while (right < width && at(first + right) == static_cast<T>(expected(right))) ++right;
  CHECK_MESSAGE(right == width, doctest::String(name), " is wrong at ", right);
}

}  // namespace group_test
