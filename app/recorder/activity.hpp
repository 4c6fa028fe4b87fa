#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "recorder/log.hpp"

/// Turns CUPTI's activity records into the log. CUPTI takes one client per process, so this state is global.
namespace warpscope::recorder {

/// Starts recording operations. With a file descriptor the log goes there, and has calls, streams and ranges too.
/// Returns null, or why CUPTI refused.
const char* start(int file = -1);

/// Stops recording operations, and returns the log that was kept in memory.
std::string stop();

/// Writes what has ended. `everything` also gives up on work that is still running.
void flush(bool everything);

void write_entry(Type type, std::string_view body);

/// These leave the writing to the next flush.
void add_bytes(Type type, std::string_view body);
template <typename Body>
void add_entry(Type type, const Body& body) {
  add_bytes(type, {reinterpret_cast<const char*>(&body), sizeof body});
}

}  // namespace warpscope::recorder
