// All that the linear algebra asks of MPI: sums, halo exchanges, and errors that reach every rank.
#pragma once

#include <kiln/linalg/linear_operator.hpp>

#include <mpi.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <exception>
#include <numeric>
#include <string>
#include <vector>

namespace kiln {

/// A collective call has failed on some rank, and throws this on all, with the first such rank's message.
/// Where it failed, the original is nested in it, for `std::rethrow_if_nested`. The ranks are still in step.
class RankError : public Error {
 public:
  /// For Kiln's own layers.
  RankError(MPI_Comm communicator, int rank, const std::string& message)
      : Error("on rank " + std::to_string(rank) + ": " + message), communicator_(communicator), rank_(rank) {}

  [[nodiscard]] int rank() const noexcept { return rank_; }  ///< The first rank that failed.
  [[nodiscard]] MPI_Comm communicator() const noexcept { return communicator_; }  ///< Whose ranks all throw.

 private:
  MPI_Comm communicator_;
  int rank_;
};

namespace detail::linalg {

inline void check_mpi(int code) {
  if (code != MPI_SUCCESS) throw Error("a call to MPI failed with code " + std::to_string(code));
}

/// Every communication starts with the same small reduction, which counts the ranks that have failed. So a
/// rank that fails need not know what the others do next: it joins that reduction, and all throw.
class MpiRanks final : public Ranks {
 public:
  explicit MpiRanks(MPI_Comm communicator) : communicator_(communicator) {
    int is_initialized = 0;
    MPI_Initialized(&is_initialized);
    if (is_initialized == 0)
      throw UsageError("a distributed matrix or operator needs MPI; call MPI_Init first");
    check_mpi(MPI_Comm_rank(communicator, &rank_));
    check_mpi(MPI_Comm_size(communicator, &size_));
  }

  [[nodiscard]] int rank() const override { return rank_; }

  void sum(std::span<double> values) const override {
    if (values.size() < Heading().size()) return agree(values);
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_DOUBLE, MPI_SUM,
                            agreed()));
  }

  void together(FunctionRef<void()> work) const override {
    try {
      work();
    } catch (const RankError& error) {
      if (error.communicator() == communicator_) throw;  // All know of it.
      announce(error.what());
    } catch (const std::exception& error) {
      announce(error.what());
    } catch (...) {
      announce("an exception that is no std::exception");
    }
    agree({});
  }

  /// The communicator, for one call, once no rank has failed. Nothing may throw between the two.
  [[nodiscard]] MPI_Comm agreed() const {
    agree({});
    return communicator_;
  }

  /// The first row of each rank, and then the number of all rows.
  [[nodiscard]] std::vector<std::int64_t> first_rows(std::size_t own_rows) const {
    const auto mine = static_cast<std::int64_t>(own_rows);
    std::vector<std::int64_t> firsts(static_cast<std::size_t>(size_) + 1);
    check_mpi(MPI_Allgather(&mine, 1, MPI_INT64_T, &firsts[1], 1, MPI_INT64_T, agreed()));
    std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
    return firsts;
  }

 private:
  using Heading = std::array<double, 8>;  // A few sums ride along before the count of failures.

  void reduce(Heading& heading) const {
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, heading.data(), static_cast<int>(heading.size()), MPI_DOUBLE,
                            MPI_SUM, communicator_));
  }

  void agree(std::span<double> values) const {
    Heading heading{};
    std::ranges::copy(values, heading.begin());
    reduce(heading);
    if (heading.back() != 0) throw first_failure(nullptr);
    std::copy_n(heading.begin(), values.size(), values.begin());
  }

  [[noreturn]] void announce(const char* message) const {
    Heading heading{};
    heading.back() = 1;
    reduce(heading);
    std::throw_with_nested(first_failure(message));
  }

  /// `message` is null on a rank that has not failed.
  [[nodiscard]] RankError first_failure(const char* message) const {
    int first = message != nullptr ? rank_ : size_;
    check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator_));
    std::array<char, 4096> text{};
    if (first == rank_) std::string_view(message).copy(text.data(), text.size() - 1);
    check_mpi(MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, first, communicator_));
    return {communicator_, first, text.data()};
  }

  MPI_Comm communicator_;
  int rank_ = 0;
  int size_ = 1;
};

