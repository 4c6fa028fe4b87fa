#include <cstdio>
#include <unordered_map>

#include "analysis/recording.hpp"
#include "base/bytes.hpp"

namespace warpscope {
namespace {

constexpr std::size_t max_string_bytes = 4096;
constexpr int max_field_width = 4096;
constexpr std::size_t max_output_bytes = 16 << 20;

/// Device code passes each argument at its own alignment, promoted as for any variadic call.
class Arguments {
 public:
  explicit Arguments(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  template <typename T>
  T next() {
    at_ = (at_ + sizeof(T) - 1) / sizeof(T) * sizeof(T) + sizeof(T);
    return value_at<T>(std::as_bytes(bytes_), at_ - sizeof(T));
  }

  std::string next_string(const MemoryReader& read) {
    const auto address = next<std::uint64_t>();
    if (address - ptx::packed_string >= bytes_.size()) return address == 0 ? "(null)" : read_string(address, read);
    const auto rest = bytes_.subspan(address - ptx::packed_string);
    return {rest.begin(), std::ranges::find(rest, 0)};
  }

 private:
  std::span<const std::uint8_t> bytes_;
  std::size_t at_ = 0;
};

/// CUDA, too, leaves the formatting to the host's C library. `format` is one conversion, of the value's type.
std::string printed(const std::string& format, auto value) {
  std::array<char, 2 * max_field_width> text;
  const int length = std::snprintf(text.data(), text.size(), format.c_str(), value);
  return {text.data(), std::min<std::size_t>(std::max(length, 0), text.size() - 1)};
}

/// Formats the conversion at the start of `rest`, just after its percent sign, and passes it.
std::string convert(std::string_view& rest, Arguments& arguments, const MemoryReader& read) {
  const auto take = [&](std::string_view characters) {
    const std::string_view taken = rest.substr(0, rest.find_first_not_of(characters));
    rest.remove_prefix(taken.size());
    return std::string(taken);
  };
  const auto number = [&] {
    const std::string digits = take("0123456789*");
    if (digits.empty()) return std::string();
    const long value = digits == "*" ? arguments.next<int>() : std::strtol(digits.c_str(), nullptr, 10);
    return std::to_string(std::clamp<long>(value, -max_field_width, max_field_width));
  };
  std::string format = "%" + take("-+ #0");
  format += number();
  if (!take(".").empty())
    if (const std::string precision = number(); !precision.starts_with('-')) format += "." + precision;
  const std::string size = take("hlzjt");
  if (rest.empty()) return format;
  const char kind = rest.front();
  rest.remove_prefix(1);

  if (kind == '%') return "%";
  if (kind == 's') return printed(format + kind, arguments.next_string(read).c_str());
  if (kind == 'p') return printed(format + kind, reinterpret_cast<void*>(arguments.next<std::uint64_t>()));
  if (kind == 'c') return printed(format + kind, arguments.next<int>());
  if (std::string_view("eEfFgGaA").find(kind) != std::string_view::npos)
    return printed(format + kind, arguments.next<double>());
  if (std::string_view("diouxX").find(kind) == std::string_view::npos) return format + size + kind;
  if (size.empty() || size.front() == 'h')
    return printed(format + size.substr(0, size == "hh" ? 2 : 1) + kind, arguments.next<int>());
  return printed(format + "ll" + kind, arguments.next<long long>());
}

}  // namespace

std::string read_string(std::uint64_t address, const MemoryReader& read) {
  std::string text(max_string_bytes, '\0');
  text.resize(read(address, std::as_writable_bytes(std::span(text))));
  text.resize(std::min(text.find('\0'), text.size()));
  return text;
}

std::string format_prints(std::vector<rules::Print> prints, const MemoryReader& read) {
  // CUDA promises no order among warps. This one is the same on every run and engine.
  std::ranges::stable_sort(prints, {}, [](const rules::Print& print) {
    return std::tuple(print.block, print.epoch, print.thread / warp_size);
  });
  std::unordered_map<std::uint64_t, std::string> formats;
  std::string output;
  for (const rules::Print& print : prints) {
    if (output.size() > max_output_bytes)
      return output + "\n[Only the first " + std::to_string(max_output_bytes >> 20) + " MiB of output are kept.]\n";
    const auto [format, is_new] = formats.try_emplace(print.format);
    if (is_new) format->second = read_string(print.format, read);
    Arguments arguments(print.arguments);
    std::string_view rest = format->second;
    for (std::size_t percent = 0; (percent = rest.find('%')) != std::string_view::npos;) {
      output += rest.substr(0, percent);
      rest.remove_prefix(percent + 1);
      output += convert(rest, arguments, read);
    }
    output += rest;
  }
  return output;
}

}  // namespace warpscope
