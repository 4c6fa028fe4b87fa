#pragma once

#include <optional>

#include "analysis/launch.hpp"
#include "ptx/types.hpp"

namespace warpscope {

/// As TextureHandle::format. Nothing for a type that a texture cannot hold.
constexpr std::optional<ptx::Type> texel_type(ElementType element) {
  switch (element) {
    case ElementType::u8: return ptx::Type::u8;
    case ElementType::i8: return ptx::Type::s8;
    case ElementType::u16: return ptx::Type::u16;
    case ElementType::i16: return ptx::Type::s16;
    case ElementType::u32: return ptx::Type::u32;
    case ElementType::i32: return ptx::Type::s32;
    case ElementType::f16: return ptx::Type::f16;
    case ElementType::f32: return ptx::Type::f32;
    default: return std::nullopt;
  }
}

}  // namespace warpscope
