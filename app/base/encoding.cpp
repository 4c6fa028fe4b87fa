#include "base/encoding.hpp"

#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/error.hpp"

namespace warpscope {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

icu::UnicodeString read_as(std::string_view bytes, const std::string& encoding) {
  return {bytes.data(), static_cast<std::int32_t>(bytes.size()), encoding.c_str()};
}

std::string encoding_of(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<std::int32_t>(bytes.size()), &status);
  std::int32_t count = 0;
  const UCharsetMatch** const matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  if (count == 0) throw InputError("it is not text in any known encoding; save it as UTF-8");
  // ICU gives flawless UTF-8 with few letters beyond ASCII only 80, and English prose in Latin-1 up to 98.
  const std::span likely(matches, count);
  const auto utf8 = std::ranges::find_if(likely, [&](const UCharsetMatch* match) {
    return std::string_view(ucsdet_getName(match, &status)) == "UTF-8" && ucsdet_getConfidence(match, &status) >= 80;
  });
  return ucsdet_getName(utf8 != likely.end() ? *utf8 : likely.front(), &status);
}

}  // namespace

DecodedText decode_text(std::string_view bytes) {
  DecodedText decoded;
  auto& [text, format] = decoded;
  std::string whole;
  read_as(bytes, format.encoding = encoding_of(bytes)).toUTF8String(whole);
  if (whole.find('\0') != std::string::npos) throw InputError("it holds zero bytes, so it is not text");
  if (whole == bytes) format.encoding = "UTF-8";  // So that a file in ASCII stays readable once it gains other letters.

  format.has_byte_order_mark = whole.starts_with(byte_order_mark);
  const std::string_view rest = std::string_view(whole).substr(format.has_byte_order_mark ? byte_order_mark.size() : 0);
  text.reserve(rest.size());
  for (std::size_t i = 0; i < rest.size(); ++i) {
    if (rest[i] != '\r')
      text += rest[i];
    else if (!rest.substr(i + 1).starts_with('\n') && !rest.substr(i + 1).starts_with("\r\n"))
      text += '\n';
  }
  format.has_crlf = 2 * std::ssize(rest) - 2 * std::ssize(text) > std::ranges::count(text, '\n');
  return decoded;
}

std::optional<std::string> encode_text(std::string_view text, const TextFormat& format) {
  auto whole = icu::UnicodeString::fromUTF8(text);
  if (format.has_byte_order_mark) whole.insert(0, u'\uFEFF');
  if (format.has_crlf) whole.findAndReplace(u"\n", u"\r\n");
  const char* const encoding = format.encoding.c_str();
  std::string bytes(whole.extract(0, whole.length(), nullptr, 0, encoding), '\0');
  whole.extract(0, whole.length(), bytes.data(), bytes.size(), encoding);
  return read_as(bytes, format.encoding) == whole ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace warpscope
