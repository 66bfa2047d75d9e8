// Makes test cases from the reference, and packs each candidate's runs on them.
#include "tune/check/result_checker.hpp"

#include "io/text.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace kiln {
namespace detail::tuning {
namespace {

bool may_write(const Launches& shape, const Region& region) {
  return std::ranges::any_of(shape.arrays(), [&](const ArrayArgument& array) {
    return array.argument.writable && array.region.native() == region.native();
  });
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

std::span<std::byte> part_of(const SharedBlock& buffer, const Region& region) {
  return buffer->bytes().subspan(region.offset() * region.element_bytes(), region.bytes());
}

Bytes given_in(const CheckedArray& array) { return part_of(array.snapshot->contents, array.region); }

bool passes_untouched(const ResultChecker::TestCase& test) {
  return std::ranges::all_of(test.outputs, [](const ResultChecker::Output& output) {
    return output.reference().agrees_with(output.before());
  });
}

std::size_t changes_in(const ResultChecker::TestCase& test) {
  std::size_t count = 0;
  for (const ResultChecker::Output& output : test.outputs) {
    const Bytes before = output.before(), after = output.expected->bytes();
    for (std::size_t at = 0; at < after.size(); at += output.layout.bytes)
      count += std::memcmp(&before[at], &after[at], output.layout.bytes) != 0 ? 1 : 0;
  }
  return count;
}

bool has_blank_results(const ResultChecker::TestCase& test) {
  return std::ranges::all_of(test.outputs, [](const ResultChecker::Output& output) {
    return is_blank(output.layout, output.expected->bytes());
  });
}

/// The buffer that is `input`, or else a table with the same contents that was made anew for this candidate.
PackedBuffer* buffer_for(PackedRun& packed, const ResultChecker::TestCase& test,
                         const ResultChecker::Input& input) {
  const auto buffer_of = [&](NativeBuffer buffer) {
    const auto found = std::ranges::find(packed.handles, buffer);
    return found == packed.handles.end() ? nullptr : &packed.run.buffers[found - packed.handles.begin()];
  };
  if (PackedBuffer* same = buffer_of(input.region.native())) return same;
  for (const SharedSnapshot& table : packed.snapshots) {
    PackedBuffer* buffer = buffer_of(table->buffer.native());
    const bool is_taken = buffer->contents.offset != table->contents->range().offset ||
                          std::ranges::count(test.inputs, table, &ResultChecker::Input::snapshot) != 0;
    if (buffer->use == PackedBuffer::Use::input && table->hash == input.snapshot->hash && !is_taken)
      return buffer;
  }
  return nullptr;
}

[[noreturn]] void throw_inconclusive(const ResultChecker::TestCase& test, std::string_view finding) {
  throw Inconclusive(join("tune: the reference's result in ", test.outputs.front().name, " ", finding,
                          ", so a wrong candidate could give it too; tune on arrays and values like the real "
                          "ones, or set TuneOptions::poison to false to accept that"));
}

}  // namespace

Bytes ResultChecker::Output::before() const { return start ? start->bytes() : given_in(*this); }

Outcome ResultChecker::run_reference(const Launches& launches, TestSuite& found) {
  if (!suite_.empty()) {
    if (Outcome outcome = check(launches); !outcome.ok()) return outcome;
  }
  const std::vector<const Launches*> shapes = launches.shapes();
  for (std::size_t shape = suite_.size(); shape < shapes.size(); ++shape) {
    Outcome outcome =
        add_cases(*shapes[shape], expected_for(launches, shape), found.emplace_back(), shape == 0);
    if (outcome.ok()) continue;
    if (shape != 0) outcome.cause += "; on the shape " + shape_text(*shapes[shape]);
    return outcome;
  }
  return {};
}

void ResultChecker::adopt(TestSuite found) { std::ranges::move(found, std::back_inserter(suite_)); }

bool ResultChecker::try_to_learn(const Launches& launches) {
  TestSuite found;
  try {
    if (!run_reference(launches, found).ok()) return false;
  } catch (const Inconclusive&) {
    return false;
  }
  adopt(std::move(found));
  return true;
}

std::vector<TestRun> ResultChecker::runs_for(const Launches& launches, std::vector<SharedSnapshot>& kept) {
  const std::vector<const Launches*> shapes = launches.shapes();
  std::vector<TestRun> runs;
  for (std::size_t shape = 0; shape < std::min(shapes.size(), suite_.size()); ++shape) {
    for (const TestCase& test : suite_[shape]) {
      PackedRun packed = pack(*shapes[shape], test);
      if (packed.lacks_input && may_skip(*shapes[shape], test)) continue;
      packed.run.must_write = test.must_write;
      if (shape != 0) packed.run.remark += "; on the shape " + shape_text(*shapes[shape]);
      kept.insert(kept.end(), packed.snapshots.begin(), packed.snapshots.end());
      runs.push_back(std::move(packed.run));
    }
  }
  return runs;
}

/// A candidate that takes an input in another form, or has it in its source, cannot be run on varied
/// contents. It may skip that case, unless its own inputs are too uniform to show that it is right.
bool ResultChecker::may_skip(const Launches& shape, const TestCase& test) {
  const auto is_monotonous = [](const Input& input) { return needs_variety(input.layout, given_in(input)); };
  return test.is_optional || std::ranges::none_of(inputs_of(shape, test.outputs), is_monotonous);
}

Outcome ResultChecker::check(const Launches& launches, int rounds) {
  std::vector<SharedSnapshot> kept;
  return pool_.run(Job{.entries = {runs_for(launches, kept)}, .rounds = rounds});
}

std::size_t ResultChecker::elements_changed() const {
  std::size_t total = 0;
  for (const std::vector<TestCase>& tests : suite_) {
    std::size_t most = 0;  // On some contents, a write may change nothing.
    for (const TestCase& test : tests) most = std::max(most, changes_in(test));
    total += most;
  }
  return total;
}

bool ResultChecker::varies_inputs() const {
  const auto has_varied = [](const TestCase& test) {
    return std::ranges::any_of(test.inputs, [](const Input& input) { return input.varied != nullptr; });
  };
  return !suite_.empty() && std::ranges::any_of(suite_.front(), has_varied);
}

Outcome ResultChecker::add_cases(const Launches& shape, std::vector<Output> given,
                                 std::vector<TestCase>& found, bool is_main) {
  TestCase test{given.empty() ? outputs_of(shape) : std::move(given), {}};
  test.inputs = inputs_of(shape, test.outputs);
  std::vector<SharedBlock> results;
  if (Outcome outcome = capture(shape, test, results); !outcome.ok()) return outcome;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!test.outputs[i].expected) expect(test.outputs[i], results[i]);
  }
  results.clear();
  if (options_.poison) add_poison(shape, test);
  found.push_back(test);
  if (!options_.poison || test.outputs.empty()) return {};

