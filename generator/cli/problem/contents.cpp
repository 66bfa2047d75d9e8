// Makes the contents of arrays from constants, random numbers, expressions and files.
#include "cli/problem/contents.hpp"

#include <kiln/emit/spelling.hpp>
#include <kiln/ir/half.hpp>
#include <kiln/tune/domain.hpp>

#include <algorithm>
#include <cmath>

#include "io/files.hpp"

namespace kiln::cli {
namespace {

using detail::join, detail::Scalar, detail::Type;
using python::Value;

/// A generator may take this many steps for each element, on average.
constexpr std::uint64_t steps_per_element = 1024;

template <class T>
void append_bytes(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

void append_number(std::string& bytes, Scalar scalar, const Value& value) {
  const auto require = [&](bool fits) {
    if (!fits)
      throw python::ValueError(join(value.describe(), " does not fit in the type ", name_in_t1({scalar})));
  };
  if (scalar == Scalar::f64) return append_bytes(bytes, value.real());
  if (detail::is_floating(scalar)) {
    require(std::abs(value.real()) < (scalar == Scalar::f16 ? 65520 : 0x1.ffffffp127));
    if (scalar == Scalar::f16) return append_bytes(bytes, half(value.real()));
    return append_bytes(bytes, static_cast<float>(value.real()));
  }
  const std::int64_t number = value.whole();
  const unsigned bits = 8 * detail::bytes_of(scalar);
  const std::int64_t high = number >> (bits - 1);
  require(high == 0 || high == (detail::is_signed_integer(scalar) ? -1 : 1));
  if (bits == 8) append_bytes(bytes, static_cast<std::uint8_t>(number));
  if (bits == 16) append_bytes(bytes, static_cast<std::uint16_t>(number));
  if (bits == 32) append_bytes(bytes, static_cast<std::uint32_t>(number));
  if (bits == 64) append_bytes(bytes, number);
}

void append_element(std::string& bytes, const Type& type, const Value& value) {
  for (int lane = 0; lane < type.lanes; ++lane) append_number(bytes, type.scalar, value);
}

/// Uniform from 0 up to the bound, as in KTT. Files for Kernel Tuner, which ignores the bound, give 0 or 1.
void append_random(std::string& bytes, const Type& type, std::size_t size, const Value& bound,
                   SearchRandom random) {
  const bool is_real = detail::is_floating(type.scalar);
  if (!is_real && bound.whole() < 0) throw python::ValueError("random integers need a bound above 0");
  const double scale = bound.is_true() ? bound.real() : 1;
  const auto count = static_cast<std::uint64_t>(is_real ? 1 : std::max<std::int64_t>(bound.whole(), 2));
  element_of(type, is_real ? bound : Value::of_int(static_cast<std::int64_t>(count - 1)));  // It must fit.
  for (std::size_t n = 0; n < size * type.lanes; ++n) {
    const std::uint64_t bits = random.bits();
    append_number(bytes, type.scalar,
                  is_real ? Value::of_real(static_cast<double>(bits >> 11) * 0x1p-53 * scale)
                          : Value::of_int(static_cast<std::int64_t>(bits % count)));
  }
}

void append_generated(std::string& bytes, const Type& type, std::size_t size, const Field& source,
                      python::Names names) {
  names["i"] = {.variable = 0};
  const python::Expression generator = source.expression(names);
  std::uint64_t allowed = python::evaluation_steps;
  for (std::size_t i = 0; i < size; ++i) {
    python::Steps steps(python::evaluation_steps);
    const Value value =
        generator.evaluate([&](std::size_t) { return Value::of_int(static_cast<std::int64_t>(i)); }, steps);
    allowed += steps_per_element;
    if (steps.taken() > allowed)
      source.refuse(join("takes more than ", steps_per_element,
                         " steps an element, which is the limit; use BinaryRaw"));
    allowed -= steps.taken();
    at_place(source.place(), [&] { append_element(bytes, type, value); });
  }
}

}  // namespace

std::optional<Type> type_named(std::string_view name) {
  for (auto scalar = Scalar::i8; scalar <= Scalar::f64;
       scalar = static_cast<Scalar>(static_cast<int>(scalar) + 1)) {
    if (scalar == Scalar::bf16) continue;  // Neither OpenCL C nor T1 has it.
    for (const int lanes : {1, 2, 4, 8, 16}) {
      const Type type{scalar, static_cast<std::uint8_t>(lanes)};
      // To T1, "int8" and "int16" are no vectors, and their scalars come first.
      if (name == name_in_opencl(type) || (lanes == 1 && name == name_in_t1(type))) return type;
    }
  }
  return std::nullopt;
}

std::string name_in_opencl(const Type& type) {
  return join(detail::scalar_names[static_cast<unsigned>(type.scalar)],
              type.lanes > 1 ? join(type.lanes) : "");
}

std::string name_in_t1(const Type& type) {
  if (detail::is_floating(type.scalar)) return name_in_opencl(type);
  return join(detail::is_signed_integer(type.scalar) ? "int" : "uint", 8 * detail::bytes_of(type.scalar));
}

std::string element_of(const Type& type, const Value& value) {
  std::string bytes;
  append_element(bytes, type, value);
  return bytes;
}

std::string_view Fill::kind() const {
  return field["FillType"].one_of({"Constant", "Random", "Generator", "BinaryRaw"});
}

std::size_t Fill::size_of_file(const Type& type) const {
  const Field source = field["DataSource"];
  const std::filesystem::path file = folder / detail::path_of(source.text());
  const std::size_t bytes =
      detail::or_complain(join(source.place(), ": cannot read '", detail::text_of(file), "'"),
                          [&] { return std::filesystem::file_size(file); });
  if (bytes == 0 || bytes % size_of(type) != 0)
    source.refuse(
        join("has ", bytes, " bytes, which are no array of ", name_in_opencl(type), "; check the Type"));
  return bytes / size_of(type);
}

std::string Fill::contents(const Type& type, std::size_t size) const {
  const Field source = field["DataSource"], given = field["FillValue"];
  if (kind() == "BinaryRaw") {
    const std::size_t held = size_of_file(type), wanted = size * size_of(type);
    auto bytes = held == size ? detail::read_whole_file(folder / detail::path_of(source.text()), wanted)
                              : std::nullopt;
    if (bytes && bytes->size() == wanted) return std::move(*bytes);
    source.refuse(join("holds ", held, " elements, but the Size is ", size, "; make them agree"));
  }
  std::string bytes;
  bytes.reserve(size * size_of(type));
  if (kind() == "Generator") {
    append_generated(bytes, type, size, source, constants);
    return bytes;
  }
  if (source) source.refuse("has no use with this FillType; remove it, or give Generator or BinaryRaw");
  const Value value = given || kind() == "Constant" ? given.expression(constants).evaluate() : Value();
  if (kind() == "Random") {
    const Field own = field["RandomSeed"];
    const SearchRandom random(
        own ? at_place(own.place(), [&] { return static_cast<std::uint64_t>(own.value().whole()); }) : seed);
    at_place(given.place(), [&] { append_random(bytes, type, size, value, random); });
  } else {
    const std::string element = at_place(given.place(), [&] { return element_of(type, value); });
    for (std::size_t n = 0; n < size; ++n) bytes += element;
  }
  return bytes;
}

}  // namespace kiln::cli
