#include "base/encoding.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"

namespace warpscope {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view gbk = "\xC3\xBF\xB8\xF6\xCF\xDF\xB3\xCC\xBC\xC6\xCB\xE3\xD2\xBB\xB8\xF6\xD4\xAA\xCB\xD8";

TEST(Encoding, LineEndsAndByteOrderMarksMakeNoDifference) {
  for (const std::string_view bytes : {"a\nb\n"sv, "a\r\nb\r\n"sv, "a\rb\r"sv, "\xEF\xBB\xBF\x61\r\nb\n"sv,
                                       "\xFF\xFE\x61\0\r\0\n\0b\0\n\0"sv, "\xFE\xFF\0a\0\n\0b\0\n"sv})
    EXPECT_EQ(decode_text(bytes).text, "a\nb\n");
}

TEST(Encoding, DecodesChinese) {
  EXPECT_EQ(decode_text(fmt::format("// {0}\n// {0}\n", gbk)).text,
            "// 每个线程计算一个元素\n// 每个线程计算一个元素\n");
  EXPECT_EQ(decode_text("int\u00a0a; // 和").text, "int\u00a0a; // 和");
}

TEST(Encoding, RefusesWhatIsNotText) {
  EXPECT_THROW(decode_text("\x7F"
                           "ELF\2\1\1\0\0\0"sv),
               InputError);
}

TEST(Encoding, Utf8OfAnyLengthIsLeftAsItIs) {
  constexpr std::array pieces{"the sum of ", "each thread is in the ", "int ", "a", ";\n", "// ", "µ", "和", "’", "😀"};
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (auto count = random() % 40; count > 0; --count) text += pieces[random() % (random() % 8 == 0 ? 10 : 6)];
    const DecodedText decoded = decode_text(text);
    ASSERT_EQ(decoded.text, text);
    ASSERT_EQ(decoded.format.encoding, "UTF-8");
  }
}

TEST(Encoding, SavingGivesTheSameBytesEvenWhereTooFewLettersTellTheEncoding) {
  for (const std::string& bytes :
       {fmt::format("int a; // {}\r\n", gbk.substr(0, 4)), fmt::format("// {0}{0}\n", gbk), std::string("// caf\xE9\n"),
        std::string("\xFF\xFE\x61\0\r\0\n\0"sv), std::string("\xEF\xBB\xBF// \n")}) {
    const DecodedText decoded = decode_text(bytes);
    EXPECT_EQ(encode_text(decoded.text, decoded.format), bytes) << decoded.format.encoding;
  }
  EXPECT_EQ(encode_text("和", {"ISO-8859-1"}), std::nullopt);
}

}  // namespace
}  // namespace warpscope
