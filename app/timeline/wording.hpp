#pragma once

#include "timeline/explain.hpp"

namespace warpscope::timeline {

/// Fills in the summary, the notes, and each cause's finding and fix.
void put_into_words(const Trace& trace, Explanation& explanation);

/// What follows "waited": "for a copy engine".
std::string_view describe_wait(Reason reason);

}  // namespace warpscope::timeline
