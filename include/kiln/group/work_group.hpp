// WorkGroup: broadcasts, reductions, scans and tile transfers that a whole group does together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <kiln/group/raking.hpp>
#include <kiln/group/tile.hpp>
#include <kiln/group/tile_scan.hpp>

namespace kiln {

/// What a whole work-group does together. Every work-item must reach each call, as it must a barrier.
///
/// Calls may follow each other and stand in loops with no barrier of the caller's, but they do not replace
/// one. Operators must be associative. They need not commute: operands keep the order of `index()`.
///
///     k.require_local_size(256);
///     const WorkGroup group(k);
///     const Val<float> total = group.reduce(x[k.global_id(0)]);
class WorkGroup {
  using Scope = detail::collective::Scope;
  using Where = detail::Where;

 public:
  /// The kernel must have called `k.require_local_size`.
  constexpr explicit WorkGroup(Builder& k)
      : k_(k), size_(detail::collective::group_size(k)), index_(detail::collective::index_in_group(k)) {}

  /// The number of work-items in the group.
  [[nodiscard]] constexpr int size() const { return size_; }

  /// This work-item's place in the group, with dimension 0 running fastest.
  [[nodiscard]] constexpr Val<int> index() const { return index_; }

  /// The `x` of the work-item whose index is `source`, on which all must agree.
  template <Storable T, detail::Offset Source = int>
  [[nodiscard]] constexpr Val<T> broadcast(const Val<T>& x, const Source& source = 0,
                                           Where where = Where::current()) const {
    const Scope scope(k_, "WorkGroup::broadcast", where);
    if constexpr (detail::Host<Source>) {
      if (static_cast<std::uint64_t>(source) >= static_cast<std::uint64_t>(size_))
        detail::refuse("a broadcast's source must be from 0 to the group's size() - 1");
    }
    const Val<int> from =
        scope.agreed(k_.checked_index(k_.var(cast<int>(source)), size_, "a broadcast's group"));
    if (size_ == 1) return k_.uniform(x);
    if (is_one_warp()) return k_.uniform(Subgroup(k_).shuffle(x, from));
    const auto slot = detail::collective::local_scratch<T>(k_, 1);
    k_.if_(index_ == from, [&] { *slot = x; });
    k_.barrier();
    return k_.uniform(k_.var(*slot));
  }

  /// Every work-item's `x` combined, in every work-item.
  template <Storable T, OperatorOn<T> Op = Plus>
  [[nodiscard]] constexpr Val<T> reduce(const Val<T>& x, const Op& op = {},
                                        Where where = Where::current()) const {
    const Scope scope(k_, "WorkGroup::reduce", where);
    return k_.uniform(detail::collective::converted<T>(total(detail::collective::widened<Op>(x), op)));
  }

  /// Combines the first `count` work-items only, so `op` needs no neutral element. `count` is at least 1 and
  /// the same in all, and may pass the group's end.
  template <Storable T, OperatorOn<T> Op, detail::Offset Count>
  [[nodiscard]] constexpr Val<T> reduce(const Val<T>& x, const Op& op, const Count& count,
                                        Where where = Where::current()) const {
    const Scope scope(k_, "WorkGroup::reduce", where);
    constexpr const char* needs_one =
        "a reduction's count must be at least 1: branch around it, or fill with a neutral element";
    if constexpr (detail::Host<Count>) {
      if (count < 1) detail::refuse(needs_one);
    }
    const Val<int> valid = scope.agreed(within_tile(count, 1));
    k_.assert_(valid > 0, needs_one);
    if (size_ == 1) return k_.uniform(x);
    const detail::collective::Raking raking(k_, index_, detail::collective::widened<Op>(x), op);
    return k_.uniform(detail::collective::converted<T>(raking.reduce(valid, false)));
  }

  /// All work-items' items combined, taken in `TileOrder::blocked`.
  template <Storable T, std::size_t N, OperatorOn<T> Op = Plus>
  [[nodiscard]] constexpr Val<T> reduce(const Items<T, N>& items, const Op& op = {},
                                        Where where = Where::current()) const {
    const Scope scope(k_, "WorkGroup::reduce", where);
    return k_.uniform(detail::collective::converted<T>(total(scan_own(items, op)[N - 1], op)));
  }

