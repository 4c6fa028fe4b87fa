#include "analyzer/spots.hpp"

namespace warpscope {
namespace {

constexpr std::uint32_t word_bytes = sizeof(std::uint64_t);

using Path = std::function<std::string()>;

void walk(const Field& field, std::uint64_t offset, const Path& path, const std::function<void(const Spot&)>& visit) {
  if (field.kind == Field::Kind::pointer) return visit({offset, field, path});
  std::uint64_t i = 0;
  const auto indexed = [&] { return fmt::format("{}[{}]", path(), i); };
  const auto dotted = [&] { return path() + '.' + field.members[i].name; };
  if (!field.members.empty()) {
    for (; i < field.members.size(); ++i)
      walk(field.members[i], offset + field.members[i].offset, std::ref(dotted), visit);
  } else if (field.item && field.item->bytes > 0) {
    for (; i < field.bytes / field.item->bytes; ++i)
      walk(*field.item, offset + i * field.item->bytes, std::ref(indexed), visit);
  } else if ((field.is_mixed || may_hide_pointers(field.element)) && offset % word_bytes == 0) {
    for (; i < field.bytes / word_bytes; ++i)
      visit({offset + i * word_bytes, untyped_pointer(), field.bytes > word_bytes ? Path(std::ref(indexed)) : path});
  }
}

}  // namespace

const Field& untyped_pointer() {
  static const Field field{.kind = Field::Kind::pointer, .bytes = word_bytes};
  return field;
}

bool may_hide_pointers(ElementType type) {
  return size_of(type) == 1 || type == ElementType::u64 || type == ElementType::i64;
}

void for_each_spot(const Field& field, std::uint64_t offset, const std::function<void(const Spot&)>& visit) {
  walk(field, offset, [] { return std::string(); }, visit);
}

}  // namespace warpscope
