#include <zlib.h>

#include <bit>
#include <cmath>
#include <cstdlib>

#include "base/paths.hpp"
#include "compile/assemble.hpp"
#include "engines/instruction_table.hpp"
#include "support/analyze.hpp"
#include "support/bare_job.hpp"

namespace warpscope::testing {
namespace {

using ptx::Type;
using Results = std::vector<std::uint64_t>;
using Archive = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

Results empty_results() { return Results(instruction_cases().size() * InstructionKernel::threads); }

/// What an H100 gave for the kernel, unprobed. To record it again, see docs/accuracy.md.
Results recorded_results() {
  const Archive file(gzopen((data_dir() / "tests/data/instruction_results.gz").c_str(), "rb"), gzclose);
  Results results = empty_results();
  results.push_back(0);
  results.resize(gzfread(results.data(), sizeof(std::uint64_t), results.size(), file.get()));
  return results;
}

double as_real(Type type, std::uint64_t bits) {
  return type == Type::f64 ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

bool agrees(const InstructionCase& each, unsigned thread, std::uint64_t ours, std::uint64_t theirs) {
  const Type type = each.types[0];
  if (ours == theirs) return true;
  const double a = as_real(type, ours);
  const double b = as_real(type, theirs);
  // Which NaN a double-precision instruction passes on depends on how ptxas orders its operands.
  if (type == Type::f64 && std::isnan(a) && std::isnan(b)) return true;
  if (each.relative_error == 0) return false;
  if (each.largest_input > 0 && std::abs(as_real(type, InstructionKernel::input(type, 0, thread))) > each.largest_input)
    return true;
  const double denormal = type == Type::f32 ? 0x1p-148 : 0;
  return std::abs(a - b) <= std::max({each.relative_error * std::abs(a), each.absolute_error, denormal}) &&
         std::isfinite(a);
}

void expect_agreement(const Results& ours, const Results& theirs) {
  ASSERT_EQ(ours.size(), theirs.size()) << "the table has changed since the results were recorded";
  for (std::size_t i = 0; const InstructionCase& each : instruction_cases()) {
    std::string examples;
    unsigned differences = 0;
    for (unsigned thread = 0; thread < InstructionKernel::threads; ++thread, ++i) {
      if (agrees(each, thread, ours[i], theirs[i]) || ++differences > 3) continue;
      examples += "\n ";
      for (unsigned operand = 1; operand < each.types.size(); ++operand)
        examples += fmt::format(" {:x}", InstructionKernel::input(each.types[operand], operand - 1, thread));
      examples += fmt::format(" gave {:x}, not {:x}", ours[i], theirs[i]);
    }
    EXPECT_EQ(differences, 0U) << each.text << examples;
  }
}

using Instructions = OnEngine;
WARPSCOPE_ON_BOTH_ENGINES(Instructions);

TEST_P(Instructions, GiveWhatAnH100Gave) {
  if (GetParam() == EngineChoice::gpu && gpu::survey().gpus[0].limits.architecture < 90)
    GTEST_SKIP() << "the table needs sm_90";
  const InstructionKernel kernel;
  Analyzer analyzer(GetParam());
  EXPECT_TRUE(analyzer.engine().run(kernel.program, kernel.launch, {}, {}).findings.empty());
  Results results = empty_results();
  analyzer.engine().read(1, 0, std::as_writable_bytes(std::span(results)));
  expect_agreement(results, recorded_results());
}

TEST(InstructionRecording, IsWhatThisGpuGives) {
  if (gpu::survey().gpus.empty() || gpu::survey().gpus[0].limits.architecture < 90)
    GTEST_SKIP() << "needs an sm_90 GPU";
  const InstructionKernel kernel;
  gpu::NativeKernel native(bare_job(*kernel.program, kernel.launch));
  native.reset(nullptr);
  native.launch(nullptr);
  const Bytes bytes = native.read(1, nullptr);
  if (const char* path = std::getenv("WARPSCOPE_RECORD_INSTRUCTIONS"))
    gzfwrite(bytes.data(), 1, bytes.size(), Archive(gzopen(path, "wb9"), gzclose).get());
  Results results = empty_results();
  std::memcpy(results.data(), bytes.data(), bytes.size());
  expect_agreement(results, recorded_results());
}

TEST(InstructionTable, IsValidPtx) {
  EXPECT_FALSE(assemble(*InstructionKernel().program->ptx_text, 90, 0, {}).empty());
}

}  // namespace
}  // namespace warpscope::testing
