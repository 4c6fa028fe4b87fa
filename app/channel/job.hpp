#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

/// What the app and its libraries inside a user's program tell each other: a Job going in, journals coming out.
namespace warpscope::channel {

/// Names the folder that holds the job, and takes the journals.
inline constexpr const char* folder_variable = "WARPSCOPE_JOB_FOLDER";

struct KernelFacts {
  std::string symbol;
  std::uint32_t registers = 0;
  std::uint32_t stack_bytes = 0;
  std::vector<std::uint32_t> parameter_bytes;

  static auto members(auto& self) {
    return std::tie(self.symbol, self.registers, self.stack_bytes, self.parameter_bytes);
  }
};

struct Job {
  std::vector<KernelFacts> kernels;
  /// Its output goes to a pipe, and should come line by line as on a terminal.
  bool is_output_watched = false;

  // The rest is for the CPU runtime.
  std::string ptx_file;
  /// The PTX's `.file` numbers that are the user's.
  std::vector<std::uint32_t> user_files;
  /// NVIDIA's runtime, which has the names and texts of errors.
  std::string cudart_file;
  std::string device;
  std::string timing;
  std::uint32_t devices = 1;

  const KernelFacts* kernel(std::string_view symbol) const;

  static auto members(auto& self) {
    return std::tie(self.kernels, self.is_output_watched, self.ptx_file, self.user_files, self.cudart_file, self.device,
                    self.timing, self.devices);
  }
};

void write_job(const std::filesystem::path& folder, const Job& job);

/// Inside a program. Both are empty where the program was not started by us.
const std::filesystem::path& job_folder();
const Job& job();

}  // namespace warpscope::channel
