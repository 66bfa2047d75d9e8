// Lets a hot ring cool on an insulated plate, and draws the result in heat.ppm, or in the file that is named.
#include <kiln/kiln.hpp>

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <utility>

using namespace kiln;

struct Pixel {
  std::uint8_t red, green, blue;
};
KILN_STRUCT(Pixel, red, green, blue);

int main(int argc, char** argv) {
  constexpr int height = 192, width = 256;
  const Queue queue;
  Array<float> now(queue, height * width), next(queue, height * width);
  const auto plate = [](Array<float>& field) { return view(field, {height, width}); };

  const auto x = indices<float>(queue, {height, width}, 1) - 100;
  const auto y = indices<float>(queue, {height, width}, 0) - 80;
  plate(now) = cast<float>(abs(hypot(x, y) - 55) < 12);
  const float heat = sum(now);

  for (int step = 0; step < 400; ++step) {
    const auto u = plate(now);
    plate(next) =
        u + 0.2F * (neighbour(u, {-1, 0}, clamped_edges) + neighbour(u, {1, 0}, clamped_edges) +
                    neighbour(u, {0, -1}, clamped_edges) + neighbour(u, {0, 1}, clamped_edges) - 4 * u);
    std::swap(now, next);
  }

  const float hottest = max(now);
  const auto glow = [](const Val<float>& t) {  // From black through red and yellow to white.
    const auto channel = [&](int start) { return saturate_cast<std::uint8_t>(255 * (3 * t - start)); };
    return Val<Pixel>(channel(0), channel(1), channel(2));
  };
  const std::vector<Pixel> picture = map(glow, now / hottest).to_vector();

  const char* const path = argc > 1 ? argv[1] : "heat.ppm";
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << width << ' ' << height << "\n255\n";
  file.write(reinterpret_cast<const char*>(picture.data()), sizeof(Pixel) * height * width);
  if (!file.flush()) {
    std::fprintf(stderr, "cannot write %s\n", path);
    return 1;
  }

  const float kept = sum(now) / heat;
  std::printf("wrote %s; the hottest point is at %.3f, and %.5f of the heat is left\n", path, hottest, kept);
  return std::fabs(kept - 1) < 1e-4F && hottest < 0.8F ? 0 : 1;
}
