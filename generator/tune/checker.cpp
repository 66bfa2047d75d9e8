#include "tune/checker.hpp"

#include "runtime/text.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kiln {
namespace detail::tuning {
namespace {

bool may_write(const Launches& shape, const Region& region) {
  for (const ArrayArgument& array : shape.arrays()) {
    if (array.argument.writable && array.region.native() == region.native()) return true;
  }
  return false;
}

/// The elements of both, if they overlap.
std::optional<Region> joined(const Region& a, const Region& b) {
  const std::size_t begin = std::min(a.offset(), b.offset());
  const std::size_t end = std::max(a.offset() + a.size(), b.offset() + b.size());
  if (a.native() != b.native() || a.element_bytes() != b.element_bytes() ||
      end - begin >= a.size() + b.size()) {
    return std::nullopt;
  }
  if (a.size() == end - begin) return a;
  return Region(a.queue(), a.native(), end, a.element_bytes()).slice(begin, end);
}

}  // namespace

const ExpectedValues& values_of(const Expected& expected) noexcept { return *expected.values_; }

Bytes Checker::Output::before() const {
  if (start) return start->bytes();
  return snapshot->contents->bytes().subspan(region.offset() * region.element_bytes(), region.bytes());
}

Outcome Checker::study(const Launches& launches, Standards& found) {
  if (!standards_.empty()) {
    std::vector<SharedSnapshot> kept;
    Outcome outcome = pool_.run(Job{.entries = {runs_for(launches, kept)}});
    if (!outcome.ok()) return outcome;
  }
  const std::vector<const Launches*> shapes = launches.shapes();
  for (std::size_t shape = standards_.size(); shape < shapes.size(); ++shape) {
    Outcome outcome = study_shape(*shapes[shape], expected_for(launches, shape), found.emplace_back());
    if (outcome.ok()) continue;
    if (shape != 0) outcome.cause += "; on the shape " + shape_text(*shapes[shape]);
    return outcome;
  }
  return {};
}

void Checker::adopt(Standards found) { std::ranges::move(found, std::back_inserter(standards_)); }

std::vector<Run> Checker::runs_for(const Launches& launches, std::vector<SharedSnapshot>& kept) {
  const std::vector<const Launches*> shapes = launches.shapes();
  std::vector<Run> runs;
  for (std::size_t shape = 0; shape < std::min(shapes.size(), standards_.size()); ++shape) {
    for (const Example& example : standards_[shape]) {
      Packed packed = pack(*shapes[shape], example);
      packed.run.must_write = &example != &standards_[shape].front();
      if (shape != 0) packed.run.remark += "; on the shape " + shape_text(*shapes[shape]);
      kept.insert(kept.end(), packed.snapshots.begin(), packed.snapshots.end());
      runs.push_back(std::move(packed.run));
    }
  }
  return runs;
}

Outcome Checker::study_shape(const Launches& shape, Example given, std::vector<Example>& found) {
  Example example = given.empty() ? outputs_of(shape) : std::move(given);
  std::vector<SharedBlock> results;
  if (Outcome outcome = capture(shape, example, results); !outcome.ok()) return outcome;
  for (std::size_t i = 0; i < example.size(); ++i) {
    if (!example[i].expected) expect(example[i], results[i]);
  }
  results.clear();
  if (options_.poison) add_poison(shape, example);
  found.push_back(example);

  const auto is_right_already = [](const Output& output) {
    return output.truth().agrees_with(output.before());
  };
  if (example.empty() || !std::ranges::all_of(example, is_right_already)) return {};
  return study_scrambled(shape, std::move(example), found);
}

/// An output that the launches read, as an update in place does, gives another result and stays as it is.
void Checker::add_poison(const Launches& shape, Example& example) {
  for (std::size_t i = 0; i < example.size(); ++i) {
    Output& output = example[i];
    const SharedBlock poisoned = arena_.copy_of(output.before());
    output.truth().poison(poisoned->bytes());
    Example probe = example;
    probe[i].start = poisoned;
    probe[i].expected = nullptr;
    std::vector<SharedBlock> results;
    if (!capture(shape, probe, results).ok()) continue;
    // Into a new block, because the worker has kept its copy of the old one.
    const SharedBlock start = arena_.copy_of(poisoned->bytes());
    if (output.truth().keep_overwritten(start->bytes(), results[i]->bytes(), output.before()))
      output.start = start;
  }
}

/// For where doing nothing would pass on the caller's data.
Outcome Checker::study_scrambled(const Launches& shape, Example example, std::vector<Example>& found) {
  if (!options_.poison) return {};
  unsigned seed = 0;
  for (Output& output : example) {
    output.start = arena_.copy_of(output.before());
    scramble(output.layout, output.start->bytes(), ++seed);
    output.expected = nullptr;
  }
  std::vector<SharedBlock> results;
  // Launches that cannot run on arbitrary contents are checked on the caller's alone.
  if (!capture(shape, example, results).ok()) return {};
  bool writes = false;
  for (std::size_t i = 0; i < example.size(); ++i) {
    const Bytes before = example[i].before();
    writes = writes || std::memcmp(before.data(), results[i]->bytes().data(), before.size()) != 0;
    expect(example[i], results[i]);
  }
  if (!writes)
    return failed(TrialStatus::wrong_result, "it writes nothing, or only what its arrays already hold");
  found.push_back(std::move(example));
  return {};
}

/// An `Expected` belongs to the shapes that may write its array, or else to the first.
Checker::Example Checker::expected_for(const Launches& launches, std::size_t shape) {
  const std::vector<const Launches*> shapes = launches.shapes();
  Example example;
  for (std::size_t i = 0; i < options_.expected.size(); ++i) {
    const ExpectedValues& given = values_of(options_.expected[i]);
    const auto writes = [&](const Launches* one) { return may_write(*one, given.region); };
    const bool belongs = writes(shapes[shape]) || (shape == 0 && std::ranges::none_of(shapes, writes));
    if (!belongs || given.region.size() == 0) continue;
    example.push_back({join("expected[", i, "].array"),
                       given.region,
                       layout_of(given.element),
                       snapshots_.of(given.region),
                       nullptr,
                       nullptr,
                       {}});
    expect(example.back(), arena_.copy_of(std::as_bytes(std::span(given.bytes))));
  }
  return example;
}

Checker::Example Checker::outputs_of(const Launches& shape) {
  Example example;
  for (const ArrayArgument& array : shape.arrays()) {
    Region region = array.region;
    if (!array.argument.writable || region.size() == 0 || shape.scratch_of(region)) continue;
    std::erase_if(example, [&](const Output& earlier) {
      const std::optional<Region> both = joined(earlier.region, region);
      if (both) region = *both;
      return both.has_value();
    });
    example.push_back({array.argument.name,
                       region,
                       layout_of(array.argument.element),
                       snapshots_.of(region),
                       nullptr,
                       nullptr,
                       {}});
  }
  return example;
}

Packed Checker::pack(const Launches& shape, const Example& example) {
  const auto blob_of = [](const SharedBlock& block) { return block ? block->blob() : Blob{}; };
  Packed packed = snapshots_.pack(shape);
  for (const Output& output : example) {
    packed.run.watches.push_back(
        {output.name, snapshots_.locate(packed, output.name, output.region, Store::Use::output),
         output.layout, blob_of(output.start), blob_of(output.expected), output.tolerances, Blob{}});
    if (!may_write(shape, output.region)) {
      packed.run.remark =
          "; it is not given every array that is checked: pass the same arrays to all candidates, mark "
          "working memory with with_scratch, or list the arrays that matter in TuneOptions::expected";
    }
  }
  return packed;
}

Outcome Checker::capture(const Launches& shape, const Example& example, std::vector<SharedBlock>& results) {
  Packed packed = pack(shape, example);
  for (Watch& watch : packed.run.watches) {
    watch.capture = results.emplace_back(arena_.allocate(watch.part.bytes()))->blob();
  }
  return pool_.run(Job{.entries = {{packed.run}}});
}

void Checker::expect(Output& output, SharedBlock values) const {
  output.tolerances = tolerances_for(output.layout, output.before(), values->bytes(), options_.tolerance);
  output.expected = std::move(values);
}

}  // namespace detail::tuning

Expected::Expected(const detail::Region& region, const detail::Type& element, const void* values,
                   std::size_t size) {
  if (size != region.size()) {
    throw UsageError(detail::join("Expected was given ", size, " values for an array of ", region.size(),
                                  " elements; give one for each"));
  }
  const auto* bytes = static_cast<const char*>(values);
  values_ = std::make_shared<detail::tuning::ExpectedValues>(
      detail::tuning::ExpectedValues{region, element, std::string(bytes, bytes + region.bytes())});
}

}  // namespace kiln
