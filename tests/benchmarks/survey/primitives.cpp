// The survey's reductions, scans, selections, histograms and sorts, against CUB or the host's loops.
#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/histogram.hpp>
#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scan.hpp>
#include <kiln/algo/sort.hpp>

#include <atomic>
#include <mutex>

#include "../cuda/cub_primitives.hpp"
#include "../cuda/cub_sort.hpp"
#include "trial.hpp"

namespace bench::survey {
namespace {

/// Each member function makes the trial of one operation. Every result is exact.
template <class T>
class Primitive {
 public:
  Primitive(const kiln::Queue& queue, const Shape& shape, Peers peers)
      : queue_(queue),
        shape_(shape),
        input_(make_input(shape)),
        host_(as<T>(*input_)),
        device_(upload<T>(queue, *input_)),
        trial_(queue),
        is_for_cub_(peers == Peers::nvidia) {
    trial_.peers.emplace_back(is_for_cub_ ? "CUB" : "host");
  }

  Trial trial() && {
    const Operation operation = shape_.operation;
    if (operation == Operation::sum) sum();
    if (operation == Operation::argmax) argmax();
    if (operation == Operation::scan) scan();
    if (operation == Operation::copy_if) copy_if();
    if (operation == Operation::histogram) histogram();
    if (operation == Operation::sort) sort();
    if (operation == Operation::sort_pairs) sort_pairs();
#ifdef KILN_BENCH_CUDA
    if (is_for_cub_) use_cub();
#endif
    // The functions above borrow the input.
    trial_.is_right = [input = input_, check = trial_.is_right](const Outputs& out) { return check(out); };
    return std::move(trial_);
  }

 private:
  using Total = TotalOf<T>;
  using Index = std::uint32_t;

  /// The range of a histogram's input. Bins times its width must fit in 64 bits.
  static constexpr double low = std::is_integral_v<T> ? 0 : -1;
  static constexpr double high = std::is_integral_v<T> ? 1ULL << std::min<std::size_t>(8 * sizeof(T), 32) : 1;
  /// About half of the values are above it.
  static constexpr T middle = std::is_integral_v<T> ? static_cast<T>(1ULL << (8 * sizeof(T) - 1)) : 0;

  static HostInput make_input(const Shape& shape) {
    const Operation operation = shape.operation;
    const auto input = random_input<T>(shape.size(), shape.seed, [&](std::uint64_t bits) {
      const std::uint64_t level = shape.distinct == 0 ? bits : scrambled(shape.seed + bits % shape.distinct);
      // Small integers of random sign have sums that a float holds exactly, in any order.
      if (std::is_floating_point_v<T> && (operation == Operation::sum || operation == Operation::scan))
        return static_cast<T>(static_cast<std::int64_t>(level % 63 + 1) * (bits >> 63U == 0 ? 1 : -1));
      if (std::is_integral_v<T> && operation == Operation::histogram) return value_from<T>(level >> 32U);
      return static_cast<T>(value_from<T>(level) / (operation == Operation::argmax ? 2 : 1));
    });
    // Otherwise the first greatest element would be near the start, and the rest would go unchecked.
    if (operation == Operation::argmax) {
      for (const std::uint64_t place : {shape.seed, scrambled(shape.seed)})
        as_writable<T>(*input)[place % shape.size()] = std::numeric_limits<T>::max();
    }
    return input;
  }

  template <class Element>
  kiln::Slice<Element> output(std::size_t count) {
    output_bytes_.push_back(count * sizeof(Element));
    return trial_.kiln.add_output<Element>(queue_, count);
  }

  /// Makes the peer `work`, which gets memory for Kiln's outputs, unless CUB is the peer.
  void on_host(const char* name, const std::function<void(Bytes& first, Bytes& last)>& work) {
    if (is_for_cub_) return;
    Contender& peer = trial_.peers[0];
    peer.name = name;
    Bytes* const first = &peer.add_host_output(output_bytes_[0]);
    Bytes* const last = output_bytes_.size() > 1 ? &peer.add_host_output(output_bytes_[1]) : first;
    peer.enqueue = [=] { work(*first, *last); };
  }

