// Evaluates a kernel's subscripts at the first and last work-item of a launch, to check them.
#include "runtime/launch/launch_check.hpp"

#include <kiln/runtime/errors.hpp>

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/text.hpp"

namespace kiln::detail {
namespace {

/// A value in the first work-item of a launch, and in the last.
struct AtEnds {
  std::uint64_t first;
  std::uint64_t last;
};

AtEnds query_at_ends(const LaunchShape& shape, WorkItem item, std::size_t dimension) {
  const std::uint64_t global = shape.global[dimension];
  if (item == WorkItem::global_id) return {0, global - 1};
  if (item == WorkItem::global_size) return {global, global};
  const std::uint64_t local = shape.grouped() ? shape.local[dimension] : 1;
  const bool is_local = item == WorkItem::local_id || item == WorkItem::local_size;
  const std::uint64_t count = is_local ? local : global / local;
  return item == WorkItem::local_id || item == WorkItem::group_id ? AtEnds{0, count - 1}
                                                                  : AtEnds{count, count};
}

/// The index of the argument that fills a slot of the signature, and which of its own slots that is.
std::pair<std::size_t, std::size_t> filler_of(std::span<const Argument> arguments, std::size_t slot) {
  std::size_t index = 0;
  for (; slot >= slots_of(arguments[index]); ++index) slot -= slots_of(arguments[index]);
  return {index, slot};
}

std::uint64_t integer_at(std::span<const Argument> arguments, std::size_t parameter) {
  const auto [at, slot] = filler_of(arguments, parameter);
  const Argument& argument = arguments[at];
  if (argument.kind == Argument::Kind::span) return argument.region->size();
  const auto read = [&]<class T>(T value, std::size_t index) -> std::uint64_t {
    std::memcpy(&value, static_cast<const std::byte*>(argument.value) + index * sizeof(T), sizeof(T));
    return value;
  };
  if (argument.kind == Argument::Kind::view) return read(std::uint64_t{}, slot - 1);
  if (argument.bytes > 2) return argument.bytes == 4 ? read(std::uint32_t{}, 0) : read(std::uint64_t{}, 0);
  return argument.bytes == 2 ? read(std::uint16_t{}, 0) : read(std::uint8_t{}, 0);
}

std::uint64_t as_scalar(std::uint64_t bits, Scalar scalar) {
  const unsigned unused = 64 - 8 * bytes_of(scalar);
  if (!is_signed_integer(scalar)) return bits << unused >> unused;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(bits << unused) >> unused);
}

AtEnds evaluate(const LaunchNeeds::Step& step, const AtEnds* earlier, const LaunchShape& shape,
                std::span<const Argument> arguments) {
  const AtEnds& a = earlier[step.left];
  const AtEnds& b = earlier[step.right];
  switch (step.op) {
    case Op::work_item:
      return query_at_ends(shape, static_cast<WorkItem>(step.bits / 4), step.bits % 4);
    case Op::cast:
      return a;
    case Op::add:
      return {a.first + b.first, a.last + b.last};
    case Op::subtract:
      return {a.first - b.first, a.last - b.last};
    case Op::multiply:
      return {a.first * b.first, a.last * b.last};
    default: {
      const std::uint64_t value = step.op == Op::parameter ? integer_at(arguments, step.bits) : step.bits;
      return {value, value};
    }
  }
}

std::string kernel_text(const std::string& kernel, const Origin& origin) {
  return join(origin.file != nullptr ? join(origin.file, ":", origin.line, ": ") : "", "kernel '", kernel,
              "': ");
}

void check_queries(const LaunchNeeds& needs, const LaunchShape& shape, const std::string& kernel) {
  for (const LaunchNeeds::NarrowQuery& query : needs.queries) {
    const std::uint64_t most = query_at_ends(shape, query.item, query.dimension).last;
    if (most > query.most) {
      throw LimitError(join(kernel_text(kernel, query.origin), "a work-item query reaches ", most,
                            " in dimension ", query.dimension, ", but its type holds at most ", query.most,
                            "; leave out the type, as in k.global_id(0), or launch a smaller grid"));
    }
  }
}

void check_alignments(const LaunchNeeds& needs, std::span<const Argument> arguments,
                      const std::string& kernel, FunctionRef<std::string(std::size_t)> named) {
  for (const LaunchNeeds::Alignment& alignment : needs.alignments) {
    const std::size_t index = filler_of(arguments, alignment.parameter).first;
    const Argument& argument = arguments[index];
    const std::size_t origin =
        argument.kind == Argument::Kind::view ? integer_at(arguments, alignment.parameter + 1) : 0;
    if ((argument.region->offset() + origin) * argument.region->element_bytes() % alignment.bytes != 0) {
      throw UsageError(join(
          kernel_text(kernel, alignment.origin), "a slice that does not start at a multiple of ",
          alignment.bytes, " bytes is reinterpreted as vectors in ", named(index), "; use vload and vstore"));
    }
  }
}

void check_inputs_apart(std::span<const Argument> arguments, const std::string& kernel,
                        FunctionRef<std::string(std::size_t)> named) {
  for (std::size_t in = 0; in < arguments.size(); ++in) {
    if (arguments[in].region == nullptr || arguments[in].writable) continue;
    for (std::size_t out = 0; out < arguments.size(); ++out) {
      if (arguments[out].region == nullptr || !arguments[out].writable ||
          !arguments[in].region->overlaps(*arguments[out].region))
        continue;
      throw UsageError(join("kernel '", kernel, "' restricts its inputs, but ", named(in), " overlaps ",
                            named(out), "; pass a copy, or views of separate slices"));
    }
  }
}

}  // namespace

