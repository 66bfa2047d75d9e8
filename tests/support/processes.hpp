// Starts and watches processes without Kiln's own `os`, whose ways of ending them are under test.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kiln::test {

using ProcessId = std::int64_t;

/// A copy of this test program that runs one case which is otherwise skipped. It inherits the environment.
class Subject {
 public:
  explicit Subject(const std::string& test_case);
  Subject(const Subject&) = delete;
  ~Subject() { kill(); }

  [[nodiscard]] ProcessId id() const { return id_; }
  /// Ends it at once, as a crash would, and waits.
  void kill();
  /// Waits for its end, and says whether it passed.
  bool passes();

 private:
  ProcessId id_ = 0;
  std::intptr_t handle_ = 0;  ///< 0 once it has ended.
};

std::vector<ProcessId> children_of(ProcessId parent);
bool is_running(ProcessId process);

}  // namespace kiln::test
