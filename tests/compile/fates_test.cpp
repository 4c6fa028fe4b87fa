#include <magic_enum/magic_enum.hpp>

#include "compile/make_program.hpp"
#include "compile/project.hpp"

namespace warpscope::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

class Fates : public Project {
 protected:
  MappedProgram map(std::string_view text, Mapping wanted = Mapping::complete) {
    const auto module = open(text);
    return make_program(*module, module->kernels.at(0), architecture, wanted);
  }

  /// The fates of the shared loads, as "widened 16", or "uncertain".
  std::vector<std::string> shared_loads(std::string_view body) {
    const auto program = map(fmt::format(R"(__global__ void k(float* p, int n) {{
      __shared__ float s[1024];
      const int t = threadIdx.x;
      s[t] = p[t];
      __syncthreads();
      {}
    }})",
                                         body))
                             .program;
    std::vector<std::string> found;
    for (std::size_t i = 0; i < program->kernel.code.size(); ++i) {
      const ptx::Instruction& instruction = program->kernel.code[i];
      if (instruction.opcode != ptx::Opcode::ld || !instruction.has("shared")) continue;
      const Fate& fate = program->machine.fates[i];
      found.emplace_back(fate.uncertain ? "uncertain" : magic_enum::enum_name(fate.kind));
      if (fate.kind == Fate::Kind::widened) found.back() += fmt::format(" {}", fate.bytes);
    }
    return found;
  }
};

TEST_F(Fates, AlignedNeighboursMerge) {
  EXPECT_THAT(shared_loads("p[t] = s[4 * t] + s[4 * t + 1] + s[4 * t + 2] + s[4 * t + 3];"),
              UnorderedElementsAre("widened 16", "merged", "merged", "merged"));
}

TEST_F(Fates, NeighboursOfUnknownAlignmentCannot) {
  EXPECT_THAT(shared_loads("p[t] = s[t + n] + s[t + n + 1];"), ElementsAre("kept", "kept"));
}

TEST_F(Fates, AShortBranchIsPredicatedAndALoopsIsKept) {
  const auto program = map(R"(__global__ void k(float* p, int n) {
    __shared__ float s[64];
#pragma unroll 1
    for (int i = 0; i < n; ++i) {
      if (threadIdx.x < i) s[threadIdx.x] = i;
      __syncthreads();
    }
    *p = s[n];
  })")
                           .program;
  std::map<std::uint32_t, Fate::Kind> by_line;
  for (std::size_t i = 0; i < program->kernel.code.size(); ++i)
    if (ptx::is_conditional_branch(program->kernel.code[i]))
      by_line[program->kernel.code[i].source.line] = program->machine.fates[i].kind;
  EXPECT_EQ(by_line.at(4), Fate::Kind::kept);
  EXPECT_EQ(by_line.at(5), Fate::Kind::predicated);
}

TEST_F(Fates, AKernelWithNothingToMergeNeedsNoListing) {
  const MappedProgram mapped =
      map("__global__ void lone(float* y, float* x) { y[threadIdx.x] += x[threadIdx.x]; }", Mapping::pending);
  EXPECT_EQ(mapped.mapping, Mapping::counts);
  EXPECT_TRUE(mapped.program->machine.listing.empty());
}

}  // namespace
}  // namespace warpscope::testing
