#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

namespace warpscope::timeline {

/// Limits after decompression: on the whole file, and on one event or all that is not an event.
inline constexpr std::uint64_t max_trace_bytes = std::uint64_t{32} << 30;
inline constexpr std::size_t max_event_bytes = std::size_t{64} << 20;
/// How many times its size a gzip file may unpack to, once past `max_event_bytes`. Deflate cannot pack events of a
/// KiB or more this tightly, and shorter ones differ too much in their times.
inline constexpr std::uint64_t max_expansion = 200;

/// Streams a Chrome trace, plain or gzip, so that no more than a few MiB of it are ever in memory. `take` gets the
/// events in batches, each a JSON array; the result is the rest of the file, with an empty list of events.
/// It follows only brackets and strings: the pieces still need parsing. Throws InputError.
std::string split_events(const std::filesystem::path& path, const std::function<void(std::string)>& take);

}  // namespace warpscope::timeline
