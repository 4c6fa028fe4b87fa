#include "analysis/capture.hpp"

#include <algorithm>

#include "analysis/values.hpp"
#include "base/binary.hpp"

namespace warpscope {
namespace {

constexpr std::string_view magic = "Warpscope capture\n";
constexpr std::uint32_t format_version = 1;

void transfer(auto& capture, auto& io) {
  const auto all = [&](auto&... fields) { (io(fields), ...); };
  all(capture.symbol, capture.grid, capture.block, capture.shared_bytes);
  io.count(capture.parameters);
  for (auto& parameter : capture.parameters) io(parameter);
  io.count(capture.memory);
  for (auto& memory : capture.memory) all(memory.symbol, memory.address, memory.contents);
  io.count(capture.textures);
  for (auto& texture : capture.textures) all(texture.form, texture.texels);
  io.count(capture.notes);
  for (auto& note : capture.notes) io(note);
}

bool is_whole(const Capture::Texture& texture) {
  const Capture::Texture::Form& form = texture.form;
  if (form.element > static_cast<std::uint32_t>(ElementType::f64) ||
      std::max(form.address_mode, form.address_mode_down) > 3)
    return false;
  const double row = 1.0 * form.size.x * form.channels;
  const double bytes = row * form.size.y * form.size.z * size_of(static_cast<ElementType>(form.element));
  return bytes > 0 && row <= ~0U && bytes == static_cast<double>(texture.texels->size());
}

}  // namespace

std::uint64_t Capture::bytes() const {
  std::uint64_t total = 0;
  for (const Memory& piece : memory) total += piece.contents->size();
  for (const Texture& texture : textures) total += texture.texels->size();
  return total;
}

void write_capture(const Capture& capture, const std::filesystem::path& file, bool wait_for_disk) {
  const auto produce = [&](const ByteSink& sink) {
    sink(magic);
    BinaryWriter writer{sink};
    writer(format_version);
    transfer(capture, writer);
  };
  write_file_atomically(file, produce, wait_for_disk);
}

std::shared_ptr<const Capture> read_capture(const std::filesystem::path& file) {
  constexpr std::uint64_t room_for_names = 64 << 20;
  const std::string bytes = read_file(file, buffer_limit_bytes() + room_for_names);
  auto capture = std::make_shared<Capture>();
  try {
    if (!bytes.starts_with(magic)) throw InputError("it is not a captured launch");
    BinaryReader reader{std::string_view(bytes).substr(magic.size())};
    std::uint32_t version = 0;
    reader(version);
    if (version != format_version)
      throw InputError("it has version {}, and this Warpscope reads version {}", version, format_version);
    transfer(*capture, reader);
    if (!reader.rest.empty() || !std::ranges::all_of(capture->textures, is_whole)) throw InputError("it is damaged");
  } catch (const InputError& error) {
    throw InputError("cannot read {}: {}", file.string(), error.what());
  }
  return capture;
}

}  // namespace warpscope
