#pragma once

#include <functional>
#include <string>

#include "ui/views/scene.hpp"

namespace warpscope::ui {

/// "tile[32][33]"
std::string declared_shape(const ArrayInfo& array);

/// Draws a shared array in its declared shape (a flat one in rows of 32 words), and rings the items that the step in
/// focus touches. Of a large array it shows the part around those. The functions get an offset in shared memory.
void draw_shared_array(const Scene& scene, const ArrayInfo& array, Rect area,
                       const std::function<ImU32(std::uint32_t)>& color_of,
                       const std::function<std::string(std::uint32_t)>& describe);

}  // namespace warpscope::ui
