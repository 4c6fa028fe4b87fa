#include "analysis/values.hpp"

#include <cstring>

#include "analysis/npy.hpp"
#include "support/message.hpp"

namespace warpscope {
namespace {

using enum ElementType;
using testing::refuses_with;

std::uint64_t bits_of(std::string_view text, ElementType type) {
  std::uint64_t bits = 0;
  write_number(text, type, std::as_writable_bytes(std::span(&bits, 1)));
  return bits;
}

std::vector<double> elements(ElementType type, const Bytes& bytes) {
  std::vector<double> values;
  for (std::size_t at = 0; at < bytes.size(); at += size_of(type))
    values.push_back(element_as_double(type, std::span(bytes).subspan(at)));
  return values;
}

std::string npy(const std::string& header, std::string_view data) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + std::string(data);
}

TEST(Values, NumbersHaveTheirTypesBits) {
  EXPECT_EQ(bits_of("-1", i16), 0xffffU);
  EXPECT_EQ(bits_of("0x10", u8), 16U);
  EXPECT_EQ(bits_of("1e6", i32), 1'000'000U);
  EXPECT_EQ(bits_of("18446744073709551615", u64), ~std::uint64_t{0});
  EXPECT_EQ(bits_of("2.5f", f32), 0x40200000U);
  EXPECT_EQ(bits_of("2.5", f16), 0x4100U);
  EXPECT_EQ(bits_of("2.5", bf16), 0x4020U);
  EXPECT_EQ(bits_of("1.01171875", bf16), 0x3f82U);  // Halfway, so to even.
}

TEST(Values, ANumberThatDoesNotFitIsRefused) {
  EXPECT_THAT([] { bits_of("2.5", i32); }, refuses_with("whole number"));
  EXPECT_THAT([] { bits_of("256", u8); }, refuses_with("0 to 255"));
  EXPECT_THAT([] { bits_of("-1", u32); }, refuses_with("0 to 4294967295"));
  EXPECT_THAT([] { bits_of("1e39", f32); }, refuses_with("too large"));
  EXPECT_THAT([] { bits_of("2,5", f32); }, refuses_with("not a number"));
}

TEST(Values, ArraysAreCountedOutermostFirst) {
  EXPECT_EQ(parse_array("f16[2,3,4]:iota"), (ArrayValue{f16, {4, 3, 2}, Fill::iota}));
  EXPECT_EQ(to_string(parse_array("u8[3, 4]")), "u8[3,4]:zeros");
  EXPECT_EQ(parse_dim3("32,8"), (Dim3{32, 8, 1}));
  for (const char* bad : {"f32", "float[4]", "f32[0]", "f32[-1]", "f32[1,2,3,4]", "f32[4]:twos", "f32[4]x",
                          "f64[4000000000,4000000000,9]"})
    EXPECT_THROW(parse_array(bad), InputError) << bad;
}

TEST(Values, FillsAreInRangeForEveryType) {
  for (const ElementType type : {u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64}) {
    EXPECT_THAT(elements(type, fill_array({type, {3}, Fill::iota}, 0)), ::testing::ElementsAre(0, 1, 2));
    EXPECT_THAT(elements(type, fill_array({type, {2}, Fill::ones}, 0)), ::testing::ElementsAre(1, 1));
    const ArrayValue random{type, {1000}, Fill::random};
    EXPECT_THAT(elements(type, fill_array(random, 1)),
                ::testing::Each(::testing::AllOf(::testing::Ge(0), ::testing::Lt(is_real(type) ? 1 : 1000))));
    EXPECT_EQ(fill_array(random, 1), fill_array(random, 1));
    EXPECT_NE(fill_array(random, 1), fill_array(random, 2));
  }
}

TEST(Npy, RoundTripsEveryType) {
  for (const ElementType type : {u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64}) {
    const Bytes bytes = fill_array({type, {4, 3, 2}, Fill::random}, 7);
    const Buffer read = parse_npy(format_npy(type, {4, 3, 2}, bytes));
    EXPECT_EQ(read.type, type == bf16 ? f32 : type);
    EXPECT_EQ(read.shape, (Dim3{4, 3, 2}));
    EXPECT_EQ(elements(read.type, *read.contents), elements(type, bytes));
  }
}

TEST(Npy, ReadsFortranOrderAndBigEndian) {
  const Buffer read = parse_npy(npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                                    std::string_view("\0\1\0\4\0\2\0\5\0\3\0\6", 12)));
  EXPECT_EQ(read.shape, (Dim3{3, 2, 1}));
  EXPECT_THAT(elements(read.type, *read.contents), ::testing::ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Npy, RefusesShortFilesAndObjects) {
  EXPECT_THAT([] { parse_npy(npy("{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }", "1234567")); },
              refuses_with("fewer elements"));
  EXPECT_THAT([] { parse_npy(npy("{'descr': '|O', 'fortran_order': False, 'shape': (1,), }", "12345678")); },
              refuses_with("plain numbers"));
}

}  // namespace
}  // namespace warpscope
