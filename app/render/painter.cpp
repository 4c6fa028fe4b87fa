#include "render/painter.hpp"

#include <cmath>
#include <span>

#include "render/gl_checks.hpp"

namespace warpscope::render {
namespace {

void set_colors(GLint uniform, std::span<const std::uint32_t> colors) {
  std::vector<float> channels;
  for (const std::uint32_t color : colors) {
    for (const int shift : {0, 8, 16}) channels.push_back(static_cast<float>((color >> shift) & 0xFF) / 255);
  }
  glUniform3fv(uniform, static_cast<GLsizei>(colors.size()), channels.data());
}

}  // namespace

GLuint Painter::paint(const std::shared_ptr<const Picture>& picture, const PaintOptions& options,
                      const std::function<std::vector<float>()>& heat) {
  if (has_painted(picture, options)) return target_->texture();
  const bool same_picture = std::exchange(painted_, {}).lock() == picture;
  if (!target_ || target_->size() != options.size) target_.emplace(options.size);

  glActiveTexture(GL_TEXTURE3);
  glBindTexture(GL_TEXTURE_BUFFER, heat_texture_.get());
  if (options.shade >= Shade::heat_ramp && (!same_picture || options.heat_key != options_.heat_key)) {
    std::vector<float> bins = heat();
    bins.push_back(0);  // Never empty.
    glBindBuffer(GL_TEXTURE_BUFFER, heat_buffer_.get());
    glBufferData(GL_TEXTURE_BUFFER, static_cast<GLsizeiptr>(bins.size() * sizeof(float)), bins.data(), GL_STREAM_DRAW);
    glTexBuffer(GL_TEXTURE_BUFFER, GL_R32F, heat_buffer_.get());
  }

  const RenderTarget::Binding binding(*target_);
  shader_.use(*picture->planes, picture->layout);
  const auto at = [&](const char* name) { return shader_.uniform(name); };
  // A float cannot tell neighbouring elements of a long row apart, so the origin's whole part goes separately.
  const std::array whole{std::floor(options.origin[0]), std::floor(options.origin[1])};
  glUniform2i(at("origin_element"), static_cast<GLint>(whole[0]), static_cast<GLint>(whole[1]));
  glUniform2f(at("origin_fraction"), options.origin[0] - whole[0], options.origin[1] - whole[1]);
  glUniform2f(at("span"), options.span[0], options.span[1]);
  glUniform1ui(at("slice"), options.slice);
  glUniform1f(at("line"), options.line);
  glUniform1i(at("shade"), static_cast<GLint>(options.shade));
  glUniform1i(at("borders"), options.borders);
  glUniform1i(at("mark_untouched"), options.mark_untouched && picture->summary.untouched > 0);
  glUniform1i(at("mark_touched_again"), options.mark_touched_again && picture->summary.touched_again > 0);
  glUniform2f(at("value_range"), picture->summary.lowest, picture->summary.highest);
  glUniform1ui(at("most_touches"), picture->summary.most_touches);
  glUniform1i(at("heat"), 3);
  glUniform1ui(at("warps_per_bin"), options.warps_per_bin);
  glUniform1ui(at("selected_block"), options.selected_block.value_or(~0U));
  set_colors(at("background"), {&options.background, 1});
  set_colors(at("empty"), {&options.empty, 1});
  set_colors(at("hatch"), {&options.hatch, 1});
  set_colors(at("alarm"), {&options.alarm, 1});
  set_colors(at("categories"), options.categories);
  set_colors(at("ramp"), options.ramp);
  shader_.cover_target();
  picture->planes->fence();
  check_opengl("draw the buffer on show");
  painted_ = picture;
  options_ = options;
  return target_->texture();
}

}  // namespace warpscope::render
