// An algorithm of your own that works as Kiln's do: it takes any array expression, uses scratch memory, and
// is tuned. To ship its records, run this on each device that matters:
//
//   log_sum_exp FOLDER && kiln records merge FOLDER --output records.json
#include <kiln/kiln.hpp>

#include <cmath>
#include <cstdio>

#include "log_sum_exp_records.hpp"

using namespace kiln;

struct TilePolicy {
  BOOST_HANA_DEFINE_STRUCT(TilePolicy, (int, group), (int, items));
};

TilePolicy policy_for(const Call& call, std::size_t size) {
  const int largest = static_cast<int>(call.target().max_group_size);
  const TilePolicy usual{std::min(128, largest), 8};
  return tuned_policy(call.queue(), "my.log_sum_exp", {size}, usual, [&](const TilePolicy& p) {
    return p.group >= 1 && p.group <= largest && p.items >= 2 && p.items <= 32;
  });
}

/// Sets `out[0]` to log(sum(exp(x))), which is finite even where exp(x) is not.
template <Input X>
void log_sum_exp(const X& x, const Slice<float>& out) {
  if (out.size() != 1) throw UsageError("the output of log_sum_exp must have one element");
  Call call(x.queue(), "log_sum_exp");
  const auto in = call.input(x);
  const auto size = call.value(x.size(), "size");

  call.fit_groups([&] {
    const TilePolicy p = policy_for(call, x.size());
    const std::size_t tile = std::size_t(p.group) * p.items;
    const std::size_t tiles = std::max<std::size_t>((x.size() + tile - 1) / tile, 1);
    const Slice<float> results = tiles == 1 ? out : make_scratch<float>(x.queue(), tiles, uninitialized);
    const auto result = call.write(results);

    call.launch(grid(tiles * p.group).local(p.group), [&](Frame& frame) {
      Builder& k = frame.builder();
      k.require_local_size(p.group);
      std::vector<Val<float>> mine;
      auto top = k.var(-INFINITY), total = k.var(0.0F);
      for (int item = 0; item < p.items; ++item) {
        const auto i = k.group_id(0) * tile + item * p.group + k.local_id(0);
        auto value = k.var(-INFINITY);
        k.if_(i < frame.value(size), [&] { value = cast<float>(frame.load(in, i)); });
        top = fmax(top, value);
        mine.push_back(value);
      }
      top = WorkGroup(k).reduce(top, Maximum());
      const auto shift = select(isinf(top), 0.0F, top);
      for (const Val<float>& value : mine) total += exp(value - shift);
      total = WorkGroup(k).reduce(total);
      k.if_(k.local_id(0) == 0, [&] { frame.write(result)[k.group_id(0)] = shift + log(total); });
    });
    if (tiles > 1) log_sum_exp(results, out);
  });
}

int main(int count, char** arguments) {
  const Queue queue;
  use_records(queue, Records({.folder = count > 1 ? arguments[1] : "", .shipped = my::records()}));

  const Array<float> x = random_uniform(indices(queue, 1 << 20), 1).to_array();
  Array<float> out(queue, 1);
  if (count > 1) {
    const auto space = search_space(param<"group">(128, 32, 256), param<"items">(8, 4, 16));
    tune_policy(queue, "my.log_sum_exp", space, [&] { log_sum_exp(x, out); });
  }

  log_sum_exp(x + 1000, out);  // The addition happens inside the kernel.
  const float found = out.to_vector()[0], wanted = 1000 + std::log(sum(exp(x)));
  const TilePolicy used = policy_for(Call(queue, "policy"), x.size());
  std::printf("%.3f, with groups of %d and %d items each\n", found, used.group, used.items);
  return std::fabs(found - wanted) < 0.001F ? 0 : 1;
}
