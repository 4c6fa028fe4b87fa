// Follows planes.glsl. Each pixel sums up one run of elements, as render::Summarizer reads it.

uniform uint chunk;
uniform uint side;
uniform bool touched_only;

// A bit for each Placement that this element's writer does not fit.
uint misfits(uint element) {
  uint writer = texelFetch(writers, int(element)).x;
  if (writer-- == 0u) return 0u;
  uint number = writer / threads_per_block();
  uvec3 thread = coordinates(number, grid) * block + coordinates(writer - number * threads_per_block(), block);
  uvec3 place = coordinates(element, shape);
  return uint(thread != place) | uint(thread.yxz != place) << 1 | uint(writer != element) << 2;
}

uvec4 summary_at(uvec2 pixel) {
  uint first = (pixel.y * side + pixel.x) * chunk;
  uint end = min(first + chunk, elements), column = first % shape.x;
  float lowest = 3.4e38, highest = -3.4e38;
  uint untouched = 0u, touched_again = 0u, most = 0u, sampled = first;
  for (uint i = first; i < end; ++i) {
    uint count = texelFetch(touches, int(i)).x;
    float value = decode(texelFetch(values, int(i)).xy);
    if (column < columns) {
      untouched += uint(count == 0u);
      touched_again += uint(count > 1u);
      most = max(most, count);
      if (count > 0u) sampled = i;
      if (is_finite(value) && (count > 0u || !touched_only)) {
        lowest = min(lowest, value);
        highest = max(highest, value);
      }
    }
    column = column + 1u == shape.x ? 0u : column + 1u;
  }
  return uvec4(floatBitsToUint(lowest), floatBitsToUint(highest), untouched | touched_again << 16,
               (most > 0u ? misfits(sampled) : 0u) | min(most, 0x1FFFFFFFu) << 3);
}
