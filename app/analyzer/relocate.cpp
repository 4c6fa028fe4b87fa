#include "analyzer/relocate.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <utility>

#include "analyzer/spots.hpp"
#include "base/bytes.hpp"
#include "base/symbols.hpp"
#include "compile/fields.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {
namespace {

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
    std::vector<Root> roots;
    for (std::size_t i = 0; i < kernel_.parameters.size(); ++i) {
      const std::uint32_t offset = kernel_.parameters[i].offset;
      std::ranges::copy(capture_.parameters[i], launch.parameters.begin() + offset);
      roots.push_back({launch.parameters, signature.parameters[i], offset});
    }
    place_variables();
    for (VariableValue& variable : launch.variables) {
      if (const Declaration* declared = module_.declaration(variable.symbol))
        roots.push_back({variable.contents, declared->field, 0});
    }

    // A pointer to an allocation's start gives the best name.
    for (const Root& root : roots) {
      for_each_spot(root.field, root.offset, [&](const Spot& spot) {
        const auto piece = by_address_.find(value_at(root.bytes, spot.offset));
        if (piece != by_address_.end() && piece->first != 0 && piece->second->base == 0 &&
            !sounds_like_end(spot.field.name))
          add_buffer(*piece->second, 0, spot.field, root.field.name + spot.path());
      });
    }
    for (const Root& root : roots) {
      const Bytes original = root.bytes;  // The members of a union share a word.
      for_each_spot(root.field, root.offset, [&](const Spot& spot) {
        const auto name = [&] { return root.field.name + spot.path(); };
        if (const auto word = follow(value_at(original, spot.offset), spot.field, name))
          put_word(root.bytes, spot.offset, *word);
      });
    }
    for (; !scans_.empty(); scans_.pop_front()) scan(scans_.front());
    std::ranges::for_each(launch.variables, [&](VariableValue& variable) { restore_code_pointers(variable); });
    return std::move(done_);
  }

 private:
  /// A parameter or variable.
  struct Root {
    Bytes& bytes;
    const Field& field;
    std::uint32_t offset;
  };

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
    for (Piece& piece : pieces_) by_name[source_name(piece.memory->symbol)] = &piece;
    for (std::uint32_t i = 0; i < kernel_.variables.size(); ++i) {
      const ptx::Variable& variable = kernel_.variables[i];
      const auto found = by_name.find(source_name(variable.name));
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
      const std::uint64_t word = value_at(value.contents, relocation.offset);
      if (relocation.bytes != sizeof word || word == 0 || made_.contains(ptx::region_of(word))) continue;
      put_word(value.contents, relocation.offset, value_at(initial, relocation.offset));
      restored = true;
    }
    if (restored)
      done_.notes.push_back(
          fmt::format("The pointers to code in {} are the ones that it is declared with.", source_name(value.symbol)));
  }

  std::uint32_t append(Buffer buffer) {
    constexpr std::size_t longest_name = 48;
    std::vector<Buffer>& buffers = done_.launch.buffers;
    if (buffers.size() == ptx::max_buffers)
      throw InputError("this launch reaches more than {} allocations, which is the limit", ptx::max_buffers);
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
    return pointer.is_mixed || may_hide_pointers(pointer.element) ? &untyped_pointer() : nullptr;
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
      const std::uint64_t first = (item == &untyped_pointer() ? -piece.memory->address : offset) % item->bytes;
      if (scanned_.emplace(&piece, item->type, first).second) scans_.push_back({&piece, item, first});
    }
    done_.is_tangled |= !piece.buffer;
    made_.insert(ptx::region_of(piece.base));
    return piece.base + offset;
  }

  void scan(const Scan& job) {
    Piece& piece = *job.piece;
    const Bytes& bytes = *piece.memory->contents;
    const std::string name = done_.launch.buffers[*piece.buffer].name;
    bool has_spots = true;
    for (std::uint64_t at = job.first, i = 0; at < bytes.size() && std::exchange(has_spots, false);
         at += job.item->bytes, ++i) {
      const auto visit = [&](const Spot& spot) {
        has_spots = true;
        const auto word = follow(value_at(bytes, at + spot.offset), spot.field, [&] {
          const std::string path = spot.path();
          return bytes.size() == job.item->bytes && path.starts_with('.') ? fmt::format("{}->{}", name, path.substr(1))
                                                                          : fmt::format("{}[{}]{}", name, i, path);
        });
        if (!word) return;
        if (!piece.copy) done_.launch.buffers[*piece.buffer].contents = piece.copy = std::make_shared<Bytes>(bytes);
        put_word(*piece.copy, piece.copy->size() - bytes.size() + at + spot.offset, *word);
        done_.is_tangled = true;
      };
      for_each_spot(*job.item, 0, std::ref(visit));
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
