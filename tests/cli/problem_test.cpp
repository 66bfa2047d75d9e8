// `kiln tune --problem` and `--init`, and T4 in `kiln replay`.
#include <nlohmann/json.hpp>

#include "command.hpp"

namespace kiln::test {
namespace {

using ProblemJson = nlohmann::json;

/// CHUNK 3 skips the last elements, since the grid is rounded down.
constexpr const char* scale_source = R"(#include "step.h"
#ifndef CHUNK
#define CHUNK 1
#endif
kernel void scale(global float* out, global const float* in, constant int* bias, local float* spare,
                  float factor, unsigned int n) {
  for (int c = 0; c < CHUNK; ++c) {
    const uint i = get_global_id(0) * CHUNK + c;
    if (i >= n) return;
    spare[get_local_id(0)] = in[i] * factor;
    out[i] = spare[get_local_id(0)] + bias[1] + STEP;
  }
})";

/// A folder with a problem, which a case may change before it runs.
struct ScaleProblem {
  ScaleProblem() {
    std::filesystem::create_directory(folder.native / "my includes");
    write_text(folder.native / "my includes" / "step.h",
               "#define STEP ((REAL)(HALF + block_size_x - GROUP + ONE))\n");
    write_text(folder.native / "scale.cl", scale_source);
    const int bias[] = {7, 10};
    write_text(folder.native / "bias.bin", std::string(reinterpret_cast<const char*>(bias), sizeof bias));
  }

  detail::os::ProcessResult run(std::vector<std::string> options = {}) const {
    write_text(folder.native / "scale.json", json.dump());
    options.insert(options.begin(), {"tune", "--problem", folder.path + "/scale.json"});
    return run_kiln(options);
  }

  ProblemJson& at(const std::string& pointer) { return json[ProblemJson::json_pointer(pointer)]; }

  TemporaryFolder folder;
  ProblemJson json = ProblemJson::parse(R"json({
    "General": {"TimeUnit": "Microseconds"},
    "ConfigurationSpace": {
      "TuningParameters": [
        {"Name": "GROUP", "Type": "int", "Values": "[2 ** i for i in range(2, 4)]"},
        {"Name": "CHUNK", "Type": "uint", "Values": "[1, 2, 3]", "Default": 2},
        {"Name": "REAL", "Type": "string", "Values": "['float']"},
        {"Name": "HALF", "Type": "float", "Values": "[0.5]"}],
      "Conditions": [{"Expression": "GROUP == 4 or CHUNK == 1", "Parameters": ["GROUP", "CHUNK"]}]},
    "KernelSpecification": {
      "Language": "OpenCL", "KernelName": "scale", "KernelFile": "scale.cl", "ProblemSize": [64],
      "CompilerOptions": ["-DONE=1", "-I", "my includes"],
      "GlobalSizeType": "CUDA", "GlobalSize": {"X": "ProblemSize[0] // CHUNK // GROUP"}, "LocalSize": {"X": "GROUP"},
      "Arguments": [
        {"Name": "out", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "Size": "ProblemSize[0]",
         "FillType": "Constant", "FillValue": 0},
        {"Name": "in", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "Size": "56 + max(GROUP)",
         "FillType": "Generator", "DataSource": "i / 4"},
        {"Type": "int32", "MemoryType": "Vector", "AccessType": "ReadOnly", "FillType": "BinaryRaw", "DataSource": "bias.bin"},
        {"Type": "float", "MemoryType": "Local", "Size": "GROUP"},
        {"Type": "float", "MemoryType": "Scalar", "FillValue": 8},
        {"Type": "uint32", "MemoryType": "Scalar", "FillValue": 64}],
      "ReferenceArguments": [{"Name": "right", "TargetName": "out", "FillType": "Generator", "DataSource": "2 * i + 11.5"}]}
  })json");
};

/// Counts a space whose parameters are p0, p1 and so on.
detail::os::ProcessResult count_space(const std::vector<std::string>& values,
                                      const std::vector<std::string>& conditions) {
  ProblemJson space;
  for (const std::string& list : values) {
    ProblemJson& parameters = space["TuningParameters"];
    parameters.push_back(
        {{"Name", "p" + std::to_string(parameters.size())}, {"Type", "int"}, {"Values", list}});
  }
  for (const std::string& condition : conditions) space["Conditions"].push_back({{"Expression", condition}});
  const ProblemJson file{{"ConfigurationSpace", space}, {"KernelSpecification", {{"Language", "CUDA"}}}};
  return run_kiln({"tune", "--problem", "/dev/stdin", "--count"}, "\xef\xbb\xbf" + file.dump(2) + "\r\n");
}

