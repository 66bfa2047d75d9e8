// The subcommand `kiln tune`.
#include <kiln/registry/tune_algorithm.hpp>

#include <charconv>
#include <sstream>

#include "cli/command.hpp"
#include "cli/json.hpp"
#include "cli/priors.hpp"
#include "cli/tune_problem.hpp"
#include "registry/algorithms.hpp"
#include "runtime/text.hpp"

namespace kiln::cli {
namespace {

using detail::join;
using detail::algo::RegisteredAlgorithm;

constexpr std::size_t largest_size = std::size_t{1} << 30U;

/// A size that fits the caches, and one that does not.
std::vector<std::size_t> usual_sizes(const Device& device) {
  const bool is_gpu = device.target().kind == DeviceKind::gpu;
  const std::size_t room = std::bit_floor(device.limits().allocation / 16);
  return {std::size_t{1} << (is_gpu ? 20U : 18U), std::min(std::size_t{1} << (is_gpu ? 27U : 24U), room)};
}

/// The sizes in a text such as "64x32", which must have as many as `usual`.
ProblemShape parse_shape(const std::string& text, const ProblemShape& usual) {
  std::vector<std::size_t> sizes;
  std::istringstream parts(text + 'x');
  bool is_valid = true;
  for (std::string part; std::getline(parts, part, 'x');) {
    const char* const end = part.data() + part.size();
    const bool is_number = std::from_chars(part.data(), end, sizes.emplace_back()).ptr == end;
    is_valid = is_valid && is_number && sizes.back() >= 1 && sizes.back() <= largest_size;
  }
  if (is_valid && sizes.size() == usual.sizes().size()) return ProblemShape(sizes);
  std::string example = usual.to_string();
  std::erase(example, ' ');
  throw UsageError(join("--shape is '", text, "'; write it as in ", example, ", with sizes from 1 to 2^30"));
}

struct AlgorithmSearch {
  const RegisteredAlgorithm* algorithm;
  ProblemShape shape;
};

/// A record that cannot be written stays in memory, which would end with this process.
void require_stored(const Queue& queue, const Records& records, const std::string& name,
                    const ProblemShape& shape, const Configuration& winner) {
  const auto found = Records().find(queue, name, shape);
  if (found && found->match() == Match::exact && found->configuration() == winner) return;
  std::string message = join("could not store the winner, ", winner.to_string());
  for (const std::string& problem : records.problems()) message += ": " + problem;
  throw Error(message);
}

class Tune final : public Command {
  std::vector<Argument> arguments() override {
    return {
        {"ALGORITHM", &names_,
         join(detail::algo::registered_names(), "; unless given, all that take --size")},
        {"--size", &size_, "The elements of arrays, rounded down to a power of two; else two usual sizes"},
        {"--shape", &shape_, "MxNxK for gemm, or the length for fft"},
        {"--type", &type_, "The element type for gemm or fft"},
        {"--trials", &request_.trials, "The most configurations to try in each search"},
        {"--progress", &request_.progress, "Report each trial on standard error"},
        prior_argument(request_.priors),
        {"--problem", &request_.problem,
         "A T1 file to tune in place of algorithms; the options below serve it"},
        {"--count", &count_, "Only print the number of valid configurations"},
        {"--seconds", &request_.seconds, "Start no trial after this long"},
        {"--strategy", &request_.strategy, "default, random or exhaustive, in place of the file's Search"},
        {"--seed", &request_.seed, "For the strategy's random choices"},
        {"--tolerance", &request_.tolerance, "The relative error allowed in floating results"},
        {"--no-poison", &request_.no_poison, "Check candidates only on the problem's own data"},
        {"--workers", &request_.workers, "Candidates to build at once; by default one for each core"},
        {"--build-seconds", &request_.build_seconds, "The time limit for a build"},
        {"--run-seconds", &request_.run_seconds, "The time limit for a run"},
        {"--journal", &request_.journal, "Keep the journal in this file, for kiln report"},
        {"--output,-o", &request_.output, "The T4 file to write, or with --init the problem"},
        {"--header", &request_.header, "The header to write the winner's macros to"},
        {"--init", &init_, "Write a first T1 file for a kernel of this OpenCL C file"},
        {"--kernel", &kernel_, "That kernel's name, if the file has several"}};
  }