  void sum() {
    trial_.kiln.enqueue = [x = device_, out = output<Total>(1)] { kiln::sum(x, out); };
    trial_.is_right = [x = host_](const Outputs& out) {
      return as<Total>(out[0])[0] == std::accumulate(x.begin(), x.end(), Total());
    };
    on_host("threaded std::reduce", [x = host_](Bytes& out, Bytes&) {
      std::atomic<Total> total = 0;
      in_parallel(x.size(), [&](std::size_t begin, std::size_t end) {
        // Plain `+` would add neighbours in their own, narrower type.
        total += std::reduce(x.data() + begin, x.data() + end, Total(), std::plus<Total>());
      });
      as_writable<Total>(out)[0] = total;
    });
  }

  /// Kiln returns this result to the host, so CUB's is fetched after each call too.
  void argmax() {
    output_bytes_.push_back(sizeof(std::size_t));
    const auto index = as_writable<std::size_t>(trial_.kiln.add_host_output(sizeof(std::size_t)));
    trial_.kiln.enqueue = [x = device_, index] { index[0] = kiln::argmax(x); };
    trial_.is_right = [x = host_](const Outputs& out) {
      return std::cmp_equal(as<std::size_t>(out[0])[0],
                            std::ranges::find(x, std::numeric_limits<T>::max()) - x.begin());
    };
    on_host("threaded max_element", [x = host_](Bytes& out, Bytes&) {
      std::mutex mutex;
      const T* best = x.data();
      in_parallel(x.size(), [&](std::size_t begin, std::size_t end) {
        const T* const found = std::max_element(x.data() + begin, x.data() + end);
        const std::scoped_lock lock(mutex);
        if (*found > *best || (*found == *best && found < best)) best = found;
      });
      as_writable<std::ptrdiff_t>(out)[0] = best - x.data();
    });
  }

  void scan() {
    trial_.kiln.enqueue = [x = device_, out = output<T>(host_.size())] { kiln::inclusive_scan(x, out); };
    trial_.is_right = [x = host_](const Outputs& out) {
      T total = 0;
      return std::equal(x.begin(), x.end(), as<T>(out[0]).begin(),
                        [&](T value, T result) { return (total += value) == result; });
    };
    on_host("std::inclusive_scan", [x = host_](Bytes& out, Bytes&) {
      std::inclusive_scan(x.begin(), x.end(), as_writable<T>(out).begin());
    });
  }

  void copy_if() {
    const auto is_kept = [threshold = middle](const auto& value) { return value > threshold; };
    const auto kept = output<T>(host_.size());
    trial_.kiln.enqueue = [=, x = device_, count = output<std::size_t>(1)] {
      kiln::copy_if(x, kept, is_kept, count);
    };
    trial_.is_right = [x = host_](const Outputs& out) {
      std::size_t count = 0;
      for (const T value : x) {
        if (value > middle && as<T>(out[0])[count++] != value) return false;
      }
      return as<std::size_t>(out[1])[0] == count;
    };
    on_host("std::copy_if", [=, x = host_](Bytes& out, Bytes& count) {
      T* const first = as_writable<T>(out).data();
      as_writable<std::ptrdiff_t>(count)[0] = std::copy_if(x.begin(), x.end(), first, is_kept) - first;
    });
  }

  static std::vector<Index> counts_of(std::span<const T> x, std::size_t bins) {
    const double scale = static_cast<double>(bins) / (high - low);
    std::vector<Index> counts(bins);
    for (const T value : x) ++counts[static_cast<Index>((static_cast<double>(value) - low) * scale)];
    return counts;
  }

  void histogram() {
    using Bound = std::conditional_t<std::is_integral_v<T>, std::int64_t, T>;
    const std::size_t bins = shape_.bins;
    trial_.kiln.enqueue = [x = device_, out = output<Index>(bins)] {
      kiln::histogram(x, out, static_cast<Bound>(low), static_cast<Bound>(high));
    };
    trial_.is_right = [wanted = counts_of(host_, bins)](const Outputs& out) {
      return std::ranges::equal(as<Index>(out[0]), wanted);
    };
    on_host("threaded host loop", [bins, x = host_](Bytes& out, Bytes&) {
      const std::span<Index> counts = as_writable<Index>(out);
      std::ranges::fill(counts, 0);
      in_parallel(x.size(), [&](std::size_t begin, std::size_t end) {
        const std::vector<Index> part = counts_of(x.subspan(begin, end - begin), bins);
        for (std::size_t b = 0; b < bins; ++b) std::atomic_ref(counts[b]) += part[b];
      });
    });
  }

