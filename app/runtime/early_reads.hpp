#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/work.hpp"

namespace warpscope::runtime {

/// Watches host-visible memory that queued work may write, until the host has waited for that work. The program's
/// mapping is protected, so its first read of each page is caught; that is a finding if the work wrote that place.
class Guard {
 public:
  /// For the results of some of the first copies and launches of a run. Their number and size are bounded.
  static std::vector<std::shared_ptr<Guard>> for_work(const Work& work, const Memory& memory, int device);

  Guard(AllocationPtr allocation, std::span<std::byte> bytes, std::string writer, bool writes_all, std::size_t slot);
  Guard(const Guard&) = delete;
  ~Guard();

  /// Around the work.
  void before_work();
  void after_work();
  /// The host has waited for the work, or is ending. Reports what it read too soon.
  void settle();
  bool is_settled() const { return !allocation_; }

 private:
  AllocationPtr allocation_;
  std::span<std::byte> bytes_;
  std::string writer_;
  bool writes_all_;
  std::size_t slot_;
  /// Before the work, its bytes; after it, which of them changed.
  Bytes changes_;
  bool has_run_ = false;
};

}  // namespace warpscope::runtime
