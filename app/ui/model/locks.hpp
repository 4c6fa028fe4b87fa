#pragma once

#include "ui/model/result.hpp"

/// Changes to a setup that need to know what it last ran as.
namespace warpscope::ui {

/// The variable that dynamic shared memory follows when a lesson gives no formula for it.
inline constexpr const char* shared_per_thread = "shared_per_thread";

bool grid_is_locked(const lessons::Setup& setup);
/// Locked, the grid is the data's size over the block's, rounded up. The data is the buffer on show, and where an
/// argument equals its size, that argument. Unlocked, the grid keeps its present size.
void lock_grid(lessons::Setup& setup, const Result& result, bool locked);
void lock_shared(lessons::Setup& setup, const Result& result, bool locked);

/// Starts from a launch exactly as a program made it.
void choose_launch(lessons::Setup& setup, std::shared_ptr<const Capture> capture);
/// Drops what only the old kernel had.
void choose_kernel(lessons::Setup& setup, const Signature& kernel);

}  // namespace warpscope::ui
