#include "compile/fields.hpp"

#include <magic_enum/magic_enum.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "base/symbols.hpp"

namespace warpscope {
namespace {

using dwarf::Entry;
using dwarf::Tag;
using Kind = Field::Kind;

ElementType integer_type(std::uint64_t bytes, bool is_signed) {
  const auto width = std::countr_zero(std::bit_floor(std::clamp<std::uint64_t>(bytes, 1, 8)));
  return static_cast<ElementType>(2 * width + (is_signed ? 1 : 0));
}

/// Builds Fields from types. Damaged information can hold cycles, so depth and total work are bounded.
class Describer {
 public:
  /// By the pointer or array type, and the number of those that lead to it.
  using Items = std::map<std::pair<const Entry*, int>, std::shared_ptr<const Field>>;

  Describer(const dwarf::Entries& entries, Items& items, int hops = 0)
      : entries_(entries), items_(items), hops_(hops) {}

  Field field(const Entry& holder, int depth = 0, bool follow_pointers = true) {
    Field result = shape(type_of(holder), depth, follow_pointers);
    result.name = holder.name;
    result.type = spelling(type_of(holder), 0);
    // A handle is known by its type's name, so that must show through the user's own aliases.
    const Entry* type = type_of(holder);
    for (int step = 0; type != nullptr && step < max_depth && (type->tag == Tag::alias || type->tag == Tag::constant);
         ++step, type = type_of(*type))
      if (handle_kind({.type = type->name}) != HandleKind::none && handle_kind(result) == HandleKind::none)
        result.type = type->name;
    result.offset = static_cast<std::uint32_t>(holder.offset.value_or(0));
    return result;
  }

 private:
  static constexpr int max_depth = 48;

  const Entry* type_of(const Entry& entry) const {
    const auto found = entry.type ? entries_.find(*entry.type) : entries_.end();
    return found != entries_.end() ? &found->second : nullptr;
  }

  std::string spelling(const Entry* type, int depth) const {
    if (type == nullptr || depth > max_depth) return "void";
    const Entry* inner = type_of(*type);
    const auto rest = [&] { return spelling(inner, depth + 1); };
    const auto qualified = [&](std::string_view word) {
      const std::string text = rest();
      return text.ends_with('*') ? fmt::format("{} {}", text, word) : fmt::format("{} {}", word, text);
    };
    const auto before_brackets = [&](const std::string& text, std::string_view addition) {
      return std::string(text).insert(std::min(text.find('['), text.size()), addition);
    };
    switch (type->tag) {
      case Tag::pointer: {
        const std::string text = rest();
        return text.ends_with(']') ? before_brackets(text, " (*)") : text + '*';
      }
      case Tag::reference: return rest() + '&';
      case Tag::constant: return qualified("const");
      case Tag::volatile_type: return qualified("volatile");
      case Tag::restrict_type: return rest();
      case Tag::subroutine: return "function";
      case Tag::array: {
        std::string brackets;
        for (const std::uint32_t size : dimensions(*type)) brackets += fmt::format("[{}]", size);
        return before_brackets(rest(), brackets.empty() ? "[]" : brackets);
      }
      default: return source_name(type->name);
    }
  }

  std::vector<std::uint32_t> dimensions(const Entry& array) const {
    std::vector<std::uint32_t> sizes;
    for (const std::uint64_t child : array.children)
      if (const std::uint64_t count = entries_.at(child).count; count != 0)
        sizes.push_back(static_cast<std::uint32_t>(count));
    return sizes;
  }

  /// What a pointer or array says of its items.
  static Field holder_of(Kind kind, const Field& item) {
    const bool is_array = item.kind == Kind::array;
    return {.kind = kind,
            .element = item.kind == Kind::pointer ? ElementType::u64 : item.element,
            .is_mixed = item.is_mixed || item.kind == Kind::pointer,
            .item_bytes = is_array ? item.item_bytes : item.bytes,
            .dimensions = is_array ? item.dimensions : std::vector<std::uint32_t>()};
  }

