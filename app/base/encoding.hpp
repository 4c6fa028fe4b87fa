#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpscope {

/// How a text file was saved.
struct TextFormat {
  /// As ICU names it.
  std::string encoding = "UTF-8";
  bool has_byte_order_mark = false;
  /// Most of its lines end so.
  bool has_crlf = false;
};

struct DecodedText {
  /// UTF-8, with LF line ends and no byte-order mark.
  std::string text;
  TextFormat format;
};

/// Takes the bytes of a file in any common encoding. Throws InputError where they are not text.
DecodedText decode_text(std::string_view bytes);

/// The way back. Nothing where the encoding lacks one of the letters.
std::optional<std::string> encode_text(std::string_view text, const TextFormat& format);

}  // namespace warpscope
