#pragma once

#include <filesystem>
#include <stop_token>

#include "timeline/trace.hpp"

namespace warpscope::timeline {

/// The version that our trace files carry.
inline constexpr int trace_format_version = 1;

/// Reads one of ours, a PyTorch profiler trace (plain or gzip), or an Nsight Systems SQLite export, told apart by
/// content. Throws InputError, naming the file and the problem, or Cancelled.
Trace read_trace(const std::filesystem::path& path, const std::stop_token& stop = {});

/// Writes atomically: a table of the operations for `.csv`, else Chrome trace JSON, compressed for `.gz`.
void write_trace(const Trace& trace, const std::filesystem::path& path);

/// The readers behind read_trace. Their messages speak of the file as "it".
Trace read_chrome_json(const std::filesystem::path& path, const std::stop_token& stop);
Trace read_nsight_sqlite(const std::filesystem::path& path, const std::stop_token& stop);

}  // namespace warpscope::timeline