  std::shared_ptr<const Field> item_of(const Entry& holder) {
    constexpr int max_hops = 5;
    constexpr std::size_t max_items = 256;
    const std::pair key(&holder, hops_);
    if (hops_ == max_hops || (items_.size() >= max_items && !items_.contains(key))) return nullptr;
    const auto [entry, is_new] = items_.try_emplace(key);
    if (is_new) {
      Field item = Describer(entries_, items_, hops_ + 1).field(holder);
      entry->second = item.kind == Kind::array ? item.item : std::make_shared<const Field>(std::move(item));
    }
    return entry->second;
  }

  static Field number(const Entry& type) {
    constexpr std::uint64_t boolean = 2, real = 4, is_unsigned = 7, unsigned_char = 8;
    const auto bytes = static_cast<std::uint32_t>(type.bytes);
    if (type.encoding == real)
      return {.kind = Kind::real,
              .bytes = bytes,
              .element = bytes == 4   ? ElementType::f32
                         : bytes == 2 ? ElementType::f16
                                      : ElementType::f64};
    const Kind kind = type.encoding == boolean                                         ? Kind::boolean
                      : type.encoding == is_unsigned || type.encoding == unsigned_char ? Kind::unsigned_integer
                                                                                       : Kind::integer;
    return {.kind = kind, .bytes = bytes, .element = integer_type(bytes, kind == Kind::integer)};
  }

  Field structure(const Entry& type, int depth, bool follow_pointers) {
    if (type.name == "__half") return {.kind = Kind::real, .bytes = 2, .element = ElementType::f16};
    if (type.name == "__nv_bfloat16") return {.kind = Kind::real, .bytes = 2, .element = ElementType::bf16};
    Field result{.kind = Kind::aggregate, .bytes = static_cast<std::uint32_t>(type.bytes)};
    for (const std::uint64_t key : type.children) {
      const Entry& child = entries_.at(key);
      if (!child.offset || budget_ <= 0) continue;
      Field member = field(child, depth + 1, follow_pointers);
      if (std::uint64_t{member.offset} + member.bytes > result.bytes) continue;
      // The members of a base class or an anonymous union are named as the holder's own.
      if (member.name.empty() || member.name.starts_with("__b_")) {
        for (Field& inner : member.members) inner.offset += member.offset;
        result.members.insert(result.members.end(), member.members.begin(), member.members.end());
      } else {
        result.members.push_back(std::move(member));
      }
    }
    if (!result.members.empty()) result.element = holder_of(Kind::array, result.members[0]).element;
    result.is_mixed = std::ranges::any_of(result.members, [&](const Field& member) {
      return member.kind == Kind::pointer || member.is_mixed || member.element != result.element;
    });
    return result;
  }

  Field shape(const Entry* type, int depth, bool follow_pointers) {
    if (type == nullptr || depth > max_depth || --budget_ <= 0) return {.kind = Kind::aggregate};
    switch (type->tag) {
      case Tag::base:
      case Tag::enumeration: return number(*type);
      case Tag::structure:
      case Tag::class_type:
      case Tag::union_type: return structure(*type, depth, follow_pointers);
      case Tag::pointer:
      case Tag::reference: {
        Field result = holder_of(Kind::pointer, follow_pointers ? shape(type_of(*type), depth + 1, false) : Field());
        result.bytes = 8;
        if (follow_pointers && result.is_mixed) result.item = item_of(*type);
        return result;
      }
      case Tag::array: {
        const Field item = shape(type_of(*type), depth + 1, false);
        Field result = holder_of(Kind::array, item);
        const std::vector<std::uint32_t> sizes = dimensions(*type);
        result.dimensions.insert(result.dimensions.begin(), sizes.begin(), sizes.end());
        if (follow_pointers && result.is_mixed) result.item = item_of(*type);
        result.bytes = sizes.empty() ? 0 : item.bytes;
        for (const std::uint32_t size : sizes) result.bytes *= size;
        return result;
      }
      default:
        if (handle_kind({.type = type->name}) != HandleKind::none)
          return {.kind = Kind::pointer, .bytes = 8, .element = ElementType::f32, .item_bytes = 4};
        return shape(type_of(*type), depth + 1, follow_pointers);
    }
  }

