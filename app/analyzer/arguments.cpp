#include "analyzer/arguments.hpp"

#include <fmt/ranges.h>
#include <magic_enum/magic_enum.hpp>

#include <algorithm>

#include "analysis/npy.hpp"
#include "analysis/values.hpp"
#include "analyzer/textures.hpp"
#include "base/bytes.hpp"
#include "base/files.hpp"
#include "compile/fields.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {
namespace {

using Kind = Field::Kind;

void add_slots(std::vector<Slot>& slots, const Slot& slot) {
  slots.push_back(slot);
  for (const Field& member : slot.field->members)
    add_slots(slots, {slot.name + '.' + member.name, &member, slot.variable, slot.offset + member.offset});
  // A short table of pointers stands for several arguments.
  constexpr std::uint32_t longest_table = 16;
  const Field* item = slot.field->kind == Kind::array ? slot.field->item.get() : nullptr;
  const std::uint32_t count = item != nullptr && item->kind == Kind::pointer ? slot.field->bytes / item->bytes : 0;
  for (std::uint32_t i = 0; count <= longest_table && i < count; ++i)
    slots.push_back({fmt::format("{}[{}]", slot.name, i), item, slot.variable, slot.offset + i * item->bytes});
}

/// FNV-1a, which unlike std::hash is the same everywhere.
std::uint64_t seed_for(std::string_view name) {
  std::uint64_t seed = 0xcbf29ce484222325;
  for (const unsigned char letter : name) seed = (seed ^ letter) * 0x100000001b3;
  return seed;
}

/// NumPy makes 64-bit numbers unless told otherwise, and has no bf16. A kernel would read halves of those.
void check_width(const Field& field, const std::string& value, ElementType given) {
  const bool type_is_known = !field.is_mixed && !field.name.starts_with("param_") && field.item_bytes != 0;
  const bool is_by_default = size_of(given) == 8 ? given != ElementType::u64 : given == ElementType::f32;
  if (value.starts_with('@') && type_is_known && is_by_default && size_of(field.element) > 1 &&
      size_of(field.element) < size_of(given))
    throw InputError("{} holds {}, but a {} takes {}; convert it with astype, or pass its bytes with view('u1')",
                     value.substr(1), magic_enum::enum_name(given), field.type, magic_enum::enum_name(field.element));
}

}  // namespace

std::span<std::byte> bytes_of(const Slot& slot, Launch& launch) {
  Bytes* bytes = &launch.parameters;
  if (const ptx::Variable* variable = slot.variable) {
    auto value = std::ranges::find(launch.variables, variable->name, &VariableValue::symbol);
    if (value == launch.variables.end()) value = launch.variables.insert(value, {variable->name, variable->initial});
    bytes = &value->contents;
    bytes->resize(variable->bytes);
  }
  if (std::uint64_t{slot.offset} + slot.field->bytes > bytes->size())
    throw InputError("the compiled kernel has no room for it");
  return std::span(*bytes).subspan(slot.offset, slot.field->bytes);
}

bool is_null_pointer(std::string_view value) {
  return value == "0" || value == "null" || value == "NULL" || value == "nullptr";
}

std::vector<Slot> slots_of(const Module& module, const Signature& signature, const ptx::Kernel& kernel) {
  std::vector<Slot> slots;
  for (std::size_t i = 0; const Field& parameter : signature.parameters)
    add_slots(slots, {parameter.name, &parameter, nullptr, kernel.parameters[i++].offset});
  for (const ptx::Variable& variable : kernel.variables) {
    const Declaration* declared = module.declaration(variable.name);
    if (declared == nullptr) continue;
    const bool is_hidden = std::ranges::count(slots, declared->field.name, &Slot::name) > 0;
    add_slots(slots, {(is_hidden ? "::" : "") + declared->field.name, &declared->field, &variable, 0});
  }
  return slots;
}

void check_argument_names(const Module& module, const Signature& signature, const std::vector<Slot>& slots,
                          const LaunchRequest& request) {
  for (const auto& [name, value] : request.arguments) {
    // A variable that only the file's other kernels use may be set all the same.
    const std::string root = name.substr(0, name.find_first_of(".["));
    const auto is_root = [&](const Declaration& declared) { return declared.field.name == root; };
    const auto is_named = [&](const Slot& slot) {
      return slot.name == name || (handle_kind(*slot.field) != HandleKind::none && is_texture_setting(name, slot.name));
    };
    if (std::ranges::any_of(slots, is_named) ||
        (std::ranges::count(slots, root, &Slot::name) == 0 && std::ranges::any_of(module.declarations, is_root)))
      continue;
    std::vector<std::string_view> names;
    for (const Slot& slot : slots)
      if (slot.field->members.empty()) names.push_back(slot.name);
    if (names.empty()) throw InputError("{} has no parameter '{}'; it takes none", signature.name, name);
    throw InputError("{} has no parameter or variable '{}'; it has {}", signature.name, name, fmt::join(names, ", "));
  }
}

