// The survey's work on runs and segments, against CUB or the host's loops.
#include <kiln/algo/by_key.hpp>
#include <kiln/algo/merge.hpp>
#include <kiln/algo/partition.hpp>
#include <kiln/algo/segmented_reduce.hpp>
#include <kiln/algo/unique.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <vector>

#include "../cuda/cub_segments.hpp"
#include "trial.hpp"

namespace bench::survey {
namespace {

/// Even runs are within half of their usual length. Uneven ones follow a power law, up to a quarter of all.
std::vector<int> starts_of_runs(const Shape& shape) {
  const std::size_t size = shape.size(), run = shape.run;
  std::vector<int> starts{0};
  for (std::size_t end = 0; end < size;) {
    const std::uint64_t bits = scrambled(shape.seed + starts.size());
    const std::size_t length = shape.is_uneven ? std::min((run << 32U) / ((bits >> 32U) + 1), size / 4)
                                               : run - run / 2 + bits % (run / 2 * 2 + 1);
    end = std::min(end + length, size);
    starts.push_back(static_cast<int>(end));
  }
  return starts;
}

/// Each member function makes the trial of one operation. Every result is exact, so each side must leave the
/// same bytes as the host's loop.
template <class T>
class RunTrial {
 public:
  RunTrial(const kiln::Queue& queue, const Shape& shape, Peers peers)
      : queue_(queue),
        shape_(shape),
        size_(shape.size()),
        starts_(starts_of_runs(shape)),
        trial_(queue),
        is_for_cub_(peers == Peers::nvidia) {
    trial_.peers.emplace_back(is_for_cub_ ? "CUB" : "host loop");
  }

  Trial trial() && {
    const Operation operation = shape_.operation;
    if (operation == Operation::reduce_by_key) reduce_by_key();
    if (operation == Operation::scan_by_key) scan_by_key();
    if (operation == Operation::segmented_sum) segmented_sum();
    if (operation == Operation::unique) unique();
    if (operation == Operation::partition) partition();
    if (operation == Operation::merge || operation == Operation::merge_pairs) merge();

    const auto wanted = std::make_shared<Outputs>(blank_);
    on_host_(*wanted);
    trial_.is_right = [wanted](const Outputs& out) { return out == *wanted; };
#ifdef KILN_BENCH_CUDA
    if (is_for_cub_) use_cub(wanted);
#endif
    if (!is_for_cub_) use_host();
    return std::move(trial_);
  }

 private:
  static constexpr T threshold = 999;

  [[nodiscard]] std::size_t runs() const { return starts_.size() - 1; }

  /// Sets the keys to `make(run, index)`.
  template <class Make>
  kiln::Slice<const T> make_keys(const Make& make) {
    const auto bytes = std::make_shared<Bytes>(size_ * sizeof(T));
    const std::span<T> keys = as_writable<T>(*bytes);
    for (std::size_t run = 0; run < runs(); ++run) {
      for (auto i = static_cast<std::size_t>(starts_[run]); std::cmp_less(i, starts_[run + 1]); ++i)
        keys[i] = static_cast<T>(make(run, i));
    }
    keys_ = bytes;
    return upload<T>(queue_, *keys_);
  }
  kiln::Slice<const T> keys_in_runs() {
    return make_keys([](std::size_t run, std::size_t) { return run % 1'000'000; });
  }

  /// Small integers of random sign have sums that a float holds exactly, in any order.
  template <class Value>
  kiln::Slice<const Value> make_values() {
    values_ = random_input<Value>(size_, shape_.seed, [](std::uint64_t bits) {
      return static_cast<Value>(static_cast<std::int64_t>(bits % 63) - 31);
    });
    return upload<Value>(queue_, *values_);
  }

  template <class Element>
  kiln::Slice<Element> output(std::size_t count) {
    blank_.emplace_back(count * sizeof(Element), std::byte{0xFF});
    return trial_.kiln.add_output<Element>(queue_, count);
  }

