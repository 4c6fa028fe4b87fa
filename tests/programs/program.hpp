#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "record/user_program.hpp"

namespace warpscope::testing {

struct Ran : record::Recording {
  /// Standard output and error.
  std::string output;
};

/// A file of tests/data/programs, compiled once.
class TestProgram {
 public:
  explicit TestProgram(const std::filesystem::path& name, EngineChoice engine = EngineChoice::cpu,
                       std::uint32_t devices = 1)
      : file(data_dir() / "tests/data/programs" / name),
        program_({.source = {.file = file}, .engine = engine, .simulated_devices = devices}) {}

  Ran run(std::vector<std::string> arguments = {}) const {
    std::string output;
    record::Recording recording =
        program_.run({.arguments = std::move(arguments), .on_output = [&](std::string_view text) { output += text; }});
    return {std::move(recording), std::move(output)};
  }
  const record::UserProgram& program() const { return program_; }

  const std::filesystem::path file;

 private:
  record::UserProgram program_;
};

}  // namespace warpscope::testing
