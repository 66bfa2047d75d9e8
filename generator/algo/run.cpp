#include <kiln/algo/run.hpp>

#include <utility>

namespace kiln::detail::algo {

Run::Run(Frame& frame, const Val<std::size_t>& first, int width)
    : frame_(&frame), first_(first), width_(width) {}

Val<std::size_t> Run::index(int lane) const {
  if (lane == 0) return first_;
  return first_ + static_cast<std::size_t>(lane);
}

void Run::flush() {
  for (const auto& held : held_) {
    if (held->flush != nullptr) std::exchange(held->flush, nullptr)(*this, *held);
  }
}

Run::Held* Run::find(std::size_t slot) const {
  for (const auto& held : held_) {
    if (held->slot == slot) return held.get();
  }
  return nullptr;
}

bool Run::moves_in_chunks(int length, bool is_aligned) const {
  const Target& target = frame_->builder().target();
  return width_ >= length && !target.checked && (is_aligned || target.kind == DeviceKind::cpu);
}

}  // namespace kiln::detail::algo
