#include "solver/solver.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "host.hpp"

using namespace kiln::test;
namespace fs = std::filesystem;

namespace {

/// The library, freshly loaded, and a solver from it.
struct LoadedSolver {
  explicit LoadedSolver(const Host& host) {
    Solver* made = nullptr;
    REQUIRE_MESSAGE(create(host.queue, &made) == SOLVER_OK, message());
    solver.reset(made);
  }

  [[nodiscard]] std::string message() const {
    return library.function<decltype(solver_message)>("solver_message")();
  }
  [[nodiscard]] bool says(const char* text) const { return message().find(text) != std::string::npos; }

  template <class T>
  SolverStatus solve(const SolverProblem& problem, cl_mem b, cl_mem x) const {
    const char* name = std::same_as<T, float> ? "solver_solve_float" : "solver_solve_double";
    return library.function<decltype(solver_solve_float)>(name)(solver.get(), problem, b, x);
  }

  Library library{KILN_SOLVER};
  decltype(&solver_create) create = library.function<decltype(solver_create)>("solver_create");
  std::unique_ptr<Solver, decltype(&solver_destroy)> solver{
      nullptr, library.function<decltype(solver_destroy)>("solver_destroy")};
};

/// An equation whose solution is known, on a grid that no group or number of rows divides.
template <class T>
struct Equation {
  static constexpr int rows = 13, columns = 21;
  static constexpr std::size_t size = std::size_t{rows} * columns;
  static constexpr double tolerance = std::same_as<T, float> ? 1e-6 : 1e-13;
  static constexpr SolverProblem problem{rows, columns, tolerance, 500};

  static T solution(int i, int j) {
    return i < 0 || i >= rows || j < 0 || j >= columns ? 0 : static_cast<T>((7 * i + j * j) % 11);
  }

  explicit Equation(Host& host) : x(host.buffer(std::vector<T>(size, 1))) {
    std::vector<T> values;
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < columns; ++j) {
        values.push_back(4 * solution(i, j) - solution(i - 1, j) - solution(i + 1, j) - solution(i, j - 1) -
                         solution(i, j + 1));
      }
    }
    b = host.buffer(values);
  }

  void check_solved_by(const LoadedSolver& solver, const Host& host) const {
    if (std::same_as<T, double> && !host.has_double()) {
      CHECK(solver.solve<T>(problem, b, x) == SOLVER_UNSUPPORTED);
      CHECK_MESSAGE(solver.says("cl_khr_fp64"), solver.message());
      return;
    }
    CHECK_MESSAGE(solver.solve<T>(problem, b, x) == SOLVER_OK, solver.message());
    const std::vector<T> found = host.read<T>(x, size);
    int right = 0;
    for (int at = 0; at < rows * columns; ++at) {
      right += std::abs(found[at] - solution(at / columns, at % columns)) < 1000 * tolerance;
    }
    CHECK(right == rows * columns);
  }

  cl_mem x, b = nullptr;
};

void check_neighbour(const Library& neighbour, Host& host, bool tunes = false) {
  auto* sum = neighbour.function<float(cl_command_queue, cl_mem, int, bool)>("neighbour_sum_of_squares");
  CHECK(sum(host.queue, host.buffer(std::vector<float>{1, 2, 3, 4}), 4, tunes) == 30);
}

cl_uint references_to(cl_mem buffer) {
  cl_uint count = 0;
  clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof count, &count, nullptr);
  return count;
}

}  // namespace

TEST_CASE(
    "the solver and a second library are loaded, used and unloaded, again and again and in both orders") {
  Host host;
  for (int round = 0; round < 4; ++round) {
    CAPTURE(round);
    std::optional<LoadedSolver> solver(host);
    std::optional<Library> neighbour(KILN_TIDY_NEIGHBOUR);
    Equation<float>(host).check_solved_by(*solver, host);
    check_neighbour(*neighbour, host, round == 0);
    REQUIRE(is_mapped(KILN_SOLVER));
    if (round % 2 == 0) {
      neighbour.reset();
      CHECK_FALSE(is_mapped(KILN_TIDY_NEIGHBOUR));
      Equation<double>(host).check_solved_by(*solver, host);
    } else {
      solver.reset();
      CHECK_FALSE(is_mapped(KILN_SOLVER));
      check_neighbour(*neighbour, host);
    }
  }
  CHECK_FALSE(is_mapped(KILN_SOLVER));
  CHECK_FALSE(is_mapped(KILN_TIDY_NEIGHBOUR));
}

TEST_CASE("a library is unloaded while its launch is still queued") {
  Host host;
  cl_mem x = host.buffer(std::vector<float>{1, 2});
  cl_event gate = host.hold_back();
  Library(KILN_TIDY_NEIGHBOUR)
      .function<void(cl_command_queue, cl_mem, int)>("neighbour_negate")(host.queue, x, 2);
  CHECK_FALSE(is_mapped(KILN_TIDY_NEIGHBOUR));
  clSetUserEventStatus(gate, CL_COMPLETE);
  CHECK(host.read<float>(x, 2) == std::vector<float>{-1, -2});
  clReleaseEvent(gate);
}

