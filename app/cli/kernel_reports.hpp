#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/timing.hpp"

/// What `devices`, `kernels` and `analyze` print. Each ends with a line end.
namespace warpscope::cli {

std::string devices_text();
std::string kernels_text(const std::vector<Signature>& kernels, const std::vector<KernelTemplate>& templates);
std::string analysis_text(const Analysis& analysis, const std::optional<gpu::KernelTime>& time);

std::string devices_json();
std::string kernels_json(const std::vector<Signature>& kernels);
std::string analysis_json(const Analysis& analysis, const std::optional<gpu::KernelTime>& time);

}  // namespace warpscope::cli
