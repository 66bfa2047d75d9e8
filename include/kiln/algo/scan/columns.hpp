// Scans along an axis whose lines lie side by side in memory, or are short.
#pragma once

#include <kiln/algo/reduce/axis.hpp>
#include <kiln/algo/scan/tile.hpp>
#include <kiln/algo/scratch.hpp>

#include <vector>

namespace kiln::detail::algo {

inline constexpr int longest_column_part = 16;

/// One launch in which a work-item scans a part of a line, and neighbours take neighbouring lines.
class ColumnPass {
 public:
  /// `count` elements, `stride` apart.
  struct Part {
    Val<std::size_t> item;    ///< Its index in `outer` x `parts` x `inner`.
    Val<std::size_t> number;  ///< Its place in the line.
    Val<std::size_t> first;
    Val<std::size_t> stride;
    Val<std::size_t> count;
  };

  ColumnPass(const Segments& shape, std::size_t element_bytes);

  [[nodiscard]] Segments parts() const;
  [[nodiscard]] std::size_t items() const;

  /// `finish` gets the elements of a part, each combined with those before it there.
  template <class T>
  void launch(Call& call, const ScanSpec<T>& spec, const auto& finish) const {
    spec.op.add_to_key(call);
    for_each_part(call, [&](Frame& frame, const Part& part) {
      Builder& k = frame.builder();
      // The last element fills the rest of a short part, so that all loads are in flight together.
      std::vector<Val<T>> own = tabulate(length_, [&](std::size_t j) {
        return k.var(frame.load(spec.load, part.first + kiln::min(part.count - 1U, j) * part.stride));
      });
      for (std::size_t j = 1; j < length_; ++j) own[j] = spec.op(k, own[j - 1], own[j]);
      finish(frame, part, own);
    });
  }

 private:
  void for_each_part(Call& call, FunctionRef<void(Frame&, const Part&)> visit) const;

  Segments shape_;
  std::size_t length_ = 2;
};

/// Scans along the middle dimension of `shape`. The totals of the parts are scanned first, in the same way,
/// so that rounding errors grow only with the logarithm of the length.
template <class T>
// NOLINTNEXTLINE(misc-no-recursion)
void scan_columns(Call& call, const Segments& shape, const ScanSpec<T>& spec) {
  using Part = ColumnPass::Part;
  using Prefixes = std::vector<Val<T>>;
  const ColumnPass pass(shape, sizeof(T));
  const bool has_parts = pass.parts().length > 1, is_exclusive = spec.initial != nullptr;
  const Region totals = scratch_region(call.queue(), has_parts ? pass.items() : 0, sizeof(T));
  if (has_parts) {
    Call first = call.renamed("column_totals");
    const auto written = first.write<T>(totals, Reach::own_index, "totals");
    pass.launch(first, spec, [&](Frame& frame, const Part& part, const Prefixes& prefixes) {
      frame.write(written)[part.item] = prefixes.back();
    });
    Call second(call.queue(), "scan_of_column_totals");
    const auto slot = second.write<T>(totals);
    const auto store = [&](const At& at, const Val<T>& result) { at.store(slot, result); };
    scan_columns<T>(second, pass.parts(), {as_input(slot), spec.op, store});
  }
  call.key(has_parts, is_exclusive);
  const auto scanned = has_parts ? call.read<T>(totals, Reach::anywhere, "totals") : ArraySlot<T>();
  const auto initial = is_exclusive ? call.value(*spec.initial, "initial") : ValueSlot<T>();
  pass.launch(call, spec, [&](Frame& frame, const Part& part, const Prefixes& prefixes) {
    Builder& k = frame.builder();
    OptionalPrefix<T> before{k.var(is_exclusive ? frame.value(initial) : Val<T>()), k.var(is_exclusive)};
    if (has_parts) {
      k.if_(part.number != 0U, [&] {
        before = {before.then(k, spec.op, k.var(frame.read(scanned)[part.item - part.stride])), true};
      });
    }
    for (std::size_t j = 0; j < prefixes.size(); ++j) {
      k.if_(j < part.count, [&] {
        Run run(frame, part.first + j * part.stride, 1);
        spec.emit(At{run}, is_exclusive && j == 0
                               ? before.value
                               : before.then(k, spec.op, prefixes[is_exclusive ? j - 1 : j]));
        run.flush();
      });
    }
  });
}

}  // namespace kiln::detail::algo