  const bool ignores_inputs = add_varied_case(shape, found);
  if (std::ranges::all_of(found, passes_untouched)) {
    if (Outcome outcome = add_scrambled_case(shape, found); !outcome.ok()) return outcome;
  }
  // Further shapes are often edge cases, whose results are meant to be trivial.
  if (!is_main || std::ranges::none_of(test.inputs, &Input::is_read_only)) return {};
  if (ignores_inputs) throw_inconclusive(test, "comes from inputs that hold mostly one value each");
  if (std::ranges::all_of(found, has_blank_results))
    throw_inconclusive(test, "is only zeros, infinities or NaN");
  return {};
}

/// Starts each output from wrong values. One that the launches read would then give another result, and so
/// keeps the caller's data.
void ResultChecker::add_poison(const Launches& shape, TestCase& test) {
  for (std::size_t i = 0; i < test.outputs.size(); ++i) {
    Output& output = test.outputs[i];
    const SharedBlock poisoned = memory_.copy_of(output.before());
    output.reference().poison(poisoned->bytes());
    TestCase probe = test;
    probe.outputs[i].start = poisoned;
    probe.outputs[i].expected = nullptr;
    std::vector<SharedBlock> results;
    if (!capture(shape, probe, results).ok()) continue;
    // Into a new block, because the worker has kept its copy of the old one.
    const SharedBlock start = memory_.copy_of(poisoned->bytes());
    if (output.reference().keep_overwritten(start->bytes(), results[i]->bytes(), output.before()))
      output.start = start;
  }
}

