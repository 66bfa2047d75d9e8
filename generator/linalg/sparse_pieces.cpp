// Sums the terms of a sparse matrix's long rows, piece by piece. `sparse_layout.cpp` describes the pieces.
#include <kiln/group/work_group.hpp>
#include <kiln/lang/builtins/common.hpp>
#include <kiln/linalg/numbers.hpp>

#include <boost/hana/define_struct.hpp>

#include <algorithm>
#include <bit>
#include <complex>

#include "linalg/sparse_layout.hpp"

namespace kiln::detail::linalg {
namespace {

/// Stands for consecutive terms: the sum of those in the piece that is still open, and whether one has ended.
template <class T>
struct OpenSum {
  BOOST_HANA_DEFINE_STRUCT(OpenSum, (T, sum), (std::uint32_t, has_end));
};

/// The entries of a tile, and then the numbers of each right side.
struct TileCounts {
  BOOST_HANA_DEFINE_STRUCT(TileCounts, (std::size_t, length), (std::size_t, tiles), (std::size_t, entries),
                           (std::size_t, pieces));
};

struct JoinOpenSums {
  template <class T>
  Val<OpenSum<T>> operator()(const Val<OpenSum<T>>& a, const Val<OpenSum<T>>& b) const {
    using Open = OpenSum<T>;
    return {select(b[&Open::has_end] != 0U, b[&Open::sum], a[&Open::sum] + b[&Open::sum]),
            a[&Open::has_end] | b[&Open::has_end]};
  }
};

/// A group's share of the terms. It goes through them in batches, in which its work-items compute
/// neighbouring terms, and then each adds up a *run* of consecutive ones. So the work is the same however the
/// rows are cut.
template <class T>
class TileSums {
 public:
  /// A run lies within one word of `ends`, and leaves registers for the loads in flight.
  static constexpr std::uint32_t run = 128 / std::max(sizeof(T), sizeof(double));

  /// `ends` is `SparseStructure::piece_ends`, and the tile stops before `end`.
  TileSums(Builder& k, std::uint32_t group, const WordSpan& ends, const Word& end)
      : k_(k),
        group_(group),
        item_(k.local_id<std::uint32_t>(0)),
        ends_(ends),
        end_(end),
        staged_(k.local<T>(std::size_t{group} * (run + 1), "staged")),
        carry_(k.var(Val<Open>(), "carry")) {}

  /// Stores the sums of the pieces that end in the batch from `first` on.
  void add_batch(const Word& first, FunctionRef<Val<T>(const Word&)> term, const Global<T>& sums) {
    const auto own = k_.var(first + item_ * run, "own"), word = k_.var(min(own, end_ - 1U) / 32U, "word");
    const auto mask = k_.var(select(own < end_, ends_[word], 0U), "mask");
    auto piece = k_.var(ends_[ends_.size() / 2U + word] + popcount(mask & ((1U << own % 32U) - 1U)), "piece");
    const Items<T, run> terms = own_run(first, term);
    const auto own_ends = k_.var(mask >> own % 32U & ((1U << run) - 1U), "own_ends");
    const auto is_end = [&](std::uint32_t i) { return (own_ends & 1U << i) != 0U; };

    auto sum = k_.var(Val<T>(), "sum");
    for (std::uint32_t i = 0; i < run; ++i) sum = select(is_end(i), Val<T>(), sum + terms[i]);
    const auto scan = WorkGroup(k_).scan(Items<Open, 1>{Val<Open>(sum, own_ends)}, JoinOpenSums());
    sum = scan.exclusive(carry_)[0][&Open::sum];
    carry_ = JoinOpenSums()(carry_, scan.total());
    for (std::uint32_t i = 0; i < run; ++i) {
      sum = sum + terms[i];
      k_.if_(is_end(i), [&] {
        sums[piece++] = sum;
        sum = Val<T>();
      });
    }
    k_.local_barrier();
  }

 private:
  using Open = OpenSum<T>;

  // The last term stands in for those beyond it, which are in no piece, so that no load has a branch. The gap
  // after each run keeps the work-items in different banks.
  [[nodiscard]] Items<T, run> own_run(const Word& first, FunctionRef<Val<T>(const Word&)> term) const {
    const auto place = [&](std::size_t i) { return item_ + static_cast<std::uint32_t>(i) * group_; };
    const auto loaded =
        make_items<run>([&](std::size_t i) { return k_.var(term(min(first + place(i), end_ - 1U))); });
    for (std::size_t i = 0; i < run; ++i) staged_[place(i) + place(i) / run] = loaded[i];
    k_.local_barrier();
    return make_items<run>([&](std::size_t i) { return k_.var(staged_[item_ * (run + 1) + i]); });
  }

