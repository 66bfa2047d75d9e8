// What all rings share: the count of a job's tiles, and the copies that work-items make themselves.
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

Ring::Ring(Builder& k, const Jobs& jobs, RingShape shape, const Local<std::uint8_t>& stages)
    : k_(k),
      jobs_(jobs),
      shape_(std::move(shape)),
      run_{k.var(0), k.var(0), k.var(0), k.var(0)},
      stages_(stages),
      held_(k.var(-1)) {}

void Ring::begin_job(const Val<int>& job) {
  is_in_job_ = true;
  const TileRun run = run_of(job);
  run_ = run;
}

Local<std::uint8_t> Ring::take(const Where& where) {
  const collective::Scope scope(k_, "Feed::next", where);
  require_job();
  ++*releases_;
  taken_in_ = Access::recorder(k_).block();
  k_.assert_(run_.count > 0, "the job takes more tiles than its TileRun counts", where);
  give_back_held();
  const auto take_next = [&] { held_ = next_stage(); };
  if (matrix::has_sm_90a(k_.target())) {
    k_.if_(run_.count > 0, take_next);  // A job that takes too many would otherwise wait for ever.
  } else {
    take_next();
  }
  return stage(max(held_, 0));
}

void Ring::take_pairs(Ring& other, PairUse use, const FunctionRef<void()>* finish, const Where& where) {
  const collective::Scope scope(k_, "a product of feeds", where);
  if (&other == this)
    refuse("a product of feeds takes two different ones: add the view to the pipeline twice");
  const auto give_both_back = [&] {
    give_back_held();
    other.give_back_held();
  };
  for (Ring* const ring : {this, &other}) {
    ring->require_job();
    ++*ring->releases_;
  }
  give_both_back();
  for ([[maybe_unused]] auto pair : k_.range(0, min(run_.count, other.run_.count)).unroll(1)) {
    const Val<int> own = next_stage(), others = other.next_stage();
    use(stage(own), other.stage(others));
    if (finish != nullptr) give_both_back();
    held_ = own;
    other.held_ = others;
    if (finish == nullptr) give_both_back();
  }
  if (finish != nullptr) (*finish)();
  give_both_back();
}

Val<int> Ring::next_stage() {
  const auto index = k_.var(wait());
  advance(run_);
  return index;
}

void Ring::give_back_held() {
  if (matrix::has_sm_90a(k_.target())) k_.if_(held_ >= 0, [&] { give_back(held_); });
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
  if (looks_ahead()) k_.while_([&] { return run_.count > 0; }, [&] { give_back(next_stage()); });
  ++*releases_;
  is_in_job_ = false;
}

void Ring::require_job() const {
  if (!is_in_job_) refuse("a feed gives tiles only to a job: use it in the body that Pipeline::run gets");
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

Local<std::uint8_t> Ring::stage(const Val<int>& index) const {
  return stages_ + index * shape_.stage_bytes();
}

Val<bool> Ring::is_aligned() const {
  const Source& from = shape_.source;
  const auto bytes = cast<std::int64_t>(bit_cast<std::uint64_t>(from.data)) |
                     (from.strides[0] | from.strides[1]) * from.element_bytes;
  return from.strides[2] == 1 && (bytes & 15) == 0;
}

/// `visit` gets a chunk's place in the stage, its offset in the source, and how many elements its row has
/// from there on. That is 0 or less for a chunk outside the source.
void Ring::each_chunk(const Val<int>& to, const TileRun& run, const Val<int>& item, int items, int unrolled,
                      ChunkVisit visit) const {
  using Long = std::int64_t;
  const Source& from = shape_.source;
  const int rows = shape_.options.rows, columns = shape_.options.columns;
  const int width = 16 / from.element_bytes, across = columns / width;
  const auto has_tile =
      k_.var(run.matrix >= 0 && run.matrix < from.extents[0] && run.row >= 0 && run.column >= 0);
  for (auto chunk : k_.range(item, rows * across, items).unroll(k_.target().ptx != 0 ? unrolled : 1)) {
    const auto line = cast<int>(cast<unsigned>(chunk) / static_cast<unsigned>(across)),
               place = chunk - line * across;
    const auto row = cast<Long>(run.row) * rows + line,
               column = cast<Long>(run.column) * columns + place * width;
    visit(stage(to) + (((place >> 3) * rows + line) * line_bytes + ((place ^ line) & 7) * 16),
          run.matrix * from.strides[0] + row * from.strides[1] + column * from.strides[2],
          select(has_tile && row < from.extents[1], from.extents[2] - column, Long{0}));
  }
}

void Ring::copy_chunks(const Val<int>& to, const TileRun& run, const Val<int>& item, int items) const {
  each_chunk(to, run, item, items, 4, [&](const auto& chunk, const auto& offset, const auto& elements) {
    copy_async(k_, chunk, shape_.source.data + offset * shape_.source.element_bytes, elements > 0);
  });
}

void Ring::copy_elements(const Val<int>& to, const TileRun& run, const Val<int>& item, int items) const {
  const Source& from = shape_.source;
  const auto copy_as = [&]<class Bits>(Bits zero) {
    if (from.element_bytes != sizeof(Bits)) return;
    each_chunk(to, run, item, items, 1, [&](const auto& chunk, const auto& offset, const auto& elements) {
      matrix::repeat(k_, copy_width<Bits>, [&](const Val<int>& i) {
        auto x =
            k_.var(select(i < elements, from.data.reinterpret<Bits>()[offset + i * from.strides[2]], zero));
        if constexpr (sizeof(Bits) == 4) {
          if (shape_.options.tf32 && matrix::has_sm_90a(k_.target()))
            x = ptx<Bits>(k_, "cvt.rna.tf32.f32 %0, %1;", bit_cast<float>(x));
        }
        chunk.template reinterpret<Bits>()[i] = x;
      });
    });
  };
  copy_as(std::uint8_t{});
  copy_as(std::uint16_t{});
  copy_as(std::uint32_t{});
  copy_as(std::uint64_t{});
}

Local<std::uint8_t> take(Ring& ring, const Where& where) { return ring.take(where); }
void release(Ring& ring, const Where& where) { ring.release(where); }
void take_pairs(Ring& a, Ring& b, PairUse use, const FunctionRef<void()>* finish, const Where& where) {
  a.take_pairs(b, use, finish, where);
}
std::shared_ptr<const int> releases_of(const Ring& ring) { return ring.releases(); }

}  // namespace kiln::detail::pipeline
