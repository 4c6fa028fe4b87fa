#include "base/text.hpp"

#include <gtest/gtest.h>

#include "base/error.hpp"

namespace warpscope {
using namespace std::string_view_literals;

TEST(Text, LineEndsAndByteOrderMarksMakeNoDifference) {
  for (const std::string_view bytes : {"a\nb\n"sv, "a\r\nb\r\n"sv, "a\rb\r"sv, "\xEF\xBB\xBF\x61\r\nb\n"sv,
                                       "\xFF\xFE\x61\0\r\0\n\0b\0\n\0"sv, "\xFE\xFF\0a\0\n\0b\0\n"sv})
    EXPECT_EQ(decode_text(bytes), "a\nb\n");
}

TEST(Text, DecodesChinese) {
  EXPECT_EQ(decode_text("// \xC3\xBF\xB8\xF6\xCF\xDF\xB3\xCC\xBC\xC6\xCB\xE3\xD2\xBB\xB8\xF6\xD4\xAA\xCB\xD8\n"),
            "// 每个线程计算一个元素\n");
  EXPECT_EQ(decode_text("int\u00a0a; // 和"), "int\u00a0a; // 和");
}

TEST(Text, RefusesWhatIsNotText) {
  EXPECT_THROW(decode_text("\x7F"
                           "ELF\2\1\1\0\0\0"sv),
               InputError);
}

}  // namespace warpscope
