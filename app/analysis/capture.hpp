#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "analysis/launch.hpp"

namespace warpscope {

/// One launch as a program made it, with the memory that it could reach just before. Pointers and handles are still
/// the program's own; analyzer/captured_launch.hpp relocates them.
struct Capture {
  /// An allocation, or a `__device__` or `__constant__` variable.
  struct Memory {
    /// Empty for an allocation.
    std::string symbol;
    std::uint64_t address = 0;
    std::shared_ptr<const Bytes> contents;
  };

  /// A texture or surface object.
  struct Texture {
    struct Form {
      std::uint64_t handle = 0;
      std::uint32_t is_surface = 0;
      /// An ElementType.
      std::uint32_t element = 0;
      std::uint32_t channels = 1;
      /// In texels. Layers count as depth.
      Dim3 size;
      /// As cudaTextureAddressMode: along x, and along y and z.
      std::uint32_t address_mode = 0;
      std::uint32_t address_mode_down = 0;
      std::uint32_t is_linear = 0;
      std::uint32_t is_normalized = 0;
    };
    Form form;
    /// With no gaps between rows.
    std::shared_ptr<const Bytes> texels;
  };

  std::string symbol;
  Dim3 grid;
  Dim3 block;
  std::uint32_t shared_bytes = 0;
  std::vector<Bytes> parameters;
  std::vector<Memory> memory;
  std::vector<Texture> textures;
  /// What could not be captured, a sentence each.
  std::vector<std::string> notes;

  /// Of memory and texels.
  std::uint64_t bytes() const;
};

inline constexpr const char* capture_extension = ".capture";

/// Both throw InputError.
void write_capture(const Capture& capture, const std::filesystem::path& file, bool wait_for_disk = true);
std::shared_ptr<const Capture> read_capture(const std::filesystem::path& file);

}  // namespace warpscope