/// Sends each rank the elements of a vector that it needs from the others: its halo.
class HaloExchange {
 public:
  /// `firsts` are the ranks' first rows, and `halo` the rising numbers of the elements that this rank needs.
  HaloExchange(const MpiRanks& ranks, const std::vector<std::int64_t>& firsts,
               const std::vector<std::int64_t>& halo)
      : ranks_(ranks) {
    const std::size_t count = firsts.size() - 1;
    std::vector<int> in_sizes(count), out_sizes(count);
    std::vector<std::uint32_t> needed;
    needed.reserve(halo.size());
    for (const std::int64_t element : halo) {
      const auto first = std::ranges::upper_bound(firsts, element) - 1;
      ++in_sizes[static_cast<std::size_t>(first - firsts.begin())];
      needed.push_back(static_cast<std::uint32_t>(element - *first));
    }
    check_mpi(MPI_Alltoall(in_sizes.data(), 1, MPI_INT, out_sizes.data(), 1, MPI_INT, ranks.agreed()));
    const std::vector<int> in_starts = list_messages(in_sizes, incoming_),
                           out_starts = list_messages(out_sizes, outgoing_);
    wanted_.resize(static_cast<std::size_t>(out_starts.back()));
    check_mpi(MPI_Alltoallv(needed.data(), in_sizes.data(), in_starts.data(), MPI_UINT32_T, wanted_.data(),
                            out_sizes.data(), out_starts.data(), MPI_UINT32_T, ranks.agreed()));
    check_mpi(MPI_Comm_dup(ranks.agreed(), &channel_));
  }
  HaloExchange(const HaloExchange&) = delete;
  HaloExchange& operator=(const HaloExchange&) = delete;
  ~HaloExchange() {
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    if (is_finalized == 0) MPI_Comm_free(&channel_);
  }

  /// This rank's elements that the others need, in the order in which `run` sends them.
  [[nodiscard]] const std::vector<std::uint32_t>& wanted() const { return wanted_; }

  template <SolverNumber T>
  void run(const T* out, T* in) const {
    MPI_Datatype type = std::floating_point<T>
                            ? (sizeof(T) == 4 ? MPI_FLOAT : MPI_DOUBLE)
                            : (sizeof(T) == 8 ? MPI_C_FLOAT_COMPLEX : MPI_C_DOUBLE_COMPLEX);
    std::vector<MPI_Request> requests(incoming_.size() + outgoing_.size());
    static_cast<void>(ranks_.agreed());
    MPI_Request* request = requests.data();
    for (const Message& each : incoming_)
      check_mpi(MPI_Irecv(in + each.start, each.size, type, each.rank, 0, channel_, request++));
    for (const Message& each : outgoing_)
      check_mpi(MPI_Isend(out + each.start, each.size, type, each.rank, 0, channel_, request++));
    check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  }

 private:
  struct Message {
    int rank, start, size;
  };

  /// Lists the messages that are not empty. Returns where each rank's starts, and then the total.
  static std::vector<int> list_messages(const std::vector<int>& sizes, std::vector<Message>& messages) {
    std::vector<int> starts{0};
    for (const int size : sizes) {
      if (size > INT_MAX - starts.back())
        throw LimitError(
            "a halo has 2^31 elements or more; renumber the rows, so that fewer entries join ranks");
      if (size != 0) messages.push_back({static_cast<int>(starts.size()) - 1, starts.back(), size});
      starts.push_back(starts.back() + size);
    }
    return starts;
  }

  const MpiRanks& ranks_;
  std::vector<Message> incoming_, outgoing_;
  std::vector<std::uint32_t> wanted_;
  MPI_Comm channel_ = MPI_COMM_NULL;  // A copy, so that no receive of the caller's can match these messages.
};

}  // namespace detail::linalg
}  // namespace kiln
