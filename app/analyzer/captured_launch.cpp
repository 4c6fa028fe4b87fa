#include "analyzer/captured_launch.hpp"

#include <fmt/ranges.h>
#include <magic_enum/magic_enum.hpp>

#include <algorithm>

#include "analysis/values.hpp"
#include "base/bytes.hpp"
#include "base/symbols.hpp"
#include "compile/fields.hpp"
#include "ptx/address_space.hpp"

namespace warpscope {
namespace {

using Kind = Field::Kind;

std::string number_text(ElementType type, std::span<const std::byte> bytes) {
  if (type == ElementType::u64) return fmt::to_string(value_at(bytes));
  if (type == ElementType::i64) return fmt::to_string(value_at<std::int64_t>(bytes));
  const double value = element_as_double(type, bytes);
  return is_real(type) && type != ElementType::f64 ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value);
}

std::string pointer_text(const Slot& slot, std::uint64_t address, const Launch& launch) {
  if (address == 0) return "null";
  if (handle_kind(*slot.field) != HandleKind::none) return "captured";
  const std::uint64_t region = ptx::region_of(address);
  if (region == 0 || region >= ptx::region_count) return fmt::format("{:#x}, not device memory", address);
  if (region - ptx::first_buffer_region >= launch.buffers.size()) return "captured";
  const Buffer& buffer = launch.buffers[region - ptx::first_buffer_region];
  return buffer.name == slot.name ? fmt::format("captured {}[{}]", magic_enum::enum_name(buffer.type), buffer.shape.x)
                                  : "captured, in " + buffer.name;
}

}  // namespace

CapturedLaunch::CapturedLaunch(std::shared_ptr<const Capture> capture, std::shared_ptr<const Module> module,
                               const Signature& signature, const ptx::Kernel& kernel)
    : capture_(std::move(capture)),
      module_(std::move(module)),
      relocated_(relocate(*capture_, *module_, signature, kernel)) {
  Launch& launch = relocated_.launch;
  for (const Slot& slot : slots_of(*module_, signature, kernel)) {
    const Field& field = *slot.field;
    if (field.kind == Kind::aggregate || field.bytes < size_of(field.element)) continue;
    if (slot.variable != nullptr &&
        std::ranges::count(launch.variables, slot.variable->name, &VariableValue::symbol) == 0)
      continue;
    const std::span<const std::byte> bytes = bytes_of(slot, launch);
    values_[slot.name] = field.kind == Kind::array     ? "captured"
                         : field.kind == Kind::pointer ? pointer_text(slot, value_at(bytes), launch)
                                                       : number_text(field.element, bytes);
    if (handle_kind(field) != HandleKind::texture) continue;
    for (const auto& setting : relocated_.settings)
      if (is_texture_setting(setting.first, slot.name)) values_.insert(setting);
  }
}

LaunchRequest CapturedLaunch::complete(LaunchRequest request) const {
  request.grid = request.grid.value_or(capture_->grid);
  request.block = request.block.value_or(capture_->block);
  request.shared_bytes = request.shared_bytes.value_or(capture_->shared_bytes);
  request.arguments.insert(values_.begin(), values_.end());
  return request;
}

Launch CapturedLaunch::bind(Binder& binder, const std::vector<Slot>& slots, const ptx::Kernel& kernel,
                            LaunchRequest stated) const {
  Launch launch = relocated_.launch;
  for (const Slot& slot : slots) {
    const auto captured = values_.find(slot.name);
    if (captured == values_.end() || stated.arguments[slot.name] != captured->second) continue;
    stated.arguments.erase(slot.name);
    const auto buffer = std::ranges::find(launch.buffers, slot.name, &Buffer::name);
    if (handle_kind(*slot.field) != HandleKind::texture || buffer == launch.buffers.end()) continue;
    // Its settings may have changed.
    put_word(bytes_of(slot, launch), 0, texture_handle(*buffer, buffer - launch.buffers.begin(), stated.arguments));
  }
  return binder.bind(slots, kernel, stated, std::move(launch));
}

std::string kernel_name(const Capture& capture) {
  const SymbolName parts = parse_symbol(capture.symbol);
  // Parameters tell overloads apart; an instance must stay one that can be made again with other arguments.
  if (parts.parameter_types.empty() || parts.name.ends_with('>')) return parts.name;
  return fmt::format("{}({})", parts.name, fmt::join(parts.parameter_types, ", "));
}

}  // namespace warpscope
