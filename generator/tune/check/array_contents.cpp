// Compares and fills arrays number by number, whatever their element type.
#include "tune/check/array_contents.hpp"

#include <kiln/ir/half.hpp>
#include <kiln/tune/domain.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "io/text.hpp"

namespace kiln::detail::tuning {
namespace {

using Number = ElementLayout::Number;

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

double real_at(Scalar scalar, const std::byte* at) {
  if (scalar == Scalar::f16) return static_cast<float>(load_as<half>(at));
  if (scalar == Scalar::bf16) return static_cast<float>(load_as<bfloat16>(at));
  return scalar == Scalar::f32 ? load_as<float>(at) : load_as<double>(at);
}

std::uint64_t bits_at(Scalar scalar, const std::byte* at) {
  const unsigned bytes = bytes_of(scalar);
  if (bytes == 1) return load_as<std::uint8_t>(at);
  if (bytes == 2) return load_as<std::uint16_t>(at);
  return bytes == 4 ? load_as<std::uint32_t>(at) : load_as<std::uint64_t>(at);
}

std::int64_t signed_at(Scalar scalar, const std::byte* at) {
  const unsigned spare = 64 - 8 * bytes_of(scalar);
  return static_cast<std::int64_t>(bits_at(scalar, at) << spare) >> spare;
}

void store_bits(Scalar scalar, std::uint64_t bits, std::byte* at) {
  const unsigned bytes = bytes_of(scalar);
  if (bytes == 1) store_as(static_cast<std::uint8_t>(bits), at);
  if (bytes == 2) store_as(static_cast<std::uint16_t>(bits), at);
  if (bytes == 4) store_as(static_cast<std::uint32_t>(bits), at);
  if (bytes == 8) store_as(bits, at);
}

/// For an integer type, `value` must be small and not negative.
void store_number(Scalar scalar, double value, std::byte* at) {
  if (scalar == Scalar::f16) return store_as(half(static_cast<float>(value)), at);
  if (scalar == Scalar::bf16) return store_as(bfloat16(value), at);
  if (scalar == Scalar::f32) return store_as(static_cast<float>(value), at);
  if (scalar == Scalar::f64) return store_as(value, at);
  store_bits(scalar, static_cast<std::uint64_t>(value), at);
}

std::string text_at(Scalar scalar, const std::byte* at) {
  if (scalar == Scalar::f64) return number_text(real_at(scalar, at));
  if (is_floating(scalar)) return number_text(static_cast<float>(real_at(scalar, at)));
  return is_signed_integer(scalar) ? number_text(signed_at(scalar, at)) : number_text(bits_at(scalar, at));
}

double epsilon_of(Scalar scalar) {
  if (scalar == Scalar::f16) return 0x1p-10;
  if (scalar == Scalar::bf16) return 0x1p-7;
  return scalar == Scalar::f32 ? 0x1p-23 : 0x1p-52;
}

/// Whether a number of the element that begins at byte `element` is right.
bool number_agrees(const ReferenceResult& reference, const Number& number, std::size_t element,
                   Bytes actual) {
  const std::byte* right = reference.values.data() + element;
  const std::byte* given = actual.data() + element + number.offset;
  if (!is_floating(number.scalar)) {
    return bits_at(number.scalar, given) == bits_at(number.scalar, right + number.offset);
  }
  const double expected = real_at(number.scalar, right + number.offset);
  const double value = real_at(number.scalar, given);
  if (std::isnan(expected)) return std::isnan(value);
  if (std::isinf(expected)) return value == expected;
  const double partner = std::abs(real_at(number.scalar, right + number.partner));
  const Tolerance& tolerance = reference.tolerances[number.field];
  const double scale = std::max(std::abs(expected), tolerance.typical_magnitude);
  return std::abs(value - expected) <=
         tolerance.absolute +
             tolerance.relative * (std::isfinite(partner) && partner > scale ? partner : scale);
}

/// Calls `visit(number, element)` for each number that disagrees, until it returns false.
void each_difference(const ReferenceResult& reference, Bytes actual, const auto& visit) {
  const std::size_t stride = reference.layout.bytes;
  const std::size_t chunk = 256 * stride;  // Most results are mostly the same bits.
  double error_sum = 0;
  const auto exceeds_sum = [&](const Number& number, std::size_t at) {
    const Tolerance& tolerance = reference.tolerances[number.field];
    if (!tolerance.limits_sum || !is_floating(number.scalar)) return false;
    const double error =
        std::abs(real_at(number.scalar, &actual[at]) - real_at(number.scalar, &reference.values[at]));
    return error > 0 && (error_sum += error) > tolerance.absolute;
  };
  for (std::size_t begin = 0; begin < actual.size(); begin += chunk) {
    const std::size_t end = std::min(begin + chunk, actual.size());
    if (std::memcmp(&actual[begin], &reference.values[begin], end - begin) == 0) continue;
    for (std::size_t element = begin; element < end; element += stride) {
      for (const Number& number : reference.layout.numbers) {
        const bool agrees = number_agrees(reference, number, element, actual) &&
                            !exceeds_sum(number, element + number.offset);
        if (!agrees && !visit(number, element)) return;
      }
    }
  }
}

/// Whether more than half of the elements hold the same there, going by a sample of a long array.
bool is_mostly_one_value(const ElementLayout& layout, const Number& number, Bytes contents) {
  const std::size_t step = (contents.size() / layout.bytes >> 10U) | 1U;
  std::vector<std::uint64_t> sample;
  for (std::size_t at = number.offset; at < contents.size(); at += step * layout.bytes)
    sample.push_back(bits_at(number.scalar, &contents[at]));
  if (sample.empty()) return false;
  const auto median = sample.begin() + std::ssize(sample) / 2;  // Where a majority must be, once sorted.
  std::nth_element(sample.begin(), median, sample.end());
  return 2 * std::ranges::count(sample, *median) > std::ssize(sample);
}

bool lacks_variety(const ElementLayout& layout, const Number& number, Bytes contents) {
  return contents.size() == layout.bytes ? bits_at(number.scalar, &contents[number.offset]) == 0
                                         : is_mostly_one_value(layout, number, contents);
}

/// `draw` is from 1 to 31. With so few digits, long sums stay exact in any order.
void vary_number(Scalar scalar, std::byte* at, std::size_t draw) {
  if (is_floating(scalar)) {
    const double value = real_at(scalar, at);
    const double fraction = static_cast<double>(draw) / 32;
    const double factor = std::abs(value) >= 1 ? 1 + fraction : (1 + fraction) / 2;
    store_number(scalar, std::isfinite(value) && value != 0 ? value * factor : fraction, at);
  } else if (draw % 2 != 0) {
    const std::uint64_t bits = bits_at(scalar, at);
    const auto halved =
        is_signed_integer(scalar) ? static_cast<std::uint64_t>(signed_at(scalar, at) / 2) : bits / 2;
    store_bits(scalar, bits == 0 ? 1 : halved, at);
  }
}

/// Returns the next free field.
std::size_t add_numbers(std::vector<Number>& numbers, const Type& type, std::size_t offset,
                        const std::string& path, std::size_t field) {
  const auto item = [&](std::size_t index) { return path + '[' + std::to_string(index) + ']'; };
  if (type.scalar != Scalar::struct_) {
    const std::size_t bytes = bytes_of(type.scalar);
    for (std::size_t lane = 0; lane < type.lanes; ++lane) {
      numbers.push_back({type.lanes == 1 ? path : item(lane), type.scalar, offset + lane * bytes,
                         offset + (type.lanes == 2 ? 1 - lane : lane) * bytes, field});
    }
    return field + 1;
  }
  const StructType& structure = *type.structure;
  std::size_t next = field;
  if (structure.length != 0) {
    const Type& inner = structure.fields[0].type;
    for (std::size_t i = 0; i < structure.length; ++i) {
      next = add_numbers(numbers, inner, offset + i * size_of(inner), item(i), field);
    }
    return next;
  }
  for (const Field& member : std::span(structure.fields, structure.count)) {
    next = add_numbers(numbers, member.type, offset + member.offset, path + '.' + member.name, next);
  }
  return next;
}

}  // namespace

ElementLayout layout_of(const Type& element) {
  ElementLayout layout{.bytes = size_of(element), .numbers = {}};
  add_numbers(layout.numbers, element, 0, "", 0);
  return layout;
}

bool ReferenceResult::agrees_with(Bytes actual) const {
  bool agrees = true;
  each_difference(*this, actual, [&](const Number&, std::size_t) { return agrees = false; });
  return agrees;
}

std::optional<std::string> ReferenceResult::difference(const std::string& name, Bytes actual) const {
  std::size_t count = 0;
  std::string first;
  std::string allowed;
  each_difference(*this, actual, [&](const Number& number, std::size_t element) {
    if (count++ != 0) return true;
    first = name + '[' + number_text(element / layout.bytes) + ']' + number.path + " is " +
            text_at(number.scalar, &actual[element + number.offset]) + " but should be " +
            text_at(number.scalar, &values[element + number.offset]);
    if (is_floating(number.scalar)) {
      const Tolerance& tolerance = tolerances[number.field];
      allowed = join(" by more than the tolerance of ",
                     number_text(tolerance.relative + tolerance.absolute, std::chars_format::general, 2),
                     tolerance.limits_sum ? " for the sum of all errors" : "");
    }
    return true;
  });
  if (count == 0) return std::nullopt;
  return first + "; " + number_text(count) + " of " +
         number_text(values.size() / layout.bytes * layout.numbers.size()) + " numbers differ" + allowed;
}

void ReferenceResult::poison(std::span<std::byte> target) const {
  for (std::size_t element = 0; element < target.size(); element += layout.bytes) {
    for (const Number& number : layout.numbers) {
      const std::byte* right = values.data() + element + number.offset;
      float wrong = 1;  // Not 0, which would hide a kernel that adds to its output.
      if (is_floating(number.scalar)) {
        if (!std::isnan(real_at(number.scalar, right))) wrong = std::numeric_limits<float>::quiet_NaN();
      } else if (bits_at(number.scalar, right) == 1) {
        wrong = number.scalar == Scalar::boolean ? 0 : 2;
      }
      store_number(number.scalar, wrong, target.data() + element + number.offset);
    }
  }
}

bool ReferenceResult::keep_overwritten(std::span<std::byte> poisoned, Bytes after, Bytes original) const {
  std::size_t untouched = 0;
  bool right = true;
  each_difference(*this, after, [&](const Number& number, std::size_t element) {
    const std::size_t at = element + number.offset;
    right = bits_at(number.scalar, &after[at]) == bits_at(number.scalar, &poisoned[at]) &&
            number_agrees(*this, number, element, original);
    std::memcpy(&poisoned[at], &original[at], bytes_of(number.scalar));
    ++untouched;
    return right;
  });
  return right && untouched < values.size() / layout.bytes * layout.numbers.size();
}

std::vector<Tolerance> tolerances_for(const ElementLayout& layout, Bytes before, Bytes after,
                                      std::optional<double> relative) {
  std::size_t fields = 0;
  for (const Number& number : layout.numbers) fields = std::max(fields, number.field + 1);
  std::vector<Tolerance> tolerances(fields);

  // The median of what the launch writes: neither a few huge results nor untouched elements loosen the check.
  std::vector<std::vector<double>> written(fields);
  std::vector<std::vector<double>> kept(fields);
  const std::size_t step = (after.size() / layout.bytes >> 17U) | 1U;  // A sample of a long array will do.
  for (const Number& number : layout.numbers) {
    if (!is_floating(number.scalar)) continue;
    tolerances[number.field].relative = relative.value_or(std::sqrt(epsilon_of(number.scalar)));
    for (std::size_t at = number.offset; at < after.size(); at += step * layout.bytes) {
      const double magnitude = std::abs(real_at(number.scalar, &after[at]));
      if (!std::isfinite(magnitude) || magnitude == 0) continue;
      const bool changed = bits_at(number.scalar, &after[at]) != bits_at(number.scalar, &before[at]);
      (changed ? written : kept)[number.field].push_back(magnitude);
    }
  }
  for (std::size_t field = 0; field < fields; ++field) {
    std::vector<double>& magnitudes = written[field].empty() ? kept[field] : written[field];
    if (magnitudes.empty()) continue;
    const auto median = magnitudes.begin() + (std::ssize(magnitudes) - 1) / 2;
    std::nth_element(magnitudes.begin(), median, magnitudes.end());
    tolerances[field].typical_magnitude = *median;
  }
  return tolerances;
}

bool is_uniform(const ElementLayout& layout, Bytes contents) {
  return std::ranges::all_of(
      layout.numbers, [&](const Number& number) { return is_mostly_one_value(layout, number, contents); });
}

bool is_blank(const ElementLayout& layout, Bytes contents) {
  for (std::size_t element = 0; element < contents.size(); element += layout.bytes) {
    for (const Number& number : layout.numbers) {
      const std::byte* at = &contents[element + number.offset];
      if (is_floating(number.scalar) ? std::isnormal(real_at(number.scalar, at))
                                     : bits_at(number.scalar, at) != 0 || contents.size() == layout.bytes) {
        return false;
      }
    }
  }
  return true;
}

bool needs_variety(const ElementLayout& layout, Bytes contents) {
  return std::ranges::any_of(layout.numbers,
                             [&](const Number& number) { return lacks_variety(layout, number, contents); });
}

void vary(const ElementLayout& layout, std::span<std::byte> contents, unsigned seed) {
  std::vector<Number> numbers = layout.numbers;
  std::erase_if(numbers, [&](const Number& number) { return !lacks_variety(layout, number, contents); });
  SearchRandom random(seed);
  for (std::size_t element = 0; element < contents.size(); element += layout.bytes) {
    for (const Number& number : numbers) {
      // Chance must not leave a short array as it was.
      const std::size_t draw = (1 + random.below(31)) | (element == 0 ? 1U : 0U);
      vary_number(number.scalar, &contents[element + number.offset], draw);
    }
  }
}

void scramble(const ElementLayout& layout, std::span<std::byte> contents, unsigned seed) {
  SearchRandom random(seed);
  for (std::size_t element = 0; element < contents.size(); element += layout.bytes) {
    for (const Number& number : layout.numbers) {
      std::byte* at = contents.data() + element + number.offset;
      // Chance must not leave a short array as it was.
      const bool heads = element == 0 ? bits_at(number.scalar, at) == 0 : random.below(2) == 0;
      if (is_floating(number.scalar)) {
        const float magnitude = 1 + static_cast<float>(random.below(1024)) / 1024;
        store_number(number.scalar, heads ? magnitude : -magnitude, at);
      } else {
        store_number(number.scalar, heads ? 1 : 0, at);
      }
    }
  }
}

}  // namespace kiln::detail::tuning
