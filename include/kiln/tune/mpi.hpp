// Tuning over the ranks of an MPI program, which must include this header and link Kiln's `mpi` target.
#pragma once

#include <kiln/ir/error.hpp>
#include <kiln/tune/team.hpp>

#include <mpi.h>

#include <chrono>
#include <cstddef>
#include <string>
#include <thread>
#include <vector>

namespace kiln {

/// The ranks of a communicator, as a `TuneOptions::team`. MPI is called only on the thread that calls `tune`.
class MpiTeam final : public TuneTeam {
 public:
  /// The caller initializes MPI, and keeps the communicator alive. Throws a `UsageError` before `MPI_Init`.
  explicit MpiTeam(MPI_Comm communicator = MPI_COMM_WORLD) : communicator_(communicator) {
    int is_initialized = 0;
    MPI_Initialized(&is_initialized);
    if (is_initialized == 0) throw UsageError("MpiTeam needs MPI; call MPI_Init first");
    check(MPI_Comm_rank(communicator, &rank_));
    check(MPI_Comm_size(communicator, &size_));
  }

  [[nodiscard]] int rank() const override { return rank_; }

  std::vector<std::string> all_gather(const std::string& message) override {
    const int length = static_cast<int>(message.size());
    std::vector<int> lengths(size_);
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Iallgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, communicator_, &request));
    // MPI waits by spinning, which would take a core from the ranks that still build and time.
    for (int is_done = 0; check(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE)), is_done == 0;)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));

    std::vector<int> starts{0};
    for (const int each : lengths) starts.push_back(starts.back() + each);
    std::string all(starts.back(), '\0');
    check(MPI_Allgatherv(message.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(),
                         MPI_CHAR, communicator_));
    std::vector<std::string> messages(size_);
    for (std::size_t i = 0; i < messages.size(); ++i) messages[i] = all.substr(starts[i], lengths[i]);
    return messages;
  }

 private:
  static void check(int code) {
    if (code != MPI_SUCCESS) throw Error("tune: a call to MPI failed with code " + std::to_string(code));
  }

  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace kiln
