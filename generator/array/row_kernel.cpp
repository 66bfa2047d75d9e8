// The kernel for statements that reduce rows, and then use the results. It goes through a row once for each
// *pass*: for the reductions that need no other, for those that need these, and so on, and last for the
// stores.
#include <kiln/algo/sizing.hpp>
#include <kiln/lang/builtins/common.hpp>

#include <algorithm>
#include <bit>
#include <map>

#include "algo/registers.hpp"
#include "array/explanation.hpp"
#include "array/kernels.hpp"
#include "array/team_reducer.hpp"

namespace kiln::detail::lazy {
namespace {

using Step = Schedule::Step;
using algo::divide_up;

/// For each pass, its reductions.
std::vector<std::vector<Schedule::Index>> passes_of(const Schedule& schedule) {
  std::vector<std::vector<Schedule::Index>> passes;
  std::vector<std::size_t> passes_before;
  for (const Step& step : schedule.steps()) {
    std::size_t before = passes_before.empty() ? 0 : passes_before[step.index_step];
    for (const Schedule::Index operand : schedule.operands(step))
      before = std::max(before, passes_before[operand]);
    if (step.reduces_rows()) {
      passes.resize(std::max(passes.size(), ++before));
      passes[before - 1].push_back(static_cast<Schedule::Index>(passes_before.size()));
    }
    passes_before.push_back(before);
  }
  return passes;
}

/// The numbers that only the launch knows.
struct RowCounts {
  ValueSlot<std::size_t> length, rows, part_length, parts, groups;
};

/// `Number` counts the rows, and the elements of one.
template <class Number>
class RowKernel {
 public:
  RowKernel(Frame& frame, const Schedule& schedule, const RowProblem& problem, const RowTiling& tiling,
            const RowCounts& counts, const algo::TileStatus* status)
      : frame_(frame),
        k_(frame.builder()),
        schedule_(schedule),
        problem_(problem),
        tiling_(tiling),
        counts_(counts),
        status_(status) {
    for (std::size_t d = 0; d < problem.domain.rank; ++d) kept_[d] = !problem.axes[d];
  }

  void record() {
    algo::require_tile_group(k_, tiling_.group());
    const auto item = k_.local_id<Number>(0);
    if (status_ != nullptr) ticket_ = status_->draw_ticket(frame_);
    const auto sharing = static_cast<unsigned>(tiling_.groups);
    const auto group = status_ != nullptr ? cast<Number>(ticket_ / sharing) : k_.group_id<Number>(0);
    const bool is_split = problem_.parts > 1;
    const auto team = static_cast<Number>(tiling_.team), teams = static_cast<Number>(tiling_.teams);
    lane_ = tiling_.has_adjacent_lanes ? item % team : item / teams % team;
    if (status_ != nullptr) lane_ = lane_ + ticket_ % sharing * team;
    if (is_split) part_ = group / count(counts_.groups);
    const auto slot = tiling_.has_adjacent_lanes ? item / team : item % teams;
    const auto tile = is_split ? group % count(counts_.groups) : group;
    if (tiling_.has_runs) {
      find_run(tile);
    } else {
      problem_.has_rectangles() ? find_rectangle(tile, slot) : find_rows(tile, slot);
    }
    // The last part takes the remainder.
    begin_ = part_ * count(counts_.part_length);
    end_ = is_split ? select(part_ + 1U == count(counts_.parts), count(counts_.length),
                             begin_ + count(counts_.part_length))
                    : count(counts_.length);
    if (tiling_.team > 1) return run_passes();
    k_.if_(rows_.front().exists, [&] { run_passes(); });
  }

 private:
  /// One that does not exist stands for another that does, whose results it does not store.
  struct Row {
    std::vector<Integer> indices;
    Val<bool> exists;
  };

  /// Some elements of each of the work-item's rows. Those that may not exist are last.
  struct Batch {
    std::deque<algo::Run> runs;
    std::optional<Evaluation> evaluation;
    std::vector<std::optional<Val<bool>>> exists;

    [[nodiscard]] Evaluation& values() { return *evaluation; }  // NOLINT(bugprone-unchecked-optional-access)
  };

