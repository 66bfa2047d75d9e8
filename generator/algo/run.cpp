// The untyped parts of `Run`, and the kernels with one work-item for each index.
#include <kiln/algo/run.hpp>

#include <kiln/algo/sizing.hpp>

#include <algorithm>
#include <utility>

namespace kiln::detail::algo {

Run::Run(Frame& frame, const Val<std::size_t>& first, int width)
    : frame_(&frame), first_(first), width_(width) {}

Val<std::size_t> Run::index(int lane) const {
  if (lane == 0) return first_;
  return first_ + static_cast<std::size_t>(lane);
}

void Run::flush() {
  for (const auto& cached : arrays_) {
    if (cached->flush != nullptr) std::exchange(cached->flush, nullptr)(*this, *cached);
  }
}

Run::AnyLanes* Run::find(std::size_t slot) const {
  for (const auto& cached : arrays_) {
    if (cached->slot == slot) return cached.get();
  }
  return nullptr;
}

Run::AnyLanes& Run::add(std::unique_ptr<AnyLanes> lanes) { return *arrays_.emplace_back(std::move(lanes)); }

bool Run::moves_as_vectors(int length, bool is_aligned) const {
  const Target& target = frame_->builder().target();
  // PoCL takes vectors of 1 or 2 bytes a lane apart in scalar code, but vectorizes the separate elements
  // well.
  return width_ >= length && !target.checked &&
         (is_aligned || (target.kind == DeviceKind::cpu && length <= 4));
}

void for_each_index(Call& call, std::size_t size, FunctionRef<void(Frame&, const Val<std::size_t>&)> visit,
                    std::size_t group) {
  const auto size_slot = call.value(size, "size");
  call.fit_groups([&] {
    call.launch_by_key(grid(size).local(std::min(group, call.target().max_group_size)), [&](Frame& frame) {
      Builder& k = frame.builder();
      const auto i = k.global_id(0);
      k.if_(i < frame.value(size_slot), [&] { visit(frame, i); });
    });
  });
}

void clear_words(const Queue& queue, const Region& words) {
  Call call(queue, "clear");
  const auto slot = call.write<std::uint32_t>(words, Reach::own_index, "words");
  for_each_index(call, words.size(),
                 [&](Frame& frame, const Val<std::size_t>& i) { frame.write(slot)[i] = 0U; });
}

}  // namespace kiln::detail::algo
