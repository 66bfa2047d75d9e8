#include "bench.hpp"

#include <algorithm>
#include <chrono>
#include <limits>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <utility>

namespace bench {

Result Result::at_least(double least) const {
  Result result = *this;
  std::ostringstream words;
  words << "ratio >= " << least;
  result.target = words.str();
  result.met = peer_seconds >= least * seconds;
  return result;
}

Add::Add(const std::string& name, Function measure, Devices devices) {
  require(benchmarks().emplace(name, Benchmark{std::move(measure), devices}).second,
          "two benchmarks are named " + name);
}

std::map<std::string, Benchmark>& benchmarks() {
  static std::map<std::string, Benchmark> all;
  return all;
}

bool is_gpu(const kiln::Queue& queue) { return queue.target().kind == kiln::DeviceKind::gpu; }

std::vector<double> best_times(int rounds, const std::vector<std::function<double()>>& contenders) {
  for (const auto& run : contenders) run();
  std::vector<double> best(contenders.size(), std::numeric_limits<double>::infinity());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) best[i] = std::min(best[i], contenders[i]());
  }
  return best;
}

double host_seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::function<double()> batched(int count, std::function<void()> enqueue, std::function<void()> wait) {
  return [count, enqueue = std::move(enqueue), wait = std::move(wait)] {
    const auto batch = [&] {
      for (int i = 0; i < count; ++i) enqueue();
      wait();
    };
    return host_seconds(batch) / count;
  };
}

std::function<double()> after_a_rest(const std::function<double()>& timed) {
  return [timed] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
    double best = std::min(timed(), timed());
    while (std::chrono::steady_clock::now() < end) best = std::min(best, timed());
    return best;
  };
}

void in_parallel(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work,
                 std::size_t least) {
  static const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
  const std::size_t threads = std::clamp<std::size_t>(count / least, 1, cores);
  std::vector<std::jthread> team;
  for (std::size_t t = 1; t < threads; ++t)
    team.emplace_back(work, count * t / threads, count * (t + 1) / threads);
  work(0, count / threads);
}

void require(bool condition, const std::string& failure) {
  if (!condition) throw std::runtime_error(failure);
}

}  // namespace bench
