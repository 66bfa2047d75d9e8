// A tuned kernel with made-up records, which the tests give both to a launcher and to Kiln itself.
#pragma once

#include <kiln/lang/lang.hpp>
#include <kiln/tune/tuned.hpp>

#include <span>
#include <string>
#include <string_view>

#include "io/text.hpp"

namespace kiln::test {

/// Sets each element to the chunk, which shows the variant that ran.
inline auto stamp(int chunk) {
  return kernel("stamp", {"out"}, [chunk](Builder& k, Span<int> out) {
    for (int c = 0; c < chunk; ++c) {
      auto i = k.global_id(0) * chunk + c;
      k.if_(i < out.size(), [&] { out[i] = chunk; });
    }
  });
}

inline auto stamp_space() { return search_space(param<"chunk">(1, 2, 3, 4, 5, 6, 7)); }

/// The last has groups that are too large for any device.
inline auto stamp_variant(int chunk) {
  const SizeFormula n = problem_size(0);
  return variant(stamp(chunk), grid(n / chunk).local(chunk == 7 ? 1 << 20 : 8))
      .where(n % chunk == 0 && n < 1'000'000);
}

inline constexpr const char* odd_device = "odd \"*/ ?\?/ \\ \xc3\xa9 %s";

inline std::span<const std::string_view> stamp_records() {
  static const std::string text = [] {
    std::string records;
    int second = 10;
    const auto add = [&](int size, int chunk, const char* platform, const char* device,
                         bool is_stale = false) {
      records +=
          detail::join(records.empty() ? "" : ",", R"({"kernel": "stamp", "shape": [)", size,
                       R"(], "configuration": {"chunk": )", chunk, R"(}, "seconds": 1, "basis": "tuned",
          "created": "2026-01-02T03:04:)",
                       second++, R"(.000000Z", "driver": "1", "flags": "", "platform": ")", platform,
                       R"(", "device": ")", device, R"(", "target": {"kind": "cpu"}, "default_source": "",
          "source": ")",
                       detail::stable_hash(is_stale ? "" : source(stamp(chunk))), R"("})");
    };
    const char* const odd_in_json = R"(odd \"*/ ?)"
                                    R"(?/ \\ \u00e9 %s)";
    add(60, 2, "null", "null");
    add(240, 3, "null", "null");
    add(3840, 4, "null", "null");
    add(840, 7, "null", "null");
    add(480, 5, "null", odd_in_json);
    add(120, 6, "null", odd_in_json, true);
    add(96, 4, "Portable Computing Language", "another");
    return R"({"format": "kiln-records", "version": 1, "records": [)" + records + "]}";
  }();
  static const std::string_view texts[] = {text};
  return texts;
}

}  // namespace kiln::test
