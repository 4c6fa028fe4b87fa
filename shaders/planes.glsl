// The start of every shader that reads the buffer on show. See Canvas::Planes and render::Layout.

uniform usamplerBuffer values;
uniform usamplerBuffer writers;
uniform usamplerBuffer touches;
uniform int element_type;
uniform uint elements;
uniform uvec3 shape;
uniform uint columns;
uniform uvec3 grid;
uniform uvec3 block;

// ElementType.
const int U8 = 0, I8 = 1, U16 = 2, I16 = 3, U32 = 4, I32 = 5, U64 = 6, I64 = 7, F16 = 8, BF16 = 9, F32 = 10, F64 = 11;
const uint INFINITE = 0x7F800000u;

float from_half(uint bits) {
  uint exponent = (bits >> 10) & 31u, fraction = bits & 1023u;
  float size = exponent == 0u ? float(fraction) * exp2(-24.0)
                              : uintBitsToFloat(exponent == 31u ? INFINITE : (exponent + 112u) << 23 | fraction << 13);
  return bits > 0x7FFFu ? -size : size;
}

float from_double(uvec2 bits) {
  int exponent = int((bits.y >> 20) & 2047u) - 896;
  uint size = uint(exponent) << 23 | (bits.y & 0xFFFFFu) << 3 | bits.x >> 29;
  return uintBitsToFloat((bits.y & 0x80000000u) | (exponent <= 0 ? 0u : exponent >= 255 ? INFINITE : size));
}

float decode(uvec2 bits) {
  if (element_type == F32) return uintBitsToFloat(bits.x);
  if (element_type == I32) return float(int(bits.x));
  if (element_type == I8) return float(int(bits.x << 24) >> 24);
  if (element_type == I16) return float(int(bits.x << 16) >> 16);
  if (element_type == BF16) return uintBitsToFloat(bits.x << 16);
  if (element_type == F16) return from_half(bits.x);
  if (element_type == F64) return from_double(bits);
  if (element_type == I64 && int(bits.y) < 0) return -1.0 - (float(~bits.y) * 4294967296.0 + float(~bits.x));
  return float(bits.y) * 4294967296.0 + float(bits.x);
}

bool is_finite(float value) { return (floatBitsToUint(value) & INFINITE) != INFINITE; }

uvec3 coordinates(uint number, uvec3 size) {
  uint row = number / size.x, layer = row / size.y;
  return uvec3(number - row * size.x, row - layer * size.y, layer);
}

uint threads_per_block() { return block.x * block.y * block.z; }