/// On zeros a sum may drop terms, and on any constant a kernel may read the wrong element. So arrays that
/// hold mostly one value get a test case with varied numbers. Returns whether the inputs stay uninformative
/// even so.
bool ResultChecker::add_varied_case(const Launches& shape, std::vector<TestCase>& found) {
  const TestCase given = found.front();
  const bool has_uniform_results = std::ranges::all_of(given.outputs, [](const Output& output) {
    return is_uniform(output.layout, output.expected->bytes());
  });
  const bool has_uniform_inputs = std::ranges::all_of(
      given.inputs, [](const Input& input) { return is_uniform(input.layout, given_in(input)); });

  TestCase test = given;
  test.is_optional = !has_uniform_results;
  const bool has_varied = vary_inputs(test, has_uniform_results);
  // With the outputs as they were, to learn whether the inputs alone make a difference.
  const bool ignores_inputs =
      has_varied && has_uniform_inputs && has_uniform_results &&
      (!expect_own_results(shape, test) ||
       std::ranges::equal(given.outputs, test.outputs, [](const Output& before, const Output& after) {
         return before.reference().agrees_with(after.expected->bytes());
       }));

  bool is_needed = has_varied;
  auto seed = static_cast<unsigned>(test.inputs.size());
  for (Output& output : test.outputs) {
    if (!needs_variety(output.layout, given_in(output))) continue;
    // An output that could be poisoned is not read, unless a uniform result hid that.
    is_needed = is_needed || !output.start || has_uniform_results;
    if (output.start && !has_uniform_results) continue;
    output.start = memory_.copy_of(given_in(output));
    vary(output.layout, output.start->bytes(), ++seed);
  }
  // Launches that cannot run on other contents are checked on the caller's alone.
  if (is_needed && expect_own_results(shape, test)) found.push_back(std::move(test));
  return ignores_inputs;
}

bool ResultChecker::vary_inputs(TestCase& test, bool also_writable) {
  unsigned seed = 0;
  for (Input& input : test.inputs) {
    if ((input.is_writable && !also_writable) || !needs_variety(input.layout, given_in(input))) continue;
    const SharedBlock buffer =
        input.varied ? input.varied : memory_.copy_of(input.snapshot->contents->bytes());
    vary(input.layout, part_of(buffer, input.region), ++seed);
    for (Input& other : test.inputs) {
      if (other.snapshot == input.snapshot) other.varied = buffer;
    }
  }
  return seed != 0;
}

/// If a candidate that does nothing would pass every case so far, this adds one with scrambled outputs.
Outcome ResultChecker::add_scrambled_case(const Launches& shape, std::vector<TestCase>& found) {
  TestCase test = found.front();
  test.must_write = true;
  unsigned seed = 0;
  for (Output& output : test.outputs) {
    output.start = memory_.copy_of(output.before());
    scramble(output.layout, output.start->bytes(), ++seed);
  }
  if (!expect_own_results(shape, test)) return {};
  if (changes_in(test) == 0)
    return failed(TrialStatus::wrong_result, "it writes nothing, or only what its arrays already hold");
  found.push_back(std::move(test));
  return {};
}

CheckedArray ResultChecker::describe(std::string name, const Region& region, const Type& element) {
  return {std::move(name), region, layout_of(element), snapshots_.of(region)};
}

/// An `Expected` belongs to the shapes that may write its array, or else to the first.
std::vector<ResultChecker::Output> ResultChecker::expected_for(const Launches& launches, std::size_t shape) {
  const std::vector<const Launches*> shapes = launches.shapes();
  std::vector<Output> outputs;
  for (std::size_t i = 0; i < options_.expected.size(); ++i) {
    const ExpectedValues& given = ExpectedValues::of(options_.expected[i]);
    const auto writes = [&](const Launches* one) { return may_write(*one, given.region); };
    const bool belongs = writes(shapes[shape]) || (shape == 0 && std::ranges::none_of(shapes, writes));
    if (!belongs || given.region.size() == 0) continue;
    outputs.push_back({describe(given.name.empty() ? join("expected[", i, "].array") : given.name,
                                given.region, given.element)});
    outputs.back().given_tolerance = given.tolerance;
    expect(outputs.back(), memory_.copy_of(std::as_bytes(std::span(given.bytes))));
  }
  return outputs;
}

