#include "analyzer/defaults.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "analysis/values.hpp"
#include "analyzer/roles.hpp"
#include "compile/fields.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {
namespace {

using Kind = Field::Kind;

/// The extent of the data in one, two and three dimensions where nothing says otherwise.
constexpr std::array<Dim3, 3> usual_extents{{{16384}, {128, 128}, {32, 32, 16}}};
constexpr std::uint64_t max_guessed_bytes = std::uint64_t{256} << 20;
constexpr std::uint64_t max_guessed_size = std::uint64_t{1} << 26;

/// A single byte is a letter or a choice.
bool may_be_size(const Field& field) {
  return field.bytes > 1 && (field.kind == Kind::integer || field.kind == Kind::unsigned_integer);
}
bool is_extent(Role role) { return role <= Role::depth; }
std::uint32_t narrow(std::uint64_t size) {
  return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(size, 1, max_guessed_size));
}
std::uint32_t blocks_to_cover(std::uint64_t size, std::uint64_t block) { return narrow((size + block - 1) / block); }

ArrayValue buffer_for(const Slot& slot, std::uint64_t items) {
  const Field& field = *slot.field;
  const ElementType type = field.item_bytes == 0 ? ElementType::f32 : field.element;
  const std::uint64_t bytes = std::min(items * std::max(field.item_bytes, size_of(type)), max_guessed_bytes);
  const bool is_output = !field.type.starts_with("const") && sounds_like_output(slot.name);
  // Counting numbers are valid indices, and sorted.
  const Fill input = is_real(type) || size_of(type) == 1 ? Fill::random : Fill::iota;
  return {type, {static_cast<std::uint32_t>(bytes / size_of(type))}, is_output || field.is_mixed ? Fill::zeros : input};
}

}  // namespace

Defaults::Defaults(const Module& module, const ptx::Kernel& kernel, const std::vector<Slot>& slots,
                   const DeviceLimits& device, const LaunchRequest& request, Binder& binder)
    : module_(module),
      kernel_(kernel),
      slots_(slots),
      device_(device),
      request_(request),
      ranks_(ranks_of(module, kernel)) {
  const auto extents = std::ranges::count_if(slots, [](const Slot& slot) {
    return slot.variable == nullptr && may_be_size(*slot.field) && is_extent(role_of(slot.name));
  });
  rank_ = std::max({ranks_.block, ranks_.grid, extents > 1 ? 2U : 1U});

  std::uint32_t size = 0;
  std::optional<Dim3> smallest;
  for (const Slot& slot : slots) {
    const auto argument = request.arguments.find(slot.name);
    if (argument == request.arguments.end()) continue;
    const std::string& value = argument->second;
    if (const auto number = parse_integer(value); number && *number > 0 && may_be_size(*slot.field)) {
      const Role role = role_of(slot.name);
      std::uint32_t& axis = role == Role::size || rank_ == 1 ? size
                            : role == Role::width            ? given_.x
                            : role == Role::height           ? given_.y
                                                             : given_.z;
      if (is_extent(role)) axis = std::max(axis, static_cast<std::uint32_t>(std::min<std::int64_t>(*number, ~0U)));
    } else if (slot.field->kind == Kind::pointer && !is_null_pointer(value)) {
      try {
        const Buffer buffer = value.starts_with('@')
                                  ? binder.array(slot.name, value)
                                  : Buffer{.type = parse_array(value).type, .shape = parse_array(value).shape};
        Dim3 shape = buffer.shape;
        if (slot.field->item_bytes > size_of(buffer.type))
          shape.x = narrow(std::uint64_t{shape.x} * size_of(buffer.type) / slot.field->item_bytes);
        // A reduction's output says nothing about the size of the data.
        if (!smallest || (shape.count() < smallest->count() && !sounds_like_output(slot.name))) smallest = shape;
      } catch (const InputError&) {
        continue;  // Binding reports it, with the argument's name.
      }
    }
  }
  Dim3 rest{size, size, 0};
  if (size == 0 && smallest && rank_ == 1) {
    rest.x = static_cast<std::uint32_t>(std::min<std::uint64_t>(smallest->count(), ~0U));
  } else if (size == 0 && smallest && smallest->y > 1) {
    rest = *smallest;
  } else if (size == 0 && smallest) {
    const double side = std::pow(static_cast<double>(smallest->x), 1.0 / rank_) + 1e-6;
    rest.x = narrow(given_.y != 0 ? smallest->x / given_.y : static_cast<std::uint64_t>(side));
    rest.y = narrow(given_.x != 0 && rank_ == 2 ? smallest->x / given_.x : static_cast<std::uint64_t>(side));
    rest.z = narrow(static_cast<std::uint64_t>(side));
  }
  for (const auto axis : {&Dim3::x, &Dim3::y, &Dim3::z})
    if (given_.*axis == 0) given_.*axis = rest.*axis;
  choose_blocks();

  const ptx::Function& entry = *std::ranges::find(module.ptx.functions, kernel.symbol, &ptx::Function::name);
  for (const Slot& slot : slots)
    if (handle_kind(*slot.field) != HandleKind::none)
      textures_.merge(texture_defaults(slot.name, *slot.field, entry, request.arguments));
}

