#include "compile/diagnostics.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/values.hpp"
#include "base/text.hpp"

namespace warpscope {
namespace {

constexpr std::size_t npos = std::string_view::npos;

struct Place {
  std::string_view path;
  std::uint32_t line = 0;
};

std::uint32_t leading_number(std::string_view text) {
  return static_cast<std::uint32_t>(parse_integer(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0));
}

/// From "path(12)" or "path:12:5".
Place parse_place(std::string_view text) {
  const std::size_t end = text.ends_with(')') ? text.rfind('(') : text.find(':');
  return end == npos ? Place{} : Place{text.substr(0, end), leading_number(text.substr(end + 1))};
}

/// The compiler's words, with the next step where they leave a newcomer without one.
std::string with_next_step(const Diagnostic& error) {
  const std::string& message = error.message;
  if (const std::string name = header_missed_by(error); !name.empty())
    return fmt::format("cannot find {}; name its folder with -I{}", name,
                       name.starts_with("helper_") ? " (NVIDIA's cuda-samples has such headers in Common)" : "");
  if (message.starts_with("calling a __host__ function(\"cudaDeviceSynchronize\")"))
    return "since CUDA 12, device code cannot call cudaDeviceSynchronize; put what needs the children's results in a "
           "kernel of its own, and launch that in cudaStreamTailLaunch";
  if (message == "texture is not a template" || message == "surface is not a template")
    return fmt::format("CUDA 12 removed {0} references; pass the kernel a {0} object instead",
                       message.substr(0, message.find(' ')));
  return message;
}

std::vector<Diagnostic>& add_next_steps(std::vector<Diagnostic>& diagnostics) {
  for (Diagnostic& diagnostic : diagnostics) diagnostic.message = with_next_step(diagnostic);
  return diagnostics;
}

std::string describe(const std::vector<Diagnostic>& diagnostics) {
  constexpr std::size_t shown = 5;
  std::string text;
  for (const Diagnostic& diagnostic : std::span(diagnostics).first(std::min(shown, diagnostics.size()))) {
    text += (text.empty() ? "" : "\n") + diagnostic.file.string();
    if (diagnostic.line != 0) text += fmt::format(":{}", diagnostic.line);
    text += ": error: " + diagnostic.message;
  }
  if (diagnostics.size() > shown) text += fmt::format("\nand {} more", diagnostics.size() - shown);
  return text;
}

}  // namespace

CompileError::CompileError(std::vector<Diagnostic> diagnostics)
    : InputError("{}", describe(add_next_steps(diagnostics))), diagnostics_(std::move(diagnostics)) {}

std::string header_missed_by(const Diagnostic& error) {
  constexpr std::string_view not_found = ": No such file or directory";
  const std::string& message = error.message;
  return message.ends_with(not_found) ? message.substr(0, message.size() - not_found.size()) : "";
}

std::vector<Diagnostic> parse_diagnostics(std::string_view log, const Unit& unit) {
  static constexpr std::array<std::string_view, 7> markers{
      ": error", ": fatal error", ": catastrophic error", ": Error", "; error ", " fatal  ", "ptxas error "};
  const auto& opened = unit.files[0].source.path;
  std::vector<Diagnostic> diagnostics;
  Place last;
  // Innermost first; the preprocessor lists them before its error.
  std::vector<Place> includers;
  const auto place_last = [&](const Place& place) {
    const auto file = unit.file_for(place.path);
    if (!file || diagnostics.back().line != 0) return;
    diagnostics.back().file = unit.files[*file].source.path;
    diagnostics.back().line = place.line;
  };

  for (const std::string_view line : split(log, '\n')) {
    constexpr std::string_view at_line = " at line ";
    if (const std::size_t at = line.rfind(at_line); at != npos && line.starts_with("    ") && !diagnostics.empty()) {
      const std::size_t of = line.find(" of ", at);
      place_last({of != npos ? line.substr(of + 4) : last.path, leading_number(line.substr(at + at_line.size()))});
    }
    if (line.starts_with("In file included from ") || trim(line).starts_with("from /"))
      includers.push_back(parse_place(line.substr(line.find("from ") + 5)));
    if (line.starts_with(' ')) continue;
    const auto* marker = std::ranges::find_if(markers, [&](std::string_view m) { return line.find(m) != npos; });
    if (marker == markers.end()) continue;
    const std::size_t at = line.find(*marker);
    const std::size_t colon = line.find(": ", at + marker->size());
    diagnostics.push_back(
        {.file = opened, .message = std::string(trim(colon != npos ? line.substr(colon + 2) : line))});
    last = parse_place(line.substr(0, at));
    place_last(last);
    for (const Place& includer : std::exchange(includers, {})) place_last(includer);
  }
  if (diagnostics.empty())
    diagnostics.push_back({.file = opened, .message = fmt::format("nvcc failed: {:.400}", trim(log))});
  return diagnostics;
}

}  // namespace warpscope
