// Subgroup: shuffles, votes, reductions and scans among the work-items of a warp or its like.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include <kiln/group/collective_scope.hpp>
#include <kiln/group/extension.hpp>
#include <kiln/group/local_lanes.hpp>
#include <kiln/group/warp.hpp>

namespace kiln {

/// Some work-items of a group, its *lanes*, that exchange values. Those of a `fixed` one are consecutive.
///
/// The whole work-group must reach each call together, unless `is_independent()`. A mask has one bit for each
/// lane. In a subgroup of more than 32 lanes, it covers the aligned 32 that hold the caller.
class Subgroup {
  enum class Path : std::uint8_t { ptx, extension, local_memory };
  enum class Upto : std::uint8_t { last_lane, this_lane, previous_lane };
  using Scope = detail::collective::Scope;
  using Where = detail::Where;

 public:
  /// The number of lanes of a `fixed` subgroup.
  static constexpr int fixed_size = detail::collective::warp_width;

  /// The device's own subgroups where it has them, else the `fixed` ones.
  constexpr explicit Subgroup(Builder& k) : Subgroup(k, detail::collective::has_driver_subgroups(k)) {}

  /// Subgroups of `fixed_size` lanes on every device; the group's last may have fewer. They are the driver's
  /// own in a kernel that has required that size.
  static constexpr Subgroup fixed(Builder& k) { return {k, k.required_subgroup_size() == fixed_size}; }

  [[nodiscard]] constexpr Val<int> id() const { return id_; }      ///< This subgroup's place in the group.
  [[nodiscard]] constexpr Val<int> lane() const { return lane_; }  ///< This work-item's place in it.
  [[nodiscard]] constexpr Val<int> size() const { return size_; }  ///< Its number of lanes.
  /// The number of subgroups in the group.
  [[nodiscard]] constexpr Val<int> count() const {
    if (path_ == Path::extension) return detail::collective::extension_query(k_, "get_num_sub_groups");
    return k_.var((items_ + fixed_size - 1) / fixed_size);
  }

  /// Whether one subgroup may make these calls while the others do something else.
  [[nodiscard]] constexpr bool is_independent() const { return path_ == Path::ptx; }

  /// Waits for the lanes, and orders their accesses to local and global memory.
  constexpr void barrier(Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::barrier", where);
    if (path_ == Path::ptx) return warp().barrier();
    if (is_on_gpu()) return driver().barrier();
    k_.barrier();
  }

  /// The `x` of lane `source`, or the caller's own if there is none.
  template <Storable T>
  [[nodiscard]] constexpr Val<T> shuffle(const Val<T>& x, const Val<int>& source,
                                         Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::shuffle", where);
    if (path_ != Path::ptx) return from_lane(x, source);
    // The instruction reads five bits of its operand. Within those it knows which lanes exist.
    return warp().shuffle("idx", x, within_warp(source, lane_));
  }

  /// The `x` of lane `lane() - distance`, or the caller's own if there is none or `distance` is negative.
  template <Storable T>
  [[nodiscard]] constexpr Val<T> shuffle_up(const Val<T>& x, const Val<int>& distance,
                                            Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::shuffle_up", where);
    if (path_ == Path::ptx) return warp().shuffle("up", x, within_warp(distance, 0));
    return from_lane(x, lane_ - bounded(distance));
  }

  /// The `x` of lane `lane() + distance`, or the caller's own if there is none or `distance` is negative.
  template <Storable T>
  [[nodiscard]] constexpr Val<T> shuffle_down(const Val<T>& x, const Val<int>& distance,
                                              Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::shuffle_down", where);
    if (path_ == Path::ptx) return warp().shuffle("down", x, within_warp(distance, 0));
    return from_lane(x, lane_ + bounded(distance));
  }

  /// The `x` of lane `lane() ^ bits`, or the caller's own if there is none.
  template <Storable T>
  [[nodiscard]] constexpr Val<T> shuffle_xor(const Val<T>& x, const Val<int>& bits,
                                             Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::shuffle_xor", where);
    if (path_ == Path::ptx) return warp().shuffle("bfly", x, within_warp(bits, 0));
    return from_lane(x, lane_ ^ bits);
  }