  void sort() {
    const auto keys = output<T>(host_.size());
    trial_.kiln.restore = [keys, x = device_] { keys.write(x); };
    trial_.kiln.enqueue = [keys] { kiln::sort(keys); };
    trial_.is_right = [x = host_](const Outputs& out) { return is_sorting_of(x, as<T>(out[0])); };
    on_host("std::sort", [x = host_](Bytes& out, Bytes&) {
      T* const first = as_writable<T>(out).data();
      std::sort(first, std::copy(x.begin(), x.end(), first));
    });
  }

  [[nodiscard]] std::vector<Index> positions() const {
    std::vector<Index> all(host_.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  /// Each value is its key's first position, so a stable sort leaves the pairs strictly ascending.
  void sort_pairs() {
    const auto keys = output<T>(host_.size());
    const auto values = output<Index>(host_.size());
    kiln::Array<Index> fresh(queue_, positions());
    trial_.kiln.restore = [keys, values, x = device_, unsorted = kiln::Slice<Index>(fresh)] {
      keys.write(x);
      values.write(unsorted);
    };
    trial_.kiln.enqueue = [keys, values] { kiln::sort_by_key(keys, values); };
    trial_.is_right = [x = host_](const Outputs& out) {
      const auto key = as<T>(out[0]);
      const auto from = as<Index>(out[1]);
      std::atomic<bool> is_right = true;
      in_parallel(x.size(), [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
          const bool ascends = i == 0 || std::pair(key[i - 1], from[i - 1]) < std::pair(key[i], from[i]);
          if (!ascends || from[i] >= x.size() || x[from[i]] != key[i]) is_right = false;
        }
      });
      return is_right.load();
    };
    on_host("std::sort", [x = host_](Bytes& out_keys, Bytes& out_values) {
      std::vector<std::pair<T, Index>> pairs(x.size());
      for (Index i = 0; i < x.size(); ++i) pairs[i] = {x[i], i};
      std::sort(pairs.begin(), pairs.end());
      for (std::size_t i = 0; i < x.size(); ++i)
        std::tie(as_writable<T>(out_keys)[i], as_writable<Index>(out_values)[i]) = pairs[i];
    });
  }

#ifdef KILN_BENCH_CUDA
  void use_cub() {
    Contender& peer = trial_.peers[0];
    const Operation operation = shape_.operation;
    const Type type = shape_.type;
    const cuda::Memory x(*input_), out = peer.add_cuda_output(output_bytes_[0]);
    const cuda::Memory second = output_bytes_.size() > 1 ? peer.add_cuda_output(output_bytes_[1]) : out;
    if (operation == Operation::sum) peer.enqueue = cuda::cub_sum(type, x, out);
    if (operation == Operation::argmax) {
      peer.enqueue = [out, find = cuda::cub_argmax(type, x, out)] {
        find();
        static_cast<void>(out.to_vector<std::size_t>());
      };
    }
    if (operation == Operation::scan) peer.enqueue = cuda::cub_inclusive_scan(type, x, out);
    if (operation == Operation::copy_if)
      peer.enqueue = cuda::cub_copy_above(type, x, out, second, static_cast<double>(middle));
    if (operation == Operation::histogram) peer.enqueue = cuda::cub_histogram(type, x, out, low, high);
    if (operation == Operation::sort) peer.enqueue = cuda::cub_sort(type, x, out);
    if (operation == Operation::sort_pairs)
      peer.enqueue = cuda::cub_sort_pairs(type, x, out, cuda::Memory(positions()), second);
  }
#endif

  kiln::Queue queue_;
  Shape shape_;
  HostInput input_;
  std::span<const T> host_;
  kiln::Slice<const T> device_;
  Trial trial_;
  bool is_for_cub_;
  std::vector<std::size_t> output_bytes_;
};

}  // namespace

Trial primitive_trial(const kiln::Queue& queue, const Shape& shape, Peers peers) {
  return with_primitive_type(shape.type,
                             [&]<class T>(T) { return Primitive<T>(queue, shape, peers).trial(); });
}

}  // namespace bench::survey