  [[nodiscard]] Val<Number> count(ValueSlot<std::size_t> slot) const {
    return cast<Number>(frame_.value(slot));
  }
  [[nodiscard]] Integer extent(std::size_t d) const { return extent_in(frame_, schedule_, d); }
  [[nodiscard]] Number step() const {
    return static_cast<Number>(tiling_.lanes()) * static_cast<Number>(tiling_.points);
  }

  void spread(std::span<Integer> indices, Dimensions dimensions, const Val<Number>& number) const {
    spread_over(indices, dimensions, number, [&](std::size_t d) { return extent(d); });
  }

  /// Rows count with the dimension that is dense in memory running fastest.
  void find_rows(const Val<Number>& tile, const Val<Number>& slot) {
    const auto teams = static_cast<Number>(tiling_.teams);
    const auto first = k_.var(tile * (teams * static_cast<Number>(tiling_.rows)) + slot, "row");
    for (Number r = 0; std::cmp_less(r, tiling_.rows); ++r) {
      const Val<bool> exists = first + r * teams < count(counts_.rows);
      Val<Number> number = select(exists, first + r * teams, min(first, count(counts_.rows) - 1U));
      std::vector<Integer> indices(problem_.domain.rank);
      Dimensions others = kept_;
      if (const std::size_t d = problem_.fastest; kept_[d] && kept_.count() > 1) {
        indices[d] = cast<std::int64_t>(number % cast<Number>(extent(d)));
        number = number / cast<Number>(extent(d));
        others.reset(d);
      }
      spread(indices, others, number);
      rows_.push_back({std::move(indices), exists});
    }
  }

  /// A CPU's compiler makes vector loads only of addresses that it sees to be consecutive. So a line's last
  /// run is whole too, and starts with rows of the one before. It goes backwards, since its last row always
  /// exists.
  void find_run(const Val<Number>& tile) {
    const std::size_t d = problem_.fastest;
    const auto length = static_cast<Number>(tiling_.rows);
    const auto end = cast<Number>(extent(d)), runs = (end + (length - 1)) / length;
    const auto own = k_.var(tile % runs * length, "own"), first = k_.var(min(own, end - length), "first");
    std::vector<Integer> indices(problem_.domain.rank);
    spread(indices, Dimensions(kept_).reset(d), tile / runs);
    for (Number r = length; r-- != 0;) {
      indices[d] = cast<std::int64_t>(first + r);
      rows_.push_back({indices, first + r >= own});
    }
  }

  void find_rectangle(Val<Number> tile, const Val<Number>& slot) {
    const std::size_t fast = problem_.across(), slow = problem_.down();
    const auto side = [&](std::size_t d, int teams, int rows, const Val<Number>& own) {
      const auto span = static_cast<Number>(teams) * static_cast<Number>(rows);
      const auto end = cast<Number>(extent(d)), tiles = (end + (span - 1)) / span;
      const auto first = k_.var(tile % tiles * span + own, "first");
      tile = tile / tiles;
      return algo::tabulate(rows, [&](int r) {
        const auto index = first + static_cast<Number>(r) * static_cast<Number>(teams);
        return std::pair(k_.var(cast<std::int64_t>(select(index < end, index, first))), index < end);
      });
    };
    const int teams_across = tiling_.teams / tiling_.teams_down;
    const auto across =
        side(fast, teams_across, tiling_.rows / tiling_.rows_down, slot % static_cast<Number>(teams_across));
    const auto down =
        side(slow, tiling_.teams_down, tiling_.rows_down, slot / static_cast<Number>(teams_across));
    std::vector<Integer> indices(problem_.domain.rank);
    spread(indices, Dimensions(kept_).reset(fast).reset(slow), tile);
    for (const auto& [i, has_i] : down) {
      for (const auto& [j, has_j] : across) {
        indices[slow] = i;
        indices[fast] = j;
        rows_.push_back({indices, has_i && has_j});
      }
    }
  }

  /// The distance between a row's elements in a dense array, if that is the same for all.
  [[nodiscard]] std::optional<Val<std::size_t>> dense_stride() const {
    const auto mask = problem_.axes.to_ulong();
    if (!std::has_single_bit((mask >> std::countr_zero(mask)) + 1)) return std::nullopt;
    Val<std::size_t> stride = 1U;
    for (auto d = static_cast<std::size_t>(std::bit_width(mask)); d < problem_.domain.rank; ++d)
      stride = stride * cast<std::size_t>(extent(d));
    return stride;
  }

