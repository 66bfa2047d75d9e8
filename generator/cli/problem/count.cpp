// Counts the valid configurations of a problem without visiting each.
#include <algorithm>
#include <unordered_map>

#include "cli/problem/space.hpp"

namespace kiln::cli {

/// Gives the parameters their values one after another, and tests each condition as soon as it has all of its
/// own. The number of ways to go on depends only on the values that later conditions read, so it is
/// remembered for those. That makes independent groups, and chains of conditions, cost a sum and not a
/// product.
class ProblemSpace::Counter {
 public:
  explicit Counter(const ProblemSpace& space) : space_(space), positions_(space.parameters_.size(), 0) {
    for (const python::Expression& condition : space.conditions_) {
      for (const std::size_t parameter : condition.variables()) level_of(parameter);
    }
    for (std::size_t parameter = 0; parameter < positions_.size(); ++parameter) level_of(parameter);

    std::vector<std::size_t> last_read(levels_.size());  // For each level, the last that reads its value.
    for (const python::Expression& condition : space.conditions_) {
      std::size_t last = 0;
      for (const std::size_t parameter : condition.variables()) last = std::max(last, level_of(parameter));
      levels_[last].conditions.push_back(&condition);
      for (const std::size_t parameter : condition.variables())
        last_read[level_of(parameter)] = std::max(last_read[level_of(parameter)], last);
    }
    for (std::size_t level = 1; level < levels_.size(); ++level) {
      for (std::size_t earlier = 0; earlier < level; ++earlier) {
        if (last_read[earlier] >= level) levels_[level].context.push_back(levels_[earlier].parameter);
      }
      levels_[level].may_recur = levels_[level].context.size() <= levels_[level - 1].context.size();
    }
  }

  std::uint64_t count_from(std::size_t depth) {
    if (depth == levels_.size()) return 1;
    Level& level = levels_[depth];
    if (!level.may_recur) return count_each_value(depth);
    std::u16string key;
    for (const std::size_t parameter : level.context) key += positions_[parameter];
    space_.take_steps(key.size() + 1);
    if (const auto known = level.counts.find(key); known != level.counts.end()) return known->second;
    const std::uint64_t count = count_each_value(depth);
    if (remembered_++ < most_remembered) level.counts.emplace(std::move(key), count);
    return count;
  }

 private:
  static constexpr std::size_t most_remembered = 1 << 19;

  struct Level {
    std::size_t parameter = 0;
    std::vector<const python::Expression*> conditions{};
    std::vector<std::size_t> context{};  ///< The earlier parameters that this level or a later one reads.
    bool may_recur = false;              ///< Whether the context has just lost a parameter.
    std::unordered_map<std::u16string, std::uint64_t> counts{};
  };

  /// Adds the level if there is none.
  std::size_t level_of(std::size_t parameter) {
    const auto level =
        static_cast<std::size_t>(std::ranges::find(levels_, parameter, &Level::parameter) - levels_.begin());
    if (level == levels_.size()) levels_.push_back({parameter});
    return level;
  }

  std::uint64_t count_each_value(std::size_t depth) {
    const Level& level = levels_[depth];
    const std::size_t values = space_.parameters_[level.parameter].values.size();
    const auto read = [&](std::size_t parameter) {
      return space_.parameters_[parameter].values[positions_[parameter]];
    };
    space_.take_steps(values);
    std::uint64_t total = 0;
    for (std::size_t position = 0; position < values; ++position) {
      positions_[level.parameter] = static_cast<char16_t>(position);
      std::string failure;
      const auto holds = [&](const python::Expression* condition) {
        return space_.satisfies(*condition, read, failure);
      };
      const std::uint64_t count = std::ranges::all_of(level.conditions, holds) ? count_from(depth + 1) : 0;
      if (count != 0 && !failure.empty()) throw Error(failure);
      total += count;
      if (total < count) throw Error("it has 2^64 valid configurations or more, which is too many to count");
    }
    return total;
  }

  const ProblemSpace& space_;
  std::u16string positions_;  // Of each parameter's present value.
  std::vector<Level> levels_;
  std::size_t remembered_ = 0;
};

std::uint64_t ProblemSpace::count() const {
  const std::uint64_t count = Counter(*this).count_from(0);
  note_progress();
  return count;
}

}  // namespace kiln::cli