  void reduce_by_key() {
    const auto out_keys = output<T>(runs());
    const auto sums = output<float>(runs());
    trial_.kiln.enqueue = [=, keys = keys_in_runs(), x = make_values<float>(),
                           count = output<std::size_t>(1)] {
      kiln::reduce_by_key(keys, x, out_keys, sums, count);
    };
    on_host_ = [keys = keys_, values = values_](Outputs& out) {
      const auto key = as<T>(*keys);
      const auto value = as<float>(*values);
      std::size_t count = 0;
      for (std::size_t i = 0; i < key.size(); ++count) {
        const T own = as_writable<T>(out[0])[count] = key[i];
        float total = 0;
        for (; i < key.size() && key[i] == own; ++i) total += value[i];
        as_writable<float>(out[1])[count] = total;
      }
      as_writable<std::size_t>(out[2])[0] = count;
    };
  }

  void scan_by_key() {
    trial_.kiln.enqueue = [keys = keys_in_runs(), x = make_values<float>(), out = output<float>(size_)] {
      kiln::inclusive_scan_by_key(keys, x, out);
    };
    on_host_ = [keys = keys_, values = values_](Outputs& out) {
      const auto key = as<T>(*keys);
      const auto value = as<float>(*values);
      const auto result = as_writable<float>(out[0]);
      float total = 0;
      for (std::size_t i = 0; i < key.size(); ++i)
        result[i] = total = (i != 0 && key[i - 1] == key[i] ? total : 0) + value[i];
    };
  }

  void segmented_sum() {
    kiln::Array<int> starts(queue_, starts_);
    trial_.kiln.enqueue = [x = make_values<T>(), at = kiln::Slice<int>(starts), out = output<T>(runs())] {
      kiln::segmented_sum(x, at, out);
    };
    keys_ = values_;
    on_host_ = [values = values_, at = starts_](Outputs& out) {
      const T* const x = as<T>(*values).data();
      for (std::size_t s = 0; s + 1 < at.size(); ++s)
        as_writable<T>(out[0])[s] = std::accumulate(x + at[s], x + at[s + 1], T());
    };
  }

  void unique() {
    const auto firsts = output<T>(runs());
    trial_.kiln.enqueue = [=, x = keys_in_runs(), count = output<std::size_t>(1)] {
      kiln::unique(x, firsts, count);
    };
    on_host_ = [keys = keys_](Outputs& out) {
      T* const first = as_writable<T>(out[0]).data();
      as_writable<std::ptrdiff_t>(out[1])[0] = std::ranges::unique_copy(as<T>(*keys), first).out - first;
    };
  }

  /// Every other run is chosen.
  void partition() {
    const auto is_chosen = [limit = threshold](const auto& value) { return value > limit; };
    const auto x = make_keys([](std::size_t run, std::size_t i) { return run % 2 * 1000 + i % 1000; });
    const auto parts = output<T>(size_);
    trial_.kiln.enqueue = [=, count = output<std::size_t>(1)] {
      kiln::partition(x, parts, is_chosen, count);
    };
    on_host_ = [=, keys = keys_](Outputs& out) {
      T* const first = as_writable<T>(out[0]).data();
      const auto chosen = as_writable<std::ptrdiff_t>(out[1])[0] =
          std::ranges::count_if(as<T>(*keys), is_chosen);
      std::ranges::partition_copy(as<T>(*keys), first, first + chosen, is_chosen);
    };
  }

