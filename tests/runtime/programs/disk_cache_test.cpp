// Programs kept on disk. The null driver shows which bytes reach a driver, and real ones that they run.

#include <CL/cl.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <optional>
#include <thread>

#include <kiln/lang/lang.hpp>

#include "runtime/helpers.hpp"
#include "support/files.hpp"
#include "support/null_driver.hpp"
#include "support/setting.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;

/// Turns the cache on, in an empty folder.
struct CacheFixture {
  [[nodiscard]] std::vector<fs::path> files(const std::string& extension = ".program") const {
    std::vector<fs::path> found;
    for (const auto& entry : fs::recursive_directory_iterator(folder.path)) {
      if (entry.path().extension() == extension) found.push_back(entry.path());
    }
    return found;
  }

  /// Builds in a new context, as a new process would. Returns whether a binary served.
  bool loads(const std::string& text, const BuildOptions& options = {}) {
    const Queue queue = driver.queue({.build = options});
    build<>(queue, written(text));
    return queue.cache_statistics().loaded == 1;
  }

  TemporaryFolder folder;
  Setting where{"KILN_CACHE_DIR", folder.path.c_str()};
  Setting limit{"KILN_CACHE_LIMIT", ""};
  NullDriver driver;
};

/// Runs a kernel on a real driver. Returns whether a binary served.
bool adds_from_binary(const Queue& queue) {
  Array<int> a(queue, {1, 2});
  build_adder(queue, 1)(grid(2), a);
  CHECK(a.to_vector() == std::vector{2, 3});
  return queue.cache_statistics().loaded == 1;
}

/// Runs `work` on a thread that has given up its capabilities, so that permissions stop root too.
void obey_permissions(const auto& work) {
  const std::jthread thread([&] {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
    CHECK(syscall(SYS_capset, &header, none) == 0);
    work();
  });
}

void limit_file_size(rlim_t bytes) {
  const rlimit size{bytes, bytes}, no_core{0, 0};
  setrlimit(RLIMIT_FSIZE, &size);
  setrlimit(RLIMIT_CORE, &no_core);
}

}  // namespace

TEST_CASE_FIXTURE(CacheFixture, "a second context loads what the first built") {
  CHECK_FALSE(adds_from_binary(Queue()));
  REQUIRE(files().size() == 1);
  CHECK(adds_from_binary(Queue()));
  // PoCL aborts on a short binary.
  fs::resize_file(files()[0], fs::file_size(files()[0]) - 100);
  CHECK_FALSE(adds_from_binary(Queue()));
  CHECK(adds_from_binary(Queue()));
  CHECK_FALSE(adds_from_binary(Queue({.disk_cache = false})));
}

TEST_CASE_FIXTURE(CacheFixture,
                  "a source kernel is loaded only for the signature and includes that were built") {
  const fs::path file = folder.native / "f.cl";
  write_text(file, "#include \"value.h\"\nkernel void f(global int* out) { *out = VALUE; }");
  const auto run = [&](int value) {
    write_text(folder.native / "value.h", "// To be included.\n#define VALUE " + std::to_string(value));
    const Queue queue;
    Array<int> out(queue, 1);
    queue.launch(source_kernel<Global<int>>("f", file), grid(1), out);
    CHECK(out.to_vector()[0] == value);
    check_error<UsageError>([&] { return queue.compile(source_kernel<Global<float>>("f", file)); },
                            {"'out'"});
    return queue.cache_statistics().loaded;
  };
  CHECK(run(1) == 0);
  CHECK(run(1) == 1);
  CHECK(run(2) == 0);
}

TEST_CASE_FIXTURE(CacheFixture, "a loaded kernel's fault names the line that asked for it") {
  detail::Generated generated = written("kernel void k(global uint* report) { *report = 1; }");
  generated.reports = true;
  for (const unsigned line : {10U, 20U}) {
    generated.sites = {{.fault = Fault::assertion, .text = "", .origin = {"solver.cpp", line}}};
    const Queue queue;
    check_error<KernelError>([&] { build<>(queue, generated)(grid(1)); },
                             {"solver.cpp:" + std::to_string(line)});
    CHECK(queue.cache_statistics().loaded == (line == 10 ? 0 : 1));
  }
}

