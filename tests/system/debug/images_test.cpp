// Images, from the host through samplers and back.

#include <cstdint>

#include <kiln/validate/bundle.hpp>

#include "expect.hpp"
#include "support/drivers.hpp"
#include "support/files.hpp"
#include "support/run.hpp"

namespace kiln::test {
namespace {

using Float4 = Vec<float, 4>;

constexpr auto halve = kernel(
    "halve", {"small", "large"}, [](Builder& k, Texture<float, 2> small, Texture<const float, 2> large) {
      Val<Vec<int, 2>> at(k.global_id<int>(0), k.global_id<int>(1));
      small.write(at, large.read(cast<float>(2 * at + 1), {.linear = true}));  // the mean of four pixels
    });

/// Reads the first pixels of a 2 x 1 image as a kernel sees them.
template <class T>
class Viewer {
 public:
  explicit Viewer(const Queue& queue)
      : queue_(queue),
        look_(queue.compile(kernel("look", [](Builder&, Global<Vec<T, 4>> out, Texture<const T, 2> image) {
          out[0] = image.read(Vec<int, 2>(1, 0));
        }))) {}

  /// `pixel` is what the second pixel stores. A format beyond OpenCL's minimum may be refused by name.
  template <class Stored>
  void check(ImageFormat format, const std::vector<Stored>& pixel, const Vec<T, 4>& seen) const {
    INFO("channels ", static_cast<int>(format.channels), " of type ", static_cast<int>(format.type));
    std::vector<Stored> host(pixel.size());
    for (const Stored channel : pixel) host.push_back(channel);
    try {
      const Image<T, 2> image(queue_, {2, 1}, format, host);
      CHECK(image.template to_vector<Stored>() == host);
      Array<Vec<T, 4>> out(queue_, 1);
      look_(grid(1), out, image);
      for (int lane = 0; lane < 4; ++lane)
        CHECK(static_cast<double>(out[0][lane]) == doctest::Approx(seen[lane]));
    } catch (const FeatureError& error) {
      CHECK((format.channels != Channels::rgba || format.type == ChannelType::snorm8 ||
             format.type == ChannelType::snorm16));
      check_contains(error.what(), {"lacks the image format", queue_.device().name()});
    }
  }

