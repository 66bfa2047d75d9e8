// Cuts the lines of a scan along an axis into parts, one for each work-item.
#include <kiln/algo/scan/columns.hpp>

namespace kiln::detail::algo {

ColumnPass::ColumnPass(const Segments& shape, std::size_t element_bytes) : shape_(shape) {
  const auto most = static_cast<std::size_t>(elements_in(128, element_bytes, longest_column_part));
  while (length_ < most && length_ < shape.length) length_ *= 2;
}

Segments ColumnPass::parts() const { return {shape_.outer, divide_up(shape_.length, length_), shape_.inner}; }

std::size_t ColumnPass::items() const { return shape_.outer * parts().length * shape_.inner; }

void ColumnPass::for_each_part(Call& call, FunctionRef<void(Frame&, const Part&)> visit) const {
  call.key(length_);
  const auto length_slot = call.value(shape_.length, "length");
  const auto inner_slot = call.value(shape_.inner, "inner");
  for_each_index(call, items(), [&](Frame& frame, const Val<std::size_t>& item) {
    Builder& k = frame.builder();
    const auto length = frame.value(length_slot), inner = frame.value(inner_slot);
    const auto row = k.var(item / inner, "row"), parts = k.var((length + (length_ - 1)) / length_, "parts");
    const auto block = k.var(row / parts, "block"), number = k.var(row - block * parts, "number");
    const auto first = k.var((block * length + number * length_ - row) * inner + item, "first");
    const auto count = k.var(kiln::min(length - number * length_, length_), "count");
    visit(frame, {item, number, first, inner, count});
  });
}

}  // namespace kiln::detail::algo
