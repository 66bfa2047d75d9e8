// The verifier of the passes' graphs, and their dump.

#include <filesystem>
#include <set>
#include <string>

#include "ir/inspect.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "support/run.hpp"
#include "support/setting.hpp"

namespace kiln::test {
namespace {

using detail::Id;
using detail::Op;

constexpr auto squares = kernel("squares", {"out", "n"}, [](Builder& k, Global<int> out, Val<int> n) {
  k.if_(n > 0, [&] {
    const auto x = named("x", out[0] + n);
    out[1] = select(n > 1, x * x, x);
    out[2] = named("y", n - 1);
  });
  out[3] = n;
});

/// `squares` after all passes, for a test to damage.
struct Damaged {
  Damaged() {
    squares.record(module);
    body = detail::PassDriver(module, nullptr, nullptr).run(0, *module.functions[0], [](Id) {});
    REQUIRE(detail::find_broken_invariant(body.graph, body.plan) == "");
  }

  /// The first node of this kind, or with `skip` a later one.
  [[nodiscard]] Id find(Op op, int skip = 0) const {
    Id id = 1;
    while (body.graph[id].op != op || skip-- != 0) ++id;
    return id;
  }

  detail::Node& node(Op op) { return body.graph.nodes[find(op)]; }
  Id& operand(Id id, Id index) { return body.graph.operands[body.graph[id].first + index]; }
  void check(const char* culprit, const char* rule) const {
    check_contains(detail::find_broken_invariant(body.graph, body.plan), {culprit, rule});
  }

  detail::Module module{Target()};
  detail::LoweredFunction body;
};

}  // namespace

TEST_CASE("the verifier finds damage to a graph") {
  Damaged d;
  SUBCASE("operands past the list") {
    d.node(Op::add).first = 1000;
    d.check("= add", "its operands lie outside the list of operands");
  }
  SUBCASE("an operand past the graph") {
    d.operand(d.find(Op::add), 1) = 1000;
    d.check("%1000", "an operand is no node");
  }
  SUBCASE("a value as a block") {
    d.node(Op::add).block = 1;
    d.check("= add", "its block is no branch or loop");
  }
  SUBCASE("an open block") {
    d.node(Op::if_).end = 0;
    d.check("= if", "it opens a block that no end closes");
  }
  SUBCASE("a value that leaves its block") {
    d.operand(d.find(Op::assign, 2), 1) = d.find(Op::add);
    d.check("= assign", "an operand is made in a block that does not enclose it");
  }
  SUBCASE("a missing operand") {
    d.node(Op::multiply).count = 1;
    d.check("= multiply", "it has the wrong number of operands");
  }
  SUBCASE("an integer as a condition") {
    d.operand(d.find(Op::if_), 0) = d.find(Op::parameter, 1);
    d.check("= if", "its condition is no boolean");
  }
  SUBCASE("a select of another type") {
    d.node(Op::select).type.scalar = detail::Scalar::f32;
    d.check(": f32", "a side differs from it in type");
  }
  SUBCASE("an element of an integer") {
    d.operand(d.find(Op::element), 0) = d.find(Op::parameter, 1);
    d.check("= element", "something that is no pointer");
  }
  SUBCASE("a sum with a pointer") {
    d.operand(d.find(Op::add), 1) = d.find(Op::parameter);
    d.check("'x'", "its operands differ in type");
  }
  SUBCASE("a copy that was not resolved") {
    d.node(Op::load).op = Op::copy;
    d.check("= copy", "only a recording may hold it");
  }
  SUBCASE("a store to a value") {
    d.operand(d.find(Op::assign), 0) = d.find(Op::add);
    d.check("= assign", "neither a place nor a variable");
  }
}

TEST_CASE("the verifier finds damage to a plan") {
  Damaged d;
  detail::EmitPlan& plan = d.body.plan;
  const Id first_store = d.find(Op::assign);
  const Id second_store = d.find(Op::assign, 1);
  SUBCASE("a node without an entry") {
    plan.facts.pop();
    d.check("the plan", "has not one entry for each node");
  }
  SUBCASE("a dead operand") {
    plan.facts[d.find(Op::load)].live = false;
    d.check("= add", "it is live, but an operand is not");
  }
  SUBCASE("a repeated statement") {
    plan.order.push(first_store);
    d.check("= assign", "it is in the order twice");
  }
  SUBCASE("a user before its operand") {
    std::swap(plan.order[0], plan.order[2]);
    d.check("= greater", "it is ordered before an operand");
  }
  SUBCASE("a lost declaration") {
    plan.facts[first_store].next = 0;
    d.check("'x'", "it needs a declaration in its own block");
  }
  SUBCASE("a late declaration") {
    std::swap(plan.facts[first_store].next, plan.facts[second_store].next);
    d.check("= assign", "it is computed before an operand is declared");
  }
}

TEST_CASE("every test program verifies the passes, and the error names the pass") {
  detail::Module module{Target()};
  squares.record(module);
  module.functions[0]->graph.operands[0] = 0;
  check_error<InternalError>([&] { return detail::print(module); },
                             {"the graph of 'squares' is broken after the pass 'recording'",
                              "an operand is no node", "KILN_DUMP_PASSES"});
}

TEST_CASE("KILN_DUMP_PASSES saves each function after each pass") {
  namespace fs = std::filesystem;
  const auto twice = device_function("twice", [](Builder&, Val<int> x) { return x + x; });
  const auto caller = kernel("caller", {"out"}, [&](Builder& k, Global<int> out) {
    k.if_(out[0] > 0, [&] { out[1] = named("x", twice(k, 21)); });
  });
  const TemporaryFolder root;
  const std::string plain = source(caller);
  const Setting dump("KILN_DUMP_PASSES", root.path.c_str());
  CHECK(source(caller) == plain);

  const fs::path folder = fs::directory_iterator(root.path)->path();
  CHECK(folder.filename().string().starts_with("caller-"));
  std::set<std::string> files;
  for (const auto& entry : fs::directory_iterator(folder)) files.insert(entry.path().stem().string());
  std::string names;
  for (const std::string& file : files) names += file + " ";
  CHECK(names ==
        "001-caller-recording 002-caller-resolve 003-caller-liveness 004-caller-order 005-twice-recording "
        "006-twice-resolve 007-twice-liveness 008-twice-order 009-twice-hazards 010-twice-inlining "
        "011-twice-guards 012-twice-schedule 013-twice-loop_barriers 014-caller-hazards 015-caller-inlining "
        "016-caller-guards 017-caller-schedule 018-caller-loop_barriers ");
  check_contains(read_text(folder / "002-caller-resolve.txt"),
                 {"%1 = parameter : i32 global* 'out'\n", "= constant #21 : i32\n", "\n  %"});
  check_contains(read_text(folder / "017-caller-schedule.txt"),
                 {": i32 'x'  // live, declared\n", ", next %", "\norder: %1 "});

  const Setting into_a_file("KILN_DUMP_PASSES", (folder / "002-caller-resolve.txt").string().c_str());
  check_error<UsageError>(
      [&] { return source(caller); },
      {"cannot", "002-caller-resolve.txt", "set KILN_DUMP_PASSES to a folder that can be written"});
}

}  // namespace kiln::test
