#include "fixture.hpp"

#include <algorithm>
#include <functional>

namespace {

using namespace kiln;
using namespace group_test;

// clang-format off
constexpr auto tile_sums = kernel("tile_sums", [](Builder& k, Span<float> out, Span<const float> in) {
  k.require_local_size(64);
  const WorkGroup group(k);
  const auto first = k.group_id(0) * (64 * 8);
  const auto items = group.load<8>(in.data() + first, in.size() - first, 0.0f);
  const auto scan = group.scan(items);
  group.store(out.data() + first, scan.inclusive(), out.size() - first);
});
// clang-format on

TEST_CASE("the manual's kernel scans each tile") {
  check_valid(tile_sums);
  const Queue queue;
  const Array<float> in(queue, 700, 1.0f);
  Array<float> out(queue, 700);
  queue.launch(tile_sums, grid(128), out, in);
  check_row("sum", out.to_vector(), 0, 700, [](int i) { return i % 512 + 1; });
}

TEST_CASE("a group that starts beyond the end touches nothing") {
  const Queue queue;
  const Array<float> in(queue, 1024, 1.0f);
  Array<float> out(queue, 1024, -1.0f);
  queue.launch(tile_sums, grid(128), out.slice(0, 100), in.slice(0, 100));
  check_row("sum", out.to_vector(), 0, 1024, [](int i) { return i < 100 ? i + 1 : -1; });
}

TEST_CASE("a tile in any order may change its type and its kind of sink") {
  const auto widen = kernel("widen", [](Builder& k, Global<std::int64_t> out, Global<const std::int8_t> in) {
    Setup{Setup::Code::portable, 7}.apply(k);
    const WorkGroup group(k);
    const auto bytes = group.load<16>(in, TileOrder::any);
    const auto wide = make_items<16>([&](std::size_t j) { return cast<std::int64_t>(bytes[j]); });
    group.store(out, wide, TileOrder::any);
    group.store([&](const Val<int>& i, const Val<std::int64_t>& x) { out[112 + i] = x; }, wide,
                TileOrder::any);
  });
  const Queue queue;
  Array<std::int64_t> out(queue, 224);
  queue.launch(widen, grid(7), out, Array<std::int8_t>(queue, table<std::int8_t>(112, std::identity())));
  check_row("element", out.to_vector(), 0, 224, [](int i) { return i % 112; });
}

/// Loads a whole tile and a partial one in each order, and stores them back and item by item.
template <class T, std::size_t N>
void check_moves(const Queue& queue, const Setup& setup, const auto& element) {
  INFO(describe(setup));
  static constexpr int each = N;
  static constexpr std::array orders{TileOrder::blocked, TileOrder::striped, TileOrder::subgroup_striped,
                                     TileOrder::any};
  const int size = setup.size(), tile = size * each, width = groups * tile, valid = width - (tile + 1) / 2;
  const T fill = static_cast<T>(element(-1)), untouched = static_cast<T>(element(-2));
  const auto moves = kernel("moves", [&](Builder& k, Span<T> copies, Global<T> seen, Span<const T> in) {
    setup.apply(k);
    const WorkGroup group(k);
    const auto first = k.group_id<int>(0) * tile;
    const auto left = cast<int>(in.size()) - first;
    int row = 0;
    for (const TileOrder order : orders) {
      const auto items = group.load<N>(in.data() + first, left, fill, order);
      for (std::size_t j = 0; j < N; ++j) seen[row * width + first + group.index() * each + j] = items[j];
      group.store(copies.data() + (row++ * width + first), items, left, order);
    }
  });
  if (setup.code == Setup::Code::own) check_valid(moves);
  const auto compiled = queue.compile(moves);

  for (const std::size_t skipped : {0U, 1U}) {  // The second time, nothing is aligned for a vector.
    const std::size_t room = orders.size() * static_cast<std::size_t>(width);
    const int shift = static_cast<int>(skipped);
    const Array<T> in(queue, table<T>(valid + shift, [&](int i) {
                        return i < shift ? fill : static_cast<T>(element(i - shift));
                      }));
    Array<T> copies(queue, table<T>(static_cast<int>(room) + shift, [&](int /*i*/) { return untouched; }));
    Array<T> seen(queue, room);
    compiled(setup.grid(), copies.slice(skipped, copies.size()), seen, in.slice(skipped, in.size()));

    const auto copied = copies.slice(skipped, copies.size()).to_vector();
    for (int row = 0; row < static_cast<int>(orders.size()); ++row)
      check_row("copy", copied, row, width,
                [&](int i) { return i < valid ? static_cast<T>(element(i)) : untouched; });
    const auto items = seen.to_vector();
    const auto check = [&](const char* name, int row, const auto& position) {
      check_row(name, items, row, width, [&](int i) {
        const int at = i / tile * tile + position(i % tile / each, i % each);
        return at < valid ? static_cast<T>(element(at)) : fill;
      });
    };
    check("blocked", 0, [&](int index, int j) { return index * each + j; });
    check("striped", 1, [&](int index, int j) { return j * size + index; });
    check("striped in subgroups", 2, [&](int index, int j) {
      const int first = index / 32 * 32;
      return first * each + j * std::min(32, size - first) + index % 32;
    });
  }
}

TEST_CASE("tiles of numbers move in every order, whole or partial, aligned or not") {
  const Queue queue;
  for (const Setup& setup : setups(queue, {{Setup::Code::portable, 11, 3}}))
    check_moves<std::int16_t, 16>(queue, setup, scrambled);
}

TEST_CASE("tiles of structs move in every order") {
  const Queue queue;
  for (const Setup& setup : setups(queue, {{Setup::Code::portable, 35}}))
    check_moves<Affine, 2>(queue, setup, affine);
}

TEST_CASE("a loop scans tile after tile from one function into another") {
  static constexpr int tiles = 3;
  const Queue queue;
  for (const Setup& setup : setups(queue, {{Setup::Code::portable, 37}})) {
    INFO(describe(setup));
    const int tile = 3 * setup.size(), length = tiles * tile;
    const auto running = kernel("running", [&](Builder& k, Global<Affine> out, Global<const Affine> in) {
      setup.apply(k);
      const WorkGroup group(k);
      auto carry = k.var(in[length]);
      for (auto first : k.range(0, length, tile)) {
        const auto items = group.load<3>([&](const Val<int>& i) { return in[first + i]; });
        const auto scan = group.scan(items, compose);
        group.store([&](const Val<int>& i, const Val<Affine>& x) { out[first + i] = x; },
                    scan.exclusive(carry));
        carry = compose(carry, group.reduce(items, compose));
      }
    });
    const auto in = table<Affine>(length + 1, affine);
    Array<Affine> out(queue, in.size());
    queue.launch(running, grid(setup.x, setup.y, setup.z), out, Array<Affine>(queue, in));
    check_row("scan", out.to_vector(), 0, length,
              [&](int i) { return i == 0 ? in.back() : compose(in.back(), fold(in, 0, i, compose)); });
  }
}

}  // namespace