Defaults::Ranks Defaults::ranks_of(const Module& module, const ptx::Kernel& kernel) {
  Ranks ranks;
  const bool is_inlined = module.optimised_ptx_text == nullptr;
  for (const ptx::Function& function : module.ptx.functions) {
    if (function.name != kernel.symbol && (function.is_kernel || is_inlined)) continue;
    for (const ptx::Instruction& instruction : function.code) {
      if (instruction.operands.size() != 2 || instruction.operands[1].kind != ptx::Operand::Kind::special) continue;
      using enum ptx::Special;
      const auto special = static_cast<ptx::Special>(instruction.operands[1].id);
      ranks.knows_its_block |= special == ctaid_x || special == ctaid_y || special == ctaid_z;
      // Cooperative groups read all three to number a thread, whatever the shape.
      const auto source =
          instruction.inlined.empty() ? module.sources.end() : module.sources.find(instruction.inlined.front().file);
      if (source != module.sources.end() && source->second.text.empty()) continue;
      ranks.block = std::max(ranks.block, special == tid_z ? 3U : special == tid_y ? 2U : 1U);
      ranks.grid = std::max(ranks.grid, special == ctaid_z ? 3U : special == ctaid_y ? 2U : 1U);
    }
  }
  return ranks;
}

void Defaults::choose_blocks() {
  std::vector<Dim3> choices;
  if (!ranks_.knows_its_block && ranks_.block == rank_ && rank_ < 3 && given_.x != 0)
    choices.push_back({given_.x, rank_ == 2 ? std::max(given_.y, 1U) : 1});
  if (ranks_.block == 1 && kernel_.max_threads != 0) choices.push_back({kernel_.max_threads});
  // A shared array is often one element for each thread, perhaps with padding or a halo.
  for (const ptx::SharedArray& array : kernel_.shared_arrays) {
    const Declaration* declared = module_.declaration(array.symbol);
    if (declared == nullptr || declared->field.dimensions.size() != ranks_.block) continue;
    const std::vector<std::uint32_t>& sizes = declared->field.dimensions;
    if (ranks_.block == 1 && sizes[0] >= 64 && ranks_.grid == 1) choices.push_back({std::bit_floor(sizes[0])});
    if (ranks_.block != 2) continue;
    choices.push_back({std::bit_floor(sizes[1]), std::bit_floor(sizes[0])});
    if (!tile_) tile_ = choices.back();
  }
  if (ranks_.block == 1) choices.insert(choices.end(), {{256}, {128}, {64}, {32}, {512}, {1024}});
  if (ranks_.block == 2) choices.insert(choices.end(), {{16, 16}, {32, 8}, {32, 32}, {8, 8}, {16, 4}, {32, 16}});
  if (ranks_.block == 3) choices.insert(choices.end(), {{8, 8, 4}, {8, 8, 8}, {8, 4, 2}, {4, 4, 4}});
  const std::uint32_t most = kernel_.max_threads != 0 ? kernel_.max_threads : device_.max_threads_per_block;
  for (const Dim3& choice : choices)
    if (choice.count() <= most && std::ranges::count(blocks_, choice) == 0) blocks_.push_back(choice);
  if (blocks_.empty()) blocks_.push_back({most});
  if (const auto& size = kernel_.required_block) blocks_ = {{(*size)[0], (*size)[1], (*size)[2]}};
  if (request_.block) blocks_ = {*request_.block};
}

