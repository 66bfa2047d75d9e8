// Seeded random expressions with reductions, computed on the device and on the host. KILN_FUZZ_REDUCTIONS
// sets how many there are, and KILN_FUZZ_SEED the first.
#include <algorithm>
#include <random>

#include "array/support.hpp"
#include "support/drivers.hpp"
#include "system/fuzz/settings.hpp"

namespace {

using namespace kiln;
using namespace kiln::test;

/// Elements in three dimensions, on both sides. Unsigned arithmetic wraps, so every order gives one result.
struct Tensor {
  using Shape = std::array<std::size_t, 3>;
  using Word = std::uint64_t;

  Shape shape;
  std::vector<Word> host;
  Expression<Word> device;

  /// Extents of 1 stretch.
  [[nodiscard]] Word at(const Shape& i) const {
    return host[(i[0] % shape[0] * shape[1] + i[1] % shape[1]) * shape[2] + i[2] % shape[2]];
  }

  static Tensor of(const Shape& shape, const Expression<Word>& device, const auto& element) {
    Tensor made{shape, {}, device};
    for (std::size_t i = 0; i < shape[0] * shape[1] * shape[2]; ++i)
      made.host.push_back(element(Shape{i / shape[2] / shape[1], i / shape[2] % shape[1], i % shape[2]}));
    return made;
  }
};

class RandomReductions {
  using Shape = Tensor::Shape;
  using Word = Tensor::Word;

 public:
  RandomReductions(const Queue& queue, std::uint64_t seed) : queue_(queue), random_(seed) {
    constexpr std::size_t extents[] = {1, 2, 3, 7, 16, 33, 100, 257, 1030, 5000, 70'000};
    do {
      for (std::size_t& extent : shape_) extent = extents[pick(std::size(extents))];
    } while (shape_[0] * shape_[1] * shape_[2] > sized<std::size_t>(300'000, 600));
    usual_axes_ = 1 + pick(7);
  }

  /// Later values mostly use the latest, so reductions nest and are shared.
  Tensor expression() {
    std::vector<Tensor> made{leaf(), leaf()};
    made.push_back(combined(made[0], made[1]));
    for (std::size_t steps = 1 + pick(4); steps-- != 0;) {
      const Tensor earlier = made[made.size() - 1 - pick(2)];
      made.push_back(reduced(made.back()));
      if (pick(6) == 0) made.push_back(reversed(made.back()));
      if (steps != 0 || pick(2) == 0) made.push_back(combined(made.back(), pick(4) == 0 ? leaf() : earlier));
    }
    return made.back();
  }

 private:
  std::size_t pick(std::size_t count) { return random_() % count; }

  Tensor leaf() {
    Shape shape = shape_;
    if (pick(2) == 0) shape[pick(3)] = 1;
    std::vector<Word> host(shape[0] * shape[1] * shape[2]);
    std::ranges::generate(host, std::ref(random_));
    const Array<Word> array(queue_, host);
    if (pick(3) != 0) return {shape, host, view(array, {shape[0], shape[1], shape[2]})};
    return Tensor::of(shape, view(array, {shape[2], shape[1], shape[0]}).transposed(),
                      [&](const Shape& i) { return host[(i[2] * shape[1] + i[1]) * shape[0] + i[0]]; });
  }

  Tensor combined(const Tensor& a, const Tensor& b) {
    Shape shape;
    std::ranges::transform(a.shape, b.shape, shape.begin(), std::ranges::max);
    const auto by = [&](const auto& op) {
      return Tensor::of(shape, op(a.device, b.device), [&](const Shape& i) { return op(a.at(i), b.at(i)); });
    };
    return pick(2) == 0 ? by(std::minus<>()) : by(std::bit_xor<>());
  }

  static Tensor reversed(const Tensor& x) {
    return Tensor::of(x.shape, x.device.reversed<1>(),
                      [&](const Shape& i) { return x.at({i[0], x.shape[1] - 1 - i[1], i[2]}); });
  }

  Tensor reduced(const Tensor& x) {
    const std::size_t mask = pick(4) == 0 ? 1 + pick(7) : usual_axes_, kind = pick(5);
    std::vector<detail::Count> dimensions;
    Shape shape = x.shape, row = {1, 1, 1};
    for (std::size_t d = 0; d < 3; ++d) {
      if ((mask >> d & 1U) == 0) continue;
      dimensions.emplace_back(d);
      std::swap(shape[d], row[d]);
    }
    const Axis along = Axis(dimensions, {}).keep();
    const auto last_odd = [](auto a, auto b) { return select((b & 1U) != 0U, b, a); };
    const Expression<Word> device = kind == 0   ? max(x.device, along)
                                    : kind == 1 ? cast<Word>(argmin(x.device >> 60U, along))
                                    : kind == 2 ? reduce(x.device, Word{4}, last_odd, along)
                                                : sum(x.device, along);
    return Tensor::of(shape, device, [&](const Shape& i) {
      const std::vector<Word> all = Tensor::of(row, device, [&](const Shape& j) {
                                      return x.at({i[0] + j[0], i[1] + j[1], i[2] + j[2]});
                                    }).host;
      if (kind == 0) return std::ranges::max(all);
      if (kind == 1)
        return static_cast<Word>(std::ranges::min_element(all, {}, [](Word w) { return w >> 60U; }) -
                                 all.begin());
      Word total = kind == 2 ? 4 : 0;
      for (const Word w : all) total = kind != 2 ? total + w : (w & 1U) != 0 ? w : total;
      return total;
    });
  }

  const Queue& queue_;
  std::mt19937_64 random_;
  Shape shape_{};
  std::size_t usual_axes_ = 1;
};

TEST_CASE("random expressions with reductions agree with the host") {
  const Queue queue;
  const std::uint64_t first = fuzz::setting("KILN_FUZZ_SEED", 1),
                      count = fuzz::setting("KILN_FUZZ_REDUCTIONS", 6);
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Tensor wanted = RandomReductions(queue, seed).expression();
    Array<Tensor::Word> got(queue, wanted.host.size());
    const Assignment statement =
        assign(view(got, {wanted.shape[0], wanted.shape[1], wanted.shape[2]}), wanted.device);
    INFO("seed ", seed, "\n", explain(statement));
    fuse(statement);
    CHECK((got.to_vector() == wanted.host));
  }
}

}  // namespace