TEST_CASE_FIXTURE(CacheFixture, "whatever may change a binary changes its key") {
  const auto is_new = [&](const std::string& text = "a", const BuildOptions& options = {}) {
    return !loads(text, options) && loads(text, options);
  };
  CHECK(is_new());
  CHECK(is_new("b"));
  CHECK(is_new("a", {.math = Math::fast}));
  CHECK(is_new("a", {.flags = "-DA"}));
  CHECK(is_new("", {.flags = "-DAa"}));
  for (const cl_uint key : {CL_DRIVER_VERSION, CL_DEVICE_NAME, CL_DEVICE_VENDOR, CL_DEVICE_VERSION,
                            CL_DEVICE_EXTENSIONS, CL_PLATFORM_NAME, CL_PLATFORM_VERSION}) {
    driver.texts[key] += "+";
    CHECK(is_new());
  }
  driver.set_context_devices(2);
  CHECK(is_new());
  for (int run = 0; run < 2; ++run) CHECK_FALSE(loads("#include \"changing.h\""));
}

TEST_CASE_FIXTURE(CacheFixture, "the driver never sees a damaged file or another key's") {
  loads("other");
  const std::string collision = read_text(files().at(0));
  fs::remove(files()[0]);
  loads("mine!");
  const fs::path file = files().at(0);
  const std::string sound = read_text(file);
  REQUIRE(sound.starts_with("kiln program 1\n"));

  std::vector<std::string> damaged{collision, sound + "x"};
  for (std::size_t i = 0; i < sound.size(); ++i) {
    damaged.push_back(sound.substr(0, i));
    ++damaged.emplace_back(sound)[i];
  }
  for (const std::string& contents : damaged) {
    write_text(file, contents);
    REQUIRE_FALSE(loads("mine!"));
    REQUIRE(read_text(file) == sound);
  }
  fs::remove(file);
  mkfifo(file.c_str(), 0600);
  CHECK_FALSE(loads("mine!"));
  CHECK(driver.loaded.empty());
  CHECK(loads("mine!"));
  CHECK(driver.loaded == std::vector{driver.binary});
}

TEST_CASE_FIXTURE(CacheFixture, "a binary that the driver rejects is a miss and is replaced") {
  loads("a");
  driver.load_result = CL_INVALID_BINARY;
  driver.binary = "newer code";
  CHECK_FALSE(loads("a"));
  driver.load_result = CL_SUCCESS;
  CHECK(loads("a"));
  CHECK(driver.loaded == std::vector<std::string>{"machine code", "newer code"});
  CHECK(driver.programs == 0);

  driver.binary.clear();
  for (int run = 0; run < 2; ++run) CHECK_FALSE(loads("has no binary"));
}

TEST_CASE_FIXTURE(CacheFixture, "the folder stays within its limit and keeps what is in use") {
  const Setting small("KILN_CACHE_LIMIT", "100K");
  driver.binary.assign(9000, 'x');
  loads("in use");
  const std::string programs = folder.path + "/programs/";
  write_text(programs + "notes.txt", "mine");
  write_text(programs + ".0123456789abcdef.tmp", "left by a killed writer");
  fs::last_write_time(programs + ".0123456789abcdef.tmp",
                      fs::file_time_type::clock::now() - std::chrono::hours(2));
  const Queue queue = driver.queue({});
  for (int i = 0; i < 40; ++i) {
    build<>(queue, written(std::to_string(i)));
    REQUIRE(loads("in use"));
    REQUIRE(files().size() <= 11);
    REQUIRE(files(".tmp").empty());
  }
  CHECK(loads("39"));
  CHECK_FALSE(loads("0"));
  CHECK(read_text(programs + "notes.txt") == "mine");

  driver.binary.assign(200000, 'x');
  for (int run = 0; run < 2; ++run) CHECK_FALSE(loads("larger than the folder"));
  CHECK(loads("39"));
}

TEST_CASE_FIXTURE(CacheFixture, "a limit of 0 turns the cache off and a bad one is named") {
  const Setting off("KILN_CACHE_LIMIT", "0");
  loads("a");
  CHECK(fs::is_empty(folder.path));
  for (const char* text : {"-1", "M", "5MB", "1.5G", "99999999999G"}) {
    const Setting bad("KILN_CACHE_LIMIT", text);
    check_error<UsageError>([&] { return loads("a"); }, {"KILN_CACHE_LIMIT", text, "500M"});
  }
}

