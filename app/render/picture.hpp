#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "analysis/launch.hpp"
#include "render/plane_set.hpp"

namespace warpscope::render {

/// How a buffer's elements and a launch's threads are arranged.
struct Layout {
  ElementType type = ElementType::f32;
  /// Elements from one row to the next, rows in a slice, and slices.
  Dim3 shape;
  /// The elements of each row that are in use; the rest is padding.
  std::uint32_t columns = 0;
  Dim3 grid;
  Dim3 block;
};

/// The pattern, if any, that a run's writer map shows between a thread's place in the grid and its element.
enum class Placement : std::uint8_t {
  unknown,
  direct,      ///< Thread (x, y, z) wrote column x of row y of slice z.
  transposed,  ///< Thread (x, y) wrote column y of row x.
  linear,      ///< Thread i wrote element i.
};

/// What the planes hold. Padding is left out.
struct Summary {
  std::uint64_t elements = 0;
  std::uint64_t untouched = 0;
  std::uint64_t touched_again = 0;
  std::uint32_t most_touches = 0;
  /// Of the finite values of touched elements; of all elements where none was touched.
  float lowest = 0;
  float highest = 0;
  /// From a sample of up to 65,536 elements.
  Placement placement = Placement::unknown;
};

/// One run's buffer on show.
struct Picture {
  std::shared_ptr<const PlaneSet> planes;
  Layout layout;
  Summary summary;
};

/// A program of shaders/ that reads a Picture's planes and covers its target.
class PlaneShader {
 public:
  explicit PlaneShader(std::string_view fragment_file);
  explicit PlaneShader(GlProgram program) : program_(std::move(program)) {}

  /// Makes it current, and sets what planes.glsl declares.
  void use(const PlaneSet& planes, const Layout& layout) const;
  GLint uniform(const char* name) const { return glGetUniformLocation(program_.get(), name); }
  void cover_target() const;

 private:
  GlProgram program_;
  GlVertexArray no_vertices_;
};

/// Reduces planes to a Summary where they lie, so that they never cross the bus. It belongs to one context, and waits
/// for that context's work: afterwards other contexts see the planes whole.
class Summarizer {
 public:
  /// A data centre's GPU runs fragment shaders on few of its SMs, and compute shaders on all.
  explicit Summarizer(bool computes = has_compute_shaders());
  /// Throws InputError.
  Summary summarize(const PlaneSet& planes, const Layout& layout);

 private:
  static constexpr int side = 256;
  Summary reduce(const PlaneSet& planes, const Layout& layout, bool touched_only);

  bool computes_;
  PlaneShader shader_;
  RenderTarget target_{{side, side}, RenderTarget::Format::integers};
};

}  // namespace warpscope::render
