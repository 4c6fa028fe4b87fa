#include "analyzer/choose_gpu.hpp"

#include <algorithm>

namespace warpscope {

std::optional<gpu::Gpu> choose_gpu(EngineChoice choice, int ordinal) {
  if (choice == EngineChoice::cpu) return std::nullopt;
  const gpu::Survey& survey = gpu::survey();
  // The survey has the user's choice first, and no GPU at all if that choice was wrong.
  const auto found = std::ranges::find(survey.gpus, ordinal, &gpu::Gpu::ordinal);
  if (!survey.gpus.empty()) return ordinal != 0 && found != survey.gpus.end() ? *found : survey.gpus.front();
  if (choice == EngineChoice::gpu || ordinal != 0)
    throw InputError("the GPU engine cannot run: {}. {}", survey.problem, survey.next_step);
  return std::nullopt;
}

}  // namespace warpscope
