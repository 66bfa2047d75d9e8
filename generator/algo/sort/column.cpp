// Adds a sort's keys and values to a `Call`.
#include "algo/sort/column.hpp"

namespace kiln::detail::sorting {

ColumnArgument::ColumnArgument(Call& call, const Region* elements, Use use, const char* name) {
  if (elements != nullptr) {
    const Region& region = region_.emplace(elements->reinterpreted(1));
    bytes_ = elements->element_bytes();
    slot_ = use == Use::read ? call.read<std::uint8_t>(region, algo::Reach::anywhere, name)
                             : call.write<std::uint8_t>(region, algo::Reach::anywhere, name);
  }
  call.key(bytes_);
}

SourceColumn ColumnArgument::source(Frame& frame) const { return {frame.read(slot_).data(), bytes_}; }

TargetColumn ColumnArgument::target(Frame& frame) const { return {frame.write(slot_).data(), bytes_}; }

MoveArguments::MoveArguments(Call& call, const Pairs& from, const Pairs& to)
    : keys_in_(call, from.keys, ColumnArgument::Use::read, "keys"),
      keys_out_(call, to.keys, ColumnArgument::Use::write, "keys_out"),
      values_in_(call, from.values, ColumnArgument::Use::read, "values"),
      values_out_(call, to.values, ColumnArgument::Use::write, "values_out"),
      size_(call.value(from.keys->size(), "size")) {}

PairColumns<Global<const std::uint8_t>> MoveArguments::source(Frame& frame) const {
  const SourceColumn keys = keys_in_.source(frame);
  return {keys, values_in_.is_absent() ? SourceColumn{keys.data, 0} : values_in_.source(frame)};
}

PairColumns<Global<std::uint8_t>> MoveArguments::target(Frame& frame) const {
  const TargetColumn keys = keys_out_.target(frame);
  return {keys, values_out_.is_absent() ? TargetColumn{keys.data, 0} : values_out_.target(frame)};
}

}  // namespace kiln::detail::sorting
