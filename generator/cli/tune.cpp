#include <kiln/tune/records.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <sstream>

#include "cli/algorithm_searches.hpp"
#include "cli/command.hpp"
#include "cli/json.hpp"
#include "runtime/text.hpp"

namespace kiln::cli {
namespace {

using detail::join;

constexpr std::string_view algorithm_names =
    "elementwise, stencil, transpose, reduce, rows, columns, histogram, scan, copy_if, sort, merge_sort, "
    "gemm or fft";
constexpr std::size_t largest_size = std::size_t{1} << 30U;

/// A size that fits the caches, and one that does not.
std::vector<std::size_t> usual_sizes(const Device& device) {
  const bool is_gpu = device.target().kind == DeviceKind::gpu;
  const std::size_t room = std::bit_floor(device.limits().allocation / 16);
  return {std::size_t{1} << (is_gpu ? 20U : 18U), std::min(std::size_t{1} << (is_gpu ? 27U : 24U), room)};
}

/// The sizes in a text such as "64x32", which must have as many as `example`.
std::vector<std::size_t> parse_shape(const std::string& text, std::string_view example) {
  std::vector<std::size_t> sizes;
  std::istringstream parts(text + 'x');
  bool is_valid = true;
  for (std::string part; std::getline(parts, part, 'x');) {
    const char* const end = part.data() + part.size();
    const bool is_number = std::from_chars(part.data(), end, sizes.emplace_back()).ptr == end;
    is_valid = is_valid && is_number && sizes.back() >= 1 && sizes.back() <= largest_size;
  }
  if (!is_valid || std::ssize(sizes) != std::ranges::count(example, 'x') + 1)
    throw UsageError(
        join("--shape is '", text, "'; write it as in ", example, ", with sizes from 1 to 2^30"));
  return sizes;
}

Json winner_json(const AlgorithmSearch& search, const Finalist& winner) {
  return {{"algorithm", search.name},
          {"shape", std::vector(search.shape.sizes().begin(), search.shape.sizes().end())},
          {"seconds", winner.median},
          {"configuration", settings_json(winner.configuration)}};
}

/// `store` falls back on memory, which would end with this process.
void store_winner(const Queue& queue, const AlgorithmSearch& search, const TuneResult& best) {
  const Records records;
  records.store(queue, search.record_name, search.shape, best);
  const Configuration& winner = best.winner().configuration;
  const auto found = Records().find(queue, search.record_name, search.shape);
  if (found && found->match() == Match::exact && found->configuration() == winner) return;
  std::string message = join("could not store the winner, ", winner.to_string());
  for (const std::string& problem : records.problems()) message += ": " + problem;
  throw Error(message);
}

class TuneAlgorithms final : public Command {
  std::vector<Argument> arguments() override {
    return {
        {"ALGORITHM", &names_, join(algorithm_names, "; all but the last two unless given")},
        {"--size", &size_, "The elements of arrays, rounded down to a power of two; else two usual sizes"},
        {"--shape", &shape_, "MxNxK for gemm, or the length for fft"},
        {"--type", &type_, "The element type for gemm or fft"},
        {"--trials", &trials_, "The most configurations to try in each search"},
        {"--progress", &progress_, "Report each trial on standard error"}};
  }

  void run(std::ostream& out, bool json) override {
    check_arguments();
    if (default_records_folder().empty())
      throw UsageError("there is no folder to keep records in; set KILN_CACHE_DIR");
    TuneOptions options{.progress = progress_};
    if (trials_ != 0) options.trials = trials_;

    const Device device = default_device();
    Json winners = Json::array();
    for (const AlgorithmSearch& search : searches(device)) {
      const Queue queue(device);
      const TuneResult best = search.run(queue, options);
      store_winner(queue, search, best);
      const Finalist& winner = best.finalists().front();
      if (json) {
        winners.push_back(winner_json(search, winner));
      } else {
        out << search.name << " of " << search.shape.to_string() << ": " << winner.configuration.to_string()
            << ", " << duration_text(winner.median) << std::endl;
      }
    }
    if (json) print_json(out, {{"winners", winners}});
  }

  void check_arguments() const {
    const auto shaped = std::ranges::count(names_, "gemm") + std::ranges::count(names_, "fft");
    if (size_ != 0 && (size_ < 4096 || size_ > largest_size))
      throw UsageError(join("--size must be from 4096 to 2^30, but is ", size_));
    if (size_ != 0 && shaped != 0 && shaped == std::ssize(names_))
      throw UsageError("gemm and fft take --shape, not --size");
    if (shaped == 0 && (!shape_.empty() || type_ != "float"))
      throw UsageError("--shape and --type are for gemm and fft; name one of them, or give --size");
  }

  [[nodiscard]] std::vector<AlgorithmSearch> searches(const Device& device) const {
    std::vector<AlgorithmSearch> of_arrays;
    for (const std::size_t size : size_ != 0 ? std::vector{std::bit_floor(size_)} : usual_sizes(device)) {
      std::ranges::move(statement_searches(size), std::back_inserter(of_arrays));
      std::ranges::move(primitive_searches(size), std::back_inserter(of_arrays));
    }
    if (names_.empty()) return of_arrays;

    const auto shape_or = [&](const char* usual) {
      return parse_shape(shape_.empty() ? usual : shape_, usual);
    };
    std::vector<AlgorithmSearch> chosen;
    for (const std::string& name : names_) {
      if (name == "gemm") {
        const auto sizes =
            shape_or(device.target().kind == DeviceKind::gpu ? "4096x4096x4096" : "1024x1024x1024");
        chosen.push_back(gemm_search(device, type_, sizes[0], sizes[1], sizes[2]));
      } else if (name == "fft") {
        chosen.push_back(fft_search(type_, shape_or("1024")[0]));
      } else if (std::ranges::count(of_arrays, name, &AlgorithmSearch::name) != 0) {
        std::ranges::copy_if(of_arrays, std::back_inserter(chosen),
                             [&](const AlgorithmSearch& search) { return search.name == name; });
      } else {
        throw UsageError(join("there is no algorithm '", name, "' to tune; the names are ", algorithm_names));
      }
    }
    return chosen;
  }

  std::vector<std::string> names_;
  std::size_t size_ = 0;
  std::string shape_;
  std::string type_ = "float";
  std::uint64_t trials_ = 0;
  bool progress_ = false;
};

const Add<TuneAlgorithms> tune_command("tune", "Tune the library's algorithms for the default device");

}  // namespace
}  // namespace kiln::cli