  /// The runs of the result come from each input in turn. The second input follows the first in memory.
  void merge() {
    const auto bytes = std::make_shared<Bytes>(size_ * sizeof(T));
    T* next = as_writable<T>(*bytes).data();
    for (const std::size_t side : {0, 1}) {
      middle_ = static_cast<std::size_t>(next - as<T>(*bytes).data());
      for (std::size_t run = side; run < runs(); run += 2)
        next = std::fill_n(next, starts_[run + 1] - starts_[run], static_cast<T>(run));
    }
    keys_ = bytes;
    const auto keys = upload<T>(queue_, *keys_);
    const auto a = keys.slice(0, middle_), b = keys.slice(middle_, size_), merged = output<T>(size_);
    trial_.kiln.enqueue = [=] { kiln::merge(a, b, merged); };
    if (shape_.operation == Operation::merge_pairs) {
      const auto x = make_values<float>();
      trial_.kiln.enqueue = [=, of_a = x.slice(0, middle_), of_b = x.slice(middle_, size_),
                             out = output<float>(size_)] {
        kiln::merge_by_key(a, of_a, b, of_b, merged, out);
      };
    }
    on_host_ = [bytes, values = values_, middle = middle_](Outputs& out) {
      const auto key = as<T>(*bytes);
      const auto result = as_writable<T>(out[0]);
      for (std::size_t i = 0, j = middle, done = 0; done < key.size(); ++done) {
        const std::size_t from = i == middle || (j != key.size() && key[j] < key[i]) ? j++ : i++;
        result[done] = key[from];
        if (values) as_writable<float>(out[1])[done] = as<float>(*values)[from];
      }
    };
  }

  void use_host() {
    Contender& peer = trial_.peers[0];
    const auto out = std::make_shared<Outputs>(blank_);
    for (std::size_t i = 0; i < blank_.size(); ++i) peer.outputs.emplace_back([out, i] { return (*out)[i]; });
    peer.enqueue = [out, work = on_host_] { work(*out); };
  }

#ifdef KILN_BENCH_CUDA
  void use_cub(const std::shared_ptr<const Outputs>& wanted) {
    Contender& peer = trial_.peers[0];
    const Operation operation = shape_.operation;
    const Type type = shape_.type;
    const cuda::Memory keys(*keys_), values = values_ && values_ != keys_ ? cuda::Memory(*values_) : keys;
    std::vector<cuda::Memory> out;
    for (const Bytes& blank : blank_) out.push_back(peer.add_cuda_output(blank.size()));
    const auto middle = static_cast<int>(middle_);
    if (operation == Operation::reduce_by_key)
      peer.enqueue = cuda::cub_reduce_by_key(type, keys, values, out[0], out[1], out[2]);
    if (operation == Operation::scan_by_key) peer.enqueue = cuda::cub_scan_by_key(type, keys, values, out[0]);
    if (operation == Operation::segmented_sum)
      peer.enqueue = cuda::cub_segmented_sum(type, values, cuda::Memory(starts_), out[0]);
    if (operation == Operation::unique) peer.enqueue = cuda::cub_unique(type, keys, out[0], out[1]);
    if (operation == Operation::merge) peer.enqueue = cuda::cub_merge(type, keys, middle, out[0]);
    if (operation == Operation::merge_pairs)
      peer.enqueue = cuda::cub_merge_pairs(type, keys, values, middle, out[0], out[1]);
    if (operation != Operation::partition) return;
    // CUB has no stable partition. Reversing the others lets it read the input once, where Kiln reads it
    // twice.
    peer.enqueue = cuda::cub_partition_above(type, keys, out[0], out[1], static_cast<double>(threshold));
    peer.is_right = [wanted](Outputs found) {
      std::ranges::reverse(as_writable<T>(found[0]).subspan(as<std::size_t>((*wanted)[1])[0]));
      return found == *wanted;
    };
  }
#endif

  kiln::Queue queue_;
  Shape shape_;
  std::size_t size_;
  std::vector<int> starts_;
  Trial trial_;
  bool is_for_cub_;
  HostInput keys_, values_;
  std::size_t middle_ = 0;  ///< The size of a merge's first input.
  Outputs blank_;           ///< The outputs before anything is written.
  std::function<void(Outputs&)> on_host_;
};

}  // namespace

Trial segment_trial(const kiln::Queue& queue, const Shape& shape, Peers peers) {
  return shape.type == Type::f32 ? RunTrial<float>(queue, shape, peers).trial()
                                 : RunTrial<std::uint64_t>(queue, shape, peers).trial();
}

}  // namespace bench::survey
