#include "render/gl_objects.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "render/gl_checks.hpp"

namespace warpscope::render {

GLuint create_object(GlKind kind) {
  GLuint name = 0;
  switch (kind) {
    case GlKind::buffer: glGenBuffers(1, &name); break;
    case GlKind::texture: glGenTextures(1, &name); break;
    case GlKind::framebuffer: glGenFramebuffers(1, &name); break;
    case GlKind::vertex_array: glGenVertexArrays(1, &name); break;
    case GlKind::program: name = glCreateProgram(); break;
  }
  return name;
}

void delete_object(GlKind kind, GLuint name) {
  if (name == 0) return;
  switch (kind) {
    case GlKind::buffer: glDeleteBuffers(1, &name); break;
    case GlKind::texture: glDeleteTextures(1, &name); break;
    case GlKind::framebuffer: glDeleteFramebuffers(1, &name); break;
    case GlKind::vertex_array: glDeleteVertexArrays(1, &name); break;
    case GlKind::program: glDeleteProgram(name); break;
  }
}

namespace {

GlProgram link_stages(std::initializer_list<std::pair<GLenum, ShaderFiles>> stages) {
  GlProgram program;
  std::string log;
  std::array<char, 2048> text{};
  for (const auto& [stage, files] : stages) {
    std::string source = "#version 330 core\n";
    if (stage == GL_COMPUTE_SHADER)
      source += "#extension GL_ARB_compute_shader : require\n#extension GL_ARB_shader_image_load_store : require\n";
    for (const std::string_view file : files) source += read_file(data_dir() / "shaders" / file, 1 << 20);
    const char* start = source.c_str();
    const GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &start, nullptr);
    glCompileShader(shader);
    glGetShaderInfoLog(shader, text.size(), nullptr, text.data());
    log += text.data();
    glAttachShader(program.get(), shader);
    glDeleteShader(shader);  // It lives on until the program goes.
  }
  glLinkProgram(program.get());
  GLint linked = GL_FALSE;
  glGetProgramiv(program.get(), GL_LINK_STATUS, &linked);
  check_opengl("build our shaders");
  if (linked == GL_FALSE) {
    glGetProgramInfoLog(program.get(), text.size(), nullptr, text.data());
    throw InputError("this OpenGL driver cannot build our shaders: {}{}", log, text.data());
  }
  return program;
}

}  // namespace

GlProgram load_program(ShaderFiles vertex_files, ShaderFiles fragment_files) {
  return link_stages({{GL_VERTEX_SHADER, vertex_files}, {GL_FRAGMENT_SHADER, fragment_files}});
}

GlProgram load_compute_program(ShaderFiles files) { return link_stages({{GL_COMPUTE_SHADER, files}}); }

bool has_compute_shaders() { return GLEW_ARB_compute_shader && GLEW_ARB_shader_image_load_store; }

RenderTarget::RenderTarget(Size size, Format format) : size_(size) {
  glBindTexture(GL_TEXTURE_2D, texture_.get());
  const bool colors = format == Format::colors;
  glTexImage2D(GL_TEXTURE_2D, 0, colors ? GL_RGBA8 : GL_RGBA32UI, size.width, size.height, 0,
               colors ? GL_RGBA : GL_RGBA_INTEGER, colors ? GL_UNSIGNED_BYTE : GL_UNSIGNED_INT, nullptr);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  const Binding binding(*this);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture_.get(), 0);
  const std::string task = fmt::format("draw a picture of {}x{}", size.width, size.height);
  check_opengl(task);
  if (glCheckFramebufferStatus(GL_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) throw InputError("OpenGL cannot {}", task);
}

RenderTarget::Binding::Binding(const RenderTarget& target) {
  glGetIntegerv(GL_FRAMEBUFFER_BINDING, &previous_);
  glBindFramebuffer(GL_FRAMEBUFFER, target.framebuffer_.get());
  glViewport(0, 0, target.size_.width, target.size_.height);
}

RenderTarget::Binding::~Binding() { glBindFramebuffer(GL_FRAMEBUFFER, previous_); }

Image read_pixels(Size size) {
  Image image{size, std::vector<std::uint32_t>(static_cast<std::size_t>(size.width) * size.height)};
  finish_drawing();
  glReadPixels(0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE, image.pixels.data());
  check_opengl("draw this picture");
  if (std::ranges::all_of(image.pixels, [](std::uint32_t pixel) { return pixel == 0; })) throw_lost_context();
  const auto row = [&](int y) { return image.pixels.begin() + static_cast<std::ptrdiff_t>(y) * size.width; };
  for (int y = 0; y < size.height / 2; ++y) std::swap_ranges(row(y), row(y + 1), row(size.height - 1 - y));
  return image;
}

}  // namespace warpscope::render
