// When the teams start each copy, and when they wait for it.
#include "group/team_ring.hpp"

#include <algorithm>

namespace kiln::detail::pipeline {
namespace {

/// How many of a product's first slices start asynchronous copies, where the target has them. A burst would
/// hold up the teams' loads, so each slice starts a few. With two stages they must start early, since the
/// very next product waits for them.
int slices_that_copy(const Target& target, int stages, int slices) {
  if (!matrix::has_ampere_ptx(target)) return 0;
  return stages > 2 ? slices : (slices + 3) / 4;
}

}  // namespace

StageAddress TeamRing::place(Builder& k, Rings rings) {
  int bytes = 0;
  for (const auto& ring : rings) bytes += ring->shape_.bytes();
  // Copies that straddle two rows of the banks are slower, so the array is made of such rows.
  const auto memory =
      k.local<Vec<std::uint64_t, line_bytes / 8>>(static_cast<std::size_t>(bytes / line_bytes), "rings");
  for (int line = 0; const auto& ring : rings) {
    ring->stages_ = std::make_unique<StageAddress>((memory + line).reinterpret<std::uint8_t>());
    ring->copier_ = make_copier(k, ring->shape_);
    line += ring->shape_.bytes() / line_bytes;
  }
  return memory.reinterpret<std::uint8_t>();
}

void TeamRing::start_job(Builder& k, Rings rings) {
  int most = 0;
  for (const auto& ring : rings) {
    const int ahead = ring->shape_.options.stages - 1;
    ring->job_ = std::make_unique<Progress>(Progress{SourceRun(k, ring->shape_, ring->run_),
                                                     {k.var(0, "full"), k.var(ahead, "spent")},
                                                     k.var(0),
                                                     k.var(-1)});
    most = std::max(most, ahead);
  }
  if (most == 0) return;
  for (auto index : k.range(0, most)) {
    const auto each_with_room = [&](const auto& action) {
      for (const auto& ring : rings) {
        const int ahead = ring->shape_.options.stages - 1;
        if (ahead == most) {
          action(*ring);
        } else if (ahead != 0) {
          k.if_(index < ahead, [&] { action(*ring); });
        }
      }
    };
    each_with_room([&](const TeamRing& ring) { ring.start(index, index); });
    commit_copies(k);
    each_with_room([&](const TeamRing& ring) { ring.finish(index); });
  }
}

void TeamRing::Cursor::advance(int stages) {
  spent = full;
  full = select(full == stages - 1, 0, full + 1);
}

void TeamRing::start(const Val<int>& index, const Val<int>& number, Portion portion) const {
  copier_->start(stage(index), job_->tiles.tile(number), portion);
}

void TeamRing::finish(const Val<int>& index) const {
  k_.nothing();
  copier_->finish(stage(index));
}

Val<int> TeamRing::wait() {
  auto& [tiles, cursor, taken, unfinished] = *job_;
  const int stages = shape_.options.stages;
  if (stages == 1) {
    k_.local_barrier();
    start(0, taken);
    commit_copies(k_);
    finish(0);
    await_copies(k_);
    taken += 1;
    return 0;
  }
  k_.if_(unfinished >= 0, [&] { finish(job_->unfinished); });
  // Other feeds' batches can only make this wait for more.
  await_copies(k_, stages - 2);
  unfinished = select(run_.count >= stages, cursor.spent, -1);
  k_.if_(unfinished >= 0, [&] { start(job_->unfinished, job_->taken + (stages - 1)); });
  commit_copies(k_);
  taken += 1;
  cursor.advance(stages);
  return cursor.spent;
}

/// Rings that go in step share their barrier, their batches of copies, and the registers of their cursor.
void TeamRing::take_each_pair(Ring& other, const PairWork& work) {
  const int stages = shape_.options.stages;
  auto& right = static_cast<TeamRing&>(other);  // A kernel's rings are all of one kind.
  if (stages == 1 || stages != right.shape_.options.stages || !is_untouched() || !right.is_untouched())
    return Ring::take_each_pair(other, work);
  const std::array both{this, &right};
  const int portions = slices_that_copy(k_.target(), stages, work.slices);
  const auto pairs = k_.var(min(run_.count, right.run_.count), "pairs");
  Cursor& cursor = job_->cursor;
  for (auto number : k_.range(0, pairs)) {
    const auto copy = [&](int index) {
      const Portion portion{index, std::max(portions, 1)};
      for (const TeamRing* const ring : both) ring->start(cursor.spent, number + (stages - 1), portion);
      if (index + 1 == portion.count) commit_copies(k_);
    };
    await_copies(k_, stages - 2);
    if (portions == 0) copy(0);
    work.use({stage(cursor.full), right.stage(cursor.full), number, portions, copy});
    for (const TeamRing* const ring : both) ring->finish(cursor.spent);
    cursor.advance(stages);
  }
  work.finish();
  await_copies(k_);
  right.job_->cursor = cursor;
  for (TeamRing* const ring : both) {
    ring->job_->taken = max(pairs, 0);
    ring->run_.count -= ring->job_->taken;
  }
}

}  // namespace kiln::detail::pipeline
