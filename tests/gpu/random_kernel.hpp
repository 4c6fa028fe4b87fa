#pragma once

#include <fmt/format.h>

#include <random>
#include <string>

namespace warpscope::testing {

/// A race-free kernel `random(in, out)` of nested branches, uneven loops, early exits, votes, barriers and scattered
/// accesses, for blocks of up to 128 threads. `in` has 4096 elements and `out` 4 for each thread.
class RandomKernel {
 public:
  explicit RandomKernel(unsigned seed) : random_(seed) {}

  std::string source() {
    std::string text =
        "__global__ void random(const unsigned* in, unsigned* out) {\n"
        "__shared__ unsigned s[512]; unsigned own[4] = {1, 2, 3, 4};\n"
        "unsigned t = threadIdx.y * blockDim.x + threadIdx.x, n = blockDim.x * blockDim.y, i = blockIdx.x * n + t, a = "
        "i, b = t;\n"
        "for (unsigned k = t; k < 512; k += n) s[k] = k * 7;\n__syncthreads();\n";
    for (int part = 0; part < 2; ++part)
      text += statements(0, false) + "__syncthreads(); s[t * 4] = a; __syncthreads();\n";
    return text + "out[4 * i] = a + b + own[a % 4];\n}\n";
  }

 private:
  unsigned below(unsigned limit) { return random_() % limit; }

  std::string value() {
    switch (below(8)) {
      case 0: return fmt::format("in[(a * {} + b) % 4096]", below(40));
      case 1: return fmt::format("s[(t * {} + b % 3) % 512]", below(34));
      case 2: return "own[b % 4]";
      case 3: return "__popc(__activemask())";
      case 4: return fmt::format("(a >> {} ^ b)", below(8));
      case 5: return "unsigned(float(a % 999) * 0.37f + float(b % 77))";
      case 6: {
        const unsigned stride = below(4);
        return fmt::format("(s[t * {0}] + s[t * {0} + {1}] * s[t * {0} + 100])", stride, below(40));
      }
      default: return fmt::format("t / {}", 1 + below(40));
    }
  }

  std::string statements(int depth, bool is_in_loop) {
    std::string text;
    for (unsigned count = 2 + below(3); count > 0; --count) {
      const std::string first = value();
      const std::string condition = fmt::format("{} % {} == 0", first, 2 + below(4));
      const unsigned choice = below(depth < 3 ? 9 : 5);
      const std::string inner = choice >= 5 ? statements(depth + 1, is_in_loop || choice >= 7) : "";
      if (choice == 0) text += fmt::format("a = a * 3 + {};\n", first);
      if (choice == 1) text += fmt::format("b += {}; own[a % 4] = b;\n", first);
      if (choice == 2) text += fmt::format("out[4 * i + b % 4] = {};\n", first);
      if (choice == 3)
        text += fmt::format("if ({}) {};\n", condition, !is_in_loop ? "b ^= a" : below(2) == 0 ? "break" : "continue");
      if (choice == 4) text += fmt::format("if ({} && a % 8 == 1) return;\n", condition);
      if (choice == 5) text += fmt::format("if ({}) {{\n{}}}\n", condition, inner);
      if (choice == 6)
        text += fmt::format("if ({} || b % 3 == 1) {{\n{}}} else {{ a += in[b % 4096]; }}\n", condition, inner);
      if (choice >= 7)
        text += fmt::format("#pragma unroll 1\nfor (unsigned k = {} % 5; k > 0; --k) {{\n{}}}\n", first, inner);
    }
    return text;
  }

  std::mt19937 random_;
};

}  // namespace warpscope::testing
