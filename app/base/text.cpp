#include "base/text.hpp"

#include <iconv.h>
#include <uchardet/uchardet.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>

#include "base/error.hpp"

namespace warpscope {
namespace {

std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text(bytes.size() * 4, '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return std::nullopt;
  return text.substr(0, text.size() - out_left);
}

std::string detect_encoding(std::string_view bytes) {
  const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), bytes.data(), bytes.size());
  uchardet_data_end(detector.get());
  return uchardet_get_charset(detector.get());
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  // Source code has few letters beyond ASCII, often too few for the detector. Valid UTF-8 needs no detecting, and
  // where it has no answer, a reading that accepts every byte keeps the code whole and spoils only comments.
  std::optional<std::string> decoded = to_utf8(bytes, "UTF-8");
  for (const std::string& encoding : {decoded ? "" : detect_encoding(bytes), {"GB18030"}, {"ISO-8859-1"}})
    if (!decoded && !encoding.empty()) decoded = to_utf8(bytes, encoding.c_str());

  std::string_view rest = *decoded;
  if (rest.find('\0') != std::string_view::npos)
    throw InputError("it holds zero bytes, so it is not text, or is UTF-16 with no byte-order mark; save it as UTF-8");
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  std::string text;
  text.reserve(rest.size());
  for (std::size_t i = 0; i < rest.size(); ++i) {
    if (rest[i] != '\r')
      text += rest[i];
    else if (!rest.substr(i + 1).starts_with('\n') && !rest.substr(i + 1).starts_with("\r\n"))
      text += '\n';
  }
  return text;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : text | std::views::split(separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  return lower;
}

std::string csv_text(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace warpscope
