// The ring that the teams fill themselves: ahead of time with `cp.async`, or else when they need a tile.
#include "group/ring.hpp"

namespace kiln::detail::pipeline {
namespace {

class TeamRing final : public Ring {
 public:
  TeamRing(Builder& k, const Jobs& jobs, RingShape shape, const Local<std::uint8_t>& stages)
      : Ring(k, jobs, std::move(shape), stages),
        ahead_{k.var(0), k.var(0), k.var(0), k.var(0)},
        round_(k.var(0)),
        oldest_(k.var(0)) {}

  void produce() override {
    if (!looks_ahead()) return;
    for (auto index : k_.range(0, shape_.options.stages - 1).unroll(1)) start_next(index);
  }

 private:
  [[nodiscard]] bool looks_ahead() const override { return shape_.options.stages > 1; }

  Val<int> wait() override {
    const int stages = shape_.options.stages;
    if (stages == 1) {
      k_.local_barrier();
      fill(0, run_);
      commit_copies(k_);
      await_copies(k_);
      return 0;
    }
    // Other feeds' batches can only make this wait for more.
    await_copies(k_, stages - 2);
    const auto index = k_.var(oldest_);
    start_next(select(index == 0, stages, index) - 1);
    oldest_ = select(index == stages - 1, 0, index + 1);
    return index;
  }

  /// Starts to copy the next tile of all the group's jobs, if there is one.
  void start_next(const Val<int>& index) {
    k_.while_([&] { return ahead_.count <= 0 && round_ < jobs_.rounds(); },
              [&] {
                const TileRun run = run_of(jobs_.of_round(round_));
                ahead_ = run;
                round_ += 1;
              });
    k_.if_(ahead_.count > 0, [&] {
      fill(index, ahead_);
      advance(ahead_);
    });
    commit_copies(k_);
  }

  void fill(const Val<int>& index, const TileRun& run) const {
    const Val<int> item = k_.local_id<int>(0);
    const int items = collective::group_size(k_), width = 16 / shape_.source.element_bytes;
    const auto by_elements = [&] { copy_elements(index, run, item, items); };
    if (k_.target().checked) return by_elements();
    k_.if_(is_aligned() && (shape_.source.extents[2] & (width - 1)) == 0, [&] {
        copy_chunks(index, run, item, items);
      }).else_(by_elements);
  }

  TileRun ahead_;
  Val<int> round_;
  Val<int> oldest_;
};

}  // namespace

std::shared_ptr<Ring> make_team_ring(Builder& k, const Jobs& jobs, RingShape shape) {
  // Lines that start in the first bank avoid conflicts.
  const int lines = shape.options.stages * shape.stage_bytes() / line_bytes;
  const auto stages = k.local<Vec<std::uint64_t, 16>>(static_cast<std::size_t>(lines), "stages");
  return std::make_shared<TeamRing>(k, jobs, std::move(shape), stages.reinterpret<std::uint8_t>());
}

}  // namespace kiln::detail::pipeline
