#pragma once

#include <cstdlib>
#include <random>
#include <string>

namespace warpscope::testing {

/// How many inputs a seeded fuzz test tries. $WARPSCOPE_FUZZ_ROUNDS makes a long run of it.
inline long fuzz_rounds(long usual) {
  const char* rounds = std::getenv("WARPSCOPE_FUZZ_ROUNDS");
  return rounds != nullptr ? std::strtol(rounds, nullptr, 10) : usual;
}

/// `bytes` with a few of them changed, dropped or repeated.
inline std::string mutated(std::string bytes, std::mt19937& random) {
  for (auto edits = 1 + random() % 4; edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    switch (random() % 5) {
      case 0: bytes[at] = static_cast<char>(random()); break;
      case 1: bytes[at] = bytes[random() % bytes.size()]; break;
      case 2: bytes.erase(at, 1 + random() % 8); break;
      case 3: bytes.insert(at, bytes.substr(random() % bytes.size(), 1 + random() % 8)); break;
      default: bytes.resize(random() % 4 == 0 ? at : bytes.size());
    }
  }
  return bytes;
}

}  // namespace warpscope::testing
