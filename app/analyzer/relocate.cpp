#include "analyzer/relocate.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <set>

#include "compile/fields.hpp"
#include "compile/names.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {
namespace {

using Kind = Field::Kind;

constexpr std::uint32_t word_bytes = sizeof(std::uint64_t);

/// What stands for a word of unknown meaning: a `void*`.
const Field untyped{.kind = Kind::pointer, .bytes = word_bytes};

/// A word that may be a pointer or a handle.
struct Spot {
  std::uint64_t offset;
  const Field* field;
  std::string path;
};

bool is_wide_integer(ElementType type) { return type == ElementType::u64 || type == ElementType::i64; }

void add_spots(const Field& field, std::uint64_t offset, const std::string& path, std::vector<Spot>& spots) {
  if (field.kind == Kind::pointer) {
    spots.push_back({offset, &field, path});
  } else if (!field.members.empty()) {
    for (const Field& member : field.members)
      add_spots(member, offset + member.offset, path + '.' + member.name, spots);
  } else if (field.item && field.item->bytes > 0) {
    for (std::uint64_t i = 0; i < field.bytes / field.item->bytes; ++i)
      add_spots(*field.item, offset + i * field.item->bytes, fmt::format("{}[{}]", path, i), spots);
  } else if (field.is_mixed || is_wide_integer(field.element) || field.element == ElementType::u8) {
    for (std::uint64_t i = 0; offset % word_bytes == 0 && i < field.bytes / word_bytes; ++i)
      spots.push_back(
          {offset + i * word_bytes, &untyped, field.bytes > word_bytes ? fmt::format("{}[{}]", path, i) : path});
  }
}

std::vector<Spot> spots_of(const Field& field, std::uint64_t offset, const std::string& path) {
  std::vector<Spot> spots;
  add_spots(field, offset, path, spots);
  return spots;
}

std::uint64_t word_at(const Bytes& bytes, std::uint64_t offset) {
  std::uint64_t word = 0;
  if (offset + word_bytes <= bytes.size()) std::memcpy(&word, &bytes[offset], word_bytes);
  return word;
}

/// A GPU packs allocations tightly, so one's end is often the next one's start. Only a pointer's name tells which it
/// is.
bool sounds_like_end(std::string_view name) {
  return name == "end" || name == "last" || name.starts_with("end_") || name.ends_with("_end") ||
         name.ends_with("End") || name.ends_with("_last");
}

void check_parameters(const Capture& capture, const Signature& signature, const ptx::Kernel& kernel) {
  const std::vector<std::string> types = parse_symbol(capture.symbol).parameter_types;
  const auto size = [](const Bytes& bytes) { return bytes.size(); };
  if (types == parse_symbol(signature.symbol).parameter_types &&
      std::ranges::equal(capture.parameters, kernel.parameters, {}, size, &ptx::Parameter::bytes))
    return;
  throw InputError("the launch was captured for {}({}), and {} has other parameters; run the program again",
                   parse_symbol(capture.symbol).name, fmt::join(types, ", "), signature.name);
}

class Relocator {
 public:
  Relocator(const Capture& capture, const Module& module, const ptx::Kernel& kernel)
      : capture_(capture), module_(module), kernel_(kernel), pieces_(capture.memory.size()) {
    done_ = {.launch = {capture.grid, capture.block, capture.shared_bytes, Bytes(kernel.parameter_bytes)},
             .notes = capture.notes};
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      pieces_[i].memory = &capture.memory[i];
      by_address_[capture.memory[i].address] = &pieces_[i];
    }
  }

  Relocated run(const Signature& signature) && {
    Launch& launch = done_.launch;
    std::vector<std::pair<Bytes*, std::vector<Spot>>> roots;
    for (std::size_t i = 0; i < kernel_.parameters.size(); ++i) {
      const std::uint32_t offset = kernel_.parameters[i].offset;
      std::ranges::copy(capture_.parameters[i], launch.parameters.begin() + offset);
      roots.emplace_back(&launch.parameters, spots_of(signature.parameters[i], offset, signature.parameters[i].name));
    }
    place_variables();
    for (VariableValue& variable : launch.variables) {
      if (const Declaration* declared = module_.declaration(variable.symbol))
        roots.emplace_back(&variable.contents, spots_of(declared->field, 0, declared->field.name));
    }

    // A pointer to an allocation's start gives the best name.
    for (const auto& [bytes, spots] : roots) {
      for (const Spot& spot : spots) {
        const auto piece = by_address_.find(word_at(*bytes, spot.offset));
        if (piece != by_address_.end() && piece->second->base == 0 && !sounds_like_end(spot.field->name))
          add_buffer(*piece->second, 0, *spot.field, spot.path);
      }
    }
    for (const auto& [bytes, spots] : roots) {
      const Bytes original = *bytes;  // The members of a union share a word.
      for (const Spot& spot : spots) {
        if (const auto word = follow(word_at(original, spot.offset), *spot.field, [&] { return spot.path; }))
          std::memcpy(&(*bytes)[spot.offset], &*word, word_bytes);
      }
    }
    for (; !scans_.empty(); scans_.pop_front()) scan(scans_.front());
    std::ranges::for_each(launch.variables, [&](VariableValue& variable) { restore_code_pointers(variable); });
    return std::move(done_);
  }

