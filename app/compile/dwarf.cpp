#include "compile/dwarf.hpp"

#include <span>

#include "base/error.hpp"

namespace warpscope::dwarf {
namespace {

// clang-format off
enum class Attribute : std::uint16_t {
  name = 0x03, byte_size = 0x0b, bit_size = 0x0d, upper_bound = 0x2f, count = 0x37, member_location = 0x38,
  file = 0x3a, line = 0x3b, encoding = 0x3e, type = 0x49, linkage_name = 0x6e, mips_linkage_name = 0x2007,
};

enum class Form : std::uint16_t {
  address = 0x01, block2 = 0x03, block4, data2, data4, data8, string, block, block1, data1, flag, sdata, strp, udata,
  ref_address, ref1, ref2, ref4, ref8, ref_udata, section_offset = 0x17, expression, flag_present,
};
// clang-format on

[[noreturn]] void damaged() { throw InputError("the debug information in the PTX is damaged"); }

class Cursor {
 public:
  explicit Cursor(std::span<const std::byte> bytes) : bytes_(bytes) {}

  bool at_end() const { return at_ == bytes_.size(); }
  std::size_t offset() const { return at_; }

  std::span<const std::byte> take(std::uint64_t size) {
    if (size > bytes_.size() - at_) damaged();
    at_ += size;
    return bytes_.subspan(at_ - size, size);
  }
  std::uint64_t fixed(unsigned size) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; const std::byte byte : take(size)) {
      value |= std::to_integer<std::uint64_t>(byte) << shift;
      shift += 8;
    }
    return value;
  }
  std::uint64_t leb128() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      const std::uint64_t byte = fixed(1);
      if (shift < 64) value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value;
    }
  }
  std::string string() {
    std::string text;
    while (const auto letter = static_cast<char>(fixed(1))) text += letter;
    return text;
  }

 private:
  std::span<const std::byte> bytes_;
  std::size_t at_ = 0;
};

struct Abbreviation {
  Tag tag{};
  bool has_children = false;
  std::vector<std::pair<Attribute, Form>> attributes;
};

std::map<std::uint64_t, Abbreviation> read_abbreviations(Cursor cursor) {
  constexpr std::size_t max_attributes = 64;
  std::map<std::uint64_t, Abbreviation> table;
  while (const std::uint64_t code = cursor.at_end() ? 0 : cursor.leb128()) {
    Abbreviation& entry = table[code] = {static_cast<Tag>(cursor.leb128()), cursor.fixed(1) != 0};
    for (;;) {
      const std::uint64_t attribute = cursor.leb128();
      const std::uint64_t form = cursor.leb128();
      if (attribute == 0) break;
      if (entry.attributes.size() == max_attributes) damaged();
      entry.attributes.emplace_back(static_cast<Attribute>(attribute), static_cast<Form>(form));
    }
  }
  return table;
}

struct Value {
  std::uint64_t number = 0;
  std::string text;
  std::span<const std::byte> block;
};

Value read_value(Cursor& cursor, Form form) {
  using enum Form;
  switch (form) {
    case flag_present: return {1};
    case data1:
    case flag:
    case ref1: return {cursor.fixed(1)};
    case data2:
    case ref2: return {cursor.fixed(2)};
    case data4:
    case ref4:
    case strp:
    case section_offset: return {cursor.fixed(4)};
    case data8:
    case ref8:
    case address:
    case ref_address: return {cursor.fixed(8)};
    case sdata:
    case udata:
    case ref_udata: return {cursor.leb128()};
    case string: return {.text = cursor.string()};
    case block1: return {.block = cursor.take(cursor.fixed(1))};
    case block2: return {.block = cursor.take(cursor.fixed(2))};
    case block4: return {.block = cursor.take(cursor.fixed(4))};
    case block:
    case expression: return {.block = cursor.take(cursor.leb128())};
  }
  damaged();
}

Entry read_entry(Cursor& cursor, const Abbreviation& abbreviation) {
  Entry entry{.tag = abbreviation.tag};
  bool is_bit_field = false;
  for (const auto& [attribute, form] : abbreviation.attributes) {
    Value value = read_value(cursor, form);
    switch (attribute) {
      case Attribute::name: entry.name = std::move(value.text); break;
      case Attribute::linkage_name:
      case Attribute::mips_linkage_name: entry.symbol = std::move(value.text); break;
      case Attribute::type: entry.type = value.number; break;
      case Attribute::byte_size: entry.bytes = value.number; break;
      case Attribute::bit_size: is_bit_field = true; break;
      case Attribute::encoding: entry.encoding = value.number; break;
      case Attribute::count: entry.count = value.number; break;
      case Attribute::upper_bound: entry.count = value.number + 1; break;
      case Attribute::file: entry.declared.file = static_cast<std::uint32_t>(value.number); break;
      case Attribute::line: entry.declared.line = static_cast<std::uint32_t>(value.number); break;
      case Attribute::member_location:  // A block is DW_OP_plus_uconst and the offset.
        entry.offset = value.block.empty() ? value.number : Cursor(value.block.subspan(1)).leb128();
        break;
    }
  }
  if (is_bit_field) entry.offset.reset();
  return entry;
}

}  // namespace

Entries read(const ptx::File& file) {
  if (!file.sections.contains(".debug_info") || !file.sections.contains(".debug_abbrev")) return {};
  const auto abbreviations = read_abbreviations(Cursor(file.sections.at(".debug_abbrev").bytes));
  Cursor cursor(file.sections.at(".debug_info").bytes);
  if (cursor.at_end()) return {};
  constexpr std::size_t unit_header_bytes = 11;
  cursor.take(unit_header_bytes);

  Entries entries;
  std::vector<Entry*> parents;
  do {
    const std::uint64_t key = cursor.offset();
    const std::uint64_t code = cursor.leb128();
    if (code == 0) {
      if (!parents.empty()) parents.pop_back();
      continue;
    }
    const auto abbreviation = abbreviations.find(code);
    if (abbreviation == abbreviations.end()) damaged();
    Entry& entry = entries.emplace_hint(entries.end(), key, read_entry(cursor, abbreviation->second))->second;
    if (!parents.empty()) parents.back()->children.push_back(key);
    if (abbreviation->second.has_children) parents.push_back(&entry);
  } while (!parents.empty() && !cursor.at_end());
  return entries;
}

}  // namespace warpscope::dwarf
