#include "analyzer/feedback.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace warpscope {
namespace {

Feedback::Contents results_of(const Launch& launch, const Feedback::Pairs& pairs, Engine& engine) {
  const auto find = [&](const std::string& name) {
    const auto found = std::ranges::find(launch.buffers, name, &Buffer::name);
    if (found == launch.buffers.end()) throw InputError("there is no buffer '{}' for the feedback", name);
    return found;
  };
  Feedback::Contents contents;
  for (const auto& [input, output] : pairs) {
    auto bytes = std::make_shared<Bytes>(find(input)->contents->size());
    if (find(output)->contents->size() != bytes->size())
      throw InputError("'{}' cannot be fed back into '{}': their sizes differ", output, input);
    engine.read(find(output) - launch.buffers.begin(), 0, *bytes);
    contents[input] = std::move(bytes);
  }
  return contents;
}

}  // namespace

const Feedback::Contents& Feedback::after(std::uint32_t launches, const Pairs& pairs, AnalysisRequest request,
                                          Analyzer& analyzer, const std::stop_token& stop) {
  const bool goes_on = module_ && launches >= launches_ && pairs == pairs_ && request.source == request_.source &&
                       request.launch == request_.launch && request.device == request_.device &&
                       std::ranges::all_of(module_->inputs, &FileStamp::is_current);
  if (!goes_on) {
    request.contents.clear();
    request.wait_for_machine_code = false;
    request.run = {.step_limit = request.run.step_limit};
    request_ = std::move(request);
    pairs_ = pairs;
    module_.reset();
    launches_ = 0;
  }
  for (; launches_ < launches && !pairs.empty(); ++launches_) {
    throw_if_cancelled(stop);
    const Analysis analysis = analyzer.analyze(request_, stop);
    request_.contents = results_of(analysis.launch, pairs, analyzer.engine());
    module_ = analysis.module;
  }
  return request_.contents;
}

}  // namespace warpscope
