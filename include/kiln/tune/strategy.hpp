// How a search chooses what to try next.
#pragma once

#include <kiln/tune/domain.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace kiln {

/// The results of one other search, such as that of another device, on this search's axes.
struct SearchPrior {
  std::vector<SearchPoint> points;  ///< They need not be valid here. Of repeats, the fastest counts.
  std::vector<double> seconds;      ///< For each point, in any one unit; infinity for a failure.
};

/// Chooses the configurations to try. A driver calls `start`, then `ask` and `tell` in any order, from one
/// thread at a time. To write a strategy, override `propose`, and `reset` and `learn` if it has a memory.
class SearchStrategy {
 public:
  SearchStrategy();
  SearchStrategy(const SearchStrategy&) = delete;
  SearchStrategy& operator=(const SearchStrategy&) = delete;
  virtual ~SearchStrategy();

  /// Begins a search, and forgets any earlier one. The same seed and the same calls give the same points.
  /// Throws a `UsageError` if a prior has a point off the axes, or lacks a time for one.
  void start(const SearchDomain& domain, std::uint64_t seed, std::vector<SearchPrior> priors = {});
  /// A valid point that was not asked, reserved or told before; none if nothing is left to propose.
  /// Any number of points may await their results.
  [[nodiscard]] std::optional<SearchPoint> ask();
  /// Keeps `ask` from giving a point that the driver tries of its own accord.
  void reserve(const SearchPoint& point);
  /// Gives a valid point's time, or infinity if it failed. It need not have been asked; only its first
  /// result counts.
  void tell(const SearchPoint& point, double seconds);
  /// Whether results change what it proposes. If not, `tune` asks far ahead, which keeps all workers busy.
  [[nodiscard]] virtual bool learns() const { return true; }

 protected:
  [[nodiscard]] const SearchDomain& domain() const;
  [[nodiscard]] SearchRandom& random();
  [[nodiscard]] std::uint64_t seed() const;  ///< That of `random()`.
  /// What `start` was given. A strategy is free to ignore them.
  [[nodiscard]] const std::vector<SearchPrior>& priors() const;
  /// Whether the point was neither asked, reserved nor told.
  [[nodiscard]] bool is_new(const SearchPoint& point) const;
  /// A new point at random; none if none is left.
  [[nodiscard]] std::optional<SearchPoint> random_new_point();
  /// The points that were asked or reserved, and not yet told.
  [[nodiscard]] const std::vector<SearchPoint>& pending() const;

 private:
  /// Called by `start`, once `domain()` and `random()` are ready.
  virtual void reset() {}
  /// The next valid point, or none to end the search. One that is not new is skipped.
  virtual std::optional<SearchPoint> propose() = 0;
  /// Called once for each result.
  virtual void learn(const SearchPoint& /*point*/, double /*seconds*/) {}

  struct State;
  [[nodiscard]] State& state() const;
  std::unique_ptr<State> state_;
};

/// A built-in strategy: "default", "random" or "exhaustive". Throws a `UsageError` for any other name.
[[nodiscard]] std::shared_ptr<SearchStrategy> make_strategy(std::string_view name = "default");

}  // namespace kiln