Dim3 Defaults::data_extent(const Dim3& block) const {
  Dim3 extent = usual_extents[rank_ - 1];
  if (const auto grid = ranks_.knows_its_block ? request_.grid : Dim3{}) {
    const auto threads = [&](auto axis) { return narrow(std::uint64_t{*grid.*axis} * (block.*axis)); };
    const std::uint32_t all = narrow(std::uint64_t{narrow(grid->count())} * block.count());
    const std::uint32_t side = std::bit_floor(narrow(static_cast<std::uint64_t>(std::sqrt(all))));
    extent = rank_ == 1                                 ? Dim3{all}
             : std::max(ranks_.block, ranks_.grid) == 1 ? Dim3{side, side}
                                                        : Dim3{threads(&Dim3::x), threads(&Dim3::y), threads(&Dim3::z)};
  }
  if (given_.x != 0) extent.x = given_.x;
  if (given_.y != 0 && rank_ > 1) extent.y = given_.y;
  if (given_.z != 0 && rank_ > 2) extent.z = given_.z;
  return extent;
}

bool Defaults::is_open(const Slot& slot) const {
  const Kind kind = slot.field->kind;
  if (kind == Kind::aggregate || kind == Kind::array || handle_kind(*slot.field) != HandleKind::none) return false;
  // A variable keeps what it starts with, unless that is a null pointer.
  if (slot.variable != nullptr && (kind != Kind::pointer || !slot.variable->initial.empty())) return false;
  for (std::size_t end = slot.name.size(); end != std::string::npos; end = slot.name.find_last_of(".[", end - 1))
    if (request_.arguments.contains(slot.name.substr(0, end))) return false;
  return true;
}

std::string Defaults::scalar_for(const Slot& slot, const Dim3& extent) const {
  const Field& field = *slot.field;
  if (field.kind == Kind::real) return "1";
  if (field.kind == Kind::boolean || field.bytes <= 1) return "0";
  const std::uint64_t value = [&]() -> std::uint64_t {
    switch (role_of(slot.name)) {
      case Role::size: return rank_ == 1 ? extent.x : std::min(extent.x, extent.y);
      case Role::width: return extent.x;
      case Role::height: return rank_ == 1 ? extent.x : extent.y;
      case Role::depth: return rank_ == 1 ? 4 : rank_ == 2 ? extent.x : extent.z;
      // cudaMallocPitch gives a size_t, in bytes.
      case Role::pitch: return std::uint64_t{rank_ == 1 ? 128 : extent.x} * (field.bytes == 8 ? 4 : 1);
      case Role::stride: return 1;
      case Role::offset: return 0;
      case Role::few: break;
    }
    return 4;
  }();
  return std::to_string(std::min(value, std::uint64_t{1} << (8 * std::min(field.bytes, 8U) - 2)));
}

std::uint32_t Defaults::shared_bytes_for(const Dim3& block) const {
  std::uint64_t bytes = 0;
  for (const ptx::SharedArray& array : kernel_.shared_arrays) {
    const Declaration* declared = module_.declaration(array.symbol);
    if (array.is_dynamic)
      bytes = std::max(bytes, block.count() * std::max(declared != nullptr ? declared->field.item_bytes : 0, 4U));
  }
  const std::uint32_t room =
      device_.max_shared_bytes_per_block - std::min(device_.max_shared_bytes_per_block, kernel_.static_shared_bytes);
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(bytes, room));
}

