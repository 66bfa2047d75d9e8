// Checks a pipeline's feeds against the device, and gives the group's work-items their roles.
#include <kiln/group/pipeline.hpp>

#include <algorithm>
#include <set>

#include "group/team_ring.hpp"
#include "io/text.hpp"

namespace kiln {
namespace detail::pipeline {

struct State {
  Builder& k;
  int teams;
  std::optional<Jobs> jobs;  ///< None if each group has one.
  std::vector<std::shared_ptr<Ring>> rings{};
  std::vector<std::shared_ptr<TeamRing>> team_rings{};  ///< The same rings, unless it has the engine.
  std::size_t team_bytes = 0;                           ///< The local memory of those.
  std::optional<StageAddress> team_memory{};
  bool has_run = false;

  [[nodiscard]] bool has_engine() const { return jobs && matrix::has_sm_90a(k.target()); }
};

namespace {

using matrix::team_size;

void refuse_with(const auto&... parts) { refuse(join(parts...).c_str()); }

void require_top_level(Builder& k, const Where& where) {
  Recorder& recorder = Access::recorder(k);
  recorder.locate(where);
  if (recorder.function().kind != Function::Kind::kernel || recorder.block() != 0)
    refuse(
        "a pipeline spans its kernel: make it, add its feeds and run it outside all branches, loops and "
        "functions");
}

/// Makes the kernel one of a pipeline, with groups of `items`.
void claim_kernel(Builder& k, int teams, std::size_t items, const Where& where) {
  require_top_level(k, where);
  if (items > k.target().max_group_size) {
    refuse_with("a pipeline of ", teams, " teams needs groups of ", items,
                " work-items, and the device allows ", k.target().max_group_size, ": take fewer teams");
  }
  Audit& audit = Access::recorder(k).audit;
  if (audit.has_pipeline) refuse("a kernel has one pipeline: give the second a kernel of its own");
  audit.has_pipeline = true;
  k.require_local_size(items);
}

std::size_t declared_bytes(Builder& k) {
  std::size_t bytes = 0;
  for (const Node& node : Access::recorder(k).graph().nodes) {
    if (node.op == Op::array && node.type.space == Space::local) bytes += node.bits * size_of(node.type);
  }
  return bytes;
}

void check_options(const FeedOptions& options, int element_bytes) {
  if (options.rows < 8 || options.rows > 256 || options.rows % 8 != 0)
    refuse_with("a feed's tiles have ", options.rows, " rows: give a multiple of 8, up to 256");
  const int run = 16 / element_bytes, most = std::max(128 * run, 256);
  if (options.columns < run || options.columns > most || options.columns % run != 0) {
    refuse_with("a feed's tiles have ", options.columns, " columns: give a multiple of ", run,
                ", which are 16 bytes, up to ", most);
  }
  if (options.layout == StageLayout::columns && options.rows % run != 0) {
    refuse_with("a feed's tiles have ", options.rows, " rows and are stored by columns: give a multiple of ",
                run, ", which are 16 bytes");
  }
  if (options.padding_bytes < 0 || options.padding_bytes > 128 || options.padding_bytes % 16 != 0)
    refuse_with("a feed has ", options.padding_bytes, " bytes of padding: give a multiple of 16, up to 128");
  if (options.stages < 1 || options.stages > 16)
    refuse_with("a feed has ", options.stages, " stages: give 1 to 16");
}

void refuse_node(Recorder& recorder, const Node& node, const char* message) {
  refuse_at(message, recorder.function().name, recorder.module().origins[node.origin]);
}

/// The nodes from `first` on find the job's tiles, and those from `body` on are the job. Copies run ahead of
/// the jobs, so they would miss a change that one makes to a variable.
void require_fixed_runs(Recorder& recorder, Id first, Id body) {
  const Graph& graph = recorder.graph();
  std::set<Id> read;
  for (Id id = first; id < body; ++id) {
    for (Id i = graph[id].targets; i < graph[id].count; ++i) read.insert(graph.operand(id, i));
  }
  for (Id id = body; id < graph.nodes.size; ++id) {
    const Node& node = graph[id];
    for (Id i = 0; i < node.targets; ++i) {
      if (const Id target = graph.root(graph.operand(id, i)); target < first && read.contains(target))
        refuse_node(
            recorder, node,
            "a job changes a variable on which a feed's tiles depend: compute them from the job's number");
    }
  }
}

/// Refuses what would leave the copies waiting for teams that are gone. On Hopper, it makes the body's
/// barriers wait for those teams alone.
void confine_body(State& state, Id loop, Id first, Id end) {
  Recorder& recorder = Access::recorder(state.k);
  const char* const barrier = recorder.module().keep(join("bar.sync 1, ", state.teams * team_size, ";"));
  for (Id id = first; id < end; ++id) {
    Node& node = recorder.function().graph.nodes[id];
    const bool jumps = node.op == Op::break_ || node.op == Op::continue_;
    if (node.op == Op::return_ || (jumps && recorder.graph().loop_of(node.block) == loop))
      refuse_node(recorder, node,
                  "a pipeline's job runs to its end: put the rest of it in a k.if_ in place of the jump");
    if (node.op == Op::invoke && recorder.module().callee(node).has_barrier)
      refuse_node(
          recorder, node,
          "a pipeline's job cannot call a device function that has a barrier: call it as a C++ function");
    if (!is_group_barrier(node) || !state.has_engine()) continue;
    node.op = Op::assembly;
    node.bits = 1;
    node.text = barrier;
  }
}

void do_job(State& state, const Val<int>& job, FunctionRef<void(const Val<int>&)> body) {
  Recorder& recorder = Access::recorder(state.k);
  const Id first = recorder.graph().nodes.size;
  for (const auto& ring : state.rings) ring->begin_job(job);
  const Id after_runs = recorder.graph().nodes.size;
  TeamRing::start_job(state.k, state.team_rings);
  body(job);
  require_fixed_runs(recorder, first, after_runs);
  for (const auto& ring : state.rings) ring->end_job();
  if (state.team_rings.empty() || !matrix::has_ampere_ptx(state.k.target())) return;
  // No copy may outlast its job, whose stages go to the next job or to another group.
  state.jobs ? await_copies(state.k) : ptx(state.k, "cp.async.wait_all;");
}

void consume(State& state, const Jobs& jobs, FunctionRef<void(const Val<int>&)> body) {
  Recorder& recorder = Access::recorder(state.k);
  // Collectives ask for the group's size, and the work-items that copy take no part in them.
  std::size_t& items = recorder.kernel().local_size[0];
  const std::size_t all = std::exchange(items, static_cast<std::size_t>(state.teams) * team_size);
  Id loop = 0;
  for (auto round : state.k.range(0, jobs.rounds()).unroll(1)) {
    loop = recorder.graph().loop_of(recorder.block());
    do_job(state, state.k.var(jobs.of_round(round), "job"), body);
  }
  items = all;
  confine_body(state, loop, loop, recorder.graph().nodes.size);
}

/// The last warpgroup copies, with one team for each feed, and leaves most of its registers to the others.
void specialize(State& state, const Jobs& jobs, FunctionRef<void(const Val<int>&)> body) {
  Builder& k = state.k;
  const int warpgroups = state.teams / 4;
  const bool moves_registers = state.teams % 4 == 0 && warpgroups >= 2 && warpgroups <= 4;
  const int each_at_first = 512 / (warpgroups + 1) / 8 * 8, kept = warpgroups == 2 ? 40 : 32;
  const auto set_registers = [&](const char* change, int count) {
    if (moves_registers)
      ptx(k, matrix::on_sm_90a(join("setmaxnreg.", change, ".sync.aligned.u32 ", count, ";")));
  };
  k.local_barrier();
  const Val<int> feed = matrix::uniform_team(k) - state.teams;
  // All that compute agree on this, and only they reach the barriers and collectives behind it.
  k.if_(k.uniform(feed >= 0), [&] {
     set_registers("dec", kept);
     for (int i = 0; const auto& ring : state.rings) k.if_(feed == i++, [&] { ring->produce(); });
     k.nothing();
   }).else_([&] {
    set_registers("inc", (each_at_first + (each_at_first - kept) / std::max(warpgroups, 1)) / 8 * 8);
    consume(state, jobs, body);
  });
}

}  // namespace
}  // namespace detail::pipeline

Pipeline::Pipeline(Builder& k, int teams, const Val<int>& jobs, detail::Where where) {
  using namespace detail::pipeline;
  detail::Access::recorder(k).locate(where);
  if (teams < 1 || teams > 28) refuse_with("a pipeline has ", teams, " teams: give 1 to 28");
  claim_kernel(k, teams, group_size(k.target(), teams), where);
  const detail::collective::Scope scope(k, "a pipeline's number of jobs", where);
  state_ = std::make_shared<State>(State{k, teams, Jobs(k, scope.agreed(jobs))});
}

Pipeline::Pipeline(Builder& k, int teams, detail::Where where) {
  using namespace detail::pipeline;
  detail::Access::recorder(k).locate(where);
  if (teams < 1) refuse_with("a pipeline has ", teams, " teams: give 1 or more");
  claim_kernel(k, teams, static_cast<std::size_t>(teams) * team_size, where);
  state_ = std::make_shared<State>(State{k, teams, std::nullopt});
}

std::size_t Pipeline::group_size(const Target& target, int teams) {
  using namespace detail::matrix;
  return static_cast<std::size_t>(teams) * team_size + (has_sm_90a(target) ? warpgroup_size : 0);
}

std::size_t Pipeline::grid_size(const Target& target, int teams, std::size_t jobs) {
  // A group that stays has its next job's tiles ready when it ends one, and makes its tensor maps only once.
  const auto units = static_cast<std::size_t>(target.compute_units);
  return group_size(target, teams) * (detail::matrix::has_sm_90a(target) ? std::min(jobs, units) : jobs);
}

std::shared_ptr<detail::pipeline::Ring> Pipeline::add_ring(const detail::pipeline::Source& source,
                                                           const FeedOptions& options,
                                                           detail::pipeline::RunOf run_of,
                                                           const detail::Where& where) {
  using namespace detail::pipeline;
  Builder& k = state_->k;
  require_top_level(k, where);
  check_options(options, source.element_bytes);
  if (state_->has_run || state_->rings.size() == 4)
    detail::refuse("a pipeline takes up to four feeds, before it runs");
  const bool has_engine = state_->has_engine();
  RingShape shape{options, stage_form(options, source.element_bytes, has_engine), source, std::move(run_of),
                  where};
  // Tiles that are sized for Hopper's local memory should fit other devices too.
  if (state_->jobs && !detail::matrix::has_ampere_ptx(k.target())) shape.options.stages = 1;
  const int bytes = shape.bytes() + (has_engine ? engine_ring_overhead : 0);
  const std::size_t before = declared_bytes(k) + state_->team_bytes,
                    limit = detail::declared_local_limit(k.target());
  if (before + static_cast<std::size_t>(bytes) > limit) {
    refuse_with("a feed of ", shape.options.stages, " x ", options.rows, " x ", options.columns,
                " elements needs ", bytes, " bytes of local memory beside the kernel's other ", before,
                ", and the device has ", limit, ": take smaller tiles",
                shape.options.stages > 1 ? " or fewer stages" : "");
  }
  if (const auto& jobs = state_->jobs; jobs && has_engine)
    return state_->rings.emplace_back(make_engine_ring(k, *jobs, std::move(shape), state_->teams));
  state_->team_bytes += static_cast<std::size_t>(bytes);
  return state_->rings.emplace_back(
      state_->team_rings.emplace_back(std::make_shared<TeamRing>(k, std::move(shape))));
}

std::optional<detail::pipeline::StageAddress> Pipeline::take_memory(std::size_t bytes,
                                                                    const detail::Where& where) {
  Builder& k = state_->k;
  if (state_->jobs) return std::nullopt;
  const detail::collective::Scope scope(k, "Pipeline::reuse_stages", where);
  if (!state_->has_run || detail::Access::recorder(k).block() != 0)
    detail::refuse(
        "reuse_stages ends a job's use of its feeds: call it in the job, outside its branches and loops");
  if (bytes > state_->team_bytes) return std::nullopt;
  for (const auto& ring : state_->rings) ring->end_job();
  await_copies(k, 0, where);
  return state_->team_memory;
}

void Pipeline::run(FunctionRef<void(const Val<int>&)> body, detail::Where where) {
  using namespace detail::pipeline;
  Builder& k = state_->k;
  require_top_level(k, where);
  if (std::exchange(state_->has_run, true))
    detail::refuse("a pipeline runs once: put all the work in its one body");
  detail::Recorder& recorder = detail::Access::recorder(k);
  if (!state_->team_rings.empty()) state_->team_memory.emplace(TeamRing::place(k, state_->team_rings));
  if (const auto& jobs = state_->jobs) {
    state_->has_engine() ? specialize(*state_, *jobs, body) : consume(*state_, *jobs, body);
  } else {
    const detail::Id first = recorder.graph().nodes.size;
    do_job(*state_, k.group_id<int>(0), body);
    confine_body(*state_, 0, first, recorder.graph().nodes.size);
  }
  k.return_(where);
  recorder.audit.pipeline_end = recorder.last_statement();
}

}  // namespace kiln
