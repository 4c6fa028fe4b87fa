#pragma once

#include <string>

#include "timeline/explain.hpp"

namespace warpscope::cli {

std::string timeline_text(const timeline::Trace& trace, const timeline::Explanation& explanation);
std::string timeline_json(const timeline::Trace& trace, const timeline::Explanation& explanation);

}  // namespace warpscope::cli