Buffer Binder::array(const std::string& name, const std::string& value) {
  const FileStamp file = value.starts_with('@') ? FileStamp::of(value.substr(1)) : FileStamp();
  if (const auto made = made_.find(name);
      made != made_.end() && made->second.value == value && made->second.file == file)
    return made->second.buffer;
  made_.erase(name);

  Buffer buffer;
  if (value.starts_with('@')) {
    const std::string bytes = read_file(file.path, buffer_limit_bytes());
    try {
      buffer = parse_npy(bytes);
    } catch (const InputError& error) {
      throw InputError("cannot read {}: {}", file.path.string(), error.what());
    }
  } else {
    const ArrayValue spec = parse_array(value);
    buffer = {.type = spec.type,
              .shape = spec.shape,
              .contents = std::make_shared<const Bytes>(fill_array(spec, seed_for(name)))};
  }
  buffer.name = name;
  made_[name] = {value, file, buffer};
  return buffer;
}

void Binder::write(const Slot& slot, const LaunchRequest& stated, Launch& launch) {
  const std::string& value = stated.arguments.at(slot.name);
  const std::span<std::byte> out = bytes_of(slot, launch);
  switch (slot.field->kind) {
    case Kind::pointer: {
      std::ranges::fill(out, std::byte{});
      if (is_null_pointer(value)) return;
      const std::uint32_t number = std::ranges::find(launch.buffers, slot.name, &Buffer::name) - launch.buffers.begin();
      if (number == ptx::max_buffers) throw InputError("a launch has a limit of {} buffers", ptx::max_buffers);
      if (number == launch.buffers.size()) launch.buffers.emplace_back();
      const Buffer& buffer = launch.buffers[number] = array(slot.name, value);
      check_width(*slot.field, value, buffer.type);
      const std::uint64_t address = handle_kind(*slot.field) == HandleKind::none
                                        ? ptx::buffer_address(number)
                                        : texture_handle(buffer, number, stated.arguments);
      return put_word(out, 0, address);
    }
    case Kind::aggregate:
    case Kind::array: {
      const Buffer source = array(slot.name, value);
      check_width(*slot.field, value, source.type);
      if (source.contents->size() > out.size())
        throw InputError("{} has {} bytes, but {} holds only {}", value, source.contents->size(), slot.field->type,
                         out.size());
      std::ranges::copy(*source.contents, out.begin());
      return;
    }
    default:
      if (out.size() < size_of(slot.field->element)) throw InputError("a {} cannot be set", slot.field->type);
      if (value.starts_with('@') || value.find('[') != std::string::npos)
        throw InputError("it is a single {}, so it takes a number and not {}", slot.field->type, value);
      write_number(value, slot.field->element, out);
      if (slot.field->kind == Kind::boolean && out[0] != std::byte{}) out[0] = std::byte{1};
      if (slot.field->kind == Kind::integer && out.size() == sizeof(__int128))
        put_word(out, sizeof(std::int64_t), value_at<std::int64_t>(out) >> 63);
  }
}

Launch Binder::bind(const std::vector<Slot>& slots, const ptx::Kernel& kernel, const LaunchRequest& stated,
                    Launch launch) {
  std::erase_if(made_, [&](const auto& made) { return !stated.arguments.contains(made.first); });
  launch.grid = *stated.grid;
  launch.block = *stated.block;
  launch.dynamic_shared_bytes = *stated.shared_bytes;
  launch.parameters.resize(kernel.parameter_bytes);
  const auto for_each_value = [&](const auto& use) {
    for (const Slot& slot : slots) {
      const auto argument = stated.arguments.find(slot.name);
      try {
        if (argument != stated.arguments.end()) use(slot, argument->second);
      } catch (const InputError& error) {
        throw InputError("argument {}: {}", slot.name, error.what());
      }
    }
  };

  // The sizes are added up first, so that too much is refused before any of it is filled.
  std::uint64_t total_bytes = 0;
  for_each_value([&](const Slot& slot, const std::string& value) {
    if (slot.field->kind != Kind::pointer || is_null_pointer(value)) return;
    total_bytes += value.starts_with('@') ? array(slot.name, value).contents->size() : parse_array(value).bytes();
    if (total_bytes > buffer_limit_bytes())
      throw InputError("with it the buffers hold {} MiB; the limit here is {} MiB", total_bytes >> 20,
                       buffer_limit_bytes() >> 20);
  });
  for_each_value([&](const Slot& slot, const std::string&) { write(slot, stated, launch); });
  return launch;
}

}  // namespace warpscope
