#include "analyzer/choose_gpu.hpp"

#include <algorithm>

namespace warpscope {

std::optional<gpu::Gpu> choose_gpu(EngineChoice choice, int ordinal) {
  if (choice == EngineChoice::cpu) return std::nullopt;
  const gpu::Survey& survey = gpu::survey();
  const auto found = std::ranges::find(survey.gpus, ordinal, &gpu::Gpu::ordinal);
  if (found != survey.gpus.end()) return *found;
  if (!survey.gpus.empty() && ordinal == 0) return survey.gpus.front();
  if (!survey.gpus.empty()) throw InputError("there is no GPU number {}; `warpscope devices` lists them", ordinal);
  if (choice == EngineChoice::gpu)
    throw InputError("the GPU engine cannot run: {}. {}", survey.problem, survey.next_step);
  return std::nullopt;
}

}  // namespace warpscope
