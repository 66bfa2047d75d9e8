// A DLL that keeps Kiln's objects in statics.
#include <kiln/algo/reduce.hpp>
#include <kiln/runtime/array.hpp>

extern "C" __declspec(dllexport) int total() {
  static const kiln::Queue queue;
  static const kiln::Array<int> numbers(queue, {1, 2, 3});
  return static_cast<int>(kiln::sum(numbers));
}
