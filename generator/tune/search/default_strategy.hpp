// The default strategy, which shares the trials between a search that follows priors and one that does not.
#pragma once

#include <limits>

#include "tune/search/guided_strategy.hpp"

namespace kiln::detail::search {

/// Decides whose turn it is. The plain search gets a turn after each round of the guided one. The guided
/// search waits ever longer once the plain one has beaten its first round, or when it finds nothing better.
class TurnTaking {
 public:
  /// Whether the next turn is the guided search's.
  bool next_is_guided() {
    if (waited_ < wait()) {
      ++waited_;
      return false;
    }
    waited_ = 0;
    if (is_in_doubt()) wait_in_doubt_ *= 2;
    ++turns_;
    ++fruitless_turns_;
    return true;
  }

  void note_plain(double seconds) { plain_best_ = std::min(plain_best_, seconds); }

  void note_guided(double seconds) {
    if (seconds * least_gain < std::min(guided_best_, plain_best_)) fruitless_turns_ = 0;
    guided_best_ = std::min(guided_best_, seconds);
    if (guided_results_++ < round) first_round_best_ = guided_best_;
  }

 private:
  static constexpr std::size_t round = 5;
  static constexpr std::size_t patience = 3 * round;
  static constexpr double least_gain = 1.02;
  static constexpr double none = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool is_in_doubt() const {
    return plain_best_ < first_round_best_ || fruitless_turns_ >= patience;
  }

  [[nodiscard]] std::size_t wait() const {
    if (is_in_doubt()) return wait_in_doubt_;
    return turns_ > 0 && turns_ % round == 0 ? 1 : 0;
  }

  double plain_best_ = none;
  double guided_best_ = none;
  double first_round_best_ = none;
  std::size_t guided_results_ = 0;
  std::size_t turns_ = 0;  // These two count the guided search's.
  std::size_t fruitless_turns_ = 0;
  std::size_t wait_in_doubt_ = 2;
  std::size_t waited_ = 0;
};

/// The plain search hears nothing of the guided one's points until it asks for them itself, so it takes the
/// same steps as with no priors. The worst that priors can do is to delay it by the guided search's turns.
class DefaultStrategy final : public SearchStrategy {
  enum class Asker : std::uint8_t { driver, plain, guided };

  struct Note {
    Asker asker = Asker::driver;
    bool is_for_plain = true;
    std::optional<double> seconds{};
  };

  void reset() override {
    is_guided_ = std::ranges::any_of(priors(), has_time);
    plain_.start(domain(), seed());
    if (is_guided_) guided_.start(domain(), random().bits(), priors());
    points_ = PointTable(domain().axes().size());
    notes_.clear();
    turns_ = {};
  }

  void learn(const SearchPoint& point, double seconds) override {
    Note& note = note_of(point);
    note.seconds = seconds;
    if (note.is_for_plain) plain_.tell(point, seconds);
    if (is_guided_) guided_.tell(point, seconds);
    if (note.asker == Asker::plain) turns_.note_plain(seconds);
    if (note.asker == Asker::guided) turns_.note_guided(seconds);
  }

  std::optional<SearchPoint> propose() override {
    // Those that the driver has reserved since the last call are at the back.
    auto reserved = pending().end();
    while (reserved != pending().begin() && !points_.find(reserved[-1])) --reserved;
    for (; reserved != pending().end(); ++reserved) {
      note_of(*reserved);
      plain_.reserve(*reserved);
      if (is_guided_) guided_.reserve(*reserved);
    }
    return is_guided_ && turns_.next_is_guided() ? ask_guided() : ask_plain();
  }

  std::optional<SearchPoint> ask_guided() {
    std::optional<SearchPoint> point = guided_.ask();
    if (point) note_of(*point) = {Asker::guided, false};
    return point;
  }

  // What the guided search has already asked for costs no turn.
  std::optional<SearchPoint> ask_plain() {
    while (std::optional<SearchPoint> point = plain_.ask()) {
      Note& note = note_of(*point);
      note.is_for_plain = true;
      if (note.seconds) plain_.tell(*point, *note.seconds);
      if (note.asker == Asker::guided) continue;
      note.asker = Asker::plain;
      if (is_guided_) guided_.reserve(*point);
      return point;
    }
    return std::nullopt;
  }

  Note& note_of(const SearchPoint& point) {
    if (const auto index = points_.find(point)) return notes_[*index];
    points_.add(point);
    return notes_.emplace_back();
  }

  BayesianStrategy plain_;
  GuidedStrategy guided_;
  bool is_guided_ = false;
  TurnTaking turns_;
  PointTable points_{0};
  std::vector<Note> notes_;  // One for each of those points.
};

}  // namespace kiln::detail::search