  const dwarf::Entries& entries_;
  Items& items_;
  int hops_;
  int budget_ = 20'000;
};

/// The parameters whose value is used as an address.
std::set<std::string> pointer_parameters(const ptx::Function& kernel) {
  std::map<std::uint32_t, std::string> loaded;
  std::set<std::string> pointers;
  for (const ptx::Instruction& instruction : kernel.code) {
    const auto& operands = instruction.operands;
    const auto origin = [&](const ptx::Operand& operand) {
      return operand.kind == ptx::Operand::Kind::reg && loaded.contains(operand.id) ? loaded[operand.id] : "";
    };
    for (const ptx::Operand& operand : operands)
      if (operand.kind == ptx::Operand::Kind::address && !operand.parts.empty())
        pointers.insert(origin(operand.parts[0]));
    if (operands.size() < 2) continue;
    if (instruction.opcode == ptx::Opcode::cvta) pointers.insert(origin(operands[1]));
    if (instruction.opcode == ptx::Opcode::ld && instruction.has("param") && !operands[1].parts.empty())
      loaded[operands[0].id] = operands[1].parts[0].name;
    else if (instruction.opcode == ptx::Opcode::add || instruction.opcode == ptx::Opcode::mov)
      loaded[operands[0].id] = origin(operands[1]).empty() ? origin(operands.back()) : origin(operands[1]);
  }
  return pointers;
}

/// The number behind a demangled pointer type such as "unsigned int const*". Anything unknown is taken as float.
ElementType pointee_type(std::string_view type) {
  using enum ElementType;
  static constexpr std::array<std::pair<std::string_view, ElementType>, 11> types{{{"double", f64},
                                                                                   {"__half", f16},
                                                                                   {"__nv_bfloat16", bf16},
                                                                                   {"unsigned char", u8},
                                                                                   {"unsigned short", u16},
                                                                                   {"unsigned int", u32},
                                                                                   {"unsigned long", u64},
                                                                                   {"char", i8},
                                                                                   {"short", i16},
                                                                                   {"int", i32},
                                                                                   {"long", i64}}};
  const auto* found = std::ranges::find_if(types, [&](const auto& entry) { return type.starts_with(entry.first); });
  return found != types.end() ? found->second : f32;
}

}  // namespace

HandleKind handle_kind(const Field& field) {
  if (field.type == "cudaTextureObject_t" || field.type == "CUtexObject") return HandleKind::texture;
  return field.type == "cudaSurfaceObject_t" || field.type == "CUsurfObject" ? HandleKind::surface : HandleKind::none;
}

Field describe_field(const dwarf::Entries& entries, const Entry& variable) {
  Describer::Items items;
  return Describer(entries, items).field(variable);
}

std::vector<Field> infer_parameters(const ptx::Function& kernel) {
  const std::set<std::string> pointers = pointer_parameters(kernel);
  std::vector<std::string> types = parse_symbol(kernel.name).parameter_types;
  if (types.size() != kernel.parameters.size()) types.assign(kernel.parameters.size(), "");

  std::vector<Field> fields;
  for (const ptx::Variable& parameter : kernel.parameters) {
    Field field{.name = fmt::format("param_{}", fields.size()),
                .type = types[fields.size()],
                .bytes = static_cast<std::uint32_t>(parameter.bytes)};
    const bool is_pointer =
        field.type.empty() ? pointers.contains(parameter.name) : field.type.find('*') != std::string::npos;
    if (parameter.bytes != size_of(parameter.type)) {
      field.kind = Kind::array;
      field.item_bytes = 1;
    } else if (is_pointer && parameter.bytes == 8) {
      field.kind = Kind::pointer;
      field.element = pointee_type(field.type);
      field.item_bytes = size_of(field.element);
    } else if (parameter.type == ptx::Type::f32 || parameter.type == ptx::Type::f64 || field.type == "float" ||
               field.type == "double") {
      field.kind = Kind::real;
      field.element = parameter.bytes == 4 ? ElementType::f32 : ElementType::f64;
    } else {
      field.kind = field.type.starts_with("unsigned") ? Kind::unsigned_integer : Kind::integer;
      field.element = integer_type(parameter.bytes, field.kind == Kind::integer);
    }
    if (field.type.empty())
      field.type = field.kind == Kind::pointer ? "void*"
                   : field.kind == Kind::array ? fmt::format("u8[{}]", field.bytes)
                                               : std::string(magic_enum::enum_name(field.element));
    fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace warpscope
