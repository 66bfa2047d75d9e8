#include <kiln/kiln.hpp>

using namespace kiln;

constexpr auto takes_three =
    kernel("takes_three", [](Builder&, Span<float>, Global<const float>, Val<int>) {});
constexpr auto takes_local = kernel("takes_local", [](Builder&, Local<float>) {});

void launch_wrongly(Queue& queue, Array<float>& a, const Array<float>& fixed) {
  queue.launch(takes_three, grid(1), a, fixed, 1);
  queue.launch(takes_local, grid(1), local_memory<float>(64));
#ifdef LAUNCH_WITH_TOO_FEW_ARGUMENTS
  // first error: argument 3 is missing; pass one for each parameter
  queue.launch(takes_three, grid(1), a, a);
#endif
#ifdef A_CANDIDATE_WITH_TOO_MANY_ARGUMENTS
  // first error: argument 4 is one too many; pass one for each parameter
  static_cast<void>(candidate(takes_three, grid(1), a, a, 1, 2));
#endif
#ifdef LAUNCH_WITH_A_WRONG_ARGUMENT_FAR_DOWN_THE_LIST
  // error: an argument at or after position 33 is one too many
  [&]<int... i>(std::integer_sequence<int, i...>) {
    queue.launch(kernel("takes_many", [](Builder&, Val<decltype(i)>...) {}), grid(1), i..., 1);
  }(std::make_integer_sequence<int, 40>());
#endif
#ifdef LAUNCH_WITH_A_FLOAT_FOR_AN_INTEGER
  // first error: argument 3 does not convert to its Val<T> without loss; pass a T, with static_cast
  queue.compile(takes_three)(grid(1), a, a, 1.5);
#endif
#ifdef LAUNCH_WITH_AN_ARRAY_FOR_A_VALUE
  // first error: argument 3 is an array, but its parameter is a Val<T>; pass a value
  queue.launch(takes_three, grid(1), a, a, a);
#endif
#ifdef A_DEVICE_SCALAR_FOR_A_COMPILED_VALUE
  // first error: argument 3 is a DeviceScalar, which a Val<T> takes only with the same T, in Queue::launch
  queue.compile(takes_three)(grid(1), a, a, DeviceScalar<int>(queue));
#endif
#ifdef LAUNCH_WITH_A_VALUE_FOR_AN_ARRAY
  // first error: argument 1 must be device memory; pass an Array
  queue.launch(takes_three, grid(1), 1, a, a);
#endif
#ifdef LAUNCH_WITH_HOST_VECTORS
  // first error: argument 1 is host memory; copy it to the device
  std::vector<float> host(1);
  queue.launch(takes_three, grid(1), host, host, 1);
#endif
#ifdef LAUNCH_WITH_OTHER_ELEMENTS
  // first error: argument 1 has another element type than its parameter; pass an array
  queue.launch(takes_three, grid(1), Array<int>(queue, 1), a, 1);
#endif
#ifdef LAUNCH_WITH_A_CONST_ARRAY
  // first error: argument 1 is const, but the kernel may write to it; pass a writable one
  queue.launch(takes_three, grid(1), fixed, a, 1);
#endif
#ifdef LAUNCH_WITH_A_CONST_SLICE
  // first error: argument 1 is const, but the kernel may write to it; pass a writable one
  queue.launch(takes_three, grid(1), fixed.slice(0, 1), a, 1);
#endif
#ifdef LAUNCH_WITH_A_SLICE_FOR_A_POINTER
  // first error: argument 2 is a slice, for a bare pointer; make the parameter a Span
  queue.launch(takes_three, grid(1), a, a.slice(0, 1), 1);
#endif
#ifdef LAUNCH_WITH_A_NUMBER_FOR_LOCAL_MEMORY
  // first error: argument 1 is for a Local<T>; pass local_memory
  queue.launch(takes_local, grid(1), 64);
#endif
#ifdef LAUNCH_WITH_AN_ARRAY_FOR_A_VIEW
  // first error: argument 1 is for a View; pass view
  queue.launch(kernel("takes_view", [](Builder&, View2<float>) {}), grid(1), a);
#endif
#ifdef LAUNCH_WITH_A_VIEW_OF_A_CONST_ARRAY
  // first error: argument 1 is const, but the kernel may write to it; pass a writable one
  queue.launch(kernel("takes_view", [](Builder&, View2<float>) {}), grid(1), view(fixed, {1, 1}));
#endif
#ifdef LAUNCH_WITH_AN_ARRAY_FOR_A_TEXTURE
  // first error: argument 1 is for a Texture<T, D>; pass an Image
  queue.launch(kernel("takes_image", [](Builder&, Texture<float, 2>) {}), grid(1), a);
#endif
#ifdef A_WRITE_TO_A_CONST_SLICE
  // first error: read-only
  fixed.slice(0, 1) = a;
#endif
}