  void run(std::ostream& out, bool json) override {
    const bool has_problem = !request_.problem.empty();
    const bool has_algorithms = !names_.empty() || size_ != 0 || !shape_.empty() || type_ != "float";
    if (int{has_problem} + int{has_algorithms} + int{!init_.empty()} > 1)
      throw UsageError("give only one of --problem, --init, and algorithms with their sizes");
    if (init_.empty() && !kernel_.empty())
      throw UsageError("--kernel is for --init; a problem has its KernelName");
    if (has_problem && count_) {
      out << count_problem(request_.problem) << '\n';
      return;
    }
    if (has_problem) return tune_problem(request_, out, json);

    ProblemRequest allowed;
    if (init_.empty()) {
      allowed.trials = request_.trials;
      allowed.progress = request_.progress;
      allowed.priors = request_.priors;
    } else {
      allowed.output = request_.output;
    }
    if (count_ || request_ != allowed)
      throw UsageError("one of these options is only for --problem; give a problem, or see kiln tune --help");
    if (!init_.empty()) return write_first_problem(init_, kernel_, request_.output, out, json);
    tune_algorithms(out, json);
  }

  void tune_algorithms(std::ostream& out, bool json) const {
    check_arguments();
    if (default_records_folder().empty())
      throw UsageError("there is no folder to keep records in; set KILN_CACHE_DIR");

    const Device device = default_device();
    const std::vector<Prior> priors = read_priors(request_.priors);
    Json winners = Json::array();
    for (const auto& [algorithm, shape] : searches(device)) {
      AlgorithmTuneOptions options{.progress = request_.progress, .priors = priors};
      if (algorithm->has_own_shape()) options.type = type_;
      if (request_.trials != 0) options.trials = request_.trials;
      const Queue queue(device);
      const Records records;
      use_records(queue, records);
      const Finalist winner = tune_algorithm(queue, algorithm->name, shape, options).finalists().front();
      require_stored(queue, records, algorithm->record_for(type_), shape, winner.configuration);
      if (json) {
        winners.push_back({{"algorithm", algorithm->name},
                           {"shape", std::vector(shape.sizes().begin(), shape.sizes().end())},
                           {"seconds", winner.median},
                           {"configuration", settings_json(winner.configuration)}});
      } else {
        out << algorithm->name << " of " << shape.to_string() << ": " << winner.configuration.to_string()
            << ", " << duration_text(winner.median) << std::endl;
      }
    }
    if (json) print_json(out, {{"winners", winners}});
  }

  void check_arguments() const {
    const auto shaped = std::ranges::count_if(names_, [](const std::string& name) {
      return detail::algo::registered_algorithm(name).has_own_shape();
    });
    if (size_ != 0 && (size_ < 4096 || size_ > largest_size))
      throw UsageError(join("--size must be from 4096 to 2^30, but is ", size_));
    if (size_ != 0 && shaped != 0 && shaped == std::ssize(names_))
      throw UsageError("gemm and fft take --shape, not --size");
    if (shaped == 0 && (!shape_.empty() || type_ != "float"))
      throw UsageError("--shape and --type are for gemm and fft; name one of them, or give --size");
  }

  [[nodiscard]] std::vector<AlgorithmSearch> searches(const Device& device) const {
    std::vector<AlgorithmSearch> chosen;
    const auto sizes = size_ != 0 ? std::vector{std::bit_floor<std::size_t>(size_)} : usual_sizes(device);
    for (const std::string& name : names_) {
      const RegisteredAlgorithm& algorithm = detail::algo::registered_algorithm(name);
      if (algorithm.has_own_shape()) {
        const ProblemShape& usual =
            device.target().kind == DeviceKind::gpu ? algorithm.usual_on_gpu : algorithm.usual_elsewhere;
        chosen.push_back({&algorithm, shape_.empty() ? usual : parse_shape(shape_, usual)});
      } else {
        for (const std::size_t size : sizes) chosen.push_back({&algorithm, {size}});
      }
    }
    if (!names_.empty()) return chosen;
    for (const std::size_t size : sizes) {
      for (const RegisteredAlgorithm& algorithm : detail::algo::registered_algorithms()) {
        if (!algorithm.has_own_shape()) chosen.push_back({&algorithm, {size}});
      }
    }
    return chosen;
  }

  std::vector<std::string> names_;
  std::uint64_t size_ = 0;
  std::string shape_;
  std::string type_ = "float";
  ProblemRequest request_;
  bool count_ = false;
  std::string init_;
  std::string kernel_;
};

const Add<Tune> tune_command(
    "tune", "Tune the library's algorithms, or the kernel of a T1 problem, for the default device");

}  // namespace
}  // namespace kiln::cli
