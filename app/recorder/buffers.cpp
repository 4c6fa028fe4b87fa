#include "recorder/buffers.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>

namespace warpscope::recorder {
namespace {

// Nothing here has a destructor: CUPTI's threads may deliver records while the process exits.
std::array<std::atomic<std::uint8_t*>, 16> spares;
std::atomic<std::uint64_t> lent, returned;

}  // namespace

std::uint8_t* lend_buffer() {
  std::uint8_t* buffer = nullptr;
  for (std::atomic<std::uint8_t*>& spare : spares)
    if (buffer == nullptr) buffer = spare.exchange(nullptr);
  // From the heap, since a client that takes CUPTI over may free it.
  if (buffer == nullptr) buffer = static_cast<std::uint8_t*>(std::calloc(buffer_bytes, 1));
  if (buffer != nullptr) ++lent;
  return buffer;
}

void return_buffer(std::uint8_t* buffer) {
  if (buffer == nullptr) return;
  ++returned;
  std::memset(buffer, 0, buffer_bytes);
  for (std::atomic<std::uint8_t*>& spare : spares)
    if (buffer != nullptr) buffer = spare.exchange(buffer);
  std::free(buffer);
}

std::uint64_t buffers_lent() { return lent; }
std::uint64_t buffers_returned() { return returned; }

}  // namespace warpscope::recorder