  void start(Batch& batch, std::span<const Evaluation::Element> elements) const {
    batch.evaluation.emplace(schedule_, elements);
    for (const auto& [step, of_rows] : totals_) provide(batch, step);
  }

  void provide(Batch& batch, Schedule::Index step) const {
    batch.values().provide(step,
                           [&](std::size_t lane) { return totals_.at(step)[lane / batch.exists.size()]; });
  }

  /// The work-item's next `points` elements from `first` on, of which `whole` are known to come before `end`.
  void fill(Batch& batch, const Val<Number>& first, int points, int whole, const Val<Number>& end) const {
    const auto stride = dense_stride();
    const auto distance = [&](int p) {
      return static_cast<Number>(p) * static_cast<Number>(tiling_.lanes());
    };
    batch.exists = algo::tabulate(points, [&](int p) {
      return p < whole ? std::nullopt : std::optional<Val<bool>>(first + distance(p) < end);
    });
    std::vector<Evaluation::Element> elements;
    for (const Row& row : rows_) {
      const auto origin =
          position_of(frame_, schedule_, row.indices) + cast<std::size_t>(first) * stride.value_or(0U);
      for (int p = 0; const auto& exists : batch.exists) {
        const Val<Number> further =
            exists ? select(*exists, distance(p), Number{0}) : Val<Number>(distance(p));
        std::vector<Integer> indices = row.indices;
        spread(indices, problem_.axes, first + further);
        const auto position =
            stride ? origin + cast<std::size_t>(further) * *stride : position_of(frame_, schedule_, indices);
        elements.push_back({algo::At{batch.runs.emplace_back(frame_, position, 1)}, std::move(indices)});
        ++p;
      }
    }
    start(batch, elements);
  }

  /// Visits the work-item's elements from `first` up to `end`, in batches.
  void stream(const Val<Number>& first, const Val<Number>& end, FunctionRef<void(Batch&)> visit) const {
    auto next = k_.var(first, "next");
    const auto take = [&](int points, int whole) {
      Batch batch;
      fill(batch, next, points, whole, end);
      visit(batch);
      next += static_cast<Number>(points) * static_cast<Number>(tiling_.lanes());
    };
    k_.while_([&] { return next + (step() - static_cast<Number>(tiling_.lanes())) < end; },
              [&] { take(tiling_.points, tiling_.points); });
    if (tiling_.points == 1) return;
    // A GPU would wait for each load of a loop alone.
    if (k_.target().kind == DeviceKind::cpu)
      return k_.while_([&] { return next < end; }, [&] { take(1, 1); });
    k_.if_(next < end, [&] { take(tiling_.points - 1, 1); });
  }

  /// Combines the points from `begin` to `end` of one row in a tree, and in their order.
  // NOLINTNEXTLINE(misc-no-recursion): five levels at most
  Id tree(Batch& batch, const Step& reduction, std::size_t row, std::size_t begin, std::size_t end) const {
    if (end - begin == 1)
      return batch.values().value(schedule_.links(reduction)[0], row * batch.exists.size() + begin);
    const std::size_t middle = (begin + end) / 2;
    const Id earlier = tree(batch, reduction, row, begin, middle);
    const Id both = combined(k_, reduction, earlier, tree(batch, reduction, row, middle, end));
    const auto& exists = batch.exists[middle];
    return exists ? reduction.node->type->choose(k_, *exists,
                                                 Variable(k_, *reduction.node->type, both).read(), earlier)
                  : both;
  }

  /// A total for each row of each of a pass's reductions.
  std::vector<Id> totals_of(Batch& batch, std::span<const Schedule::Index> pass) const {
    std::vector<Id> totals;
    for (const Schedule::Index index : pass) {
      const Step& reduction = schedule_.steps()[index];
      batch.values().require(schedule_.links(reduction)[0]);
      for (std::size_t row = 0; row < rows_.size(); ++row)
        totals.push_back(tree(batch, reduction, row, 0, batch.exists.size()));
    }
    return totals;
  }

  /// The totals of a pass while a loop adds to them.
  class RunningTotals {
   public:
    RunningTotals(const RowKernel& kernel, std::span<const Schedule::Index> pass, std::span<const Id> first)
        : k_(kernel.k_) {
      for (std::size_t i = 0; i < first.size(); ++i) {
        const Step& reduction = kernel.schedule_.steps()[pass[i / kernel.rows_.size()]];
        totals_.emplace_back(&reduction, Variable(k_, *reduction.node->type, first[i]));
      }
    }