  Builder& k_;
  std::uint32_t group_;
  Word item_;
  WordSpan ends_;
  Word end_;
  Local<T> staged_;
  Val<Open> carry_;  ///< Of the earlier batches.
};

/// The same for a group of one work-item, as on a CPU. Most words of `ends` are 0, and their terms go to four
/// sums in turn, since each addition would wait for the last.
template <class T>
void sum_serially(Builder& k, const WordSpan& ends, const Word& begin, const Word& end,
                  FunctionRef<Val<T>(const Word&)> term, const Global<T>& sums) {
  auto piece = k.var(ends[ends.size() / 2U + begin / 32U], "piece");
  auto sum = k.var(Val<T>(), "sum");
  for (auto first : k.range(begin, end, 32U).named("first")) {
    const auto mask = k.var(ends[first / 32U], "mask");
    k.if_(mask == 0U, [&] {
       auto parts = make_items<4>([&](std::size_t /*i*/) { return k.var(Val<T>(), "part"); });
       for (auto entry : k.range(first, first + 32U, 4U).named("entry").unroll(1)) {
         for (std::uint32_t i = 0; i < 4; ++i) parts[i] = parts[i] + term(entry + i);
       }
       sum = sum + ((parts[0] + parts[1]) + (parts[2] + parts[3]));
     }).else_([&] {
      for (auto entry : k.range(first, min(first + 32U, end)).named("entry")) {
        sum = sum + term(entry);
        k.if_((mask >> entry % 32U & 1U) != 0U, [&] {
          sums[piece++] = sum;
          sum = Val<T>();
        });
      }
    });
  }
}

}  // namespace

template <class T>
Prologue sum_pieces(const SparseStructure& structure, std::size_t sides, const Expression<T>& terms,
                    const Slice<T>& sums) {
  constexpr std::uint32_t run = TileSums<T>::run;
  const std::size_t length = structure.long_tile, entries = structure.long_columns().size();
  const std::size_t tiles = parts_of(entries, length);
  const Queue& queue = sums.queue();
  Call call(queue, "sum_long_rows");
  const auto term = call.input(terms);
  const auto ends = call.read(structure.piece_ends(), "ends");
  const auto counts = call.value(TileCounts{length, tiles, entries, structure.pieces}, "counts");
  const auto out = call.write(sums, "sums");
  call.key(sides == 1);
  const std::size_t fitting = queue.target().local_memory / ((run + 4) * sizeof(T) + 16);
  const std::size_t wanted = works_serially(queue) ? 1 : std::bit_floor(std::min<std::size_t>(fitting, 128));
  const auto body = [=](Frame& frame) {
    Builder& k = frame.builder();
    const auto group = static_cast<std::uint32_t>(k.required_local_size()[0]);
    const Val<TileCounts> count = frame.value(counts);
    const auto side =
        k.var(sides == 1 ? Val<std::size_t>(0U) : k.group_id(0) / count[&TileCounts::tiles], "side");
    const auto begin =
        k.var((k.group_id(0) - side * count[&TileCounts::tiles]) * count[&TileCounts::length], "begin");
    const auto end = k.var(
        cast<std::uint32_t>(min(begin + count[&TileCounts::length], count[&TileCounts::entries])), "end");
    const auto load = [&](const Word& entry) {
      return frame.load(term, side * count[&TileCounts::entries] + entry);
    };
    const Global<T> of_side = frame.write(out).data() + side * count[&TileCounts::pieces];
    if (group == 1)
      return sum_serially<T>(k, frame.read(ends), cast<std::uint32_t>(begin), end, load, of_side);
    TileSums<T> tile(k, group, frame.read(ends), end);
    for (auto first : k.range(cast<std::uint32_t>(begin), end, group * run).named("first").unroll(1))
      tile.add_batch(first, load, of_side);
  };
  return Prologue::by_key(std::move(call), sides * tiles, wanted, body);
}

template <class T>
using SumPieces = Prologue(const SparseStructure&, std::size_t, const Expression<T>&, const Slice<T>&);
template SumPieces<float> sum_pieces<float>;
template SumPieces<double> sum_pieces<double>;
template SumPieces<std::complex<float>> sum_pieces<std::complex<float>>;
template SumPieces<std::complex<double>> sum_pieces<std::complex<double>>;

}  // namespace kiln::detail::linalg