TEST_CASE_FIXTURE(CacheFixture, "with no home or no way to write programs run from memory") {
  const Setting own("KILN_CACHE_DIR", nullptr), caches("XDG_CACHE_HOME", nullptr), no_home("HOME", nullptr);
  for (int run = 0; run < 2; ++run) CHECK_FALSE(loads("a"));

  const Setting home("HOME", folder.path.c_str());
  loads("a");
  const fs::path programs = folder.path + "/.cache/kiln/programs";
  CHECK(files().at(0).parent_path() == programs);
  fs::permissions(programs, fs::perms::owner_read | fs::perms::owner_exec);
  obey_permissions([&] {
    CHECK(loads("a"));
    for (int run = 0; run < 2; ++run) CHECK_FALSE(loads("b"));
  });
  fs::permissions(programs, fs::perms::owner_all);

  write_text(folder.path + "/file", "");
  const Setting blocked("XDG_CACHE_HOME", (folder.path + "/file").c_str());
  for (int run = 0; run < 2; ++run) CHECK_FALSE(loads("a"));
}

TEST_CASE_FIXTURE(CacheFixture, "a full disk leaves no part of a file") {
  if (!in_own_process({})) return;
  std::signal(SIGXFSZ, SIG_IGN);
  limit_file_size(1 << 20);
  driver.binary.assign(2 << 20, 'x');
  for (int run = 0; run < 2; ++run) CHECK_FALSE(loads("a"));
  CHECK(fs::is_empty(folder.path + "/programs"));
}

TEST_CASE("eight processes fill one cold cache and one is killed while writing") {
  const auto binary_of = [](int i) { return std::string(100000 + i, static_cast<char>('a' + i)); };
  const auto build_all = [&] {
    NullDriver driver;
    const Queue queue = driver.queue({});
    for (int i = 0; i < 20; ++i) {
      driver.binary = binary_of(i);
      driver.loaded.clear();
      build<>(queue, written(std::to_string(i)));
      for (const std::string& seen : driver.loaded) CHECK(seen == driver.binary);
    }
    return queue.cache_statistics().loaded;
  };
  if (is_child()) {
    if (std::getenv("VICTIM") != nullptr) {
      std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
      limit_file_size(1 << 16);
      NullDriver driver;
      driver.binary = binary_of(0);
      build<>(driver.queue({}), written("the victim's own"));
    }
    build_all();
    return;
  }
  const CacheFixture cache;
  {
    std::vector<std::jthread> others(7);
    for (std::jthread& other : others) other = std::jthread([] { CHECK(run_child({}, {}) == 0); });
    const int status = run_child({}, {"VICTIM=1"});
    CHECK(WTERMSIG(status) == SIGKILL);
  }
  CHECK(cache.files(".tmp").size() == 1);
  CHECK(cache.files().size() == 20);
  CHECK(build_all() == 20);
}

TEST_CASE_FIXTURE(CacheFixture, "where a binary costs a compilation it is taken after the results") {
  driver.texts[CL_PLATFORM_NAME] = "Portable Computing Language";
  std::optional<Queue> first = driver.queue({.cache_capacity = 0});
  const Queue beside = driver.queue({});
  build<>(*first, written("a"))(grid(1));
  build<>(*first, written("b"))(grid(1));
  build<>(beside, written("a"))(grid(1));
  CHECK(driver.binaries_asked == 0);

  // To a later context the first looks like a process that was killed, and it does not put this off again.
  const Queue later = driver.queue({});
  build<>(later, written("b"));
  CHECK(files().size() == 1);

  first.reset();
  CHECK(loads("a"));
  CHECK(files(".promised").empty());
}

TEST_CASE_FIXTURE(CacheFixture, "only so many programs are held back to be saved") {
  driver.texts[CL_PLATFORM_NAME] = "Portable Computing Language";
  {
    const Queue queue = driver.queue({.cache_capacity = 0});
    for (int i = 0; i < 300; ++i) build<>(queue, written(std::to_string(i)));
    CHECK(driver.programs == 256);
  }
  CHECK(driver.programs == 0);
  CHECK(files().size() == 256);
  CHECK(files(".promised").size() == 44);
}

