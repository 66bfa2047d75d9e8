// The kernels whose C launchers are tested and timed.
#include <kiln/tune/bundled.hpp>

#include <array>
#include <cstdint>

#include "tuned_samples.hpp"

#pragma pack(push, 1)
struct Inner {
  bool on;
  std::int16_t count;
};
#pragma pack(pop)
KILN_STRUCT(Inner, on, count);

struct Mixed {
  std::int8_t tag;
  kiln::Vec<float, 3> place;
  int unlisted;
  short table[2][3];
  Inner inner;
  kiln::half weight;
  std::int64_t restrict;
};
KILN_STRUCT(Mixed, restrict, tag, place, table, inner, weight);

namespace {

using namespace kiln;

constexpr auto saxpy =
    kernel("saxpy", {"y", "x", "a"}, [](Builder& k, Span<float> y, Span<const float> x, Val<float> a) {
      auto i = k.global_id(0);
      k.if_(i < y.size(), [&] { y[i] = a * x[i] + y[i]; });
    });

// Its parameters have the names of keywords, of macros, and of what the launcher uses itself.
constexpr auto values =
    kernel("values", {"queue", "class", "event", "errno", "launch", "NULL", "samples_span", "arguments"},
           [](Builder&, Global<float> out, Val<bool> flag, Val<half> weight, Val<Vec<int, 3>> triple,
              Val<Mixed> mixed, Val<std::array<float, 2>> pair, Constant<Mixed> table, Span<Mixed> copies) {
             out[0] = select(flag, 1.0f, 0.0f);
             out[1] = cast<float>(weight);
             out[2] = cast<float>(triple.z());
             out[3] = mixed.place.z() + cast<float>(mixed.table[1][2]) + cast<float>(mixed.restrict);
             out[4] = pair[1];
             out[5] = cast<float>(table[1].weight) * cast<float>(table[1].inner.count);
             copies[0] = mixed;
           });

constexpr auto mirror = kernel("mirror", {"data", "tile"}, [](Builder& k, Global<int> data, Local<int> tile) {
  k.require_local_size(4);
  tile[k.local_id(0)] = data[k.global_id<int>(0)];
  k.barrier();
  data[k.global_id(0)] = tile[3 - k.local_id(0)];
});

constexpr auto copy_rows = kernel("copy_rows", {"to", "from"},
                                  [](Builder& k, View<int, Extents<dynamic, 3>> to,
                                     View<const int, Extents<dynamic, dynamic>, AnyStrides> from) {
                                    to(k.global_id(0), k.global_id(1)) = from(k.global_id(0), k.global_id(1));
                                  });

constexpr auto halve =
    kernel("halve", {"to", "from"}, [](Builder&, Texture<float, 2> to, Texture<const float, 2> from) {
      const Val<Vec<int, 2>> at(0, 0);
      to.write(at, from.read(at) / 2);
    });

constexpr auto poke =
    kernel("poke", {"data", "at"}, [](Builder&, Global<int> data, Val<int> at) { data[at] = 7; });

}  // namespace

void define_kernels(Bundle& bundle) {
  bundle.add(saxpy);
  bundle.add(values);
  bundle.add(mirror);
  bundle.add(kernel("any_group", [](Builder& k, Local<int> tile) { tile[k.local_id(0)] = 1; }));
  bundle.add(copy_rows);
  bundle.add(halve);
  bundle.add(program(poke, saxpy).get<0>());
  bundle.add("checked_poke", poke, {.checked = true});
  bundle.add(
      kernel("narrow", [](Builder& k, Global<int> out) { out[0] = k.global_id<std::int8_t>(0) / 128; }));
  bundle.add(
      kernel("vectors", [](Builder&, Span<float> data) { data.data().reinterpret<Vec<float, 4>>()[0] = 1; }));
  bundle.add(kernel("doubles", [](Builder&, Global<double> data) { data[0] *= 2; }), {.math = Math::fast});
  bundle.add(kernel("restricted", [](Builder& k, Span<float> to, Span<const float> from, Val<bfloat16> a) {
    k.restrict_inputs();
    to[0] = from[0] * a;
  }));
  bundle.add(kernel("nothing", [](Builder&) {}));
  // Clang accepts it, but no driver can link it. Its one line is too long for a literal.
  static const std::string declaration = "float absent(float x);" + std::string(5000, ' ');
  bundle.add(kernel("unlinked", [](Builder& k, Global<float> out) {
    const External<Val<float>(Val<float>)> absent("absent", declaration.c_str());
    out[0] = absent(k, 1);
  }));

  using namespace kiln::test;
  add_tuned(bundle, "stamp", stamp_space(), stamp_variant,
            {.records = stamp_records(), .trust = Match::related_device});
  add_tuned(bundle, "wary_stamp", stamp_space(), stamp_variant,
            {.records = stamp_records(), .records_name = "stamp"});
  add_tuned(bundle, "tuned_saxpy", search_space(param<"group">(64, 128)),
            [](int group) { return variant(saxpy, grid(problem_size(0)).local(group)); });
}
