#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ptx/kernel.hpp"

namespace warpscope {

/// A value as a constant plus multiples of registers that cannot be taken further apart. Two addresses with the same
/// terms are a fixed distance apart, which is what ptxas needs to merge them.
struct LinearForm {
  /// From register to factor, modulo 2^64.
  std::map<std::uint32_t, std::uint64_t> terms;
  std::uint64_t constant = 0;
};

class AddressForms {
 public:
  explicit AddressForms(const ptx::Kernel& kernel);

  /// The address of a memory instruction.
  LinearForm address_of(const ptx::Instruction& access) const;
  bool is_read(std::uint32_t reg) const { return is_read_[reg]; }
  /// Whether any instruction in [begin, end) sets one of its terms.
  bool changes_within(const LinearForm& form, std::uint32_t begin, std::uint32_t end) const;

 private:
  LinearForm form_of(const ptx::Operand& operand) const;
  std::optional<LinearForm> result_of(const ptx::Instruction& instruction) const;

  std::vector<std::vector<std::uint32_t>> set_at_;
  std::vector<bool> is_read_;
  std::vector<std::optional<LinearForm>> forms_;
};

}  // namespace warpscope
