#include <doctest/doctest.h>

#include <cstdint>

#include "probe.hpp"
#include "support/run.hpp"

namespace kiln::test {
namespace {

using Float3 = Vec<float, 3>;
using Float4 = Vec<float, 4>;
using Int4 = Vec<int, 4>;
using Byte4 = Vec<std::uint8_t, 4>;

template <class T, int N>
void check_width(Builder& k, Probe& p) {
  auto memory = k.array<T, N + 1>();
  Vec<T, N> doubled;
  for (int i = 0; i <= N; ++i) memory[i] = p.input(static_cast<T>(i));
  for (int i = 0; i < N; ++i) doubled[i] = static_cast<T>(i + 1) * 2;
  vstore(vload<N>(memory + 1) * 2, memory);
  p.equal(vload<N>(memory), doubled);
  p.equal(memory[N], static_cast<T>(N));
}

}  // namespace

TEST_CASE("vectors compute lane by lane") {
  on_device([](Builder& k, Probe& p) {
    const auto f = p.input(Float4{1, 2, 3, 4});
    const auto n = p.input(Int4{-7, 0, 5, 9});
    p.equal(f * f - f, {0, 2, 6, 12});
    p.equal(0.5 * f + p.input(1), {1.5, 2, 2.5, 3});
    p.equal(-f + Float4{4, 3, 2, 0}, {3, 1, -1, -4});
    p.equal(n / 2, {-3, 0, 2, 4});
    p.equal(n % 4, {-3, 0, 1, 1});
    p.equal((~n & 6) | (n ^ 1), {-2, 7, 6, 14});
    p.equal(1 << (n & 3), {2, 1, 2, 2});
    p.equal(abs(n), {7, 0, 5, 9});
    p.equal(clamp(n, -1, 6), {-1, 0, 5, 6});
    p.equal(fmin(f, 2.5), {1, 2, 2.5, 2.5});
    p.equal(cast<float>(n), {-7, 0, 5, 9});
    p.equal(saturate_cast<std::uint8_t>(n * 40), {0, 0, 200, 255});

    // Lanes are not promoted, so they and their shift counts wrap at their own width.
    const auto bytes = p.input(Byte4{1, 2, 100, 200});
    p.equal(bytes + bytes, {2, 4, 200, 144});
    p.equal(bytes << p.input(9), {2, 4, 200, 144});
    p.equal(bit_cast<Byte4>(p.input(0x07070707)), Byte4(7));

    p.equal(Val<Float4>(p.input(2.0f)), Float4(2));
    p.equal(Val<Float4>(f.w(), f.swizzle<0, 1>(), 9), {4, 1, 2, 9});
    p.equal(Val<Int4>(), Int4(0));

    check_width<std::int64_t, 2>(k, p);
    check_width<float, 3>(k, p);
    check_width<std::uint16_t, 8>(k, p);
    check_width<std::int8_t, 16>(k, p);
  });
}

TEST_CASE("lanes and swizzles are places") {
  on_device([](Builder& k, Probe& p) {
    auto v = p.input(Float4{1, 2, 3, 4});
    const auto snapshot = v;
    const auto first = v.x();
    p.equal(v.swizzle<2, 1, 0>(), {3, 2, 1});
    p.equal(v.swizzle<3, 3>(), {4, 4});
    p.equal(v.swizzle<3, 2, 1, 0>().swizzle<0, 2>(), {4, 2});
    p.equal(v.swizzle<0, 0, 1, 1, 2, 2, 3, 3>(), {1, 1, 2, 2, 3, 3, 4, 4});
    p.equal((v + v).z(), 6.0f);
    p.equal((v * v)[p.input(3)], 16.0f);

    v.x() = 10;
    v.swizzle<1, 2>() = v.swizzle<2, 1>();
    v[3] += 1;
    p.equal(v, {10, 3, 2, 5});
    std::swap(v.x(), v.w());
    for (auto lane : k.range(1, p.input(3))) v[lane] *= v[lane - 1];
    p.equal(v, {5, 15, 30, 10});
    p.equal(snapshot, {1, 2, 3, 4});
    p.equal(first, 1.0f);

    auto rows = k.local<Float4, 2>();
    rows[1] = snapshot;
    rows[p.input(1)].y() = 7;
    rows[1][p.input(2)] = 8;
    rows[1].swizzle<3, 0>() += 1;
    p.equal(rows[1], {2, 7, 8, 5});

    p.equal(shuffle(snapshot, p.input(Vec<int, 2>{3, 5})), {4, 2});
    p.equal(shuffle2(snapshot, v, p.input(Byte4{0, 4, 7, 9})), {1, 5, 10, 2});
  });
}

TEST_CASE("masks convert between widths, and true stores as 1") {
  on_device([](Builder& k, Probe& p) {
    const auto f = p.input(Float4{1, 2, 3, 4});
    const auto bytes = p.input(Byte4{10, 20, 30, 40});
    const auto longs = p.input(Vec<std::int64_t, 4>{1, -1, 1, -1});
    auto mask = f > p.input(Float4{0, 5, 3, 1});
    p.equal(mask, {true, false, false, true});
    p.equal(select(mask, bytes, bytes + 1), {10, 21, 31, 40});
    p.equal(select(bytes > 15, longs, 0), {0, -1, 1, -1});
    p.equal(select(mask, 1.0f, 2.0f), {1, 2, 2, 1});
    p.equal(select(p.input(false), f, -f), {-1, -2, -3, -4});
    p.equal(cast<float>(mask), {1, 0, 0, 1});
    p.equal(cast<bool>(bytes & 4), {false, true, true, false});
    p.equal(mask && longs < 0, {false, false, false, true});
    p.equal(!mask || bytes == 10, {true, true, true, false});
    p.equal(mask ^ (longs < 0), {true, true, false, false});
    p.equal(mask == (longs < 0), {false, false, true, true});
    p.equal(isnan(sqrt(f - 2.5)), {true, true, false, false});
    p.equal(Val<Mask<2>>(p.input(false), true), {false, true});
    p.equal(mask[p.input(3)], true);
    p.equal(any(mask), true);
    p.equal(all(mask), false);
    p.equal(any(bytes > 40) + all(longs != 0), 1);

    auto stored = k.array<Int4, 2>();
    stored[0] = cast<int>(mask);
    k.if_(any(mask), [&] { mask = !mask; });
    stored[1] = mask;
    p.equal(stored[0], {1, 0, 0, 1});
    p.equal(stored[1], {0, 1, 1, 0});
  });
}

TEST_CASE("81 packed floats are 27 triples, and padded 3-vectors are another type") {
  static_assert(sizeof(Float3) == 4 * sizeof(float) && !std::convertible_to<Global<float>, Global<Float3>>);
  constexpr auto pad = kernel("pad", [](Builder& k, Global<Float3> padded, Global<const float> packed) {
    auto i = k.global_id(0);
    padded[i] = vload<3>(packed + 3 * i);
  });
  constexpr auto pack = kernel("pack", [](Builder& k, Global<float> packed, Global<const Float3> padded) {
    auto i = k.global_id(0);
    vstore(padded[i], packed + 3 * i);
  });
  const auto floats = tabulate(81, [](int i) { return static_cast<float>(i); });
  const auto triples = tabulate(27, [](int i) { return Float3{3 * i, 3 * i + 1, 3 * i + 2}; });
  CHECK(run(pad, grid(27), std::vector<Float3>(27), floats) == triples);
  CHECK(run(pack, grid(27), std::vector<float>(81), triples) == floats);
}

}  // namespace kiln::test