TEST_CASE("a problem's configurations are counted with no kernel, however many there are") {
  CHECK(count_space({"[1, 2, 2, 4]", "range(1, 9)"}, {"4 <= p0 * p1 <= 8"}).output == "10\n");
  CHECK(count_space({"[1]"}, {"False"}).output == "0\n");
  CHECK(count_space({"[2 ** 40, 1]"}, {"p0 > 2 ** 39"}).output == "1\n");
  std::vector<std::string> chain;
  for (int i = 1; i < 30; ++i) chain.push_back("p" + std::to_string(i - 1) + " != p" + std::to_string(i));
  CHECK(count_space(std::vector<std::string>(30, "range(3)"), chain).output ==
        std::to_string(3LL << 29) + "\n");
  check_refusal(count_space(std::vector<std::string>(64, "[0, 1]"), {}), "2^64 valid configurations or more");

  // A later condition may guard an earlier one.
  CHECK(count_space({"range(4)", "[1]"}, {"6 % p0 == 0", "p0 >= p1"}).output == "3\n");
  check_refusal(
      count_space({"range(4)"}, {"6 % p0 == 0"}),
      "Conditions[0].Expression, column 3 of '6 % p0 == 0': it divides by zero; exclude that case with a "
      "condition (where p0=0)");
  check_refusal(count_space({"[1, 2.5]"}, {}),
                "TuningParameters[0].Values: an integer is needed, but this is 2.5");
  check_refusal(count_space({"[]"}, {}), "Values is empty");
  check_refusal(count_space({"range(70000)"}, {}), "more than 65536 values");
  const std::vector<std::string> counting{"tune", "--problem", "/dev/stdin", "--count"};
  check_refusal(run_kiln(counting, "{\n\"a\": 1,}"), "it is not JSON: parse error at line 2");
  check_refusal(run_kiln(counting, std::string(100000, '[')), "nested 64 deep");
  check_refusal(run_kiln(counting, R"({"a": {"b": 1}, "b": 1, "a": 2})"),
                "line 1: an object has this field twice");
  check_refusal(run_kiln(counting, "{}"), "ConfigurationSpace is missing");
}

TEST_CASE(
    "a problem is tuned from its default, checked against its reference, and written as T4 and a header") {
  ScaleProblem problem;
  const std::string stem = problem.folder.path + "/scale";
  const auto result = problem.run({"--json", "--journal", stem + ".jsonl"});
  REQUIRE_MESSAGE(result.exit_code == 0, result.errors);
  const ProblemJson winner = ProblemJson::parse(result.output)["winners"][0]["configuration"];
  CHECK(winner["CHUNK"] != 3);
  const std::string group = winner["GROUP"].dump();
  CHECK(read_text(problem.folder.native / "scale.tuned.h")
            .ends_with(".\n#define GROUP " + group + "\n#define CHUNK " + winner["CHUNK"].dump() +
                       "\n#define REAL float\n#define HALF 0.5\n#define block_size_x " + group + "\n"));

  const ProblemJson results =
      ProblemJson::parse(read_text(problem.folder.native / "scale.t4.json"))["results"];
  REQUIRE(results.size() == 4);
  CHECK(results[0]["configuration"].dump() == R"({"CHUNK":2,"GROUP":4,"HALF":0.5,"REAL":"float"})");
  CHECK(results[0]["measurements"][0]["unit"] == "us");
  for (const ProblemJson& one : results) {
    const bool is_wrong = one["configuration"]["CHUNK"] == 3;
    CHECK(one["invalidity"] == (is_wrong ? "correctness" : "correct"));
    CHECK((one.value("cause", "").find("out[60] is nan but should be 131.5") != std::string::npos) ==
          is_wrong);
  }
  CHECK(run_kiln({"replay", stem + ".t4.json"}).output.starts_with("configurations       4\n"));
  CHECK(ProblemJson::parse(run_kiln({"report", stem + ".jsonl", "--json"}).output)["trials"] == 4);

  // With divisors the grid is rounded up, and the GlobalSize has no say. Earlier results are replaced.
  problem.at("/KernelSpecification/GridDivX") = {"GROUP", "CHUNK"};
  problem.at("/ConfigurationSpace/TuningParameters/1/Default") = 3;
  problem.json["Budget"] = {{{"Type", "ConfigurationFraction"}, {"BudgetValue", 0.25}}};
  problem.json["Search"]["Name"] = "MCMC";
  write_text(problem.folder.native / "earlier.json", read_text(problem.folder.native / "scale.t4.json"));
  const auto again = problem.run({"--prior", problem.folder.path + "/earlier.json"});
  CHECK(again.output.find("GROUP=4 CHUNK=3 REAL=float HALF=0.5") != std::string::npos);
  CHECK(again.output.find("1 of 1 trials passed") != std::string::npos);
  CHECK(again.errors.find("Search.Name is 'MCMC', which Kiln lacks") != std::string::npos);
}

