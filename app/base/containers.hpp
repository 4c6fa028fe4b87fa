#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace warpscope {

/// Appends the item unless it is there already, and says whether it did.
template <typename T, typename Item>
bool add_once(std::vector<T>& all, Item&& item) {
  if (std::ranges::find(all, item) != all.end()) return false;
  all.emplace_back(std::forward<Item>(item));
  return true;
}

}  // namespace warpscope
