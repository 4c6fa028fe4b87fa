#pragma once

#include <fmt/format.h>

#include <functional>
#include <initializer_list>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "ptx/file.hpp"

namespace warpscope::gpu {

/// Builds PTX text: plain lines, parsed instructions, and the probes of kernels/probes.
class PtxWriter {
 public:
  /// Spells a register or label.
  using Names = std::function<std::string(const ptx::Operand&)>;

  explicit PtxWriter(std::uint32_t architecture);

  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
    text_ += '\n';
  }

  /// Writes the instruction without its own guard. `guard` is empty, or a predicate such as "!%p".
  void instruction(const ptx::Instruction& instruction, std::string_view guard, const Names& names);
  static std::string operand(const ptx::Operand& operand, const Names& names);

  /// Runs a probe on registers or literals, each as wide as its parameter. Its 64-bit result goes to `%result`.
  /// The body is pasted in, specialised for the literals, unless it is `cold_` or `pastes` is false.
  void probe(std::string_view name, std::initializer_list<std::string> arguments, bool pastes = true);

  /// What `write` writes goes out of the way, to where `place_asides` is called.
  void aside(const std::function<void()>& write);
  void place_asides() { text_ += std::exchange(asides_, {}); }

  /// What has been written, after the definitions of the probes that it calls.
  std::string finish();

 private:
  const ptx::Function& find(std::string_view name) const;
  void body(const ptx::Function& function, const std::vector<std::string>* arguments);
  void take_argument(const ptx::Function& function, const ptx::Instruction& load,
                     const std::vector<std::string>& arguments, const Names& names);

  const ptx::File& probes_;
  std::string text_;
  std::string asides_;
  std::set<const ptx::Function*> called_;
};

}  // namespace warpscope::gpu
