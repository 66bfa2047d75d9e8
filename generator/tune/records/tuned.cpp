// Launches a `Tuned` kernel, and remembers what it chose at each shape.
#include <kiln/tune/tuned.hpp>

#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "io/text.hpp"
#include "tune/records/variant_chooser.hpp"

namespace kiln::detail::records {

/// Remembers each shape's launch. A thread that chooses or tunes does not hold up calls at known shapes.
class AnyTuned::State {
 public:
  explicit State(VariantChooser chooser) : chooser_(std::move(chooser)) {}

  std::shared_ptr<const PreparedLaunch> prepared(const TunedCall& call) {
    if (auto known = find(call.shape)) return known;
    const std::scoped_lock choosing(choosing_);
    if (auto known = find(call.shape)) return known;
    auto made = std::make_shared<const PreparedLaunch>(chooser_.prepare(call));
    const std::scoped_lock lock(shapes_mutex_);
    if (shapes_.size() == max_shapes) shapes_.clear();
    return shapes_[call.shape] = std::move(made);
  }

  TuneResult tune(const TunedCall& call) {
    const std::scoped_lock choosing(choosing_);
    TuneResult result = chooser_.tune(call);
    const std::scoped_lock lock(shapes_mutex_);
    shapes_.clear();
    return result;
  }

  [[nodiscard]] const VariantChooser& chooser() const noexcept { return chooser_; }

 private:
  // Choosing again is cheap, as the chooser keeps what it has recorded and built.
  static constexpr std::size_t max_shapes = 4096;

  struct HashShape {
    std::size_t operator()(const ProblemShape& shape) const noexcept {
      std::size_t hash = 0;
      for (const std::size_t size : shape.sizes()) hash = hash * 1000003 + size;
      return hash;
    }
  };

  std::shared_ptr<const PreparedLaunch> find(const ProblemShape& shape) {
    const std::shared_lock lock(shapes_mutex_);
    const auto found = shapes_.find(shape);
    return found == shapes_.end() ? nullptr : found->second;
  }

  std::mutex choosing_;
  VariantChooser chooser_;
  std::shared_mutex shapes_mutex_;
  std::unordered_map<ProblemShape, std::shared_ptr<const PreparedLaunch>, HashShape> shapes_;
};

AnyTuned::AnyTuned(const Queue& queue, std::string name, VariantFamily family, TunedOptions options)
    : state_(std::make_shared<State>(
          VariantChooser(queue, std::move(name), std::move(family), std::move(options)))) {}

void AnyTuned::enqueue(const TunedCall& call) const {
  const auto prepared = state_->prepared(call);
  prepared->program.enqueue(prepared->grid, call.arguments);
}

Event AnyTuned::launch(const TunedCall& call) const {
  const auto prepared = state_->prepared(call);
  return prepared->program.launch(prepared->grid, call.arguments);
}

Choice AnyTuned::choice(const TunedCall& call) const { return state_->prepared(call)->choice; }
TuneResult AnyTuned::tune(const TunedCall& call) const { return state_->tune(call); }
std::string_view AnyTuned::name() const noexcept { return state_->chooser().name(); }

std::string_view AnyTuned::parameter_name(std::size_t index) const noexcept {
  return state_->chooser().parameters()[index];
}

}  // namespace kiln::detail::records
