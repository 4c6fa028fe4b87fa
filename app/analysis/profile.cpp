#include "analysis/profile.hpp"

#include <algorithm>
#include <bit>

namespace warpscope {

Counts& Counts::operator+=(const Counts& other) {
  using Fields = std::array<std::uint64_t, sizeof(Counts) / sizeof(std::uint64_t)>;
  auto sum = std::bit_cast<Fields>(*this);
  const auto added = std::bit_cast<Fields>(other);
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += added[i];
  return *this = std::bit_cast<Counts>(sum);
}

Counts Profile::totals() const {
  Counts sum;
  for (const Counts& counts : instructions)
    if (counts.instructions != 0) sum += counts;
  return sum;
}

const Finding* Profile::first_error() const {
  const auto found = std::ranges::find(findings, Severity::error, &Finding::severity);
  return found != findings.end() ? &*found : nullptr;
}

}  // namespace warpscope
