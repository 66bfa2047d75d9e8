// Keeps the text of each thread's `explain`.
#include "array/explanation.hpp"

#include <kiln/array/term.hpp>

#include <memory>

namespace kiln::detail::lazy {
namespace {

struct Explanation {
  std::string text;
  std::size_t kernels = 0;
};

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
thread_local Explanation* explanation_of_thread = nullptr;

}  // namespace

bool is_explained(FunctionRef<std::string()> kernel) {
  Explanation* const explanation = explanation_of_thread;
  if (explanation != nullptr)
    explanation->text += join("kernel ", ++explanation->kernels, " ", kernel(), "\n");
  return explanation != nullptr;
}

bool is_explained(const Call& call, FunctionRef<std::string()> kernel) {
  for (std::size_t i = 0; i < call.separate_prologues(); ++i)
    is_explained([] { return "computes a deferred operand"; });
  return is_explained([&] {
    return join(call.joined_group() != 0 ? "computes a deferred operand, and then " : "", kernel());
  });
}

void explain_split(FunctionRef<std::string()> reason) {
  if (explanation_of_thread != nullptr) explanation_of_thread->text += join("split: ", reason(), "\n");
}

std::string explanation_of(FunctionRef<void()> run) {
  Explanation explanation;
  const auto restore = [outer = explanation_of_thread](Explanation* /*own*/) {
    explanation_of_thread = outer;
  };
  const std::unique_ptr<Explanation, decltype(restore)> scope(explanation_of_thread = &explanation, restore);
  run();
  return explanation.kernels != 0 ? explanation.text : "no kernel, since there is no element\n";
}

}  // namespace kiln::detail::lazy
