#include "render/picture.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "render/gl_checks.hpp"

namespace warpscope::render {
namespace {

/// One pixel of summary.glsl's output.
struct ChunkSummary {
  float lowest;
  float highest;
  std::uint16_t untouched;
  std::uint16_t touched_again;
  std::uint32_t misfits : 3;
  std::uint32_t most_touches : 29;

  /// The shader gives no such answer: an element is touched or untouched, and with none `lowest` is huge.
  bool is_blank() const { return untouched == 0 && most_touches == 0 && lowest == 0; }
};

}  // namespace

PlaneShader::PlaneShader(std::string_view fragment_file)
    : program_(load_program({"cover.vert"}, {"planes.glsl", fragment_file})) {}

void PlaneShader::use(const PlaneSet& planes, const Layout& layout) const {
  glUseProgram(program_.get());
  planes.bind();
  glUniform1i(uniform("values"), 0);
  glUniform1i(uniform("writers"), 1);
  glUniform1i(uniform("touches"), 2);
  glUniform1i(uniform("element_type"), static_cast<GLint>(layout.type));
  glUniform1ui(uniform("elements"), static_cast<GLuint>(planes.drawable_elements()));
  glUniform1ui(uniform("columns"), layout.columns);
  for (const auto& [name, size] : {std::pair{"shape", layout.shape}, {"grid", layout.grid}, {"block", layout.block}}) {
    glUniform3ui(uniform(name), size.x, size.y, size.z);
  }
}

void PlaneShader::cover_target() const {
  glBindVertexArray(no_vertices_.get());
  glDrawArrays(GL_TRIANGLES, 0, 3);
}

Summarizer::Summarizer(bool computes)
    : computes_(computes),
      shader_(computes ? load_compute_program({"planes.glsl", "summary.glsl", "summary.comp"})
                       : load_program({"cover.vert"}, {"planes.glsl", "summary.glsl", "summary.frag"})) {}

Summary Summarizer::summarize(const PlaneSet& planes, const Layout& layout) {
  const Summary summary = reduce(planes, layout, true);
  return summary.untouched == summary.elements ? reduce(planes, layout, false) : summary;
}

Summary Summarizer::reduce(const PlaneSet& planes, const Layout& layout, bool touched_only) {
  const std::uint64_t elements = planes.drawable_elements();
  // An odd length spreads the sampled elements over the columns.
  const std::uint64_t chunk = std::max<std::uint64_t>(elements / (side * side) + 1, elements > 100'000 ? 64 : 8) | 1;
  const int rows = std::max(1, static_cast<int>((elements + chunk * side - 1) / (chunk * side)));

  const RenderTarget::Binding binding(target_);
  glViewport(0, 0, side, rows);
  shader_.use(planes, layout);
  glUniform1ui(shader_.uniform("chunk"), static_cast<GLuint>(chunk));
  glUniform1ui(shader_.uniform("side"), side);
  glUniform1i(shader_.uniform("touched_only"), touched_only ? 1 : 0);
  if (computes_) {
    constexpr int group = 64;  // As in summary.comp.
    glBindImageTexture(0, target_.texture(), 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_RGBA32UI);
    glDispatchCompute(side / group, rows, 1);
    glMemoryBarrier(GL_FRAMEBUFFER_BARRIER_BIT);
  } else {
    shader_.cover_target();
  }
  std::vector<ChunkSummary> chunks(static_cast<std::size_t>(side) * rows);
  finish_drawing();
  glReadPixels(0, 0, side, rows, GL_RGBA_INTEGER, GL_UNSIGNED_INT, chunks.data());
  planes.check();
  if (std::ranges::any_of(chunks, &ChunkSummary::is_blank)) throw_lost_context();

  Summary summary{.elements = elements / layout.shape.x * layout.columns +
                              std::min<std::uint64_t>(elements % layout.shape.x, layout.columns),
                  .lowest = std::numeric_limits<float>::max(),
                  .highest = std::numeric_limits<float>::lowest()};
  unsigned misfits = 0;
  for (const ChunkSummary& part : chunks) {
    summary.lowest = std::min(summary.lowest, part.lowest);
    summary.highest = std::max(summary.highest, part.highest);
    summary.untouched += part.untouched;
    summary.touched_again += part.touched_again;
    summary.most_touches = std::max<std::uint32_t>(summary.most_touches, part.most_touches);
    misfits |= part.misfits;
  }
  if (summary.lowest > summary.highest) summary.lowest = summary.highest = 0;
  // The bits are in the order of Placement. One written element fits any pattern.
  if (misfits != 7 && summary.elements - summary.untouched > 1) {
    summary.placement = static_cast<Placement>(1 + std::countr_one(misfits));
  }
  return summary;
}

}  // namespace warpscope::render