  /// The mask of the lanes in which `condition` holds.
  [[nodiscard]] constexpr Val<std::uint32_t> ballot(const Val<bool>& condition,
                                                    Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::ballot", where);
    if (path_ == Path::ptx) return warp().ballot(condition);
    if (is_on_gpu()) return driver().ballot(condition);
    const auto mask_lanes = lanes().within_mask();
    const auto sums = mask_lanes.scan(cast<std::uint32_t>(condition) << (lane_ & 31), Plus());
    return k_.var(sums[mask_lanes.size - 1]);
  }

  /// The mask of the lanes before this one.
  [[nodiscard]] constexpr Val<std::uint32_t> lanes_before() const { return (1U << (lane_ & 31)) - 1U; }

  /// The mask of the lanes whose `x` equals this one's in its low `bits` bits.
  template <std::integral T>
  [[nodiscard]] constexpr Val<std::uint32_t> match(const Val<T>& x, int bits = 8 * sizeof(T),
                                                   Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::match", where);
    constexpr int all_bits = 8 * sizeof(T);
    if (bits < 1 || bits > all_bits) detail::refuse("match compares from 1 bit to as many as its value has");
    const auto low = [&] { return cast<T>(x & static_cast<T>(~std::uint64_t{0} >> (64 - bits))); };
    if (is_on_gpu() && k_.target().subgroup_ballots) return driver().match(x, bits);
    if (path_ != Path::ptx) return lanes().within_mask().match(low());
    return bits > 10 && k_.target().ptx >= 70 ? warp().match(low()) : warp().match_bits(x, bits);
  }

  /// Whether `condition` holds in some lane.
  [[nodiscard]] constexpr Val<bool> any(const Val<bool>& condition, Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::any", where);
    if (path_ == Path::extension) return External<Val<int>(Val<int>)>("sub_group_any")(k_, condition) != 0;
    return ballot(condition) != 0U;
  }

  /// Whether `condition` holds in every lane.
  [[nodiscard]] constexpr Val<bool> all(const Val<bool>& condition, Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::all", where);
    return !any(!condition);
  }

  /// All lanes' `x` combined in order, in every lane.
  template <Storable T, OperatorOn<T> Op = Plus>
  [[nodiscard]] constexpr Val<T> reduce(const Val<T>& x, const Op& op = {},
                                        Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::reduce", where);
    return detail::collective::converted<T>(combined(Upto::last_lane, x, op));
  }

  /// The `x` of the lanes up to and including this one, combined in order.
  template <Storable T, OperatorOn<T> Op = Plus>
  [[nodiscard]] constexpr Val<T> inclusive_scan(const Val<T>& x, const Op& op = {},
                                                Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::inclusive_scan", where);
    return detail::collective::converted<T>(combined(Upto::this_lane, x, op));
  }

  /// `initial` and the `x` of the lanes before this one, combined in order.
  template <Storable T, OperatorOn<T> Op = Plus>
  [[nodiscard]] constexpr Val<T> exclusive_scan(const Val<T>& x, const std::type_identity_t<Val<T>>& initial,
                                                const Op& op = {}, Where where = Where::current()) const {
    const Scope scope = begin("Subgroup::exclusive_scan", where);
    const auto earlier = combined(Upto::previous_lane, x, op);
    auto result = k_.var(detail::collective::widened<Op>(initial));
    k_.if_(lane_ > 0, [&] { result = detail::collective::combine(k_, op, result, earlier); });
    return detail::collective::converted<T>(result);
  }

 private:
  friend class WorkGroup;

  constexpr Subgroup(Builder& k, bool use_extension)
      : k_(k),
        path_(k.target().ptx != 0 ? Path::ptx
              : use_extension     ? Path::extension
                                  : Path::local_memory),
        items_(detail::collective::group_size(k)),
        index_(detail::collective::index_in_group(k)),
        id_(named("subgroup", path_ == Path::extension ? ask("get_sub_group_id") : index_ >> 5)),
        lane_(named("lane", path_ == Path::extension ? ask("get_sub_group_local_id") : index_ & 31)),
        size_(k.required_subgroup_size() != 0 && use_extension ? Val<int>(k.required_subgroup_size())
              : path_ == Path::extension                       ? ask("get_sub_group_size")
              : items_ % fixed_size == 0                       ? Val<int>(fixed_size)
                                         : kiln::min(items_ - id_ * fixed_size, fixed_size)) {}

