#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/analyzer.hpp"

namespace warpscope::testing {

/// A launch, spelt as on the command line. What is empty gets its default.
struct Case {
  std::string kernel;
  std::string grid;
  std::string block;
  std::map<std::string, std::string> arguments;
  std::optional<std::uint32_t> shared;
  bool as_written = false;
  RunOptions run;
};

/// An analysis, with each buffer as the run left it.
struct Result : Analysis {
  std::map<std::string, Bytes> buffers;

  template <typename T>
  std::vector<T> read(const std::string& name) const {
    const Bytes& bytes = buffers.at(name);
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
    return values;
  }
  Counts totals() const { return profile.totals(); }
  /// The findings of one severity, as "out-of-bounds:12" for line 12.
  std::vector<std::string> findings(Severity severity = Severity::error) const;
};

/// CUDA source, or PTX if it has a `.version` line. One analyzer for each engine serves the whole test program.
Result analyze_text(std::string_view source, const Case& launch = {}, EngineChoice engine = EngineChoice::cpu);
/// A relative path is below tests/data.
Result analyze_file(const std::filesystem::path& file, const Case& launch = {},
                    EngineChoice engine = EngineChoice::cpu);

/// A fixture for TEST_P that skips its GPU half where there is none. Instantiate it with WARPSCOPE_ON_BOTH_ENGINES.
class OnEngine : public ::testing::TestWithParam<EngineChoice> {
 protected:
  void SetUp() override;
  static Result run(std::string_view source, const Case& launch = {}) {
    return analyze_text(source, launch, GetParam());
  }
  static Result run_file(const std::filesystem::path& file, const Case& launch = {}) {
    return analyze_file(file, launch, GetParam());
  }
};

#define WARPSCOPE_ON_BOTH_ENGINES(fixture)                                                       \
  INSTANTIATE_TEST_SUITE_P(On, fixture, ::testing::Values(EngineChoice::cpu, EngineChoice::gpu), \
                           [](const auto& each) { return each.param == EngineChoice::cpu ? "Cpu" : "Gpu"; })

}  // namespace warpscope::testing
