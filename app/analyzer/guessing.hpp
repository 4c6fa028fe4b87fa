#pragma once

#include <functional>

#include "analyzer/analyzer.hpp"
#include "analyzer/defaults.hpp"

namespace warpscope {

/// Leaves in `analysis` the run of the first guesses that cause no fault, or else of the likeliest. `run` launches
/// `analysis.stated`. A launch with no fault, or with nothing guessed, runs once.
void run_with_guesses(const Defaults& defaults, Analysis& analysis, const std::function<void()>& run);

/// Says so where a fault may come from nothing but our guesses; the engines do that for the sizes of buffers. A buffer
/// that had to grow could be hiding a real overrun, so that is said too.
void mention_guesses(const Defaults& defaults, Analysis& analysis);

}  // namespace warpscope
