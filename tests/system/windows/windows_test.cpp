// What is particular to Windows: its header's macros, its folders, its open files, its consoles and its DLLs.
#include <windows.h>

#define small char  // As Microsoft's <windows.h> has it.
#include <kiln/algo/fft.hpp>
#include <kiln/algo/gemm.hpp>
#include <kiln/kiln.hpp>
#include <kiln/validate/bundle.hpp>
#undef small

#include <doctest/doctest.h>

#include <thread>

#include "io/files.hpp"
#include "os/process.hpp"
#include "os/this_process.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "support/setting.hpp"
#include "tune/records/record_files.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using detail::path_of;

/// It has a space, and letters that no one code page holds.
constexpr const char8_t* awkward = u8"kiln té窯-";

constexpr auto add_one = kernel("add_one", [](Builder& k, Global<int> a) { a[k.global_id(0)] += 1; });

fs::path beside_this_program(const char* name) { return detail::os::program_path().replace_filename(name); }

/// Runs inputs/probe.cpp.
detail::os::ProcessResult probe(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), detail::text_of(beside_this_program("windows_probe")));
  return detail::os::run_process(arguments, "");
}

TEST_CASE("programs and records are kept under LOCALAPPDATA") {
  const TemporaryFolder folder(awkward);
  const Setting own("KILN_CACHE_DIR", nullptr), on("KILN_CACHE_LIMIT", nullptr);
  const Setting home("LOCALAPPDATA", folder.path.c_str());
  CHECK(path_of(default_records_folder()) == folder.native / "kiln" / "records");
  for (const std::size_t loaded : {0, 1}) {
    const Queue queue;
    Array<int> a(queue, {1, 2});
    queue.launch(add_one, grid(2), a);
    CHECK(a.to_vector() == std::vector{2, 3});
    CHECK(queue.cache_statistics().loaded == loaded);
  }
  CHECK_FALSE(fs::is_empty(folder.native / "kiln" / "programs"));
}

TEST_CASE("the tuner and the command take any path") {
  const TemporaryFolder folder(awkward);
  const fs::path root = folder.native;
  const std::string worker = folder.path + "/kiln-worker.exe", journal = folder.path + "/é.jsonl";
  fs::copy_file(beside_this_program("kiln-worker.exe"), path_of(worker));
  const Setting own("KILN_CACHE_DIR", folder.path.c_str()),
      dump("KILN_DUMP", (folder.path + "/dump").c_str());
  const Setting named("KILN_WORKER", worker.c_str());
  const Queue queue;
  Array<int> a(queue, {1, 2});
  const auto best =
      tune(queue, search_space(param<"group">(1, 2)),
           [&](int group) { return candidate(add_one, grid(2).local(group), a); }, {.journal = journal});
  Records().store(queue, "add_one", {2}, best);
  CHECK(Records().find(queue, "add_one", {2}).has_value());
  CHECK_FALSE(fs::is_empty(root / "dump"));

  const auto kiln = [](std::vector<std::string> words) {
    words.insert(words.begin(), detail::text_of(beside_this_program("kiln")));
    const auto result = detail::os::run_process(words, "");
    CHECK(result.errors == "");
    return result.output;
  };
  kiln({"records", "merge", folder.path + "/records", "-o", folder.path + "/窯.json"});
  CHECK(kiln({"records", "merge"}) == read_text(root / path_of("窯.json")));
  kiln({"report", journal, "-o", folder.path + "/窯.html"});
  CHECK(read_text(root / path_of("窯.html")).starts_with("<!DOCTYPE html>\n"));
  CHECK(kiln({"cache", "info"}).starts_with(folder.path));
}

TEST_CASE("a bundle refuses two files that differ only in case") {
  const TemporaryFolder folder(awkward);
  Bundle bundle;
  bundle.add("add", add_one);
  bundle.write(folder.path, "mine");
  CHECK(read_text(folder.native / "add.cl") == source(add_one));
  bundle.add("Add", add_one);
  check_error<UsageError>([&] { bundle.write(folder.path, "mine"); },
                          {"'add.cl' and 'Add.cl'", "ignores case"});
}

TEST_CASE("a file that another program holds is replaced once that lets go, and else stays whole") {
  const TemporaryFolder folder(awkward);
  const fs::path file = folder.native / "held";
  write_text(file, "old");
  std::ifstream holder(file);  // Like most programs, it does not allow the file's removal.
  check_error<Error>([&] { detail::replace_file(file, "new"); }, {"cannot write", folder.path});
  CHECK(read_text(file) == "old");
  const std::jthread closer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    holder.close();
  });
  detail::replace_file(file, "new");
  CHECK(read_text(file) == "new");
  CHECK(std::distance(fs::directory_iterator(file.parent_path()), {}) == 1);
}

TEST_CASE("a kernel may have the name of a device") {
  const TemporaryFolder folder(awkward);
  for (const char* name : {"aux", "CON", "com1"})
    CHECK(fs::create_directory(detail::records::kernel_folder(folder.native, name)));
}

TEST_CASE("a path in another encoding is refused") {
  check_error<UsageError>([] { return path_of("caf\xe9"); }, {"is not in UTF-8", "u8string"});
}

TEST_CASE("a child gets its arguments as they are, and has no console window") {
  const std::vector<std::string> words{"echo", "", "a b", R"(back\\"slash\)", "%PATH% & ^ \"", "té窯"};
  CHECK(probe(words).output == detail::join_each(words, "|"));
  CHECK(probe({"window"}).output == "none");
  CHECK(probe({"crash"}).crash == "exception 0xc0000005");
}

TEST_CASE("neither a batch file nor a program in the working folder is run") {
  const TemporaryFolder folder(awkward);
  write_text(folder.native / "script.bat", "echo %1");
  CHECK_THROWS_AS(detail::os::run_process({folder.path + "/script.bat"}, ""), std::system_error);
  fs::copy_file(beside_this_program("windows_probe.exe"), folder.native / "planted.exe");
  const fs::path before = fs::current_path();
  fs::current_path(folder.native);
  CHECK_THROWS_WITH_AS(detail::os::run_process({"planted"}, ""), doctest::Contains("No such file"),
                       std::system_error);
  fs::current_path(before);
}

TEST_CASE("a DLL with a static queue can be unloaded, or left to the process's exit") {
  for (const char* manner : {"unload", "leave"}) {
    const auto result = probe({manner});
    CHECK(result.output == "6");
    CHECK(result.exit_code == 0);
  }
}

}  // namespace
}  // namespace kiln::test