TEST_CASE("a library that exports all of Kiln to the whole process neither disturbs nor pins the solver") {
  Host host;
  const Library neighbour(KILN_CARELESS_NEIGHBOUR, RTLD_GLOBAL);
  for (int round = 0; round < 2; ++round) {
    Equation<float>(host).check_solved_by(LoadedSolver(host), host);
    CHECK_FALSE(is_mapped(KILN_SOLVER));
    check_neighbour(neighbour, host);
  }
}

TEST_CASE("a solver saves its programs as it is destroyed, and they serve after the next load") {
  Host host;
  const Setting limit("KILN_CACHE_LIMIT", "64M");
  for (int round = 0; round < 2; ++round) {
    Equation<float>(host).check_solved_by(LoadedSolver(host), host);
    CHECK_FALSE(is_mapped(KILN_SOLVER));
    const auto is_saved = [](const fs::directory_entry& file) {
      return file.is_regular_file() && file.file_size() > 0;
    };
    CHECK(std::ranges::any_of(fs::recursive_directory_iterator(host.folder.path + "/programs"), is_saved));
  }
}

TEST_CASE("the shipped records are current, and are used") {
  Host host;
  const LoadedSolver solver(host);
  // PoCL's records serve all its CPUs. A device that is not on record may still find a relative's.
  const bool is_on_record =
      (host.is_cpu() && host.device_text(CL_DEVICE_VERSION).find("PoCL") != std::string::npos) ||
      read_text(KILN_SOLVER_RECORDS).find(R"("device": ")" + host.device_text(CL_DEVICE_NAME) + '"') !=
          std::string::npos;
  const auto check_choice = [&] {
    INFO("make records.json again as examples/solver/tune.cpp says; the solver reports: ", solver.message());
    CHECK((solver.says("from the record") || (!is_on_record && solver.says("no record applies"))));
    CHECK_FALSE(solver.says("passed over"));
  };
  Equation<float>(host).check_solved_by(solver, host);
  check_choice();
  Equation<double>(host).check_solved_by(solver, host);
  if (host.has_double()) check_choice();
}

TEST_CASE("threads share a solver on an out-of-order queue, and each has its own message") {
  Host host(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  {
    const LoadedSolver solver(host);
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int i = 0; i < 4; ++i) {
      threads.emplace_back([&, equation = Equation<float>(host)] { equation.check_solved_by(solver, host); });
    }
    threads.clear();
    CHECK(solver.message().empty());
  }
  CHECK_FALSE(is_mapped(KILN_SOLVER));
}

TEST_CASE("each failure is a status and a message, after which the solver still works") {
  Host host, other;
  const LoadedSolver solver(host);
  const Equation<float> equation(host);
  const auto refuses = [&](const SolverProblem& problem, cl_mem b, const char* text) {
    CHECK(solver.solve<float>(problem, b, equation.x) == SOLVER_BAD_ARGUMENT);
    CHECK_MESSAGE(solver.says(text), solver.message());
  };
  refuses({14, 21, 0.1, 9}, equation.b, "the buffer has only 1092 bytes");
  refuses({SIZE_MAX / 2 + 2, 2, 0.1, 9}, equation.b, "overflows");
  refuses({13, 21, NAN, 9}, equation.b, "tolerance");
  refuses(equation.problem, nullptr, "null cl_mem");
  refuses(equation.problem, Equation<float>(other).b, "another context");
  CHECK(host.read<float>(equation.x, equation.size) == std::vector<float>(equation.size, 1));
  CHECK(references_to(equation.b) == 1);

  Solver* none = solver.solver.get();
  CHECK(solver.create(nullptr, &none) == SOLVER_BAD_ARGUMENT);
  CHECK(solver.says("null cl_command_queue"));
  CHECK(none == nullptr);

  CHECK(solver.solve<float>({0, 5, 0.1, 9}, nullptr, nullptr) == SOLVER_OK);
  cl_mem infinite = host.buffer(std::vector<float>(equation.size, INFINITY));
  CHECK(solver.solve<float>(equation.problem, infinite, equation.x) == SOLVER_NOT_CONVERGED);
  CHECK(solver.solve<float>({13, 21, 1e-6, 2}, equation.b, equation.x) == SOLVER_NOT_CONVERGED);
  CHECK(solver.says("2 steps"));
  equation.check_solved_by(solver, host);
}

TEST_CASE("a plug-in that was opened by a relative path starts the worker program beside it") {
  Host host;
  const fs::path folder = host.folder.path;
  fs::copy(KILN_TIDY_NEIGHBOUR, folder / "plugin.so");
  const fs::path worker = folder / "kiln-worker";
  write_text(worker, "#!/bin/sh\n: >\"$0.ran\"\nexec \"$0.real\" \"$@\"\n");
  fs::permissions(worker, fs::perms::owner_all);
  fs::create_symlink(KILN_WORKER_PROGRAM, folder / "kiln-worker.real");

  const fs::path start = fs::current_path();
  fs::current_path(folder);
  const Library plugin("./plugin.so");
  fs::current_path(start);
  check_neighbour(plugin, host, true);
  CHECK(fs::exists(folder / "kiln-worker.ran"));
}
