// What all rings share: the form of a stage, and the count of a job's tiles.
#include "group/ring.hpp"

namespace kiln::detail::pipeline {

Jobs::Jobs(Builder& k, const Val<int>& count)
    : group_(k.var((k.group_id<int>(2) * k.num_groups<int>(1) + k.group_id<int>(1)) * k.num_groups<int>(0) +
                       k.group_id<int>(0),
                   "group")),
      groups_(k.var(k.num_groups<int>(0) * k.num_groups<int>(1) * k.num_groups<int>(2), "groups")),
      rounds_(k.var(max(count, 0) / groups_, "rounds")) {
  rounds_ += select(of_round(rounds_) < count, 1, 0);
}

Val<int> Jobs::of_round(const Val<int>& round) const {
  return round * groups_ + select((round & 1) == 0, group_, groups_ - 1 - group_);
}

StageForm stage_form(const FeedOptions& options, int element_bytes, bool is_for_engine) {
  const int span = line_bytes / element_bytes, rows = options.rows, columns = options.columns;
  if (is_for_engine || options.layout == StageLayout::swizzled) {
    const int pitch = (columns + span - 1) / span * span, bytes = rows * pitch * element_bytes;
    // The engine writes one panel after another. It has no elements of 16 bytes.
    if (is_for_engine && element_bytes < 16) return {span, 1, rows * span, true, true, bytes};
    return {pitch, 1, span, true, is_for_engine, bytes};
  }
  const bool by_rows = options.layout == StageLayout::rows;
  const int pitch = (by_rows ? columns : rows) + options.padding_bytes / element_bytes;
  return {by_rows ? pitch : 1,
          by_rows ? 1 : pitch,
          span,
          false,
          false,
          (by_rows ? rows : columns) * pitch * element_bytes};
}

Ring::Ring(Builder& k, RingShape shape)
    : k_(k), shape_(std::move(shape)), run_{k.var(0), k.var(0), k.var(0), k.var(0)}, held_(k.var(-1)) {}

void Ring::begin_job(const Val<int>& job) {
  const Recorder& recorder = Access::recorder(k_);
  is_in_job_ = true;
  has_given_ = false;
  job_loop_ = recorder.graph().loop_of(recorder.block());
  const TileRun run = run_of(job);
  run_ = run;
}

StageAddress Ring::take(const Where& where) {
  const collective::Scope scope(k_, "Feed::next", where);
  require_job();
  ++*releases_;
  taken_in_ = Access::recorder(k_).block();
  k_.assert_(run_.count > 0, "the job takes more tiles than its TileRun counts", where);
  give_back_held();
  const auto take_next = [&] { held_ = next_stage(); };
  if (shape_.form.is_for_engine) {
    k_.if_(run_.count > 0, take_next);  // A job that takes too many would otherwise wait for ever.
  } else {
    take_next();
  }
  has_given_ = true;
  return stage(shape_.form.is_for_engine ? max(held_, 0) : held_);
}

void Ring::take_pairs(Ring& other, const PairWork& work, const Where& where) {
  const collective::Scope scope(k_, "a product of feeds", where);
  if (&other == this)
    refuse("a product of feeds takes two different ones: add the view to the pipeline twice");
  for (Ring* const ring : {this, &other}) {
    ring->require_job();
    ++*ring->releases_;
    ring->give_back_held();
  }
  take_each_pair(other, work);
  has_given_ = other.has_given_ = true;
}

void Ring::take_each_pair(Ring& other, const PairWork& work) {
  const auto give_both_back = [&] {
    give_back_held();
    other.give_back_held();
  };
  for (auto number : k_.range(0, min(run_.count, other.run_.count)).unroll(1)) {
    const Val<int> own = next_stage(), others = other.next_stage();
    work.use({stage(own), other.stage(others), number, 0, [](int /*portion*/) {}});
    if (work.overlaps) give_both_back();
    held_ = own;
    other.held_ = others;
    if (!work.overlaps) give_both_back();
  }
  work.finish();
  give_both_back();
}

Val<int> Ring::next_stage() {
  const auto index = k_.var(wait());
  advance(run_);
  return index;
}

void Ring::give_back_held() {
  if (shape_.form.is_for_engine) k_.if_(held_ >= 0, [&] { give_back(held_); });
  held_ = -1;
}

void Ring::release(const Where& where) {
  const collective::Scope scope(k_, "Feed::release", where);
  require_job();
  const Recorder& recorder = Access::recorder(k_);
  if (recorder.graph().loop_of(recorder.block()) != recorder.graph().loop_of(taken_in_))
    refuse("release() and the next() that took its tile are in different loops: put them in the same one");
  ++*releases_;
  k_.nothing();
  give_back_held();
}

void Ring::end_job() {
  give_back_held();
  if (shape_.form.is_for_engine) k_.while_([&] { return run_.count > 0; }, [&] { give_back(next_stage()); });
  ++*releases_;
  is_in_job_ = false;
}

void Ring::require_job() const {
  if (!is_in_job_)
    refuse(
        "a feed gives tiles only to a job: use it in the body that Pipeline::run gets, before any "
        "reuse_stages");
}

TileRun Ring::run_of(const Val<int>& job) const {
  const TileRun run = shape_.run_of(job);
  const collective::Scope scope(k_, "a feed's TileRun", shape_.where);
  const auto agreed = [&](const Val<int>& x) { return k_.var(scope.agreed(x)); };
  return {agreed(run.matrix), agreed(run.row), agreed(run.column), agreed(run.count)};
}

void Ring::advance(TileRun& run) const {
  (shape_.options.direction == Direction::down ? run.row : run.column) += 1;
  run.count -= 1;
}

StageAddress Ring::stage(const Val<int>& index) const { return *stages_ + index * shape_.form.bytes; }

bool Ring::is_untouched() const {
  const Recorder& recorder = Access::recorder(k_);
  return !has_given_ && recorder.graph().loop_of(recorder.block()) == job_loop_;
}

const StageForm& form_of(const Ring& ring) { return ring.shape().form; }
StageAddress take(Ring& ring, const Where& where) { return ring.take(where); }
void release(Ring& ring, const Where& where) { ring.release(where); }
void take_pairs(Ring& a, Ring& b, const PairWork& work, const Where& where) { a.take_pairs(b, work, where); }
std::shared_ptr<const int> releases_of(const Ring& ring) { return ring.releases(); }

}  // namespace kiln::detail::pipeline
