#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ptx/kernel.hpp"

namespace warpscope::ptx {

/// Where a name lies: an address in its own state space.
struct Place {
  Space space = Space::global;
  std::uint64_t address = 0;
};

constexpr std::uint64_t align_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

/// Gives addresses to the variables and functions that one kernel can reach, and lists them in the Kernel.
class Symbols {
 public:
  /// `is_linked` is for ptx::lower_linked.
  Symbols(const File& file, const Function& entry, Kernel& kernel, bool is_linked);

  /// For the kernel's parameters, functions, and shared, global and constant variables.
  std::optional<Place> find(const Function& scope, const std::string& name) const;
  const Function* function(const std::string& name) const;

  /// The functions that a call may enter: its target, or those of the right shape whose address is taken.
  std::vector<const Function*> callees(const Instruction& call) const;
  bool is_recursive(const Function& function) const;
  bool reaches(const Function& function) const { return inner_variables_.contains(&function); }

 private:
  /// In the order in which they were first added.
  template <typename T>
  struct Found {
    std::vector<const T*> list;
    std::unordered_set<const T*> known;

    void add(const T* item) {
      if (known.insert(item).second) list.push_back(item);
    }
  };

  void reach_whole_file(const File& file);
  void reach(const Function& function);
  void reach(const Function* scope, const std::string& name, bool is_called);
  const Variable* variable(const Function* scope, const std::string& name) const;
  void lay_out_parameters(const Function& entry, Kernel& kernel);
  void lay_out_shared(Kernel& kernel);
  void lay_out_globals(Kernel& kernel);

  const Function* first_function_;
  std::unordered_map<std::string, const Function*> functions_;
  std::unordered_map<std::string, const Variable*> file_variables_;
  std::unordered_map<const Function*, std::unordered_map<std::string, const Variable*>> inner_variables_;
  Found<Function> reached_functions_;
  Found<Variable> reached_variables_;
  Found<Function> address_taken_;
  bool calls_through_pointer_ = false;
  std::unordered_map<const Variable*, Place> places_;
  mutable std::unordered_map<const Function*, bool> recursive_;
};

/// The parts of `call (results), target, (arguments)`.
struct Call {
  std::vector<Operand> results;
  Operand target;
  std::vector<Operand> arguments;
};
Call call_of(const Instruction& instruction);

}  // namespace warpscope::ptx
