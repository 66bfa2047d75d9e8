#include <kiln/kiln.hpp>

using namespace kiln;

constexpr auto takes_three =
    kernel("takes_three", [](Builder&, Span<float>, Global<const float>, Val<int>) {});
constexpr auto takes_local = kernel("takes_local", [](Builder&, Local<float>) {});

void launch_wrongly(Queue& queue, Array<float>& a, const Array<float>& fixed) {
  queue.launch(takes_three, grid(1), a, fixed, 1);
  queue.launch(takes_local, grid(1), local_memory<float>(64));
#ifdef LAUNCH_WITH_TOO_FEW_ARGUMENTS
  // first error: wrong number of arguments
  queue.launch(takes_three, grid(1), a, a);
#endif
#ifdef LAUNCH_WITH_A_FLOAT_FOR_AN_INTEGER
  // first error: static_cast
  queue.compile(takes_three)(grid(1), a, a, 1.5);
#endif
#ifdef LAUNCH_WITH_AN_ARRAY_FOR_A_VALUE
  // first error: array was passed for a Val
  queue.launch(takes_three, grid(1), a, a, a);
#endif
#ifdef LAUNCH_WITH_A_VALUE_FOR_AN_ARRAY
  // first error: pass an Array
  queue.launch(takes_three, grid(1), 1, a, a);
#endif
#ifdef LAUNCH_WITH_HOST_VECTORS
  // first error: copy it to the device
  std::vector<float> host(1);
  queue.launch(takes_three, grid(1), host, host, 1);
#endif
#ifdef LAUNCH_WITH_OTHER_ELEMENTS
  // first error: element type differs
  queue.launch(takes_three, grid(1), Array<int>(queue, 1), a, 1);
#endif
#ifdef LAUNCH_WITH_A_CONST_ARRAY
  // first error: pass a writable one
  queue.launch(takes_three, grid(1), fixed, a, 1);
#endif
#ifdef LAUNCH_WITH_A_CONST_SLICE
  // first error: pass a writable one
  queue.launch(takes_three, grid(1), fixed.slice(0, 1), a, 1);
#endif
#ifdef LAUNCH_WITH_A_SLICE_FOR_A_POINTER
  // first error: parameter a Span
  queue.launch(takes_three, grid(1), a, a.slice(0, 1), 1);
#endif
#ifdef LAUNCH_WITH_A_NUMBER_FOR_LOCAL_MEMORY
  // first error: pass local_memory
  queue.launch(takes_local, grid(1), 64);
#endif
#ifdef LAUNCH_WITH_AN_ARRAY_FOR_A_VIEW
  // first error: pass view
  queue.launch(kernel("takes_view", [](Builder&, View2<float>) {}), grid(1), a);
#endif
#ifdef LAUNCH_WITH_A_VIEW_OF_A_CONST_ARRAY
  // first error: pass a writable one
  queue.launch(kernel("takes_view", [](Builder&, View2<float>) {}), grid(1), view(fixed, {1, 1}));
#endif
#ifdef LAUNCH_WITH_AN_ARRAY_FOR_A_TEXTURE
  // first error: pass an Image
  queue.launch(kernel("takes_image", [](Builder&, Texture<float, 2>) {}), grid(1), a);
#endif
#ifdef A_WRITE_TO_A_CONST_SLICE
  // first error: read-only
  fixed.slice(0, 1) = a;
#endif
}
