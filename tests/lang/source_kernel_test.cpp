// Hand-written OpenCL C as a kernel: its defines, its includes, and the check of its parameters.
#include <doctest/doctest.h>

#include <filesystem>

#include <kiln/lang/lang.hpp>
#include <kiln/runtime/queue.hpp>

#include "support/drivers.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"

struct Tagged {
  float value;
  int tag;
};
KILN_STRUCT(Tagged, value, tag);

namespace kiln::test {
namespace {

/// What a kernel `f(global int* out)` writes.
int result_of(const Queue& queue, const SourceKernel<Global<int>>& f) {
  Array<int> out(queue, 1, -1);
  queue.launch(f, grid(1), out);
  return out.to_vector()[0];
}

struct SourceFolder : TemporaryFolder {
  SourceFolder() : TemporaryFolder(u8"kiln ü ") {}
  std::filesystem::path write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((native / name).parent_path());
    write_text(native / name, text);
    return native / name;
  }
};

constexpr const char* writes_value = "kernel void f(global int* out) { *out = VALUE; }\n";

}  // namespace

TEST_CASE("a source kernel launches with its defines, which replace the source's own") {
  const Queue queue;
  const auto f = source_kernel<Global<int>>("f", std::string("#define VALUE \\\n 1\n") + writes_value);
  CHECK(result_of(queue, f) == 1);
  CHECK(result_of(queue, f.define("VALUE", 7).define("VALUE", -2)) == -2);
  CHECK(result_of(queue, f.define("VALUE", "sizeof(X)").define("X", 2.0f)) == 4);
  const std::string clamps = "#if VALUE > 5\n#undef VALUE\n#define VALUE 5\n#else\n#define VALUE 0\n#endif\n";
  CHECK(result_of(queue, source_kernel<Global<int>>("f", clamps + writes_value).define("VALUE", 3)) == 3);
  CHECK(result_of(queue, source_kernel<Global<int>>("f", clamps + writes_value).define("VALUE", 9)) == 5);
  CHECK(f.parameter_name(0) == "out");
  CHECK(source(f.define("A", 0.1).define("B")) == source(f.define("B", true).define("A", "0.1")));
  check_error<UsageError>([&] { return f.define("A B", 1); }, {"'A B' cannot name a macro"});
  check_error<UsageError>([&] { return f.define("A", "1\n#define B"); }, {"macro A", "one line"});
  check_error<UsageError>([&] { return f.define("A", "1 /* one"); }, {"macro A", "never ends"});
}

TEST_CASE("a source kernel's includes are put in place, however its files were saved") {
  const SourceFolder folder;
  folder.write("parts/a.h", "\xef\xbb\xbf#pragma once\r\n#include \"b.h\"\r\nenum { a = 1 }; // \\");
  folder.write("parts/b.h", "#ifndef B_H\n#define B_H\n#include \"a.h\"\nenum { b = 20 };\n#endif");
  folder.write("far/c.h", "#define C 300\r");
  const std::string text = R"(/* #include "absent.h" */
#ifdef HOST
#include <stdio.h>
#include "parts/a.h"
#endif
#include "parts\b.h"
  # include "parts/a.h" // Again.
#if __has_include(<c.h>) && !__has_include("absent.h")
#include <c.h>
#endif
#define VALUE (a + b + C)
)";
  const SourceOptions options{.include_folders = {folder.path + "/far"}};
  const auto read = [&] { return source_kernel<Global<int>>("f", folder.native / "f.cl", options); };
  folder.write("f.cl", text + writes_value);
  const Queue queue;
  CHECK(result_of(queue, read()) == 321);
  CHECK(source(read()).find(folder.path) == std::string::npos);
  folder.write("far/c.h", "#define C 400\r");
  CHECK(result_of(queue, read()) == 421);

  const std::string clean = source(read());
  std::string saved = "\xef\xbb\xbf";
  for (const char c : text + writes_value) (saved += c == '\n' ? "\r" : "") += c;
  folder.write("f.cl", saved);
  CHECK(source(read()) == clean);
}

TEST_CASE("a source kernel's guarded headers are copied once, and endless includes are refused") {
  const SourceFolder folder;
  for (const bool is_guarded : {true, false}) {
    for (int level = 0; level < 40; ++level) {
      const std::string name = "H" + std::to_string(level),
                        next = "#include \"H" + std::to_string(level + 1) + "\"\n";
      std::string body = next;
      (body += next) += "// " + std::string(10000, '.') + "\n";
      if (is_guarded)
        body.insert(0, ("#ifndef " + name).append("\n#define ").append(name) + "\n").append("#endif\n");
      folder.write(name, body);
    }
    const auto read = [&] { return source_kernel<>("f", folder.native / "H0"); };
    if (is_guarded) CHECK(source(read()).size() < 41 * 10100);
    if (!is_guarded) check_error<UsageError>(read, {"larger than 16 MiB", "include guard"});
  }
}

