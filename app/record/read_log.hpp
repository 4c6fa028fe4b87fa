#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "recorder/log.hpp"
#include "timeline/trace.hpp"

namespace warpscope::record {

/// The library that records through CUPTI.
std::filesystem::path recorder_path();

/// Visits the whole entries of a log; a last one that was cut short is left out.
void for_each_entry(std::string_view log, const std::function<void(recorder::Type, std::string_view body)>& visit);

template <typename Body>
Body body_as(std::string_view body) {
  Body value{};
  body.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

/// One trace from the logs that the processes of a program left in a folder.
timeline::Trace read_logs(const std::filesystem::path& folder);

}  // namespace warpscope::record
