#pragma once

#include <GL/glew.h>

#include <initializer_list>
#include <string_view>
#include <utility>

#include "render/image.hpp"

namespace warpscope::render {

enum class GlKind { buffer, texture, framebuffer, vertex_array, program };

GLuint create_object(GlKind kind);
void delete_object(GlKind kind, GLuint name);

/// The move-only owner of an OpenGL object. A context that shares it must be current when it is made and destroyed.
template <GlKind Kind>
class GlObject {
 public:
  GlObject() : name_(create_object(Kind)) {}
  GlObject(GlObject&& other) noexcept : name_(std::exchange(other.name_, 0)) {}
  GlObject& operator=(GlObject&& other) noexcept {
    std::swap(name_, other.name_);
    return *this;
  }
  ~GlObject() { delete_object(Kind, name_); }

  GLuint get() const { return name_; }

 private:
  GLuint name_;
};

using GlBuffer = GlObject<GlKind::buffer>;
using GlTexture = GlObject<GlKind::texture>;
using GlVertexArray = GlObject<GlKind::vertex_array>;
using GlProgram = GlObject<GlKind::program>;

/// These build files of shaders/ into a program of GLSL 3.30. Those of one stage are joined in order.
using ShaderFiles = std::initializer_list<std::string_view>;
GlProgram load_program(ShaderFiles vertex_files, ShaderFiles fragment_files);
GlProgram load_compute_program(ShaderFiles files);
bool has_compute_shaders();

/// A texture to draw into.
class RenderTarget {
 public:
  /// Four bytes, or four 32-bit integers, for each pixel.
  enum class Format { colors, integers };

  explicit RenderTarget(Size size, Format format = Format::colors);

  /// Directs drawing here, over the whole texture, until it is destroyed.
  class Binding {
   public:
    explicit Binding(const RenderTarget& target);
    Binding(const Binding&) = delete;
    Binding& operator=(const Binding&) = delete;
    ~Binding();

   private:
    GLint previous_ = 0;
  };

  Size size() const { return size_; }
  GLuint texture() const { return texture_.get(); }

 private:
  Size size_;
  GlTexture texture_;
  GlObject<GlKind::framebuffer> framebuffer_;
};

/// The pixels of the framebuffer that is bound, on which something opaque was drawn. Throws InputError.
Image read_pixels(Size size);

}  // namespace warpscope::render
