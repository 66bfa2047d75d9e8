// Scans along an axis whose lines lie side by side in memory, or are short.
#pragma once

#include <kiln/algo/reduce/axis.hpp>
#include <kiln/algo/scan/tile.hpp>
#include <kiln/algo/scratch.hpp>

#include <vector>

namespace kiln::detail::algo {

inline constexpr int longest_column_part = 16;

/// One launch in which a work-item scans a part of a line, and neighbours take neighbouring lines.
template <class T>
class ColumnPass {
 public:
  /// The elements of a part, each combined with those before it there.
  struct Part {
    Val<std::size_t> item;    ///< Its index in `outer` x `parts` x `inner`.
    Val<std::size_t> number;  ///< Its place in the line.
    Val<std::size_t> first;
    Val<std::size_t> stride;
    Val<std::size_t> count;
    std::vector<Val<T>> prefixes;
  };

  ColumnPass(const Segments& shape, const ScanSpec<T>& spec) : shape_(shape), spec_(spec) {
    const auto most = static_cast<std::size_t>(elements_in(128, sizeof(T), longest_column_part));
    while (length_ < most && length_ < shape.length) length_ *= 2;
  }

  [[nodiscard]] Segments parts() const {
    return {shape_.outer, divide_up(shape_.length, length_), shape_.inner};
  }
  [[nodiscard]] std::size_t items() const { return shape_.outer * parts().length * shape_.inner; }

  void launch(Call& call, FunctionRef<void(Frame&, const Part&)> finish) const {
    spec_.op.add_to_key(call);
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
      // The last element fills the rest of a short part, so that all loads are in flight together.
      std::vector<Val<T>> own = tabulate(length_, [&](std::size_t j) {
        return k.var(frame.load(spec_.load, first + kiln::min(count - 1U, j) * inner));
      });
      for (std::size_t j = 1; j < length_; ++j) own[j] = spec_.op(k, own[j - 1], own[j]);
      finish(frame, {item, number, first, inner, count, own});
    });
  }

 private:
  Segments shape_;
  const ScanSpec<T>& spec_;
  std::size_t length_ = 2;
};

/// Scans along the middle dimension of `shape`. The totals of the parts are scanned first, in the same way,
/// so that rounding errors grow only with the logarithm of the length.
template <class T>
// NOLINTNEXTLINE(misc-no-recursion)
void scan_columns(Call& call, const Segments& shape, const ScanSpec<T>& spec) {
  using Part = ColumnPass<T>::Part;
  const ColumnPass<T> pass(shape, spec);
  const bool has_parts = pass.parts().length > 1, is_exclusive = spec.initial != nullptr;
  const Region totals = scratch_region(call.queue(), has_parts ? pass.items() : 0, sizeof(T));
  if (has_parts) {
    Call first = call.renamed("column_totals");
    const auto written = first.write<T>(totals, Reach::own_index, "totals");
    pass.launch(first, [&](Frame& frame, const Part& part) {
      frame.write(written)[part.item] = part.prefixes.back();
    });
    Call second(call.queue(), "scan_of_column_totals");
    const auto slot = second.write<T>(totals);
    const auto store = [&](const At& at, const Val<T>& result) { at.store(slot, result); };
    scan_columns<T>(second, pass.parts(), {as_input(slot), spec.op, store});
  }
  call.key(has_parts, is_exclusive);
  const auto scanned = has_parts ? call.read<T>(totals, Reach::anywhere, "totals") : ArraySlot<T>();
  const auto initial = is_exclusive ? call.value(*spec.initial, "initial") : ValueSlot<T>();
  pass.launch(call, [&](Frame& frame, const Part& part) {
    Builder& k = frame.builder();
    OptionalPrefix<T> before{k.var(is_exclusive ? frame.value(initial) : Val<T>()), k.var(is_exclusive)};
    if (has_parts) {
      k.if_(part.number != 0U, [&] {
        before = {before.then(k, spec.op, k.var(frame.read(scanned)[part.item - part.stride])), true};
      });
    }
    for (std::size_t j = 0; j < part.prefixes.size(); ++j) {
      k.if_(j < part.count, [&] {
        Run run(frame, part.first + j * part.stride, 1);
        spec.emit(At{run}, is_exclusive && j == 0
                               ? before.value
                               : before.then(k, spec.op, part.prefixes[is_exclusive ? j - 1 : j]));
        run.flush();
      });
    }
  });
}

}  // namespace kiln::detail::algo