    void add(std::span<const Id> later) const {
      for (auto value = later.begin(); const auto& [reduction, total] : totals_)
        total.assign(combined(k_, *reduction, total.read(), *value++));
    }
    [[nodiscard]] std::vector<Id> read() const {
      return algo::tabulate(totals_.size(), [&](std::size_t i) { return totals_[i].second.read(); });
    }

   private:
    Builder& k_;
    std::vector<std::pair<const Step*, Variable>> totals_;
  };

  /// The totals start as the first element, so an operator needs no neutral one.
  std::vector<Id> stream_totals(std::span<const Schedule::Index> pass, const Val<Number>& begin,
                                const Val<Number>& end) const {
    Batch first;
    fill(first, begin + lane_, 1, 1, end);
    const RunningTotals totals(*this, pass, totals_of(first, pass));
    stream(begin + lane_ + static_cast<Number>(tiling_.lanes()), end,
           [&](Batch& batch) { totals.add(totals_of(batch, pass)); });
    return totals.read();
  }

  std::vector<Id> stream_subtotals(std::span<const Schedule::Index> pass) const {
    const Number length = step() * Number{RowTiling::subtotal_steps} + static_cast<Number>(tiling_.lanes());
    const auto count = k_.var((end_ - begin_) / length, "subtotals");
    const auto rest = k_.var(end_ - (count - 1U) * length, "rest");
    const RunningTotals totals(*this, pass, stream_totals(pass, begin_, rest));
    for (auto begin : k_.range(rest, end_, length)) totals.add(stream_totals(pass, begin, begin + length));
    return totals.read();
  }

  void run_passes() {
    TeamReducer team(frame_, tiling_, status_, ticket_);
    Batch whole_rows;
    if (!tiling_.streams)
      fill(whole_rows, lane_, tiling_.points,
           std::max(tiling_.points - 1, tiling_.team == 1 ? tiling_.points : 1), end_);
    for (const auto& pass : passes_of(schedule_)) {
      std::vector<Id> totals = !tiling_.streams        ? totals_of(whole_rows, pass)
                               : tiling_.has_subtotals ? stream_subtotals(pass)
                                                       : stream_totals(pass, begin_, end_);
      for (std::size_t i = 0; i < pass.size(); ++i) {
        const auto of_rows = std::span(totals).subspan(i * rows_.size(), rows_.size());
        team.reduce(schedule_.steps()[pass[i]], of_rows);
        totals_[pass[i]].assign(of_rows.begin(), of_rows.end());
        if (!tiling_.streams) provide(whole_rows, pass[i]);
      }
    }
    k_.if_(rows_.front().exists, [&] {
      if (const auto stores = stores_for(true); !stores.empty()) {
        tiling_.streams ? stream(begin_ + lane_, end_, [&](Batch& batch) { store(batch, stores); })
                        : store(whole_rows, stores);
      }
      if (const auto stores = stores_for(false); !stores.empty())
        k_.if_(lane_ == 0U, [&] { store_results(stores); });
    });
  }

  /// The stores for each element, or else those for each row.
  [[nodiscard]] std::vector<Schedule::Index> stores_for(bool each_element) const {
    std::vector<Schedule::Index> stores;
    for (Schedule::Index index = 0; const Step& step : schedule_.steps()) {
      if (step.kind == Step::Kind::store && (step.node->shape == problem_.domain) == each_element)
        stores.push_back(index);
      ++index;
    }
    return stores;
  }

  void store(Batch& batch, std::span<const Schedule::Index> stores) const {
    for (const Schedule::Index index : stores) batch.values().require(index);
    for (std::size_t lane = 0; lane < batch.runs.size(); ++lane) {
      const std::size_t row = lane / batch.exists.size();
      const Val<bool> exists = batch.exists[lane % batch.exists.size()].value_or(true);
      k_.if_(row == 0 ? exists : exists && rows_[row].exists, [&] {
        for (const Schedule::Index index : stores) batch.values().store_now(schedule_.steps()[index], lane);
      });
    }
  }

