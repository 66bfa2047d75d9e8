// Runs a `Prologue` alone, or joined to the next launch. There the groups that start first do the prologue,
// so a group that waits for it waits only for groups that are already running.
#include <kiln/algo/prologue.hpp>

#include <kiln/algo/sizing.hpp>
#include <kiln/algo/status_words.hpp>
#include <kiln/lang/builtins/ptx.hpp>
#include <kiln/lang/lang.hpp>

#include <algorithm>
#include <bit>

#include "algo/algorithm_state.hpp"
#include "runtime/queue_state.hpp"

namespace kiln {
namespace detail::algo {
namespace {

/// Whether a group that has started goes on, and sees what others stored before a fence. OpenCL promises
/// neither. These CPU drivers give each group to a thread.
bool can_wait_for_groups(const Queue& queue) {
  const Target& target = queue.target();
  if (target.checked || algorithm_state(queue).capture != nullptr) return false;
  if (target.kind != DeviceKind::cpu) return may_wait(target);
  return state_of(queue).context()->driver.is_pocl ||
         (target.vendor == Vendor::intel && !is_llvmpipe(queue.device()));
}

void fence_device(Builder& k) {
  has_scoped_memory(k.target()) ? ptx(k, "fence.acq_rel.gpu;") : k.mem_fence();
}

/// Records `body` as if its group were `number` of `count`.
void record_as_group(Builder& k, const Val<std::size_t>& number, const Val<std::size_t>& count,
                     FunctionRef<void()> body) {
  Recorder& recorder = Access::recorder(k);
  const std::size_t items = k.required_local_size()[0];
  const auto read = [&](const Val<std::size_t>& x) { return Access::of(x)->read(recorder); };
  const std::pair<WorkItem, Id> answers[] = {{WorkItem::group_id, read(number)},
                                             {WorkItem::num_groups, read(count)},
                                             {WorkItem::global_id, read(number * items + k.local_id(0))},
                                             {WorkItem::global_size, read(count * items)}};
  Graph& graph = recorder.function().graph;
  const Id first = graph.nodes.size;
  body();
  for (Id id = first; id < graph.nodes.size; ++id) {
    Node& node = graph.nodes[id];
    for (const auto& [question, answer] : answers) {
      if (node.op != Op::work_item || node.bits != 4U * static_cast<std::uint64_t>(question)) continue;
      node.op = node.type == graph[answer].type ? Op::copy : Op::cast;
      node.bits = 0;
      node.first = graph.operands.push(answer);
      node.count = 1;
    }
  }
}

/// The group's place in the order of starting. Tickets would cost a sparse product on a GPU 7% of its speed.
Val<std::size_t> starting_place(Frame& frame, const StatusWords& status) {
  Builder& k = frame.builder();
  if (k.target().kind != DeviceKind::cpu) return k.group_id(0);
  return k.uniform(k.var(cast<std::size_t>(status.count_group(frame)), "ticket"));
}

void await_prologue(Frame& frame, const StatusWords& status) {
  Builder& k = frame.builder();
  k.if_(k.local_id(0) == 0U, [&] {
    auto done = k.var(status.stamped(frame, 0U, false), "done");
    status.read(frame, 0U, done);
    k.while_([&] { return status.is_any_missing(frame, {&done, 1}); },
             [&] {
               if (may_wait(k.target()))
                 ptx(k, "nanosleep.u32 %0;", 200U);  // Polling would slow the prologue.
               status.read(frame, 0U, done);
             });
    fence_device(k);
  });
  if (k.required_local_size()[0] > 1) k.barrier();
}

/// The last of the prologue's groups to get here tells those that wait.
void report_done(Frame& frame, const StatusWords& status) {
  Builder& k = frame.builder();
  if (k.required_local_size()[0] > 1) k.barrier();
  k.if_(k.local_id(0) == 0U, [&] {
    k.if_(status.count_group(frame, true) + 1U == k.num_groups<unsigned>(0), [&] {
      fence_device(k);
      status.publish(frame, 0U, 0U);
    });
  });
}

}  // namespace
}  // namespace detail::algo

Prologue::Prologue(detail::SharedFunction<void(Frame&)> body, Call call, detail::Count groups,
                   detail::Count group)
    : call_(std::move(call)),
      groups_(groups.checked("a prologue's number of groups")),
      group_(
          std::bit_floor(std::min(group.checked("a prologue's local size"), call_.target().max_group_size))),
      body_(std::move(body)) {
  if (group_ == 0 || groups_ > Grid::max_items / group_)
    throw UsageError("a prologue needs groups of 1 or more work-items, and at most 2^48 of those in all");
}

void Prologue::key_by_recording() {
  detail::Module module(call_.queue().target());
  const auto whole = [&](Frame& frame) {
    frame.builder().require_local_size(group_);
    record(frame);
  };
  call_.record(module, whole, false);
  call_.key_module(module);
}

// Either would go wrong only in a joined launch, but is refused on every device.
void Prologue::record(Frame& frame) const {
  using namespace detail;
  Recorder& recorder = Access::recorder(frame.builder());
  const Module& module = recorder.module();
  const Id first = recorder.graph().nodes.size, first_function = module.functions.size;
  body_(frame);
  for (Id id = first; id < recorder.graph().nodes.size; ++id) {
    if (const Node& node = recorder.graph()[id]; node.op == Op::return_)
      refuse_at("a prologue runs to its end: put the rest of it in a k.if_ in place of the jump",
                recorder.function().name, module.origins[node.origin]);
  }
  for (Id id = first_function; id < module.functions.size; ++id) {
    for (const Node& node : module.functions[id]->graph.nodes) {
      if (node.op == Op::work_item)
        refuse_at("a prologue's device function cannot ask for ids or sizes: pass them as arguments",
                  module.functions[id]->name, module.origins[node.origin]);
    }
  }
}

void Prologue::launch() {
  if (is_queued_) return;
  call_.fit_groups([&] {
    const std::size_t group = std::bit_floor(std::min(group_, call_.target().max_group_size));
    call_.key(group);
    call_.launch_by_key(grid(groups_ * group), [&](Frame& frame) {
      frame.builder().require_local_size(group);
      record(frame);
    });
  });
  is_queued_ = true;
}

bool Prologue::can_join(const Call& next) const {
  constexpr std::size_t reserved = 256;  // For the arguments that are yet to come.
  // On a CPU a ticket serves one work-item. A GPU's statements and reductions take groups of usual sizes.
  const bool suits =
      next.queue().target().kind == DeviceKind::cpu ? group_ == 1 : group_ >= 32 && group_ <= 256;
  return !is_queued_ && suits && groups_ != 0 && call_.prologues_.empty() && call_.queue() == next.queue() &&
         group_ <= next.target().max_group_size && detail::algo::can_wait_for_groups(next.queue()) &&
         call_.argument_bytes() + next.argument_bytes() + reserved <=
             next.queue().device().limits().argument_bytes;
}

void Prologue::launch_with(const Call& next, const Grid& items, FunctionRef<void(Frame&)> body) {
  using namespace detail::algo;
  Call own = call_;
  const StatusWords status(own, algorithm_state(own.queue()).next_spare_epoch());
  const auto count = own.value(groups_, "prologue_groups");
  Call both = next;
  both.prologues_.clear();
  both.append(own);
  both.key(group_);
  const auto joined = [&](Frame& frame) {
    Builder& k = frame.builder();
    k.require_local_size(group_);
    Frame first(frame, own);
    const auto groups = first.value(count), place = starting_place(first, status);
    k.if_(place < groups, [&] {
      record_as_group(k, place, groups, [&] {
        record(first);
        report_done(first, status);
      });
      k.return_();
    });
    await_prologue(first, status);
    record_as_group(k, k.var(place - groups, "group"), k.num_groups(0) - groups, [&] { body(frame); });
  };
  both.run(grid(groups_ * group_ + items.size()[0]), joined, true);
  is_queued_ = true;
}

}  // namespace kiln