 private:
  Queue queue_;
  Compiled<Global<Vec<T, 4>>, Texture<const T, 2>> look_;
};

/// A float image whose pixel `i` has `i + 1` in every channel.
template <int D>
Image<float, D> ramp(const Queue& queue, const detail::Count (&size)[D], int count) {
  return {queue, size, {}, tabulate(count, [](int i) { return Float4(static_cast<float>(i + 1)); })};
}

}  // namespace

TEST_CASE("the manual's image is filtered into another") {
  if (lacks(&Target::images, "images")) return;
  const Queue queue;
  require_valid(halve, queue.target());
  const auto bytes = tabulate(4 * 2 * 4, [](int i) { return static_cast<std::uint8_t>(8 * i); });
  const Image<float, 2> photo(queue, {4, 2}, {Channels::rgba, ChannelType::unorm8}, bytes);
  Image<float, 2> thumbnail(queue, {2, 1});
  queue.launch(halve, grid(2, 1), thumbnail, photo);
  const std::vector<float> channels = thumbnail.to_vector();

  REQUIRE(channels.size() == 8);
  for (int i = 0; i < 8; ++i) {
    const int pixel = i / 4;
    CHECK(255 * channels[i] == doctest::Approx(8 * (10 + 8 * pixel + i % 4)).epsilon(0.01));
  }
  check_error<UsageError>([&] { queue.launch(halve, grid(1, 1), thumbnail, thumbnail); },
                          {"read as 'large' (argument 2) and written as 'small' (argument 1)"});
  const auto twin = Image<float, 2>::adopt(queue, thumbnail.native());
  check_error<UsageError>([&] { queue.launch(halve, grid(1, 1), thumbnail, twin); }, {"one image is read"});
  check_error<UsageError>([&] { queue.launch(halve, grid(1, 1), Image<float, 2>(Queue(), {1, 1}), photo); },
                          {"the image for 'small' (argument 1) belongs to another context"});
}

TEST_CASE("a write outside an image is dropped") {
  if (lacks(&Target::images, "images")) return;
  const Queue queue;
  if (queue.build_options().checked) return;  // There it is reported.
  const auto number = kernel("number", [](Builder& k, Texture<int, 2> image) {
    const auto x = k.global_id<int>(0);
    k.if_(x != 2, [&] { image.write({x - 1, 0}, x + 1); });
  });
  Image<int, 2> image(queue, {2, 2});
  queue.launch(number, grid(2).local(8), image);
  std::vector<int> expected(16);
  std::fill_n(expected.begin(), 4, 2);
  CHECK(image.to_vector() == expected);
}

TEST_CASE("each image format reaches a kernel as four channels") {
  if (lacks(&Target::images, "images")) return;
  using enum Channels;
  using enum ChannelType;
  const Queue queue;
  const Viewer<float> reals(queue);
  reals.check<std::uint8_t>({rgba, unorm8}, {0, 51, 102, 255}, {0, 0.2, 0.4, 1});
  reals.check<std::uint8_t>({bgra, unorm8}, {0, 51, 102, 255}, {0.4, 0.2, 0, 1});
  reals.check<std::uint8_t>({argb, unorm8}, {0, 51, 102, 255}, {0.2, 0.4, 1, 0});
  reals.check<std::uint16_t>({rgba, unorm16}, {0, 13107, 0, 65535}, {0, 0.2, 0, 1});
  reals.check<std::int8_t>({rgba, snorm8}, {-127, 0, 127, 0}, {-1, 0, 1, 0});
  reals.check<std::int16_t>({rgba, snorm16}, {-32767, 0, 32767, 0}, {-1, 0, 1, 0});
  reals.check<half>({rgba, float16}, {half(1.5f), half(-2.0f), half(0.0f), half(8.0f)}, {1.5, -2, 0, 8});
  reals.check<float>({r, float32}, {5}, {5, 0, 0, 1});
  reals.check<float>({a, float32}, {5}, {0, 0, 0, 5});
  reals.check<float>({rg, float32}, {5, 6}, {5, 6, 0, 1});
  reals.check<float>({ra, float32}, {5, 6}, {5, 0, 0, 6});
  reals.check<float>({intensity, float32}, {5}, {5, 5, 5, 5});
  reals.check<float>({luminance, float32}, {5}, {5, 5, 5, 1});
  const Viewer<int> integers(queue);
  integers.check<std::int8_t>({rgba, int8}, {-128, 127, 0, 1}, {-128, 127, 0, 1});
  integers.check<std::int16_t>({rgba, int16}, {-300, 300, 0, 1}, {-300, 300, 0, 1});
  integers.check<int>({rgba, int32}, {-70000, 70000, 0, 1}, {-70000, 70000, 0, 1});
  const Viewer<unsigned> naturals(queue);
  naturals.check<std::uint8_t>({rgba, uint8}, {255, 2, 0, 1}, {255, 2, 0, 1});
  naturals.check<std::uint16_t>({rgba, uint16}, {65535, 2, 0, 1}, {65535, 2, 0, 1});
  naturals.check<unsigned>({rgba, uint32}, {4000000000, 2, 0, 1}, {4000000000, 2, 0, 1});
}

TEST_CASE("samplers treat edges and coordinates as they say, in 1 to 3 dimensions") {
  if (lacks(&Target::images, "images")) return;
  const auto at = device_function("at", [](Builder&, Texture<const float, 3> image,
                                           Val<Vec<int, 3>> position) { return image.read(position).x(); });
  const auto sample = kernel("sample", [&](Builder& k, Global<float> out, Texture<const float, 1> line,
                                           Texture<const float, 2> plane, Texture<const float, 3> solid) {
    using Float2 = Vec<float, 2>;
    out[0] = line.read(2).x();
    out[1] = plane.read(Vec<int, 2>(9, -3)).x();
    out[2] = plane.read(Vec<int, 2>(4, 0), {.edge = Edge::border}).x();
    out[3] = plane.read(Vec<int, 2>(1, 1), {.edge = Edge::undefined}).x();
    out[4] = plane.read(Float2(1.375, 0.25), {.normalized = true, .edge = Edge::repeat}).x();
    out[5] = plane.read(Float2(1.375, 0.25), {.normalized = true, .edge = Edge::mirror}).x();
    out[6] = plane.read(Float2(1.75, 0.5), {.linear = true}).x();
    out[7] = at(k, solid, Vec<int, 3>(1, 2, 3));
    out[8] = cast<float>(line.size<0>() + 10 * plane.size<1>() + 100 * solid.size<2>());
  });
  const Queue queue = checked_queue();
  require_valid(sample, queue.target());
  Array<float> out(queue, 9);
  queue.launch(sample, grid(1), out, ramp(queue, {5}, 5), ramp(queue, {4, 2}, 8), ramp(queue, {2, 3, 4}, 24));
  CHECK(out.to_vector() == std::vector<float>{3, 4, 0, 6, 2, 3, 2.25, 24, 425});
}

TEST_CASE("a kernel writes an image of three dimensions, or the missing extension is named") {
  if (lacks(&Target::images, "images")) return;
  const auto paint = kernel("paint", [](Builder& k, Texture<int, 3> image) {
    Val<Vec<int, 3>> at(k.global_id<int>(0), k.global_id<int>(1), k.global_id<int>(2));
    image.write(at, Val<Vec<int, 4>>(at, 9));
  });
  const Queue queue;
  Image<int, 3> image(queue, {2, 3, 2});
  CHECK(image.to_vector() == std::vector<int>(48));
  if (!queue.device().has_extension("cl_khr_3d_image_writes")) {
    check_error<FeatureError>([&] { return queue.compile(paint); }, {"cl_khr_3d_image_writes"});
    return;
  }
  queue.sibling().launch(paint, grid(2, 3, 2), image);
  CHECK(image.to_vector<Vec<int, 4>>() ==
        tabulate(12, [](int i) { return Vec<int, 4>(i % 2, i / 2 % 3, i / 6, 9); }));

  const Queue checked = checked_queue();
  check_error<KernelError>(
      [&] { checked.launch(paint, grid(1, 4, 1), Image<int, 3>(checked, {2, 3, 2})); },
      {"work-item (0, 3, 0)", "index 3 is out of bounds for an image's rows of length 3"});
}

TEST_CASE("a manifest tells the host of writes to an image of three dimensions") {
  Bundle bundle;
  bundle.add(kernel("mark", [](Builder&, Texture<int, 3> image) { image.write(0, 1); }));
  const TemporaryFolder folder;
  bundle.write(folder.path, "marks");
  check_contains(read_text(folder.path + "/marks.json"), {"\"images\"", "\"volume_writes\""});
}

TEST_CASE("an image's size, format and host data are checked") {
  if (lacks(&Target::images, "images")) return;
  const Queue queue;
  using Plane = Image<float, 2>;
  check_error<UsageError>([&] { return Plane(queue, {4, 0}); }, {"at least one pixel"});
  check_error<UsageError>([&] { return Plane(queue, {-4, 1}); }, {"an image's size", "-4"});
  check_error<LimitError>([&] { return Plane(queue, {1 << 30, 2}); },
                          {"1073741824 x 2 pixels is beyond the limit of", queue.device().name()});
  check_error<UsageError>([&] { return Plane(queue, {1, 1}, {.type = ChannelType::uint8}); },
                          {"uint8", "Image<unsigned, 2>"});
  check_error<FeatureError>(
      [&] { return Image<int, 2>(queue, {1, 1}, {Channels::luminance, ChannelType::int32}); },
      {"lacks the image format luminance int32", "rgba"});
  Plane image(queue, {3, 2});
  check_error<UsageError>([&] { image.write(std::vector<float>(6)); },
                          {"3 x 2 rgba float32", "24 numbers", "has 6"});
  check_error<UsageError>([&] { return image.to_vector<int>(); }, {"float32 channels are float"});
  check_error<UsageError>([&] { return image.size(2); }, {"no dimension 2"});
  const Plane taken = std::move(image);
  CHECK(taken.size(1) == 2);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  check_error<UsageError>([&] { return image.to_vector(); }, {"moved from"});
}

}  // namespace kiln::test
