#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "support/run.hpp"

// clang-format off
enum class Phase : std::uint8_t { solid, liquid, gas };

struct Particle {
  int id;
  kiln::Vec<float, 2> position;
  float history[3];
  Phase phase;
};
KILN_STRUCT(Particle, id, position, history, phase);
// clang-format on

namespace cells {

struct Cell {
  bool local;
  Particle kernel;
  std::int16_t half[2][2];
  std::int64_t dot;
  friend bool operator==(const Cell& a, const Cell& b) {
    return a.dot == b.dot && a.kernel.id == b.kernel.id;
  }
};

// The device would put `pair` at a multiple of 8, and never sees `secret`.
struct [[gnu::packed]] Tight {
  char tag;
  char secret;
  std::array<char, 3> pair;
};

struct Link {
  int from;
  int place;
};

struct alignas(32) Roomy {
  BOOST_HANA_DEFINE_STRUCT(Roomy, (char, tag), (float, value));
};

}  // namespace cells
KILN_STRUCT(cells::Cell, dot, local, kernel, half);
KILN_STRUCT(cells::Tight, tag, pair);
KILN_STRUCT(cells::Link, from, place);

namespace kiln::test {
namespace {

using cells::Cell;

constexpr auto drift = kernel("drift", [](Builder& k, Span<Particle> particles, Val<Particle> wind) {
  auto& p = particles[k.global_id(0)];
  k.if_(p.phase == Phase::gas, [&] { p.position += wind.position; });
  p.history[p.id % 3] = p.position.x();
});

constexpr auto rearrange = kernel("rearrange", [](Builder& k, Global<Cell> cells, Val<int> one) {
  const auto before = cells[0];
  cells[0].kernel.id += 100;
  cells[0].half[one][0] = cast<std::int16_t>(before.kernel.id);
  std::swap(cells[0], cells[1]);

  auto changed = k.var(before);
  for (auto j : k.range(0, 3)) changed.kernel.history[j] = cast<float>(j + before.dot);
  k.if_(one == 1, [&] { changed.kernel.phase = cast<Phase>(one); });
  cells[2] = select(before.local, changed, Cell{});
  cells[3] =
      select(!before.local, changed, Cell{.local = true, .kernel = {}, .half = {{1, 2}, {3, 4}}, .dot = -5});
  cells[4] = {};
  cells[4].kernel = Val<Particle>(one, Vec<float, 2>(1, 2), std::array{3.0F, 4.0F, 5.0F}, Phase::gas);
  cells[4][&Cell::dot] = cast<int>(cells[4].kernel.phase) + (before.kernel.phase < Phase::gas);
});

}  // namespace

TEST_CASE("a struct has the host's layout, in buffers and as an argument") {
  const std::vector<Particle> before{{0, {1, 2}, {}, Phase::solid}, {4, {3, 4}, {7, 8, 9}, Phase::gas}};
  const auto after = run(drift, grid(2), before, Particle{0, {10, 20}, {}, Phase::gas});
  CHECK(after[0].position == Vec<float, 2>(1, 2));
  CHECK(after[0].history[0] == 1);
  CHECK(after[1].position == Vec<float, 2>(13, 24));
  CHECK(std::to_array(after[1].history) == std::array<float, 3>{7, 13, 9});
  CHECK(after[1].id == 4);
  CHECK(source(drift).find("sizeof(Particle) == " + std::to_string(sizeof(Particle))) != std::string::npos);
}

TEST_CASE("structs nest, copy, swap and select as in C++, whatever their fields are called") {
  std::vector<Cell> before(5, Cell{true, {7, {}, {}, Phase::solid}, {}, 10});
  before[1].dot = 11;
  const auto after = run(rearrange, grid(1), before, 1);
  CHECK(after[0] == before[1]);
  CHECK(after[1].kernel.id == 107);
  CHECK(after[1].half[1][0] == 7);
  CHECK(std::to_array(after[2].kernel.history) == std::array<float, 3>{10, 11, 12});
  CHECK(after[2].kernel.phase == Phase::liquid);
  CHECK(after[2].kernel.id == 7);
  CHECK((after[3].local && after[3].half[1][0] == 3 && after[3].dot == -5));
  CHECK((!after[4].local && after[4].kernel.id == 1 && after[4].kernel.history[2] == 5 && after[4].dot == 3));
  CHECK(source(rearrange) == source_v<rearrange>);
}

TEST_CASE("packed, over-aligned and partly reflected structs keep their layout") {
  constexpr auto touch =
      kernel("touch", [](Builder& k, Global<cells::Tight> tight, Global<cells::Roomy> roomy) {
        auto tile = k.local<cells::Roomy, 2>();
        tile[1] = roomy[1];
        tight[1].pair[2] = cast<char>(tile[1][&cells::Roomy::value]);
        tight[0] = tight[1];
        const Val<cells::Link> link(2, 3);
        tight[1].tag = cast<char>(link.from * link.place);
      });
  const auto after = run(touch, grid(1), std::vector<cells::Tight>{{}, {1, 2, {3, 4, 5}}},
                         std::vector<cells::Roomy>{{0, 8}, {0, 9}});
  CHECK(after[1].tag == 6);
  CHECK((after[0].tag == 1 && after[0].secret == 2 && after[0].pair == std::array<char, 3>{3, 4, 9}));
  CHECK_THROWS_WITH_AS(
      source(kernel("peek", [](Builder&, Global<cells::Tight> p) { p[0][&cells::Tight::secret] = 1; })),
      doctest::Contains("this field is not reflected"), UsageError);
}

TEST_CASE("a pointer reaches a field with an arrow, and lambdas choose between structs") {
  constexpr auto choose = kernel("choose", [](Builder& k, Global<cells::Link> links) {
    auto second = k.var(links + 1);
    links[0] = select(second->from > 0, [&] { return *second; }, [&] { return links[1 << 28]; });
  });
  CHECK(run(choose, grid(1), std::vector<cells::Link>{{0, 0}, {1, 7}})[0].place == 7);
}

TEST_CASE("an array of three floats is a packed triple") {
  using Triple = std::array<float, 3>;
  constexpr auto turn = kernel("turn", [](Builder& k, Span<Triple> triples, Span<float> flat) {
    auto i = k.global_id(0);
    const auto old = flat.data().reinterpret<Triple>()[i];
    for (auto j : k.range(0, 3)) triples[i][j] = old[(j + 1) % 3];
  });
  const auto after =
      run(turn, grid(27), std::vector<Triple>(27), tabulate(81, [](int i) { return static_cast<float>(i); }));
  CHECK(after[26] == Triple{79, 80, 78});
}

TEST_CASE("a table of constants is indexed on the device") {
  static constexpr auto lookup = kernel("lookup", [](Builder& k, Global<float> out) {
    auto i = k.global_id<int>(0);
    const std::array<Vec<float, 2>, 2> pairs{{{1, 2}, {3, 4}}};
    const int primes[] = {2, 3, 5, 7};
    out[i] = k.constants(pairs)[i / 2].y() * cast<float>(k.constants(primes, "primes")[i]);
  });
  CHECK(run(lookup, grid(4), std::vector<float>(4)) == std::vector<float>{4, 6, 20, 28});
  CHECK(source(lookup) == source_v<lookup>);
}

}  // namespace kiln::test