  /// Scans all work-items' items, taken in `TileOrder::blocked`.
  template <Storable T, std::size_t N, OperatorOn<T> Op = Plus>
  [[nodiscard]] constexpr TileScan<T, N, Op> scan(const Items<T, N>& items, const Op& op = {},
                                                  Where where = Where::current()) const {
    const Scope scope(k_, "WorkGroup::scan", where);
    const auto own = scan_own(items, op);
    const auto found = prefix(own[N - 1], op);
    return {k_, op, own, index_ > 0, found};
  }

  /// The `x` of the work-items up to and including this one, combined.
  template <Storable T, OperatorOn<T> Op = Plus>
  [[nodiscard]] constexpr Val<T> inclusive_scan(const Val<T>& x, const Op& op = {},
                                                Where where = Where::current()) const {
    const Scope scope(k_, "WorkGroup::inclusive_scan", where);
    return scan(Items<T, 1>{x}, op).inclusive()[0];
  }

  /// `initial` and the `x` of the work-items before this one, combined.
  template <Storable T, OperatorOn<T> Op = Plus>
  [[nodiscard]] constexpr Val<T> exclusive_scan(const Val<T>& x, const std::type_identity_t<Val<T>>& initial,
                                                const Op& op = {}, Where where = Where::current()) const {
    const Scope scope(k_, "WorkGroup::exclusive_scan", where);
    return scan(Items<T, 1>{x}, op).exclusive(initial)[0];
  }

  /// Reads a tile of `size() * N` elements. `source` points to its first, or is called with a position in it.
  template <std::size_t N, detail::collective::TileSource Source>
  [[nodiscard]] constexpr auto load(const Source& source, TileOrder order = TileOrder::blocked,
                                    Where where = Where::current()) const {
    using T = detail::collective::ElementOf<Source>;
    const Scope scope(k_, "WorkGroup::load", where);
    return detail::collective::with_mover<T, N, Source>(
        k_, order, nullptr, [&](const auto& mover) { return mover.load(source, Val<T>()); });
  }

  /// Reads only the first `count` elements, and sets the other items to `fill`. `count` may pass the end.
  template <std::size_t N, detail::collective::TileSource Source, detail::Offset Count>
  [[nodiscard]] constexpr auto load(const Source& source, const Count& count,
                                    const Val<detail::collective::ElementOf<Source>>& fill,
                                    TileOrder order = TileOrder::blocked,
                                    Where where = Where::current()) const {
    const Scope scope(k_, "WorkGroup::load", where);
    const Val<int> valid = within_tile(count, N);
    return detail::collective::with_mover<detail::collective::ElementOf<Source>, N, Source>(
        k_, order, &valid, [&](const auto& mover) { return mover.load(source, fill); });
  }

  /// Writes a tile. `sink` points to its first element, or is called with a position in it and a value.
  template <Storable T, std::size_t N, detail::collective::TileSink<T> Sink>
  constexpr void store(const Sink& sink, const Items<T, N>& items, TileOrder order = TileOrder::blocked,
                       Where where = Where::current()) const {
    const Scope scope(k_, "WorkGroup::store", where);
    detail::collective::with_mover<T, N, Sink>(k_, order, nullptr,
                                               [&](const auto& mover) { mover.store(sink, items); });
  }

  /// Writes no more than the first `count` elements.
  template <Storable T, std::size_t N, detail::collective::TileSink<T> Sink, detail::Offset Count>
  constexpr void store(const Sink& sink, const Items<T, N>& items, const Count& count,
                       TileOrder order = TileOrder::blocked, Where where = Where::current()) const {
    const Scope scope(k_, "WorkGroup::store", where);
    const Val<int> valid = within_tile(count, N);
    detail::collective::with_mover<T, N, Sink>(k_, order, &valid,
                                               [&](const auto& mover) { mover.store(sink, items); });
  }

 private:
  [[nodiscard]] constexpr bool is_one_warp() const {
    return k_.target().ptx != 0 && size_ <= Subgroup::fixed_size;
  }

