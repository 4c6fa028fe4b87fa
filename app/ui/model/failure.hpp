#pragma once

#include <functional>
#include <optional>

#include "ui/model/worker.hpp"

namespace warpscope::ui {

/// Does a worker's job, and turns whatever it throws into words for the user. Being cancelled is no failure.
std::optional<Failure> failure_of(const std::function<void()>& job);

}  // namespace warpscope::ui