TEST_CASE("a parameter keeps its type in macros and conditions, and a prior finds its values") {
  ScaleProblem problem;
  const std::string parameters = "/ConfigurationSpace/TuningParameters/",
                    journal = problem.folder.path + "/j.jsonl";
  problem.at(parameters + "3/Values") = "[0.25, 2]";
  problem.at(parameters + "3/Default") = 2;
  problem.json["KernelSpecification"].erase("ReferenceArguments");
  write_text(problem.folder.native / "scale.cl", std::string("#define GROUP 1\n") + scale_source);
  const auto result = problem.run({"--trials", "1", "--journal", journal});
  REQUIRE_MESSAGE(result.exit_code == 0, result.errors);
  CHECK(result.errors.find("#define of GROUP, but the winner's header will not") != std::string::npos);
  CHECK(read_text(problem.folder.native / "scale.tuned.h").find("#define HALF 2.0\n") != std::string::npos);

  problem.at(parameters + "3") = {{"Name", "HALF"}, {"Type", "int"}, {"Values", "[2]"}};
  CHECK(problem.run({"--trials", "1", "--prior", journal}).exit_code == 0);
  problem.at(parameters + "3/Values") = "[1]";
  check_refusal(problem.run({"--trials", "1", "--prior", journal}), "values that the search space lacks");
  problem.at("/ConfigurationSpace/Conditions/0/Expression") = "len(REAL) == 1";
  check_refusal(problem.run({"--count"}), "a list is needed, but this is 'float'");
}

TEST_CASE("an array is trusted to be ReadOnly only if the source says so") {
  ScaleProblem problem;
  std::string source = scale_source;
  source.erase(source.find("const float"), 6);
  source.insert(source.find("    out[i] ="), "    in[i] += 1;\n");
  write_text(problem.folder.native / "scale.cl", source);
  CHECK(problem.run({"--workers", "1"}).output.find("3 of 4 trials passed") != std::string::npos);
  problem.at("/KernelSpecification/Arguments/1/AccessType") = "ReadWrite";
  check_refusal(problem.run(), "ReferenceArguments has none for the output 'in'");
}

TEST_CASE("a reference's threshold limits each error, its ratio, or the sum of all") {
  ScaleProblem problem;
  ProblemJson& reference = problem.at("/KernelSpecification/ReferenceArguments/0");
  reference["DataSource"] = "2 * i + 11.75";
  const auto run = [&](const char* method, double threshold) {
    reference["ValidationMethod"] = method;
    reference["ValidationThreshold"] = threshold;
    return problem.run({"--trials", "1"});
  };
  CHECK(run("SideBySideComparison", 0.3).exit_code == 0);
  check_refusal(run("SideBySideComparison", 0.2),
                "64 of 64 numbers differ by more than the tolerance of 0.2");
  check_refusal(run("SideBySideRelativeComparison", 0.02), "1 of 64 numbers differ");
  check_refusal(run("AbsoluteDifference", 15), "tolerance of 15 for the sum of all errors");
}

