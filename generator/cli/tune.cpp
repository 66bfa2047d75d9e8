#include <kiln/tune/records.hpp>

#include <algorithm>
#include <bit>
#include <sstream>
#include <utility>

#include "cli/algorithm_searches.hpp"
#include "cli/command.hpp"
#include "cli/figures.hpp"
#include "runtime/text.hpp"

namespace kiln::cli {
namespace {

using detail::join;

std::vector<AlgorithmSearch> searches_named(const std::vector<std::string>& names) {
  const std::vector<AlgorithmSearch> all = algorithm_searches();
  std::vector<AlgorithmSearch> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &AlgorithmSearch::name);
    if (found == all.end()) {
      std::string known;
      for (const AlgorithmSearch& search : all) known += join(known.empty() ? "" : ", ", search.name);
      throw UsageError(join("there is no algorithm '", name, "' to tune; the names are ", known));
    }
    chosen.push_back(*found);
  }
  return names.empty() ? all : chosen;
}

/// A size that fits the caches, and one that does not.
std::vector<std::size_t> usual_sizes(const Device& device) {
  const bool is_gpu = device.target().kind == DeviceKind::gpu;
  const std::size_t room = std::bit_floor(device.limits().allocation / 16);
  return {std::size_t{1} << (is_gpu ? 20U : 18U), std::min(std::size_t{1} << (is_gpu ? 27U : 24U), room)};
}

void print_winner(std::ostream& out, bool json, std::string_view name, std::size_t size,
                  const TuneResult& best) {
  const Finalist& winner = best.finalists().front();
  if (!json) {
    out << name << " of " << size << " elements: " << winner.configuration.to_string() << ", "
        << duration_text(winner.median) << std::endl;
    return;
  }
  out << R"({"algorithm": ")" << name << R"(", "size": )" << size << R"(, "seconds": )"
      << exact_text(winner.median) << R"(, "configuration": {)";
  const char* separator = "";
  for (const Configuration::Setting& setting : winner.configuration.settings())
    out << std::exchange(separator, ", ") << '"' << setting.name << "\": " << setting.value;
  out << "}}";
}

class TuneAlgorithms final : public Command {
  std::vector<Argument> arguments() override {
    return {
        {"ALGORITHM", &names_, "elementwise, stencil, transpose, reduce, scan or sort; all unless given"},
        {"--size", &size_, "The elements to tune for, rounded down to a power of two; else two usual sizes"},
        {"--trials", &trials_, "The most configurations to try in each search; all unless given"},
        {"--progress", &progress_, "Report each trial on standard error"}};
  }

  void run(std::ostream& out, bool json) override {
    const std::vector<AlgorithmSearch> searches = searches_named(names_);
    if (size_ != 0 && (size_ < 4096 || size_ > std::uint64_t{1} << 30U))
      throw UsageError(join("--size must be from 4096 to 2^30, but is ", size_));
    if (default_records_folder().empty())
      throw UsageError("there is no folder to keep records in; set KILN_CACHE_DIR");
    TuneOptions options{.progress = progress_};
    if (trials_ != 0) options.trials = trials_;

    const Device device = default_device();
    const Records records;
    std::ostringstream winners;
    for (const AlgorithmSearch& search : searches) {
      for (const std::size_t size : size_ != 0 ? std::vector{std::bit_floor(size_)} : usual_sizes(device)) {
        const Queue queue(device);
        const TuneResult best = search.run(queue, size, options);
        records.store(queue, search.record_name, {size}, best);
        require_stored(queue, search.record_name, size, best, records);
        if (winners.tellp() != 0) winners << ", ";
        print_winner(json ? winners : out, json, search.name, size, best);
      }
    }
    if (json) out << R"({"winners": [)" << winners.str() << "]}\n";
  }

  /// `store` falls back on memory, which would end with this process.
  static void require_stored(const Queue& queue, std::string_view name, std::size_t size,
                             const TuneResult& best, const Records& records) {
    const Configuration& winner = best.winner().configuration;
    const auto found = Records().find(queue, name, {size});
    if (found && found->match() == Match::exact && found->configuration() == winner) return;
    std::string message = join("could not store the winner, ", winner.to_string());
    for (const std::string& problem : records.problems()) message += ": " + problem;
    throw Error(message);
  }

  std::vector<std::string> names_;
  std::size_t size_ = 0;
  std::uint64_t trials_ = 0;
  bool progress_ = false;
};

const Add<TuneAlgorithms> tune_command("tune", "Tune the library's algorithms for the default device");

}  // namespace
}  // namespace kiln::cli
