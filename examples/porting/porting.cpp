// Takes fir.cl from a file that is launched as it is to a template, and prints the time at each step.
#include <kiln/kiln.hpp>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string>

using namespace kiln;

constexpr int taps = 32;

template <int Width>
constexpr auto fir_template = kernel(
    "fir", [](Builder& k, Global<float> out, Global<const float> in, Constant<float> weights, Val<int> n) {
      const auto filter = [&](const auto& load) {
        auto sum = weights[0] * load(0);
        for (int j = 1; j < taps; ++j) sum += weights[j] * load(j);
        return sum;
      };
      const auto first = k.global_id<int>(0) * Width;
      k.if_(first + Width <= n, [&] {
         vstore(filter([&](int j) { return vload<Width>(in + first + j); }), out + first);
       }).else_([&] {
        for (auto i : k.range(first, n)) out[i] = filter([&](int j) { return in[i + j]; });
      });
    });

int main(int count, char** arguments) {
  const int n = count > 1 ? std::stoi(arguments[1]) : 100'003;
  const std::filesystem::path file = FIR_FILE;
  const Queue queue;
  const Array<float> in = random_uniform(indices(queue, n + taps - 1), 1).to_array();
  const Array<float> weights = random_uniform(indices(queue, taps), 2).to_array();
  Array<float> out(queue, n);

  const auto fir = source_kernel<Global<float>, Global<const float>, Constant<float>, Val<int>>("fir", file);
  queue.launch(fir, grid(n), out, in, weights, n);

  const Array<float> wanted = out.clone();
  const auto report = [&](const char* step, const TuneResult& best) {
    out.fill(0);
    best.launch();
    std::printf("%-12s %8.3f ms  %s\n", step, best.finalists()[0].median * 1e3,
                best.winner().configuration.to_string().c_str());
    return max(abs(out - wanted)) < 1e-4F;
  };
  const Candidate original = candidate(fir, grid(n), out, in, weights, n);
  const auto as_it_is = tune(queue, search_space(param<"CHUNK">(1)), [&](int /*chunk*/) { return original; });

  const auto space = search_space(param<"CHUNK">(1, 4, 16), param<"group">(64, 256));
  const auto with_defines = tune(queue, space, [&](int chunk, int group) {
    return candidate(fir.define("CHUNK", chunk), grid((n + chunk - 1) / chunk).local(group), out, in, weights,
                     n);
  });

  const auto widths = search_space(param<"width", 4, 8, 16>(), param<"group">(64, 256));
  const auto make = [&](auto width, int group) {
    return candidate(fir_template<width()>, grid((n + width() - 1) / width()).local(group), out, in, weights,
                     n);
  };
  const auto as_template = tune(queue, widths, make, {.reference = original});

  return report("as it is", as_it_is) && report("tuned", with_defines) && report("template", as_template) ? 0
                                                                                                          : 1;
}
