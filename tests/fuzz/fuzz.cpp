// fuzz PARSER FOLDER --inputs N | --seconds N [SEED]
//
// Feeds a parser damaged copies of its samples. Built with WARPSCOPE_SANITIZE=fuzz, it also keeps each input that
// reaches new code and damages that further. After a fault, FOLDER/input.toml is the input that caused it, whatever
// its kind, and `--inputs 0` reads just that file again.

#include <sys/time.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ctime>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "fuzz/parsers.hpp"
#include "support/mutate.hpp"

namespace {

constexpr std::size_t edge_count = 1 << 16;
/// How often the present input took each jump, and which powers of two any input has reached there.
std::uint8_t taken[edge_count];
std::uint8_t seen[edge_count];
std::uint16_t touched[edge_count];
std::size_t touched_count;
std::uintptr_t previous_place;
std::size_t edges_seen;

}  // namespace

extern "C" __attribute__((no_sanitize_coverage, no_sanitize("address", "undefined"))) void __sanitizer_cov_trace_pc() {
  const auto place = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) * 0x9E3779B97F4A7C15 >> 40;
  const auto edge = static_cast<std::uint16_t>(place ^ previous_place);
  previous_place = place >> 1;
  if (taken[edge] == 0) touched[touched_count++ % edge_count] = edge;
  taken[edge] += taken[edge] < 255;
}

extern "C" const char* __asan_default_options() { return "max_allocation_size_mb=1024:hard_rss_limit_mb=4096"; }

namespace warpscope::testing {
namespace {

/// Whether anything new was reached since the last call.
__attribute__((no_sanitize_coverage, no_sanitize("address", "undefined"))) bool reached_new_code() {
  bool is_new = false;
  for (std::size_t i = 0; i < touched_count && i < edge_count; ++i) {
    const std::uint16_t edge = touched[i];
    const unsigned times = taken[edge] < 2 ? 1 : taken[edge] < 4 ? 2 : taken[edge] < 32 ? 4 : 8;
    is_new |= (seen[edge] & times) == 0;
    edges_seen += seen[edge] == 0;
    seen[edge] |= times;
    taken[edge] = 0;
  }
  touched_count = 0;
  return is_new;
}

/// The run of `letters` at or after a random place; with `inverse`, of other bytes.
std::pair<std::size_t, std::size_t> some_run(std::string_view text, std::string_view letters, bool inverse,
                                             std::mt19937& random) {
  const auto inside = [&](std::size_t at) { return (letters.find(text[at]) != std::string_view::npos) != inverse; };
  std::size_t begin = random() % (text.size() + 1);
  while (begin < text.size() && !inside(begin)) ++begin;
  std::size_t end = begin;
  while (begin > 0 && inside(begin - 1)) --begin;
  while (end < text.size() && inside(end)) ++end;
  return {begin, end - begin};
}

/// Changes that keep most of the syntax: an awkward number, or a word or line of `donor` in another's place.
std::string reworded(std::string text, std::string_view donor, std::mt19937& random) {
  // clang-format off
  constexpr std::array numbers{"0", "1", "-1", "2", "3", "31", "33", "64", "255", "1025", "65536", "1000000",
      "2147483647", "2147483648", "4294967295", "4294967296", "9223372036854775807", "-9223372036854775808",
      "18446744073709551615", "9000000000000000", "1e18", "1e308", "1e-320", "0.5", "nan", "inf"};
  // clang-format on
  const auto kind = random() % 8;
  const std::string_view letters = kind < 3 ? "0123456789" : kind < 6 ? " \t\n.,:;=()[]{}\"'" : "\n";
  const auto [at, size] = some_run(text, letters, kind >= 3, random);
  const auto [from, length] = some_run(donor, letters, kind >= 3, random);
  return text.replace(at, kind == 7 ? 0 : size,
                      kind < 2 ? numbers[random() % numbers.size()] : donor.substr(from, length));
}

/// Changes that keep a binary format's lengths right: a number becomes an awkward one, or one near another of `donor`.
std::string overwritten(std::string bytes, std::string_view donor, std::mt19937& random) {
  const std::size_t size = std::min<std::size_t>({1U << random() % 4, bytes.size(), donor.size()});
  std::uint64_t number = random() % 4 == 0 ? 0 : std::uint64_t{1} << random() % (8 * size + 1) % 64;
  const std::size_t at = random() % (bytes.size() - size + 1);
  if (const auto kind = random() % 3; kind < 2)
    std::memcpy(&number, kind == 0 ? &bytes[at] : donor.data() + random() % (donor.size() - size + 1), size);
  number += random() % 2 == 0 ? 0 : random() % 17 - 8;
  return bytes.replace(at, size, reinterpret_cast<const char*>(&number), size);
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

int fuzz(const std::vector<std::string>& arguments) {
  const Parser parser = parser_named(arguments.at(0));
  std::filesystem::create_directories(arguments.at(1));
  const std::filesystem::path file = arguments[1] + "/input.toml";
  const bool by_time = arguments.at(2) == "--seconds";
  const long budget = std::stol(arguments.at(3));
  std::mt19937 random(arguments.size() > 4 ? std::stoul(arguments[4]) : 1);
  if (budget == 0) return parser.read(read_file(file, 1 << 30), file), 0;

  const auto is_accepted = [&](const std::string& input) {
    std::filesystem::remove(file);  // Cutting a file short instead makes some file systems wait for the disk.
    std::ofstream(file, std::ios::binary) << input;
    const itimerval hang{.it_value = {.tv_sec = 20}};  // SIGPROF ends the process.
    setitimer(ITIMER_PROF, &hang, nullptr);
    reached_new_code();
    try {
      parser.read(input, file);
      return true;
    } catch (const InputError& error) {
      if (*error.what() == '\0') throw;
      return false;
    }
  };

  std::vector<std::string> kept = parser.samples;
  const auto sound = std::ranges::count_if(kept, is_accepted);
  long inputs = 0;
  long accepted = 0;
  for (const double start = cpu_seconds(); (by_time ? cpu_seconds() - start : inputs) < budget; ++inputs) {
    std::string input = kept[random() % (random() % 4 == 0 ? parser.samples.size() : kept.size())];
    const auto edit = input.find('\0') != std::string::npos && random() % 4 != 0 ? overwritten : reworded;
    for (auto edits = 1 + random() % 3; edits > 0; --edits)
      input = random() % 4 == 0 ? mutated(input, random) : edit(input, kept[random() % kept.size()], random);
    const bool was_accepted = is_accepted(input);
    accepted += was_accepted;
    // What is refused is seldom mended by more damage, so fewer of those are kept.
    if (reached_new_code() && (was_accepted || random() % 4 == 0)) kept.push_back(std::move(input));
  }
  fmt::print("{}: {} of {} samples are sound; {} inputs, {} accepted, {} kept; {} edges; {:.0f} s of CPU\n",
             arguments[0], sound, parser.samples.size(), inputs, accepted, kept.size(), edges_seen, cpu_seconds());
  return 4 * sound > 3 * std::ssize(parser.samples) && accepted > 0 && accepted < inputs ? 0 : 1;
}

}  // namespace
}  // namespace warpscope::testing

int main(int argc, char** argv) { return warpscope::testing::fuzz({argv + 1, argv + argc}); }
