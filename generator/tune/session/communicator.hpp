// Exchanges messages among the processes of a search, of which there may be just one.
#pragma once

#include <kiln/tune/team.hpp>

#include "io/text.hpp"
#include "tune/workers/wire.hpp"

#include <string>
#include <vector>

namespace kiln::detail::tuning {

class Communicator {
 public:
  explicit Communicator(TuneTeam* team) : team_(team) {}

  [[nodiscard]] std::size_t rank() const { return team_ ? team_->rank() : 0; }
  /// Known after the first `gather`.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// The messages of all ranks. Throws if another has abandoned the search.
  template <class Message>
  std::vector<Message> gather(const Message& own) {
    if (!team_) return {own};
    is_in_step_ = false;
    std::vector<Message> all;
    for (const std::string& bytes : team_->all_gather(success + Wire::encode(own))) {
      if (bytes.empty()) {
        throw UsageError("tune: the team's all_gather gave no message for rank " +
                         std::to_string(all.size()) + "; it must return every rank's message unchanged");
      }
      if (!bytes.starts_with(success)) {
        throw Error(join("tune: rank ", all.size(), " of the team failed: ", bytes.substr(1)));
      }
      all.push_back(Wire::decode<Message>(std::string_view(bytes).substr(1)));
    }
    is_in_step_ = true;
    size_ = all.size();
    return all;
  }

  /// Tells the others at their next `gather`, where they would otherwise wait for ever.
  void abandon(const std::string& cause) {
    if (team_ && is_in_step_) team_->all_gather(failure + cause);
  }

 private:
  static constexpr char success = '+';
  static constexpr char failure = '!';

  TuneTeam* team_;
  std::size_t size_ = 1;
  bool is_in_step_ = true;
};

}  // namespace kiln::detail::tuning