std::vector<ResultChecker::Output> ResultChecker::outputs_of(const Launches& shape) {
  std::vector<Output> outputs;
  for (const ArrayArgument& array : shape.arrays()) {
    Region region = array.region;
    if (!array.argument.writable || region.size() == 0 || shape.scratch_of(region)) continue;
    std::erase_if(outputs, [&](const Output& earlier) {
      const std::optional<Region> both = joined(earlier.region, region);
      if (both) region = *both;
      return both.has_value();
    });
    outputs.push_back({describe(array.argument.name, region, array.argument.element)});
  }
  return outputs;
}

std::vector<ResultChecker::Input> ResultChecker::inputs_of(const Launches& shape,
                                                           const std::vector<Output>& outputs) {
  std::vector<Input> inputs;
  for (const auto& [argument, region] : shape.arrays()) {
    if (region.size() == 0 || argument.element.scalar == Scalar::none || shape.scratch_of(region)) continue;
    CheckedArray array = describe(argument.name, region, argument.element);
    if (argument.writable && std::ranges::count(outputs, array.snapshot, &Output::snapshot) != 0) continue;
    inputs.push_back({std::move(array), argument.writable, !may_write(shape, region)});
  }
  return inputs;
}

PackedRun ResultChecker::pack(const Launches& shape, const TestCase& test) {
  const auto range_of = [](const SharedBlock& block) { return block ? block->range() : SharedRange{}; };
  PackedRun packed = snapshots_.pack(shape);
  for (const Output& output : test.outputs) {
    packed.run.checks.push_back(
        {output.name, snapshots_.locate(packed, output.name, output.region, PackedBuffer::Use::output),
         output.layout, range_of(output.start), range_of(output.expected), output.tolerances, SharedRange{}});
    if (!may_write(shape, output.region)) {
      packed.run.remark =
          "; it is not given every array that is checked: pass the same arrays to all candidates, mark "
          "working memory with with_scratch, or list the arrays that matter in TuneOptions::expected";
    }
  }
  std::string varied;
  for (const Input& input : test.inputs) {
    if (shape.scratch_of(input.region)) continue;
    PackedBuffer* buffer = buffer_for(packed, test, input);
    if (input.varied) {
      if (buffer) buffer->contents = input.varied->range();
      packed.lacks_input = packed.lacks_input || !buffer;
      varied += join(varied.empty() ? "" : ", ", input.name, buffer ? "" : " (which it is not given)");
    }
    // The winner runs on the caller's arrays, so it must leave the reference's inputs as they are.
    if (!buffer || !input.is_read_only || !may_write(shape, input.region)) continue;
    const BufferRange part = snapshots_.locate(packed, input.name, input.region, PackedBuffer::Use::output);
    const SharedRange unchanged{buffer->contents.offset + part.first_byte(), part.bytes()};
    packed.run.checks.push_back({"the input " + input.name, part, input.layout, SharedRange{}, unchanged,
                                 std::vector<Tolerance>(input.layout.numbers.size()), SharedRange{}});
  }
  if (!varied.empty()) {
    packed.run.remark +=
        join("; the numbers in ", varied, " were varied, since the caller's are mostly one value",
             " and TuneOptions::poison is on");
  }
  return packed;
}

Outcome ResultChecker::capture(const Launches& shape, const TestCase& test,
                               std::vector<SharedBlock>& results) {
  PackedRun packed = pack(shape, test);
  for (OutputCheck& check : packed.run.checks) {
    check.capture = results.emplace_back(memory_.allocate(check.part.bytes()))->range();
  }
  return pool_.run(Job{.entries = {{packed.run}}});
}

bool ResultChecker::expect_own_results(const Launches& shape, TestCase& test) {
  for (Output& output : test.outputs) output.expected = nullptr;
  std::vector<SharedBlock> results;
  if (!capture(shape, test, results).ok()) return false;
  for (std::size_t i = 0; i < results.size(); ++i) expect(test.outputs[i], results[i]);
  return true;
}

void ResultChecker::expect(Output& output, SharedBlock values) const {
  output.tolerances = tolerances_for(output.layout, output.before(), values->bytes(), options_.tolerance);
  if (output.given_tolerance) std::ranges::fill(output.tolerances, *output.given_tolerance);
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
