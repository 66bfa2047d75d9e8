// The messages between a search and its workers, which need none of the caller's code or handles.
#pragma once

#include <kiln/runtime/program.hpp>
#include <kiln/tune/result.hpp>

#include "tune/check/array_contents.hpp"
#include "tune/workers/images.hpp"
#include "tune/workers/shared_memory.hpp"

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace kiln::detail::tuning {

/// What a worker needs to make its own copy of one of the caller's buffers.
struct PackedBuffer {
  enum class Use : std::uint8_t { input, output, scratch, zeroed_scratch };

  std::string name;
  Use use = Use::input;
  SharedRange contents;  ///< Scratch has only the size.
  ImageDescription image;

  auto fields() { return std::tie(name, use, contents, image); }
};

/// Elements in a buffer. An empty part has no buffer.
struct BufferRange {
  std::size_t buffer = 0;
  std::size_t offset = 0;
  std::size_t size = 0;
  std::size_t element_bytes = 0;  ///< 0 where an argument is no array.

  [[nodiscard]] std::size_t first_byte() const { return offset * element_bytes; }
  [[nodiscard]] std::size_t bytes() const { return size * element_bytes; }
};

struct PackedArgument {
  std::string name;
  Argument::Kind kind = Argument::Kind::value;
  bool writable = false;
  BufferRange part;
  std::string value;
  std::size_t bytes = 0;

  auto fields() { return std::tie(name, kind, writable, part, value, bytes); }
};

struct PackedLaunch {
  Generated generated;
  Grid grid = kiln::grid(0);
  std::vector<PackedArgument> arguments;

  auto fields() { return std::tie(generated, grid, arguments); }
};

/// An output to look at after a run. Each range may be empty, and is then not used.
struct OutputCheck {
  std::string name;
  BufferRange part;
  ElementLayout layout;
  SharedRange start;     ///< What it holds before the run, in place of the caller's data.
  SharedRange expected;  ///< What it must hold afterwards.
  std::vector<Tolerance> tolerances;
  SharedRange capture;  ///< Where to copy what it holds afterwards.

  auto fields() { return std::tie(name, part, layout, start, expected, tolerances, capture); }
};

/// A candidate's launches for one shape, on one set of contents.
struct TestRun {
  std::vector<PackedBuffer> buffers;
  std::vector<PackedLaunch> steps;
  std::vector<OutputCheck> checks;
  std::string remark;       ///< Appended to the description of a fault.
  bool must_write = false;  ///< Whether unchanged outputs are a fault, even within the tolerance.

  auto fields() { return std::tie(buffers, steps, checks, remark, must_write); }
};

/// Each entry is a candidate. The worker checks all their runs, and then times their first runs in turns.
/// A job with no entries tells it to free its memory, since the next may be long in coming.
struct Job {
  std::vector<std::vector<TestRun>> entries;
  int rounds = 0;
  bool may_drop = false;  ///< Whether to stop timing an entry that is clearly slower than the best.

  auto fields() { return std::tie(entries, rounds, may_drop); }
};

/// How a job ended. The first entry that fails ends it.
struct Outcome {
  TrialStatus status = TrialStatus::ok;
  std::string cause;
  std::size_t failed_entry = 0;            ///< The entry that failed.
  std::vector<std::vector<double>> times;  ///< For each entry, if none failed.
  double time_limit = 0;                   ///< The limit that stopped it, if one did.
  int device = 0;

  [[nodiscard]] bool ok() const { return status == TrialStatus::ok; }
  auto fields() { return std::tie(status, cause, failed_entry, times, time_limit, device); }
};

inline Outcome failed(TrialStatus status, std::string cause) { return {status, std::move(cause), 0, {}}; }

enum class WorkerPhase : std::uint8_t {
  starting,
  idle,       ///< It waits for a `Job`.
  building,   ///< The driver compiles.
  waiting,    ///< It waits to have the device to itself. The go-ahead carries the best time so far.
  copying,    ///< It moves data.
  comparing,  ///< It compares results on the host, so another may have the device.
  running,
  retired,  ///< Its last job may have damaged it.
};

/// A worker sends one whenever it enters a phase.
struct WorkerStatus {
  WorkerPhase phase = WorkerPhase::idle;
  std::size_t entry = 0;
  Outcome outcome;  ///< Of the last job, when it is idle or retired.

  auto fields() { return std::tie(phase, entry, outcome); }
};

/// The first message to a worker process.
struct WorkerSetup {
  std::size_t device = 0;  ///< Among the `devices()` of its name.
  std::string device_name;
  Math math = Math::standard;
  std::string flags;

  auto fields() { return std::tie(device, device_name, math, flags); }
};

}  // namespace kiln::detail::tuning
