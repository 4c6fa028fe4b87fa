// Follows planes.glsl. Draws the buffer on show: colour, borders, hatching and zoom. See render::PaintOptions.

uniform ivec2 origin_element;
uniform vec2 origin_fraction;
uniform vec2 span;
uniform uint slice;
uniform float line;

uniform int shade;
uniform bool borders;
uniform bool mark_untouched;
uniform bool mark_touched_again;
uniform vec2 value_range;
uniform uint most_touches;
uniform samplerBuffer heat;
uniform uint warps_per_bin;
uniform uint selected_block;

uniform vec3 background;
uniform vec3 empty;
uniform vec3 hatch;
uniform vec3 alarm;
uniform vec3 categories[8];
uniform vec3 ramp[9];

out vec4 pixel;

// Shade.
const int VALUE = 0, PIXELS = 1, BLOCK = 2, WARP = 3, LANE = 4, TOUCHES = 5, HEAT_RAMP = 6, HEAT_CATEGORY = 7;

// The element under a point of the target, or -1.
int element_at(vec2 point) {
  uvec2 place = uvec2(origin_element + ivec2(floor(origin_fraction + point * span)));
  uint element = (slice * shape.y + place.y) * shape.x + place.x;
  return place.x < columns && place.y < shape.y && element < elements ? int(element) : -1;
}

// The number of the thread that wrote it; the largest uint for nobody.
uint writer_at(vec2 point) {
  int element = element_at(point);
  return (element < 0 ? 0u : texelFetch(writers, max(element, 0)).x) - 1u;
}

vec3 on_ramp(float t) {
  float place = clamp(t, 0.0, 1.0) * 8.0;
  int below = min(int(place), 7);
  return mix(ramp[below], ramp[below + 1], place - float(below));
}

vec3 color_of(int element, uint count, uint number, uint thread) {
  if (shade <= PIXELS) {
    uvec2 bits = texelFetch(values, element).xy;
    if (shade == PIXELS && (element_type == U32 || element_type == I32)) {
      return vec3(uvec3(bits.x, bits.x >> 8, bits.x >> 16) & 255u) / 255.0;
    }
    float value = decode(bits), width = value_range.y * 0.5 - value_range.x * 0.5;
    float t = width > 0.0 ? (value * 0.5 - value_range.x * 0.5) / width : 0.5;
    return !is_finite(value) ? vec3(1.0, 0.0, 1.0) : shade == PIXELS ? vec3(t) : on_ramp(t);
  }
  if (shade == TOUCHES) return on_ramp(most_touches > 1u ? float(count - 1u) / float(most_touches - 1u) : 0.5);
  if (shade == LANE) return on_ramp(float(thread & 31u) / 31.0);
  if (shade == WARP) return categories[(thread >> 5) & 7u];
  if (shade == BLOCK) {
    uvec3 place = coordinates(number, grid);
    return categories[(place.x + 3u * place.y + 5u * place.z) & 7u];  // Neighbours always differ.
  }
  uint warp = number * ((threads_per_block() + 31u) >> 5) + (thread >> 5);
  float level = texelFetch(heat, int(warp / warps_per_bin)).x;
  return shade == HEAT_RAMP ? on_ramp(level) : categories[uint(level) & 7u];
}

void main() {
  vec2 point = gl_FragCoord.xy;
  int element = element_at(point);
  if (element < 0) {
    pixel = vec4(background, 1.0);
    return;
  }

  uint count = texelFetch(touches, element).x, fewest = count, most = count;
  // Where a pixel spans many elements, its diagonal crosses every row and column: a thin stripe never vanishes.
  int taps = mark_untouched || mark_touched_again ? int(min(ceil(max(span.x, span.y)), 64.0)) : 0;
  for (int tap = 0; taps > 1 && tap < taps; ++tap) {
    int other = element_at(point + (float(tap) + 0.5) / float(taps) - 0.5);
    uint others = texelFetch(touches, other < 0 ? element : other).x;
    fewest = min(fewest, others);
    most = max(most, others);
  }

  uint writer = texelFetch(writers, element).x - 1u, threads = threads_per_block();
  uint number = writer / threads, first = number * threads;
  bool written = writer != 0xFFFFFFFFu;
  bool has_color = shade <= PIXELS ? count > 0u || most_touches == 0u : shade == TOUCHES ? count > 0u : written;
  vec3 color = has_color ? color_of(element, count, number, writer - first) : empty;

  if (min(1.0 / span.x, 1.0 / span.y) > 7.0 * line) {  // Lines between elements.
    vec2 inside = fract(origin_fraction + point * span) / span;
    if (min(inside.x, inside.y) < line) color = mix(color, background, 0.22);
  }
  if (borders && written) {
    // A border is drawn only along a block that is several pixels deep, or thin blocks would be all border.
    vec2 across = vec2(line, 0.0), down = vec2(0.0, line);
    bvec2 ends = greaterThanEqual(uvec2(writer_at(point + across), writer_at(point + down)) - first, uvec2(threads));
    bvec2 starts = greaterThanEqual(uvec2(writer_at(point - across), writer_at(point - down)) - first, uvec2(threads));
    bvec2 deep = lessThan(uvec2(writer_at(point - 4.0 * across), writer_at(point - 4.0 * down)) - first, uvec2(threads));
    if (number == selected_block && (any(ends) || any(starts))) {
      color = vec3(1.0);
    } else if ((ends.x && deep.x) || (ends.y && deep.y)) {
      color *= 0.3;
    }
  }

  vec2 pattern = floor(point / line);
  if (mark_untouched && fewest == 0u) {
    color = mod(pattern.x + pattern.y, 7.0) < 2.0 ? hatch : mix(empty, hatch, 0.2);
  } else if (mark_touched_again && most > 1u) {
    // An element with room for a dot keeps its colour around it. Smaller ones are tinted, or they would not show.
    vec2 from_middle = (fract(origin_fraction + point * span) - 0.5) / span;
    float room = min(1.0 / span.x, 1.0 / span.y);
    if (room < 5.0 * line) {
      color = mod(pattern.x, 5.0) < 2.0 && mod(pattern.y, 5.0) < 2.0 ? vec3(1.0) : mix(color, alarm, 0.6);
    } else {
      color = mix(alarm, color, clamp(length(from_middle) - max(0.19 * room, 1.3 * line) + 0.5, 0.0, 1.0));
    }
  }
  pixel = vec4(color, 1.0);
}