TEST_CASE("an exit from a signal handler stays out of the driver") {
  if (is_child()) {
    NullDriver driver;
    driver.texts[CL_PLATFORM_NAME] = "Portable Computing Language";
    const auto unsaved = build<>(driver.queue({}), written("a"));
    std::signal(SIGTERM, [](int) { std::exit(3); });  // NOLINT(bugprone-signal-handler): as many hosts do.
    std::raise(SIGTERM);
  }
  const CacheFixture cache;
  const int status = run_child({}, {});
  CHECK(WEXITSTATUS(status) == 3);
  CHECK(cache.files(".promised").size() == 1);
  CHECK(cache.files().empty());
}

#ifdef KILN_POCL_ICD
TEST_CASE("a static queue exits cleanly right after a launch and fills the cache") {
  if (is_child()) {
    static const Queue queue;
    static Array<int> a(queue, 64);
    build_adder(queue, 1)(grid(64), a);
    return;
  }
  const CacheFixture cache;
  CHECK(run_child({KILN_POCL_ICD}, {"POCL_KERNEL_CACHE=0"}) == 0);
  CHECK(cache.files().size() == 1);
}

TEST_CASE("another thread's static queue exits cleanly and fills the cache on its second run") {
  if (is_child()) {
    std::jthread([] {
      static const Queue queue;
      adds_from_binary(queue);
    });
    return;
  }
  const CacheFixture cache;
  for (const std::size_t saved : {0, 1}) {
    CHECK(run_child({KILN_POCL_ICD}, {"POCL_CACHE_DIR=" + cache.folder.path + "/pocl"}) == 0);
    CHECK(cache.files().size() == saved);
  }
}

TEST_CASE_FIXTURE(CacheFixture,
                  "users of one binary do not disturb each other when PoCL's own cache is off") {
  if (!in_own_process({KILN_POCL_ICD}, {"POCL_KERNEL_CACHE=0"})) return;
  build_adder(Queue(), 1);
  const Queue queue;
  build_adder(queue, 1);
  build_adder(Queue(), 1);  // Dropping this program removes the folder that it was unpacked into.
  CHECK(adds_from_binary(queue));
}

TEST_CASE_FIXTURE(CacheFixture, "each device of a context has its own binary") {
  if (!in_own_process({KILN_POCL_ICD}, {"POCL_DEVICES=pthread basic"})) return;
  const std::vector<Device> all = devices();
  const cl_device_id ids[] = {all.at(0).native(), all.at(1).native()};
  cl_context context = clCreateContext(nullptr, 2, ids, nullptr, nullptr, nullptr);
  for (const bool warm : {false, true}) {
    for (cl_device_id id : ids) CHECK(adds_from_binary(Queue::adopt(context, id)) == warm);
  }
  CHECK(files().size() == 2);
  clReleaseContext(context);
}
#endif

#if defined(KILN_RUSTICL_ICD) && defined(KILN_OCLGRIND_ICD) && defined(KILN_SOCL_ICD) && \
    defined(KILN_POCL_ICD)
TEST_CASE_FIXTURE(CacheFixture, "rusticl's programs are kept and those of Oclgrind and SOCL are not") {
  if (!is_child()) {
    CHECK(run_child({KILN_RUSTICL_ICD}, {"KILN_DEVICE=rusticl", "RUSTICL_ENABLE=llvmpipe,swrast"}) == 0);
    CHECK(run_child({KILN_OCLGRIND_ICD}, {}) == 0);
    CHECK(run_child({KILN_SOCL_ICD, KILN_POCL_ICD},
                    {"KILN_DEVICE=socl", "STARPU_OPENCL_ON_CPUS=1", "STARPU_SILENT=1"}) == 0);
    return;
  }
  const Queue first;
  CHECK_FALSE(adds_from_binary(first));
  CHECK(adds_from_binary(Queue::adopt(first.native())) == (first.device().platform() == "rusticl"));
}
#endif

}  // namespace kiln::test