  // Raking does less work, but needs local memory for every work-item's value.
  template <class T>
  [[nodiscard]] constexpr bool starts_in_warps() const {
    return k_.target().ptx != 0 && static_cast<std::size_t>(size_) * sizeof(T) > k_.target().local_memory / 8;
  }

  // `span.size() - first` wraps in a group that starts beyond the end. Taken as signed, it is negative.
  template <class Count>
  [[nodiscard]] constexpr Val<int> within_tile(const Count& count, std::size_t items) const {
    using Plain = detail::Promoted<detail::Plain<Count>>;
    using Wide = std::conditional_t<detail::Traced<Count> && sizeof(Plain) == 8, std::int64_t, Plain>;
    const Wide tile = static_cast<Wide>(size_) * static_cast<Wide>(items);
    return k_.var(cast<int>(kiln::clamp(k_.var(cast<Wide>(count)), Wide{0}, tile)));
  }

  template <class T, class Op>
  [[nodiscard]] constexpr Val<T> total(const Val<T>& x, const Op& op) const {
    if (size_ == 1) return x;
    if (is_one_warp()) return Subgroup(k_).reduce(x, op);
    // A driver's subgroups need not follow `index()`, but all the operators that it has commute.
    if (detail::collective::extension_combines<T, Op>(k_) || starts_in_warps<T>() ||
        detail::collective::has_redux<T, Op>(k_.target())) {
      const Subgroup subgroup(k_);
      return across(subgroup, subgroup.reduce(x, op), op).total;
    }
    return detail::collective::Raking<T, Op>(k_, index_, x, op).reduce(size_, true);
  }

  template <class T, std::size_t N, class Op>
  [[nodiscard]] constexpr auto scan_own(const Items<T, N>& items, const Op& op) const {
    using namespace detail::collective;
    auto running = k_.var(widened<Op>(items[0]));
    return make_items<N>([&](std::size_t i) {
      if (i > 0) running = combine(k_, op, running, widened<Op>(items[i]));
      return running;
    });
  }

  // Scans the subgroups' totals, which their last lanes hold.
  template <class T, class Op>
  [[nodiscard]] constexpr detail::collective::Prefix<T> across(const Subgroup& subgroup, const Val<T>& own,
                                                               const Op& op) const {
    const bool is_fixed = subgroup.is_independent();
    const int most = is_fixed ? (size_ + Subgroup::fixed_size - 1) / Subgroup::fixed_size : size_;
    const auto totals = detail::collective::local_scratch<T>(k_, most);
    k_.if_(subgroup.lane() == subgroup.size() - 1, [&] { totals[subgroup.id()] = own; });
    k_.barrier();
    auto total = k_.var(totals[0]);
    auto before = k_.var(total);
    const auto later = k_.range(1, subgroup.count());
    for (auto i : is_fixed ? later.unroll() : later) {
      k_.if_(i == subgroup.id(), [&] { before = total; });
      total = detail::collective::combine(k_, op, total, k_.var(totals[i]));
    }
    return {before, total};
  }

  template <class T, class Op>
  [[nodiscard]] constexpr detail::collective::Prefix<T> prefix(const Val<T>& x, const Op& op) const {
    using namespace detail::collective;
    if (size_ == 1) return {x, x};
    if (!is_one_warp() && !starts_in_warps<T>()) return Raking(k_, index_, x, op).scan();
    const Subgroup subgroup(k_);
    const Val<T> in_subgroup = subgroup.combined(Subgroup::Upto::previous_lane, x, op);
    const Val<T> inclusive = combine_if(k_, subgroup.lane() > 0, op, in_subgroup, x);
    if (is_one_warp()) return {in_subgroup, subgroup.shuffle(inclusive, size_ - 1)};
    auto found = across(subgroup, inclusive, op);
    k_.if_(subgroup.lane() > 0,
           [&] { found.before = combine_if(k_, subgroup.id() > 0, op, found.before, in_subgroup); });
    return found;
  }

  Builder& k_;
  int size_;
  Val<int> index_;
};

}  // namespace kiln