void check_launch(const LaunchNeeds& needs, const LaunchShape& shape, std::size_t largest_group,
                  std::span<const Argument> arguments, const std::string& kernel,
                  FunctionRef<std::string(std::size_t)> named) {
  check_queries(needs, shape, kernel);
  check_alignments(needs, arguments, kernel, named);
  if (needs.restricts_inputs) check_inputs_apart(arguments, kernel, named);

  // Where the driver chooses the groups, the subscripts must suit the longest that it may choose.
  LaunchShape assumed = shape;
  if (!shape.grouped()) assumed.local = {std::min(shape.global[0], largest_group), 1, 1};
  if (!shape.grouped()) check_queries(needs, assumed, kernel);
  std::array<AtEnds, LaunchNeeds::step_limit> values;
  for (std::size_t i = 0; i < needs.steps.size(); ++i) {
    const LaunchNeeds::Step& step = needs.steps[i];
    const AtEnds value = evaluate(step, values.data(), assumed, arguments);
    values[i] = {as_scalar(value.first, step.scalar), as_scalar(value.last, step.scalar)};
  }
  for (const LaunchNeeds::Subscript& subscript : needs.subscripts) {
    std::uint64_t length = subscript.length;
    std::uint64_t origin = 0;
    const std::size_t index = length == 0 ? filler_of(arguments, subscript.parameter).first : 0;
    if (length == 0) {
      const Argument& given = arguments[index];
      length = given.region != nullptr ? given.region->size() : given.bytes / subscript.element_bytes;
      if (given.kind == Argument::Kind::view) origin = integer_at(arguments, subscript.parameter + 1);
    }
    const auto [first, last] = values[subscript.step];
    if (origin + first < length && origin + last < length) continue;

    const bool is_last = origin + last >= length;
    const char* const reason = shape.grouped() ? ", since a grid is rounded up to whole groups"
                               : subscript.needs_groups
                                   ? ", or give the grid a .local size, since the driver may choose any"
                                   : "";
    throw UsageError(join(kernel_text(kernel, subscript.origin), "the ", is_last ? "last" : "first",
                          " work-item of ", extents_text(shape.global, shape.dimensions),
                          " would touch element ",
                          static_cast<std::int64_t>(origin + (is_last ? last : first)), " of ",
                          subscript.length == 0 ? named(index) : "an array", ", which has ", length,
                          "; test the index with k.if_", reason));
  }
}

}  // namespace kiln::detail