 private:
  struct Piece {
    const Capture::Memory* memory = nullptr;
    /// Where its first byte is now; 0 until it is reached.
    std::uint64_t base = 0;
    /// Nothing for one of the kernel's own variables.
    std::optional<std::uint32_t> buffer;
    /// The buffer's contents, once they are not the capture's.
    std::shared_ptr<Bytes> copy;
  };

  /// An allocation still to be searched for pointers, as an array of `item` that starts at byte `first`.
  struct Scan {
    Piece* piece;
    const Field* item;
    std::uint64_t first;
  };

  void place_variables() {
    std::map<std::string, Piece*> by_name;
    for (Piece& piece : pieces_) by_name[demangle(piece.memory->symbol)] = &piece;
    for (std::uint32_t i = 0; i < kernel_.variables.size(); ++i) {
      const ptx::Variable& variable = kernel_.variables[i];
      const auto found = by_name.find(demangle(variable.name));
      if (found == by_name.end()) continue;
      Piece& piece = *found->second;
      if (piece.memory->contents->size() != variable.bytes) {
        done_.notes.push_back(
            fmt::format("{} has changed size since the capture, so it starts as declared.", found->first));
        continue;
      }
      piece.base = ptx::region_base(ptx::first_variable_region + i);
      done_.launch.variables.push_back({variable.name, *piece.memory->contents});
    }
  }

  /// The addresses of functions and string literals are not known to a program's host code.
  void restore_code_pointers(VariableValue& value) {
    const auto declared = std::ranges::find(module_.ptx.variables, value.symbol, &ptx::Variable::name);
    if (declared == module_.ptx.variables.end()) return;
    const Bytes& initial = std::ranges::find(kernel_.variables, value.symbol, &ptx::Variable::name)->initial;
    bool restored = false;
    for (const ptx::Relocation& relocation : declared->relocations) {
      const std::uint64_t word = word_at(value.contents, relocation.offset);
      if (relocation.bytes != word_bytes || word == 0 || made_.contains(ptx::region_of(word))) continue;
      std::memcpy(&value.contents[relocation.offset], &initial[relocation.offset], word_bytes);
      restored = true;
    }
    if (restored)
      done_.notes.push_back(
          fmt::format("The pointers to code in {} are the ones that it is declared with.", demangle(value.symbol)));
  }

  std::uint32_t append(Buffer buffer) {
    constexpr std::size_t max_buffers = ptx::region_count - ptx::first_buffer_region;
    constexpr std::size_t longest_name = 48;
    std::vector<Buffer>& buffers = done_.launch.buffers;
    if (buffers.size() == max_buffers)
      throw InputError("this launch reaches more than {} allocations, which is the limit", max_buffers);
    if (buffer.name.size() > longest_name) buffer.name = fmt::format("allocation_{}", buffers.size());
    buffers.push_back(std::move(buffer));
    return buffers.size() - 1;
  }

  /// `pointer`, which is called `name`, points `offset` bytes into the piece.
  void add_buffer(Piece& piece, std::uint64_t offset, const Field& pointer, std::string name) {
    // Registered host memory and variables may start anywhere, and sectors depend on where.
    constexpr std::uint64_t alignment = 256;
    const std::uint64_t lead = piece.memory->address % alignment;
    std::shared_ptr<const Bytes> contents = piece.memory->contents;
    if (lead > 0) {
      contents = piece.copy = std::make_shared<Bytes>(lead + contents->size());
      std::ranges::copy(*piece.memory->contents, piece.copy->begin() + lead);
    }
    offset += lead;
    const bool divides = contents->size() % size_of(pointer.element) == 0 && offset % size_of(pointer.element) == 0;
    const ElementType type = divides ? pointer.element : ElementType::u8;
    const std::uint64_t count = contents->size() / size_of(type);
    if (count == 0 || count > ~0U) throw InputError("{} has {} elements; a buffer holds 1 to {}", name, count, ~0U);
    if (offset > 0) name = fmt::format("({}-{})", name, offset / size_of(type));
    piece.buffer = append({std::move(name), type, {static_cast<std::uint32_t>(count)}, contents});
    piece.base = ptx::buffer_address(*piece.buffer) + lead;
  }

