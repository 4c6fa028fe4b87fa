#pragma once

#include <algorithm>
#include <list>
#include <memory>

#include "analysis/program.hpp"

namespace warpscope {

/// What an engine has made of each program, for as long as somebody else holds that program.
template <typename Prepared>
class ProgramCache {
 public:
  /// A new one is `Prepared(*program, more...)`, and may refer to the program.
  Prepared& of(const std::shared_ptr<const Program>& program, const auto&... more) {
    std::erase_if(entries_, [](const Entry& entry) { return entry.program.expired(); });
    const auto known = std::ranges::find(entries_, program, [](const Entry& entry) { return entry.program.lock(); });
    if (known != entries_.end()) return *known->prepared;
    return *entries_.emplace_back(Entry{program, std::make_unique<Prepared>(*program, more...)}).prepared;
  }

 private:
  struct Entry {
    std::weak_ptr<const Program> program;
    std::unique_ptr<Prepared> prepared;
  };

  std::list<Entry> entries_;
};

}  // namespace warpscope
