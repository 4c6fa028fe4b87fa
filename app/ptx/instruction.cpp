#include "ptx/instruction.hpp"

#include <fmt/ranges.h>

namespace warpscope::ptx {

std::string Instruction::spelling() const { return fmt::to_string(fmt::join(words, ".")); }

}  // namespace warpscope::ptx
