#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/launch.hpp"
#include "analyzer/request.hpp"
#include "compile/file_stamp.hpp"
#include "compile/module.hpp"

namespace warpscope {

/// Something that `--arg NAME=VALUE` can set: a parameter, a variable, or a member or pointer in either.
struct Slot {
  std::string name;
  const Field* field = nullptr;
  /// The variable that holds it; null for a parameter.
  const ptx::Variable* variable = nullptr;
  /// In the parameters, or in that variable.
  std::uint32_t offset = 0;
};

/// Each struct is followed by its members. The slots point into the three arguments.
std::vector<Slot> slots_of(const Module& module, const Signature& signature, const ptx::Kernel& kernel);

/// Where a slot lies in a launch. A variable that the launch does not set yet is added. Throws InputError.
std::span<std::byte> bytes_of(const Slot& slot, Launch& launch);

/// Turns stated launches into bytes. It keeps the last one's buffers, so that an unchanged one is not filled again.
class Binder {
 public:
  /// The array that a VALUE stands for. `name` seeds its random numbers. Throws InputError.
  Buffer array(const std::string& name, const std::string& value);

  /// `stated` has its grid, block and shared memory; its values are written over `launch`. Throws InputError, naming
  /// the argument.
  Launch bind(const std::vector<Slot>& slots, const ptx::Kernel& kernel, const LaunchRequest& stated,
              Launch launch = {});

 private:
  struct Made {
    std::string value;
    FileStamp file;
    Buffer buffer;
  };

  void write(const Slot& slot, const LaunchRequest& stated, Launch& launch);

  std::map<std::string, Made> made_;
};

/// Throws InputError for an argument that names nothing, listing what there is.
void check_argument_names(const Module& module, const Signature& signature, const std::vector<Slot>& slots,
                          const LaunchRequest& request);

/// "0", "null", "NULL" or "nullptr".
bool is_null_pointer(std::string_view value);

}  // namespace warpscope
