#include "analyzer/textures.hpp"

#include <fmt/ranges.h>
#include <magic_enum/magic_enum.hpp>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "analysis/texel_type.hpp"
#include "analysis/values.hpp"
#include "base/text.hpp"
#include "compile/fields.hpp"
#include "ptx/flow.hpp"
#include "ptx/texture_handle.hpp"

namespace warpscope {
namespace {

using ptx::TextureHandle;

/// How a kernel reads its textures, all taken together.
struct Use {
  bool has_depth = false;
  bool reads_reals = false;
  bool reads_colours = false;
};

Use use_of(const ptx::Function& kernel) {
  Use use;
  std::set<std::uint32_t> later_channels;
  for (const ptx::Instruction& instruction : kernel.code) {
    for (const std::uint32_t reg : ptx::registers_read_by(instruction))
      use.reads_colours |= later_channels.contains(reg);
    for (const char* word : {"3d", "a2d", "cube", "acube"}) use.has_depth |= instruction.has(word);
    if (instruction.words.front() != "tex") continue;
    use.reads_reals |= ptx::is_float(instruction.type());
    for (const ptx::Operand& result : ptx::results_of(instruction) | std::views::drop(1))
      if (result.kind == ptx::Operand::Kind::reg) later_channels.insert(result.id);
  }
  return use;
}

/// The place of a setting's value among `choices`; 0 where it is not given.
std::size_t setting(const ArgumentValues& arguments, const std::string& name, std::string_view choices) {
  const auto given = arguments.find(name);
  if (given == arguments.end()) return 0;
  const std::vector<std::string_view> list = split(choices, ' ');
  const auto found = std::ranges::find(list, given->second);
  if (found == list.end()) throw InputError("{} is '{}'; choose one of {}", name, given->second, fmt::join(list, ", "));
  return found - list.begin();
}

std::uint32_t channels_of(const ArgumentValues& arguments, const std::string& name) {
  return 1U << setting(arguments, name + ".channels", "1 2 4");
}

ptx::Type format_of(ElementType type) {
  const std::optional format = texel_type(type);
  if (!format) throw InputError("a texture cannot hold {}", magic_enum::enum_name(type));
  return *format;
}

}  // namespace

bool is_texture_setting(std::string_view argument, std::string_view name) {
  if (!argument.starts_with(name)) return false;
  argument.remove_prefix(name.size());
  return argument == ".filter" || argument == ".address" || argument == ".address_y" || argument == ".normalized" ||
         argument == ".channels";
}

ArgumentValues texture_defaults(const std::string& name, const Field& field, const ptx::Function& kernel,
                                const ArgumentValues& stated) {
  const Use use = use_of(kernel);
  const bool is_surface = handle_kind(field) == HandleKind::surface;
  ArgumentValues values;
  if (!is_surface)
    values = {{name + ".filter", "point"},
              {name + ".address", "clamp"},
              {name + ".normalized", "0"},
              {name + ".channels", use.reads_colours ? "4" : "1"}};
  const std::uint32_t channels = channels_of(stated.contains(name + ".channels") ? stated : values, name);
  values[name] =
      to_string(ArrayValue{is_surface || use.reads_reals ? ElementType::f32 : ElementType::u8,
                           use.has_depth ? Dim3{32 * channels, 32, 32} : Dim3{256 * channels, 256}, Fill::random});
  std::erase_if(values, [&](const auto& value) { return stated.contains(value.first); });
  return values;
}

std::uint64_t texture_handle(const Buffer& buffer, std::uint32_t number, const ArgumentValues& arguments) {
  using enum ptx::AddressMode;
  const std::string& name = buffer.name;
  const std::uint32_t channels = channels_of(arguments, name);
  if (buffer.shape.x % channels != 0)
    throw InputError("its rows of {} numbers do not divide into texels of {} channels; set {}.channels", buffer.shape.x,
                     channels, name);
  Dim3 size{buffer.shape.x / channels, buffer.shape.y, buffer.shape.z};
  // An image's last dimension is usually its channels.
  if (channels > 1 && size.x == 1) size = {size.y, size.z};
  // A long row is folded; a one-dimensional read still sees it whole.
  while (buffer.shape.count() == buffer.shape.x && size.x > TextureHandle::max_width && size.x % 2 == 0)
    size = {size.x / 2, size.y * 2};
  if (size.x > TextureHandle::max_width || size.y > TextureHandle::max_height || size.z > TextureHandle::max_depth)
    throw InputError("a texture has a limit of {} by {} by {} texels", TextureHandle::max_width,
                     TextureHandle::max_height, TextureHandle::max_depth);

  const auto mode = [&](const std::string& key) {
    return std::array{
        clamp, wrap, mirror,
        border}[setting(arguments, arguments.contains(key) ? key : name + ".address", "clamp wrap mirror border")];
  };
  return TextureHandle{.buffer = number,
                       .format = format_of(buffer.type),
                       .channels = channels,
                       .width = size.x,
                       .height = size.y,
                       .depth = size.z,
                       .address_mode = mode(name + ".address"),
                       .is_linear = setting(arguments, name + ".filter", "point linear") == 1,
                       .is_normalized = setting(arguments, name + ".normalized", "0 1 false true") % 2 == 1,
                       .address_mode_down = mode(name + ".address_y")}
      .bits();
}

}  // namespace warpscope
