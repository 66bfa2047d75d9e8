// Tunes the solver for the default device. To ship the winners, on each device that matters:
//
//   solver_tune FOLDER && kiln records merge FOLDER --output records.json
//
// With no folder they go among the user's own records, where the library finds them too.
#include <kiln/kiln.hpp>

#include <cstdio>
#include <exception>

#include "laplacian.hpp"

namespace {

template <class T>
void tune_at(const kiln::Queue& queue, const kiln::Records& records, std::size_t side) {
  // Random input, since on a smooth one a wrong candidate could give nearly the right result.
  auto in = kiln::random_uniform<T>(indices(queue, side * side), 1).to_array();
  kiln::Array<T> out(queue, side * side);
  const kiln::TuneResult best = poisson::tuned_laplacian<T>(queue, records)
                                    .tune({side, side}, view(out, {side, side}), view(in, {side, side}));
  std::printf("%zu x %zu of %zu bytes: %s\n", side, side, sizeof(T),
              best.winner().configuration.to_string().c_str());
}

}  // namespace

int main(int count, char** arguments) try {
  const kiln::Queue queue;
  const kiln::Records records({.folder = count > 1 ? arguments[1] : kiln::default_records_folder()});
  for (const std::size_t side : {256, 2048}) {
    tune_at<float>(queue, records, side);
    if (queue.target().fp64) tune_at<double>(queue, records, side);
  }
  for (const auto& problem : records.problems()) std::fprintf(stderr, "%s\n", problem.c_str());
  return records.problems().empty() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
