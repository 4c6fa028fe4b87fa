#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lessons/setup.hpp"

namespace warpscope::testing {

using Numbers = std::vector<double>;

/// What a lesson's kernel was given.
struct Inputs {
  const lessons::Setup& setup;
  /// As they were before the launch.
  std::map<std::string, Numbers> buffers;

  mutable std::map<std::string, double> known;

  double real(const std::string& name) const {
    const auto found = known.find(name);
    return found != known.end() ? found->second : known[name] = setup.number(name).value();
  }
  int whole(const std::string& name) const { return static_cast<int>(real(name)); }
  const Numbers& operator[](const std::string& name) const { return buffers.at(name); }
};

/// A kernel's output, worked out on the host in the plainest way.
struct Reference {
  std::string buffer;
  /// The value of element `i`, asked for in order. NaN where there is no right answer.
  std::function<double(const Inputs&, int i)> element;
  double tolerance = 1e-4;
  /// The share of elements that may differ, where rounding is chaotic.
  double outliers = 0;
};

/// By the name of the source file, without ".cu".
const std::map<std::string, Reference>& references();

}  // namespace warpscope::testing
