#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "analyzer/analyzer.hpp"

namespace warpscope {

/// Launches a kernel again and again, as a simulation's host loop does. What launch number n sees depends only on the
/// request and n; the last state is kept, so that going on from it costs only the further launches.
class Feedback {
 public:
  /// For each buffer named first, the one whose result it gets for the next launch. The others start afresh.
  using Pairs = std::map<std::string, std::string>;
  using Contents = decltype(AnalysisRequest::contents);

  /// AnalysisRequest::contents for the launch that follows that many. Throws as Analyzer::analyze does.
  const Contents& after(std::uint32_t launches, const Pairs& pairs, AnalysisRequest request, Analyzer& analyzer,
                        const std::stop_token& stop = {});

 private:
  AnalysisRequest request_;
  Pairs pairs_;
  std::shared_ptr<const Module> module_;
  std::uint32_t launches_ = 0;
};

}  // namespace warpscope
