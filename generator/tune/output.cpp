#include "tune/output.hpp"

#include <kiln/ir/error.hpp>
#include <kiln/tune/options.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>

namespace kiln {
namespace detail::tuning {
namespace {

template <class T>
T load_as(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

template <class T>
void store_as(T value, std::byte* at) {
  std::memcpy(at, &value, sizeof(T));
}

/// Reads and writes the numbers in an output's contents, counting lanes and skipping padding.
class Numbers {
 public:
  explicit Numbers(const Output& output)
      : layout_(output.layout), stride_(output.region.element_bytes()), size_(output.region.size()) {}

  [[nodiscard]] std::size_t size() const { return size_ * layout_.lanes; }
  [[nodiscard]] bool floating() const { return layout_.number == ElementLayout::Number::floating; }

  [[nodiscard]] bool same_bits(const Bytes& a, const Bytes& b, std::size_t i) const {
    return std::memcmp(&a[offset(i)], &b[offset(i)], layout_.lane_bytes) == 0;
  }

  [[nodiscard]] double epsilon() const {
    if (layout_.lane_bytes == sizeof(half)) return 0x1p-10;
    return layout_.lane_bytes == sizeof(float) ? 0x1p-23 : 0x1p-52;
  }

  [[nodiscard]] double real(const Bytes& bytes, std::size_t i) const {
    const std::byte* at = &bytes[offset(i)];
    if (layout_.lane_bytes == sizeof(half)) return static_cast<float>(load_as<half>(at));
    return layout_.lane_bytes == sizeof(float) ? load_as<float>(at) : load_as<double>(at);
  }

  [[nodiscard]] std::uint64_t bits(const Bytes& bytes, std::size_t i) const {
    const std::byte* at = &bytes[offset(i)];
    if (layout_.lane_bytes == 1) return load_as<std::uint8_t>(at);
    if (layout_.lane_bytes == 2) return load_as<std::uint16_t>(at);
    return layout_.lane_bytes == 4 ? load_as<std::uint32_t>(at) : load_as<std::uint64_t>(at);
  }

  void set_real(Bytes& bytes, std::size_t i, float value) const {
    std::byte* at = &bytes[offset(i)];
    if (layout_.lane_bytes == sizeof(half)) store_as(half(value), at);
    if (layout_.lane_bytes == sizeof(float)) store_as(value, at);
    if (layout_.lane_bytes == sizeof(double)) store_as<double>(value, at);
  }

  void set_integer(Bytes& bytes, std::size_t i, std::uint8_t value) const {
    std::byte* at = &bytes[offset(i)];
    if (layout_.lane_bytes == 1) store_as(value, at);
    if (layout_.lane_bytes == 2) store_as<std::uint16_t>(value, at);
    if (layout_.lane_bytes == 4) store_as<std::uint32_t>(value, at);
    if (layout_.lane_bytes == 8) store_as<std::uint64_t>(value, at);
  }

  [[nodiscard]] std::string text(const Bytes& bytes, std::size_t i) const {
    if (floating()) {
      const double value = real(bytes, i);
      return layout_.lane_bytes == sizeof(double) ? fmt::to_string(value)
                                                  : fmt::to_string(static_cast<float>(value));
    }
    if (layout_.number == ElementLayout::Number::unsigned_integer) return std::to_string(bits(bytes, i));
    const std::size_t spare = 64 - 8 * layout_.lane_bytes;
    return std::to_string(static_cast<std::int64_t>(bits(bytes, i) << spare) >> spare);
  }

  [[nodiscard]] std::string subscript(std::size_t i) const {
    return layout_.lanes == 1 ? fmt::format("[{}]", i)
                              : fmt::format("[{}][{}]", i / layout_.lanes, i % layout_.lanes);
  }

 private:
  [[nodiscard]] std::size_t offset(std::size_t i) const {
    return i / layout_.lanes * stride_ + i % layout_.lanes * layout_.lane_bytes;
  }

  ElementLayout layout_;
  std::size_t stride_;
  std::size_t size_;
};

bool is_close(double actual, double expected, Tolerance tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  return std::abs(actual - expected) <=
         tolerance.relative * std::max(std::abs(expected), tolerance.typical_magnitude);
}

}  // namespace

Tolerance tolerance_for(const Output& expected, const Bytes& before, std::optional<double> relative) {
  const Numbers numbers(expected);
  if (!numbers.floating()) return {};

  // The median of what the launch writes: neither a few huge results nor untouched elements loosen the check.
  const bool unchanged = expected.contents == before;
  std::vector<double> magnitudes;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double magnitude = std::abs(numbers.real(expected.contents, i));
    const bool written = unchanged || !numbers.same_bits(expected.contents, before, i);
    if (written && std::isfinite(magnitude) && magnitude != 0) magnitudes.push_back(magnitude);
  }
  Tolerance tolerance{.relative = relative.value_or(std::sqrt(numbers.epsilon()))};
  if (!magnitudes.empty()) {
    const auto median = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
    std::ranges::nth_element(magnitudes, median);
    tolerance.typical_magnitude = *median;
  }
  return tolerance;
}

std::optional<std::string> difference(const Output& expected, const Bytes& actual, Tolerance tolerance) {
  if (actual == expected.contents) return std::nullopt;
  const Numbers numbers(expected);
  std::size_t count = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const bool agrees = numbers.floating()
                            ? is_close(numbers.real(actual, i), numbers.real(expected.contents, i), tolerance)
                            : numbers.same_bits(actual, expected.contents, i);
    if (!agrees && count++ == 0) first = i;
  }
  if (count == 0) return std::nullopt;
  return fmt::format(
      "{}{} is {} but should be {}; {} of {} numbers differ{}", expected.name, numbers.subscript(first),
      numbers.text(actual, first), numbers.text(expected.contents, first), count, numbers.size(),
      numbers.floating() ? fmt::format(" by more than the tolerance of {:.2g}", tolerance.relative) : "");
}

Bytes scrambled(const Output& output, unsigned seed) {
  const Numbers numbers(output);
  std::mt19937 random(seed);
  Bytes bytes(output.contents.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers.floating()) {
      const float magnitude = std::uniform_real_distribution<float>(1, 2)(random);
      numbers.set_real(bytes, i, random() % 2 == 0 ? magnitude : -magnitude);
    } else {
      // Chance must not leave a short array as it was.
      const bool one = i == 0 ? numbers.bits(output.contents, i) == 0 : random() % 2 == 0;
      numbers.set_integer(bytes, i, one ? 1 : 0);
    }
  }
  return bytes;
}

const Output& output_of(const Expected& expected) noexcept { return *expected.output_; }

}  // namespace detail::tuning

Expected::Expected(const detail::Region& region, detail::tuning::ElementLayout layout, const void* values,
                   std::size_t size) {
  if (size != region.size()) {
    throw UsageError(fmt::format(
        "Expected was given {} values for an array of {} elements; give one for each", size, region.size()));
  }
  const auto* bytes = static_cast<const std::byte*>(values);
  output_ = std::make_shared<detail::tuning::Output>(
      detail::tuning::Output{"result", region, layout, detail::tuning::Bytes(bytes, bytes + region.bytes())});
}

}  // namespace kiln