TEST_CASE("a problem is refused where Kiln cannot do what it says") {
  const std::string kernel = "/KernelSpecification/", arguments = kernel + "Arguments/";
  for (const auto& [pointer, value, cause] :
       std::initializer_list<std::tuple<std::string, ProblemJson, const char*>>{
           {kernel + "Language", "CUDA", "Language is 'CUDA', but Kiln runs only OpenCL"},
           {kernel + "KernelFile", "absent.cl", "KernelFile is 'absent.cl', but there is no such file"},
           {kernel + "SharedMemory", 64, "SharedMemory must be 0"},
           {kernel + "GridDiv", {"GROUP"}, "has the field 'GridDiv', which is not supported"},
           {kernel + "LocalSize/X", "group", "LocalSize.X, column 1 of 'group': the name 'group' is unknown"},
           {kernel + "ReferenceArguments/0/TargetName", "in",
            "must name one Vector that is WriteOnly or ReadWrite"},
           {arguments + "0/FillType", "Script", "Arguments[0].FillType is 'Script', which is not supported"},
           {arguments + "0/MemoryType", "Symbol", "MemoryType is 'Symbol', which is not supported"},
           {arguments + "0/Size", "GROUP * 16",
            "Size depends on GROUP, but all configurations get the same arrays"},
           {arguments + "0/Size", "2 ** 62", "but the device has room for"},
           {arguments + "0/FillValue", 1e39, "FillValue: 1e+39 does not fit in the type float"},
           {arguments + "2/Size", 3, "DataSource holds 2 elements, but the Size is 3"},
           {arguments + "5/FillValue", -1, "FillValue: -1 does not fit in the type uint32"},
           {"/ConfigurationSpace/TuningParameters/2/Values", "['float\n#include <x>']",
            "TuningParameters[2]: the value of the macro REAL"},
           {"/General/OutputFormat", "XML", "is XML, but Kiln writes T4"},
           {"/General/OutputFile", "scale",
            "scale.json' exists, and is not an earlier result; give another --output"}}) {
    ScaleProblem problem;
    problem.at(pointer) = value;
    check_refusal(problem.run(), cause);
  }
  const ScaleProblem problem;
  check_refusal(problem.run({"--header", problem.folder.path + "/scale.cl"}),
                "is not an earlier result; give another --header");
  CHECK(read_text(problem.folder.native / "scale.cl") == scale_source);
  check_refusal(problem.run({"-o", problem.folder.path + "/absent/out.json"}), "its folder is missing");
  check_refusal(problem.run({"sort"}), "give only one of --problem");
  check_refusal(run_kiln({"tune", "--count"}), "only for --problem");
}

TEST_CASE("a first problem comes from a kernel's signature, and can be tuned as it is") {
  const TemporaryFolder folder;
  write_text(folder.native / "step.h",
             "#define STEP 1\ntypedef double real;\nkernel void other(global real* a) { a[get_global_id(1)] "
             "= 1; }\n");
  write_text(folder.native / "scale.cl", scale_source);
  const std::string source = folder.path + "/scale.cl";
  check_refusal(run_kiln({"tune", "--init", source}), "scale.cl': other, scale");
  REQUIRE(run_kiln({"tune", "--init", source, "--kernel", "scale"}).exit_code == 0);
  check_refusal(run_kiln({"tune", "--init", source, "--kernel", "scale"}), "scale.json' exists");
  const auto result = run_kiln({"tune", "--problem", folder.path + "/scale.json", "--trials", "1"});
  CHECK_MESSAGE(result.output.find("CHUNK=1 block_size_x=32") != std::string::npos, result.errors);

  REQUIRE(run_kiln({"tune", "--init", source, "--kernel", "other", "-o", folder.path + "/other.json"})
              .exit_code == 0);
  const ProblemJson other =
      ProblemJson::parse(read_text(folder.native / "other.json"))["KernelSpecification"];
  CHECK(other["LocalSize"]["Y"] == "block_size_y");
  CHECK(other["Arguments"][0]["Type"] == "double");
}

TEST_CASE("replay reads T4 as Kernel Tuner and KTT write it") {
  ProblemJson file = ProblemJson::parse(R"({"metadata": {"timeunit": "microseconds"}, "results": [
    {"configuration": {"a": "1", "b": true}, "invalidity": "correct", "measurements": [{"name": "time", "value": 4000, "unit": ""}]},
    {"configuration": {"b": true, "a": 1}, "invalidity": "correct", "times": {"runtimes": [9]}},
    {"configuration": {"a": 2, "b": true}, "invalidity": "compile", "measurements": [{"name": "time", "value": "Failed"}]},
    {"configuration": {"a": 4, "b": false}, "invalidity": "correct", "times": {"runtimes": [500, 1500]}}]})");
  const auto replay = [&] {
    return run_kiln({"replay", "/dev/stdin", "--strategy", "exhaustive", "--budget", "2"}, file.dump());
  };
  const std::string output = replay().output;
  CHECK(output.starts_with("configurations       3\noptimum              1 ms\n"));
  CHECK(output.find("0.250 on average") != std::string::npos);
  file["results"][3]["configuration"]["a"] = "four";
  check_refusal(replay(), "result 4: a is 'four', but result 1 has '1'");
  file["results"][3]["configuration"].erase("a");
  check_refusal(replay(), "results[3].configuration has other parameters");
  file.erase("results");
  check_refusal(replay(), "has no results as T4 does");
}

}  // namespace
}  // namespace kiln::test