  [[nodiscard]] constexpr Val<int> ask(const char* name) const {
    return detail::collective::extension_query(k_, name);
  }

  [[nodiscard]] constexpr detail::collective::Warp warp() const {
    return {k_, lane_, size_, items_ < fixed_size ? items_ : fixed_size};
  }

  [[nodiscard]] constexpr bool is_on_gpu() const {
    return path_ == Path::extension && detail::collective::has_gpu_subgroups(k_);
  }
  [[nodiscard]] constexpr bool has_shuffles() const { return is_on_gpu() && k_.target().subgroup_shuffles; }
  [[nodiscard]] constexpr detail::collective::DriverLanes driver() const { return {k_, lane_, size_}; }

  template <class T>
  [[nodiscard]] constexpr Val<T> from_lane(const Val<T>& x, const Val<int>& source) const {
    return has_shuffles() ? driver().shuffle(x, source) : lanes().shuffle(x, source);
  }

  // A driver chooses which work-items make up a subgroup, so their places come from its own numbers.
  [[nodiscard]] constexpr detail::collective::LocalLanes lanes() const {
    if (path_ != Path::extension) return {k_, index_, lane_, size_};
    return {k_, id_ * ask("get_max_sub_group_size") + lane_, lane_, size_};
  }

  [[nodiscard]] constexpr Scope begin(const char* name, const Where& where) const {
    return {k_, is_independent() ? nullptr : name, where};
  }

  static constexpr Val<int> within_warp(const Val<int>& number, const Val<int>& otherwise) {
    return kiln::select(cast<unsigned>(number) < unsigned{fixed_size}, number, otherwise);
  }

  [[nodiscard]] constexpr Val<int> bounded(const Val<int>& distance) const {
    return kiln::select(cast<unsigned>(distance) < static_cast<unsigned>(items_), distance, 0);
  }

  // With `?:`, g++ 12 destroys the result twice in a constant expression.
  [[nodiscard]] constexpr Val<int> last_of(Upto upto) const {
    if (upto == Upto::last_lane) return size_ - 1;
    if (upto == Upto::this_lane) return lane_;
    return lane_ - 1;
  }

  // Combines the lanes from the first on. Up to the previous lane, the result means nothing in lane 0.
  template <class T, class Op, class Sum = detail::collective::Accumulator<T, Op>>
  [[nodiscard]] constexpr Val<Sum> combined(Upto upto, const Val<T>& given, const Op& op) const {
    using namespace detail::collective;
    const Val<Sum> x = widened<Op>(given);
    const Val<int> last = last_of(upto);
    if constexpr (KnownOperator<Op> && (std::is_arithmetic_v<Sum> || std::same_as<Sum, half>)) {
      constexpr const char* names[] = {"reduce", "scan_inclusive", "scan_exclusive"};
      if (path_ == Path::extension && extension_combines<Sum, Op>(k_))
        return driver().template combined<Op>(names[static_cast<int>(upto)], x);
    }
    if (has_shuffles()) {
      const auto inclusive = driver().inclusive_scan(x, op);
      return upto == Upto::this_lane ? inclusive : driver().shuffle(inclusive, last);
    }
    if constexpr (std::floating_point<Sum>) {
      if (path_ == Path::extension) return driver().fold(x, op, last);
    }
    if (path_ == Path::ptx) {
      if (upto == Upto::last_lane) return warp().reduce(x, op);
      const auto inclusive = warp().inclusive_scan(x, op);
      return upto == Upto::this_lane ? inclusive : warp().before<Op>(x, inclusive);
    }
    const auto scanned = lanes().scan(x, op);
    return k_.var(scanned[upto == Upto::previous_lane ? kiln::max(last, 0) : last]);
  }

  Builder& k_;
  Path path_;
  int items_;
  Val<int> index_;
  Val<int> id_;
  Val<int> lane_;
  Val<int> size_;
};

}  // namespace kiln
