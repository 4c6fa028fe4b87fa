#pragma once

#include <GL/glew.h>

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

/// Builds two files of shaders/ into a program.
GlProgram load_program(std::string_view vertex_file, std::string_view fragment_file);

/// A texture to draw into.
class RenderTarget {
 public:
  explicit RenderTarget(Size size);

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

/// The pixels of the framebuffer that is bound.
Image read_pixels(Size size);

}  // namespace warpscope::render
