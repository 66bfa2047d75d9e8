// The names of variables in unrolled code, and the breaking of long lines.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "io/text.hpp"
#include "support/messages.hpp"
#include "support/run.hpp"

namespace kiln::test {
namespace {

std::size_t longest_line(const std::string& text) {
  std::size_t longest = 0;
  for (const std::string_view line : detail::split_lines(text)) longest = std::max(longest, line.size());
  return longest;
}

constexpr auto unrolled_sum =
    kernel("unrolled_sum", {"out", "x"}, [](Builder& k, Global<int> out, Global<const int> x) {
      auto sum = k.var(x[0], "sum");
      for (int i = 1; i < 4; ++i) sum += x[i];
      out[0] = sum;
    });

constexpr unsigned long_sum_line = __LINE__ + 5;
constexpr auto long_sum =
    kernel("long_sum", {"out", "first_operand", "second_operand"},
           [](Builder&, Global<int> out, Val<int> a, Val<int> b) {
             // The store's statement is the only one.
             out[0] = a * b + (a + 1) * (b + 1) + (a + 2) * (b + 2) + (a + 3) * (b + 3) - (a + 4) * (b + 4);
           });

}  // namespace

TEST_CASE("each value of a variable in unrolled code has its name") {
  CHECK(source(unrolled_sum) == R"(kernel void unrolled_sum(global int* out, global const int* x) {
  const int sum = x[0];
  const int sum_1 = sum + x[1];
  const int sum_2 = sum_1 + x[2];
  const int sum_3 = sum_2 + x[3];
  out[0] = sum_3;
}
)");
  CHECK(source_v<unrolled_sum> == source(unrolled_sum));
}

TEST_CASE("a variable keeps its name in a container, but a snapshot does not take it") {
  const auto tiles = kernel("tiles", {"out", "n"}, [](Builder& k, Global<int> out, Val<int> n) {
    std::vector<Val<int>> grown;
    std::array<Val<int>, 3> assigned;
    for (auto& item : assigned) {
      grown.push_back(k.var(1, "product"));  // NOLINT(performance-inefficient-vector-operation): it must grow
      item = k.var(0, "total");
    }
    for (auto& item : grown) item *= n + 1;
    for (auto j : k.range(n)) {
      for (std::size_t i = 0; i < 3; ++i) assigned[i] += grown[i] * j;
    }
    auto kept = k.var(n + 2, "kept");
    auto snapshot = kept;
    snapshot += 5;
    out[0] = assigned[0] + assigned[1] + assigned[2] + kept * snapshot;
  });
  check_contains(source(tiles), {"const int product = n + 1;", "const int product_2 = n + 1;",
                                 "int total = 0;", "total_2 += product_2 * j;", "kept * (kept + 5)"});
}

TEST_CASE("a long expression breaks before its loosest operator, and each part has its origin") {
  const detail::Generated generated = long_sum.generate({});
  CHECK(generated.text == R"(kernel void long_sum(global int* out, int first_operand, int second_operand) {
  out[0] = first_operand * second_operand + (first_operand + 1) * (second_operand + 1)
      + (first_operand + 2) * (second_operand + 2) + (first_operand + 3) * (second_operand + 3)
      - (first_operand + 4) * (second_operand + 4);
}
)");
  CHECK(source_v<long_sum> == generated.text);
  REQUIRE(generated.origins.size() == 5);
  for (const std::size_t line : {1U, 2U, 3U}) CHECK(generated.origins[line].line == long_sum_line);
  CHECK(generated.origins[4].line == 0);
}

TEST_CASE("long strings, long names and deep blocks fit the line, and stay valid") {
  const std::string name(63, 'n');
  const auto wide = kernel(name, {name, "n"}, [](Builder& k, Global<int> out, Val<int> n) {
    const auto nest = [&](const auto& self, int depth) -> void {
      if (depth == 0) {
        out[out[out[n]]] = n;
      } else {
        k.if_(n > depth, [&] { self(self, depth - 1); });
      }
    };
    nest(nest, 70);
    k.printf(
        "a \"quoted\" (word), and then enough of \\ and \t to run well past the end of any line that a "
        "person "
        "would want to read, twice over if need be: %d\n",
        n);
  });
  const std::string text = source(wide);
  CHECK(longest_line(text) <= 130);
  CHECK(wide.generate({}).origins.size() == detail::split_lines(text).size());
  const auto verdict = validate(wide);
  CHECK_MESSAGE(verdict.ok(), verdict.to_string());
}

TEST_CASE("a string is never broken inside an escape") {
  for (std::size_t shift = 0; shift < 4; ++shift) {
    const std::string contents = std::string(shift, 'x') + std::string(50, '\t') + std::string(70, '"');
    detail::Listing listing;
    detail::write_string(listing.text, contents.c_str());
    const std::string whole(listing.text.view());
    listing.end_line();
    std::string joined = "\"";
    for (std::string_view line : detail::split_lines(listing.text.view())) {
      CHECK(line.size() <= 120);
      line.remove_prefix(line.find('"') + 1);
      CHECK((joined.size() == 1 || line.starts_with('\\')));
      joined += line.substr(0, line.size() - 1);
    }
    CHECK(joined + '"' == whole);
    CHECK(listing.origins.size == 3);
  }
}

}  // namespace kiln::test