  std::optional<std::uint64_t> follow_handle(std::uint64_t handle, bool is_surface, const std::string& name) {
    const auto found = std::ranges::find_if(capture_.textures, [&](const Capture::Texture& texture) {
      return texture.form.handle == handle && (texture.form.is_surface != 0) == is_surface;
    });
    if (found == capture_.textures.end()) return 0;  // Left as it is, it might name another buffer.
    const auto [known, is_new] = handles_.try_emplace(&*found);
    if (!is_new) return known->second;
    const Capture::Texture::Form& form = found->form;
    const std::uint32_t number = append({name,
                                         static_cast<ElementType>(form.element),
                                         {form.size.x * form.channels, form.size.y, form.size.z},
                                         found->texels});
    const Buffer& buffer = done_.launch.buffers[number];
    constexpr std::array modes{"wrap", "clamp", "mirror", "border"};
    if (form.address_mode_down != form.address_mode)
      done_.settings[buffer.name + ".address_y"] = modes[form.address_mode_down];
    done_.settings.insert({{buffer.name + ".channels", std::to_string(form.channels)},
                           {buffer.name + ".filter", form.is_linear != 0 ? "linear" : "point"},
                           {buffer.name + ".address", modes[form.address_mode]},
                           {buffer.name + ".normalized", form.is_normalized != 0 ? "1" : "0"}});
    return known->second = texture_handle(buffer, number, done_.settings);
  }

  /// What a pointer's items are, if they may hold pointers.
  const Field* item_of(const Field& pointer) {
    if (pointer.item) return items_[pointer.type] = pointer.item.get();
    if (pointer.is_mixed && items_.contains(pointer.type)) return items_[pointer.type];  // The rest of a linked list.
    return pointer.is_mixed || is_wide_integer(pointer.element) || size_of(pointer.element) == 1 ? &untyped : nullptr;
  }

  /// The piece that holds the address, or would with `slack` more bytes.
  Piece* piece_at(std::uint64_t address, std::uint64_t slack) const {
    const auto after = by_address_.upper_bound(address);
    if (after == by_address_.begin()) return nullptr;
    const auto& [start, piece] = *std::prev(after);
    return address - start < piece->memory->contents->size() + slack ? piece : nullptr;
  }

  /// What the word becomes, if it changes.
  std::optional<std::uint64_t> follow(std::uint64_t word, const Field& field, const auto& name) {
    if (word == 0) return std::nullopt;
    if (const HandleKind kind = handle_kind(field); kind != HandleKind::none)
      return follow_handle(word, kind == HandleKind::surface, name());
    Piece* found = sounds_like_end(field.name) ? piece_at(word - 1, 0) : nullptr;
    if (found == nullptr) found = piece_at(word, 1);
    if (found == nullptr) return std::nullopt;
    Piece& piece = *found;
    const std::uint64_t offset = word - piece.memory->address;
    if (piece.base == 0) add_buffer(piece, offset, field, name());
    if (const Field* item = piece.buffer ? item_of(field) : nullptr; item != nullptr && item->bytes > 0) {
      const std::uint64_t first = (item == &untyped ? -piece.memory->address : offset) % item->bytes;
      if (scanned_.emplace(&piece, item->type, first).second) scans_.push_back({&piece, item, first});
    }
    made_.insert(ptx::region_of(piece.base));
    return piece.base + offset;
  }

  void scan(const Scan& job) {
    Piece& piece = *job.piece;
    const Bytes& bytes = *piece.memory->contents;
    const std::string name = done_.launch.buffers[*piece.buffer].name;
    const std::vector<Spot> spots = spots_of(*job.item, 0, "");
    for (std::uint64_t at = job.first, i = 0; at < bytes.size() && !spots.empty(); at += job.item->bytes, ++i) {
      for (const Spot& spot : spots) {
        const auto word = follow(word_at(bytes, at + spot.offset), *spot.field, [&] {
          return bytes.size() == job.item->bytes && spot.path.starts_with('.')
                     ? fmt::format("{}->{}", name, spot.path.substr(1))
                     : fmt::format("{}[{}]{}", name, i, spot.path);
        });
        if (!word) continue;
        if (!piece.copy) done_.launch.buffers[*piece.buffer].contents = piece.copy = std::make_shared<Bytes>(bytes);
        std::memcpy(&(*piece.copy)[piece.copy->size() - bytes.size() + at + spot.offset], &*word, word_bytes);
      }
    }
  }

  const Capture& capture_;
  const Module& module_;
  const ptx::Kernel& kernel_;
  Relocated done_;
  std::vector<Piece> pieces_;
  std::map<std::uint64_t, Piece*> by_address_;
  std::map<const Capture::Texture*, std::uint64_t> handles_;
  std::map<std::string, const Field*> items_;
  std::deque<Scan> scans_;
  std::set<std::tuple<const Piece*, std::string_view, std::uint64_t>> scanned_;
  /// The regions that relocated pointers lead to.
  std::set<std::uint64_t> made_;
};

}  // namespace

Relocated relocate(const Capture& capture, const Module& module, const Signature& signature,
                   const ptx::Kernel& kernel) {
  check_parameters(capture, signature, kernel);
  return Relocator(capture, module, kernel).run(signature);
}

}  // namespace warpscope