TEST_CASE("a source kernel's errors name the user's file and line") {
  const SourceFolder folder;
  const Queue queue;
  const auto build = [&](const std::string& text) {
    return queue.compile(source_kernel<Global<int>>("f", folder.write("f.cl", text)).define("VALUE", 1));
  };
  folder.write("bad.h", "\n\nint g(void) { return undeclared; }\n");
  check_error<BuildError>([&] { return build(std::string("#include \"bad.h\"\n") + writes_value); },
                          {"undeclared", "bad.h:3"});
  check_error<BuildError>([&] { return build(std::string("\n#include \"absent.h\"\n") + writes_value); },
                          {"cannot find", "absent.h", "include_folders", "f.cl:2"});
  check_error<UsageError>([&] { return build("kernel void g(global int* a) { *a = 0; }"); },
                          {"no kernel 'f'", "one of g"});
  check_error<UsageError>([&] { return build(std::string("\xff\xfek\0", 4)); }, {"f.cl", "UTF-16"});
  check_error<UsageError>([&] { return build("\n/* open"); }, {"f.cl:2", "never ends"});
  check_error<UsageError>([&] { return source_kernel<>("f", folder.native / "no.cl"); },
                          {"cannot read", "no.cl"});
  check_error<UsageError>([&] { return source_kernel<>("f", "f.cl"); }, {"std::filesystem::path"});
}

TEST_CASE("a source kernel's declared parameters are checked, through typedefs too") {
  const Queue queue;
  const std::string text = R"(
typedef float real;
typedef int int32;
typedef uint int64;
typedef float2 pair;
typedef struct { float value; int tag; } Item;
kernel void plain(global float* out, global const float2* in, constant int* table, local int* tile, uint n) {
  tile[0] = table[0];
  *out = in->y * tile[0] + n;
}
kernel void named(global real* out, global const pair* in, real scale, Item item) {
  *out = in->y * scale + item.tag;
}
kernel void writes(global float* out) { *out = 1; }
kernel void sized(global int32* a, global int64* b) { *a = *b; }
#define real int
)";
  using Out = Global<float>;
  using In = Global<const float>;
  Array<float> out(queue, 1);
  const Array<float> in(queue, {1, 2});
  const Array<int> table(queue, 1, 10);
  queue.launch(source_kernel<Out, In, Constant<int>, Local<int>, Val<unsigned>>("plain", text), grid(1), out,
               in, table, local_memory<int>(1), 3);
  CHECK(out.to_vector()[0] == 23);
  queue.launch(source_kernel<Out, In, Val<float>, Val<Tagged>>("named", text), grid(1), out, in, 4,
               Tagged{0, 5});
  CHECK(out.to_vector()[0] == 13);

  const auto refused = [&]<class... Params>(const char* name, detail::TypeList<Params...>,
                                            std::initializer_list<std::string> parts) {
    check_error<UsageError>([&] { return queue.compile(source_kernel<Params...>(name, text)); }, parts);
  };
  using detail::TypeList;
  refused("plain", TypeList<Out, In, Constant<int>, Local<int>, Val<int>>(),
          {"kernel 'plain': 'n' (argument 5) is 'uint' in the source, but is declared as 'int'"});
  refused("plain", TypeList<Out, In, Global<const int>>(), {"'table' (argument 3) is 'constant int*'"});
  refused("plain", TypeList<Out, In>(), {"'table' (argument 3) is not declared", "has 5 parameters"});
  refused("plain", TypeList<Span<float>>(), {"'in' (argument 2)", "Global<T>"});
  refused("named", TypeList<Out, Global<const int>, Val<float>, Val<Tagged>>(),
          {"'in' (argument 2)", "const int*"});
  refused("named", TypeList<Out, In, Val<int>, Val<Tagged>>(), {"'scale' (argument 3)", "declared as 'int'"});
  refused("sized", TypeList<Global<int>, Global<int>>(), {"'b' (argument 2) is 'global int64*'"});
  refused("writes", TypeList<In>(), {"'out' (argument 1)", "add const in the source"});
  refused("writes", TypeList<Out, Val<int>>(), {"(argument 2) is not in the source"});
  CHECK(queue.cache_statistics().builds == 1);
}

TEST_CASE("a source kernel gets the groups that it requires, and its images are checked") {
  const Queue queue;
  const auto f = source_kernel<Global<int>>("f", R"(__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void f(global int* out) { if (get_global_id(0) == 0) *out = get_global_size(0); })");
  CHECK(result_of(queue, f) == 4);
  Array<int> out(queue, 1);
  check_error<UsageError>([&] { return queue.launch(f, grid(8).local(8), out); },
                          {"requires a local size of 4"});

  if (lacks(&Target::images, "images")) return;
  const char* const text =
      "kernel void f(global int* out, read_only image2d_t a) { *out = get_image_width(a); }";
  queue.launch(source_kernel<Global<int>, Texture<const float, 2>>("f", text), grid(1), out,
               Image<float, 2>(queue, {3, 3}));
  CHECK(out.to_vector()[0] == 3);
  check_error<UsageError>(
      [&] { return queue.compile(source_kernel<Global<int>, Texture<float, 2>>("f", text)); },
      {"'a' (argument 2) is 'read_only image2d_t'"});
}

}  // namespace kiln::test
