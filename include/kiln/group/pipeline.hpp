// Pipeline, which brings tiles from global to local memory while a group computes on earlier ones.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <kiln/group/matrix_tile.hpp>
#include <kiln/ir/shared_function.hpp>
#include <kiln/lang/memory/view.hpp>

namespace kiln {

/// The tiles that a feed brings to the whole group for one job. Their places are counted in tiles, and not in
/// elements.
struct TileRun {
  Val<int> matrix = 0;  ///< The view's first index.
  Val<int> row = 0;     ///< The tiles above the first.
  Val<int> column = 0;  ///< The tiles on the left of the first.
  Val<int> count = 1;   ///< How many there are. Less than 0 counts as 0.
};

namespace detail::pipeline {

/// A batch of matrices, whatever their elements. Strides count elements.
struct Source {
  Global<const std::uint8_t> data;
  int element_bytes;
  std::array<Val<std::int64_t>, 3> extents;
  std::array<Val<std::int64_t>, 3> strides;
};

using RunOf = SharedFunction<TileRun(const Val<int>&)>;

struct State;

}  // namespace detail::pipeline

/// Shares out a kernel's *jobs* among its groups, and feeds each group the tiles of its jobs ahead of their
/// use. On Hopper a further warpgroup does that with the tensor copy engine. Before it, the teams use
/// `cp.async`, and elsewhere plain loads. Where each group has one job, the teams copy on Hopper too.
class Pipeline {
 public:
  /// Requires the kernel's local size: `teams` of 32 work-items that compute, from 1 to 28, and any that
  /// copy.
  Pipeline(Builder& k, int teams, const Val<int>& jobs, detail::Where where = detail::Where::current());

  /// A pipeline in which each group has one job, its `group_id(0)`. The teams copy for themselves on every
  /// target, so the local size that it requires is 32 times `teams`.
  Pipeline(Builder& k, int teams, detail::Where where = detail::Where::current());

  /// The work-items in a group of a kernel whose pipeline has a number of jobs.
  [[nodiscard]] static std::size_t group_size(const Target& target, int teams);
  /// The work-items of a grid that suits it. Any other number of groups does the jobs too.
  [[nodiscard]] static std::size_t grid_size(const Target& target, int teams, std::size_t jobs);

  /// Adds one of up to four feeds, from a batch of matrices. `run_of(job)` gives the tiles of a job. It is
  /// recorded several times, and may only compute. Any strides do, but it is fast if the last is 1, and the
  /// others and the address are multiples of 16 bytes.
  template <class T, class Sizes, class Order, std::invocable<const Val<int>&> RunOf>
    requires(FeedElement<std::remove_const_t<T>> && View<T, Sizes, Order>::rank == 3)
  [[nodiscard]] Feed<std::remove_const_t<T>> feed(const View<T, Sizes, Order>& from,
                                                  const FeedOptions& options, RunOf run_of,
                                                  detail::Where where = detail::Where::current()) {
    if (options.tf32 && !std::same_as<const T, const float>)
      detail::refuse("only a feed of float can be rounded to TF32: leave that option out");
    const detail::pipeline::Source source{Global<const T>(from.data()).template reinterpret<std::uint8_t>(),
                                          sizeof(T),
                                          {from.extent(0), from.extent(1), from.extent(2)},
                                          {from.stride(0), from.stride(1), from.stride(2)}};
    return {add_ring(source, options, std::move(run_of), where), options};
  }

  /// Runs `body(job)` for each of the group's jobs, and ends the kernel. Only the teams that compute run it,
  /// so its barriers and collectives are theirs. Tiles that it does not take are skipped.
  void run(FunctionRef<void(const Val<int>& job)> body, detail::Where where = detail::Where::current());

  /// Ends the job's use of all feeds, and gives their stages' memory as `count` uninitialized elements. It
  /// does nothing, and gives none, if that is too small or the pipeline has a number of jobs. The whole group
  /// makes the call, outside the job's branches and loops.
  template <Storable T>
  [[nodiscard]] std::optional<Local<T>> reuse_stages(std::size_t count,
                                                     detail::Where where = detail::Where::current()) {
    const auto memory = take_memory(count * sizeof(T), where);
    if (!memory) return std::nullopt;
    return memory->template reinterpret<T>();
  }

 private:
  std::optional<detail::pipeline::StageAddress> take_memory(std::size_t bytes, const detail::Where& where);
  std::shared_ptr<detail::pipeline::Ring> add_ring(const detail::pipeline::Source& source,
                                                   const FeedOptions& options, detail::pipeline::RunOf run_of,
                                                   const detail::Where& where);

  std::shared_ptr<detail::pipeline::State> state_;
};

}  // namespace kiln