LaunchRequest Defaults::complete(const Dim3& block) const {
  LaunchRequest stated = request_;
  stated.block = block;
  stated.arguments.insert(textures_.begin(), textures_.end());
  if (!stated.shared_bytes) stated.shared_bytes = shared_bytes_for(block);
  const Dim3 extent = data_extent(block);
  const std::uint64_t items = std::uint64_t{narrow(std::uint64_t{extent.x} * extent.y)} * extent.z;

  if (!stated.grid && (block.count() == 0 || !ranks_.knows_its_block)) stated.grid = Dim3{};
  if (!stated.grid && ranks_.grid == 1)
    stated.grid = Dim3{blocks_to_cover(rank_ == 1 ? extent.x : items, block.count())};
  if (!stated.grid) {
    // A flat block in a grid of rows and columns works on a tile of a size that we cannot see.
    Dim3 tile = ranks_.block == 1 ? Dim3{32, 32} : block;
    if (tile_ && tile_->x == block.x && tile_->y == block.x) tile = *tile_;
    stated.grid =
        Dim3{blocks_to_cover(extent.x, tile.x), std::min(blocks_to_cover(extent.y, tile.y), device_.max_grid.y),
             ranks_.grid == 3 ? std::min(blocks_to_cover(extent.z, tile.z), device_.max_grid.z) : 1};
  }
  for (const Slot& slot : slots_)
    if (is_open(slot))
      stated.arguments[slot.name] =
          slot.field->kind == Kind::pointer ? to_string(buffer_for(slot, items)) : scalar_for(slot, extent);
  return stated;
}

std::vector<std::string> Defaults::defaulted() const {
  std::vector<std::string> names;
  if (!request_.grid) names.emplace_back("grid");
  if (!request_.block) names.emplace_back("block");
  if (!request_.shared_bytes && shared_bytes_for({}) != 0) names.emplace_back("shared");
  for (const Slot& slot : slots_)
    if (is_open(slot)) names.push_back(slot.name);
  for (const auto& [name, value] : textures_) names.push_back(name);
  return names;
}

bool Defaults::grow(LaunchRequest& stated, const Launch& launch, const Profile& profile) const {
  const auto doubled_past = [](std::uint64_t size, std::uint64_t offset) {
    while (size <= offset) size *= 2;
    return size;
  };
  const LaunchRequest before = stated;
  for (const Finding& finding : profile.findings) {
    if (finding.kind != FindingKind::out_of_bounds) continue;
    if (finding.space == ptx::Space::shared) {
      const auto address = static_cast<std::uint32_t>(finding.address);
      const std::uint32_t array = ptx::shared_array_of(address);
      if (request_.shared_bytes || array >= kernel_.shared_arrays.size() || !kernel_.shared_arrays[array].is_dynamic)
        continue;
      const std::uint64_t offset = ptx::shared_offset_of(address) - kernel_.shared_arrays[array].offset;
      const std::uint64_t room = shared_bytes_for({~0U});
      const std::uint64_t size = std::max(launch.dynamic_shared_bytes, 1U);
      if (offset < room)
        stated.shared_bytes =
            std::max<std::uint64_t>(*stated.shared_bytes, std::min(doubled_past(size, std::max(offset, size)), room));
      continue;
    }
    const std::uint64_t number = ptx::region_of(finding.address) - ptx::first_buffer_region;
    if (number >= launch.buffers.size() || !launch.buffers[number].size_is_guessed) continue;
    const Buffer& buffer = launch.buffers[number];
    const std::uint64_t offset = finding.address - ptx::buffer_address(static_cast<std::uint32_t>(number));
    if (offset >= max_guessed_bytes || textures_.contains(buffer.name)) continue;
    ArrayValue value = parse_array(stated.arguments[buffer.name]);
    const std::uint64_t bytes = doubled_past(value.bytes(), std::max<std::uint64_t>(offset, buffer.contents->size()));
    value.shape = {static_cast<std::uint32_t>(std::min(bytes, max_guessed_bytes) / size_of(value.type))};
    stated.arguments[buffer.name] = to_string(value);
  }
  return stated != before;
}

}  // namespace warpscope