  /// A part's result lies where the part's number is the index of the first axis.
  void store_results(std::span<const Schedule::Index> stores) const {
    Batch batch;
    batch.exists.resize(1);
    const auto elements = algo::tabulate(rows_.size(), [&](std::size_t row) {
      std::vector<Integer> indices = rows_[row].indices;
      indices[static_cast<std::size_t>(std::countr_zero(problem_.axes.to_ulong()))] =
          cast<std::int64_t>(part_);
      return Evaluation::Element{algo::At{batch.runs.emplace_back(frame_, 0U, 1)}, std::move(indices)};
    });
    start(batch, elements);
    store(batch, stores);
  }

  Frame& frame_;
  Builder& k_;
  const Schedule& schedule_;
  const RowProblem& problem_;
  const RowTiling& tiling_;
  const RowCounts& counts_;
  const algo::TileStatus* status_;  ///< Null, unless groups share a team.
  Val<unsigned> ticket_;            ///< Their numbers are consecutive in the order of starting.
  Dimensions kept_;
  std::vector<Row> rows_;
  Val<Number> lane_, part_, begin_, end_;
  std::map<Schedule::Index, std::vector<Id>> totals_;  ///< For each reduction that is done, and each row.
};

bool reads_a_target(const Schedule& schedule) {
  return std::ranges::any_of(schedule.steps(), [&](const Step& store) {
    return store.kind == Step::Kind::store && std::ranges::any_of(schedule.steps(), [&](const Step& load) {
             return load.kind == Step::Kind::load && is_same_elements(*load.node, *store.node);
           });
  });
}

std::string form_of(const RowProblem& problem, const RowTiling& tiling) {
  return join("reduces ", problem.rows(), " rows of ", problem.length(),
              problem.parts > 1 ? join(" in ", problem.parts, " parts") : "", ", ", tiling.rows,
              " to each team of ", tiling.lanes(),
              tiling.groups > 1 ? join(" in ", tiling.groups, " groups") : "",
              problem.has_rectangles() ? ", in rectangles that share their loads" : "",
              !problem.revisits ? ""
              : tiling.streams  ? ", and reads them again for each use, since they do not fit the registers"
                                : ", and keeps them in registers");
}

}  // namespace

void launch_rows(Call& call, const Schedule& schedule, const RowProblem& problem) {
  RowTiling tiling = row_tiling(problem, call.target());
  // Where two runs overlap, one work-item would read what another writes.
  tiling.has_runs = tiling.has_runs && !reads_a_target(schedule);
  const std::size_t groups = groups_for_rows(problem, tiling), length = problem.length();
  const RowCounts counts{call.value(length, "row_length"), call.value(problem.rows(), "rows"),
                         call.value(length / problem.parts, "part_length"),
                         call.value(problem.parts, "parts"), call.value(groups, "groups")};
  const bool is_narrow =
      schedule.is_narrow() && std::max(length, problem.rows() * problem.parts) < std::size_t{1} << 31U;
  const bool has_rectangles = problem.has_rectangles();
  call.key(problem.axes.to_ulong(), problem.fastest, problem.parts > 1, is_narrow,
           has_rectangles ? problem.across() : 0, has_rectangles ? problem.down() : 0, tiling.team,
           tiling.groups, tiling.teams, tiling.rows, tiling.points, tiling.streams, tiling.has_subtotals,
           tiling.has_adjacent_lanes, tiling.has_runs, tiling.teams_down, tiling.rows_down);
  std::size_t words = 0;
  for (const Step& step : schedule.steps()) {
    if (step.reduces_rows()) words += std::get<Reduced>(step.node->what).combiner.words;
    if (step.kind == Step::Kind::store) call.key(step.node->shape == problem.domain);
  }
  if (is_explained(call, [&] { return form_of(problem, tiling); })) return;
  const std::size_t all_groups = groups * problem.parts * static_cast<std::size_t>(tiling.groups);
  std::optional<algo::TileStatus> status;
  if (tiling.groups > 1) status.emplace(call, all_groups, words * static_cast<std::size_t>(tiling.teams));
  const algo::TileStatus* const shared = status ? &*status : nullptr;
  call.launch_by_key(grid(all_groups * static_cast<std::size_t>(tiling.group())), [&](Frame& frame) {
    is_narrow ? RowKernel<unsigned>(frame, schedule, problem, tiling, counts, shared).record()
              : RowKernel<std::size_t>(frame, schedule, problem, tiling, counts, shared).record();
  });
}

}  // namespace kiln::detail::lazy
