#include "ui/course/references.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numeric>

namespace warpscope::testing {
namespace {

using std::cos;
using std::hypot;
using std::sin;
using In = const Inputs&;

/// For __sinf and __cosf, which lose accuracy as their argument grows.
constexpr double fast_math = 2e-3;

/// The column and row of element `i`.
std::pair<double, double> place(int i, int width) { return {i % width, i / width}; }

double sum_of(const Numbers& numbers, int first, int count) {
  return std::accumulate(numbers.begin() + first, numbers.begin() + first + count, 0.0);
}

double transposed(In in, int i) {
  const int n = in.whole("n");
  return in["in"][i % n * n + i / n];
}

double product(In in, int i) {
  const int n = in.whole("n");
  double sum = 0;
  for (int k = 0; k < n; ++k) sum += in["a"][i / n * n + k] * in["b"][k * n + i % n];
  return sum;
}

double mirrored(In in, int i) {
  const int width = in.whole("block.x");
  return in["in"][(i / width + 1) * width - 1 - i % width];
}

double rings(In in, int i) {
  const auto [x, y] = place(i, 256);
  return cos(0.003 * std::norm(std::complex(x - 128, y - in.real("n") / 512)));
}

double dome(In in, int i) {
  const auto [x, y] = place(i, 64);
  return std::sqrt(std::pow(in.real("radius"), 2) - x * x - y * y);
}

double ripples(In in, int i) {
  const double width = in.real("width");
  const double height = in.real("height");
  const auto [x, y] = place(i, in.whole("width"));
  return cos(0.3 * hypot(x - 0.3 * width, y - 0.4 * height)) + cos(0.3 * hypot(x - 0.7 * width, y - 0.6 * height));
}

double waves(In /*in*/, int i) {
  const auto [x, y] = place(i, 100);
  return sin(0.2 * x + 2 * sin(0.25 * y));
}

double gyroid(In in, int i) {
  const int side = in.whole("side");
  const auto [x, y] = place(i % (side * side), side);
  const double z = place(i, side * side).second;
  return sin(0.3 * x) * cos(0.3 * y) + sin(0.3 * y) * cos(0.5 * z) + sin(0.5 * z) * cos(0.3 * x);
}

double petals(In in, int i) {
  const auto [x, y] = place(i, in.whole("pitch"));
  const std::complex offset(x - 48.5, y - 23.5);
  return x < in.real("width") ? cos(5 * std::arg(offset) + 0.2 * std::abs(offset)) : 0;
}

/// Texel centres lie at halves. Every coordinate here is a multiple of 1/16, which the filter's weights hold exactly.
double magnified(In in, int i) {
  const auto texel = [&](double column, double row) {
    const bool inside = column >= 0 && column < 8 && row >= 0 && row < 8;
    return inside || in.whole("repeat") != 0
               ? in["tex"][static_cast<int>(row + 8) % 8 * 8 + static_cast<int>(column + 8) % 8]
               : 0;
  };
  const auto [x, y] = place(i, 160);
  const double u = (x - 47.5) / 8;
  const double v = (y + 0.5) / 8;
  if (in.whole("smooth") == 0) return texel(std::floor(u), std::floor(v));
  const double left = std::floor(u - 0.5);
  const double top = std::floor(v - 0.5);
  const auto across = [&](double row) { return std::lerp(texel(left, row), texel(left + 1, row), u - 0.5 - left); };
  return std::lerp(across(top), across(top + 1), v - 0.5 - top);
}

double plasma(In in, int i) {
  const auto [x, y] = place(i, in.whole("width"));
  const double time = in.real("time");
  const double v = sin(0.04 * x + time) + sin(0.07 * y - time) + sin(0.06 * hypot(x - 160, y - 60) - 2 * time);
  double pixel = 255;
  for (const int phase : {4, 2, 0}) pixel = 256 * pixel + std::floor(128 + 127 * sin(v + phase));
  return pixel;
}

/// Red grows to the right and green downwards, under a chequer of blue.
double test_card(In in, int i) {
  const int width = 16 * in.whole("size");
  const int x = i % width;
  const int y = i / width;
  const int blue = (x / in.whole("size") + y / in.whole("size")) % 2 * 200;
  return 255.0 * (1 << 24) + (blue << 16 | 256 * y / (9 * in.whole("size")) << 8 | 256 * x / width);
}

/// The plate after all the launches, from a cold start.
double warmed_plate(In in, int i) {
  static Numbers plate;
  for (int launch = 0; i == 0 && launch < in.whole("launches"); ++launch) {
    const Numbers before = launch == 0 ? Numbers(96UL * 48) : plate;
    plate = before;
    for (int y = 1; y < 47; ++y) {
      for (int x = 1; x < 95; ++x) {
        const int at = y * 96 + x;
        const double around = before[at - 1] + before[at + 1] + before[at - 96] + before[at + 96];
        const bool is_heater = std::abs(hypot(x - 30, y - 24) - 12) < 1 || (x == 68 && y > 10 && y < 38);
        plate[at] = is_heater ? 1 : std::lerp(before[at], around / 4, 4 * in.real("rate"));
      }
    }
  }
  // Past the stable rate, rounding errors grow with everything else.
  return in.real("rate") > 0.25 ? std::nan("") : plate[i];
}

/// The distance from the rim of the middle of the square that a pixel ends up in.
double refined(In in, int i) {
  const auto [x, y] = place(i, 128);
  for (int side = 64;; side /= 2) {
    const auto middle = [&](double at) { return (std::floor(at / side) + 0.5) * side; };
    const double from_rim = hypot(middle(x) - 58, middle(y) - 70) - 44.5;
    if (side <= in.whole("leaf") || (in.whole("adaptive") != 0 && std::abs(from_rim) >= 0.71 * side)) return from_rim;
  }
}

double two_jobs(In in, int i) {
  double v = 0.1 + 0.8 * (i % in.whole("block.x")) / in.real("block.x");
  for (int round = 0; round < in.whole("rounds"); ++round)
    v = i / in.whole("group") % 2 == 0 ? 3.7 * v * (1 - v) : sin(3 * v);
  return v;
}

double odd_job(In in, int i) {
  double v = in["in"][i];
  for (int round = i % 2 * in.whole("ARM"); round > 0; --round) v = 0.7 - v * v;
  return v;
}

double mandelbrot(In in, int i) {
  const auto [x, y] = place(i, 288);
  const std::complex c((x - 176) / 56, (y - 64) / 56);
  const int limit = in.whole("limit");
  int steps = 0;
  for (std::complex<double> z; steps < limit && std::norm(z) < 4; z = z * z + c) ++steps;
  return std::sqrt(steps);
}

double turned_over(In in, int i) {
  const auto [x, y] = place(i, 32 * in.whole("grid.x"));
  return hypot(31 - std::fmod(x, 32), 15 - y) + std::floor(x / 32);
}

double heat(In in, int i) {
  constexpr int row = 66;
  static std::map<int, Numbers> plates;
  const auto [entry, is_new] = plates.try_emplace(in.whole("steps"));
  Numbers& plate = entry->second;
  for (int cell = 0; is_new && cell < 34 * row; ++cell)
    plate.push_back(cell % row / 11 % 2 == 1 && cell / row / 9 % 3 > 0 ? 1 : 0);
  const auto inner = [](int index) { return (index / 64 + 1) * row + index % 64 + 1; };
  for (int step = 0; is_new && step < entry->first; ++step) {
    const Numbers old = plate;
    for (int index = 0; index < 32 * 64; ++index) {
      const int at = inner(index);
      plate[at] = (old[at] + old[at - 1] + old[at + 1] + old[at - row] + old[at + row]) / 5;
    }
  }
  return plate[inner(i)];
}

/// Every column holds 0, 1, 2 and 3 equally often.
double rows_and_mean(In /*in*/, int i) { return i < 24 * 64 ? (i % 64 / 4 + i / 64) % 4 : 1.5; }

double speed(In in, int i) {
  const bool by_field = in.whole("SOA") != 0;
  const int first = by_field ? i : i * in.whole("fields");
  return hypot(in["data"][first], in["data"][first + (by_field ? in.whole("n") : 1)]);
}

double chord(In in, int i) {
  const auto [x, y] = place(i, in.whole("block.x"));
  double sum = 0;
  for (int k = 0; k < 8; ++k) sum += cos(0.05 * (k * x + (7 - k) * y));
  return sum;
}

double highest_wave(In in, int i) {
  const auto [x, y] = place(i, in.whole("block.x"));
  double highest = -1;
  for (int k = 0; k < 8; ++k) highest = std::max(highest, sin(0.05 * k * x + 0.1 * y) / (k + 1));
  return highest;
}

double box_blur(In in, int i) {
  const int width = in.whole("block.x");
  double sum = 0;
  for (int k = 0; k < 16; ++k) sum += in["in"][i - i % width + (i + k) % width];
  return sum / 16;
}

double pack_looked_up(In in, int i) {
  const int width = in.whole("WIDTH");
  return in["in"][i / width % 32 * in.whole("stride") * width + i % width];
}

double binomial_blur(In in, int i) {
  double sum = 0;
  double weight = 1;
  for (int k = 0; k <= 8; ++k) {
    sum += weight * in["in"][i - i % 128 + std::clamp(i % 128 + k - 4, 0, 127)];
    weight = weight * (8 - k) / (k + 1);
  }
  return sum / 256;
}

double bell(In in, int i) {
  static Numbers bins;
  if (i == 0) {
    bins.assign(std::size_t{48} * 24, 0);
    const Numbers& random = in["random"];
    for (std::size_t at = 0; at < random.size(); at += 4) {
      const auto bin = [&](std::size_t k, int size) {
        return std::min(static_cast<int>(size / 2.F * static_cast<float>(random[k] + random[k + 1])), size - 1);
      };
      ++bins[bin(at + 2, 24) * 48 + bin(at, 48)];
    }
  }
  return bins[i];
}

double squares_in_bin(In in, int i) {
  return static_cast<double>(
      std::ranges::count_if(in["in"], [&](float v) { return static_cast<int>(8 * v * v) == i; }));
}

/// Adding 1 stops at two to the power of the type's precision.
double saturated_count(In in, int i) {
  return std::min(64 * (i + 1), 1 << std::array{8, 11, 24}.at(in.whole("TYPE") - 1));
}

/// Entry (r, c) of the sparse lessons' matrix is there when c is less than r and has no other bits.
bool has_entry(int r, int c) { return c < r && (c & r) == c; }

double sparse_product(In in, int r) {
  double sum = 0;
  auto entry = static_cast<std::size_t>(in["start"][r]);
  for (int c = 0; c < 128; ++c) {
    if (has_entry(r, c)) sum += in["value"][entry++] * in["x"][c];
  }
  return sum;
}

double slope(In in, int i) { return i / 96 + 1 < in.whole("height") ? in["in"][i + 96] - in["in"][i] : 0; }

double collatz(In in, int i) {
  int steps = 0;
  for (int n = in.whole("first") + i; n > 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps;
  return steps;
}

}  // namespace

const std::map<std::string, Reference>& references() {
  static const std::map<std::string, Reference> all{
      {"first_kernel", {"y", [](In in, int i) { return in.real("a") * i + in["y"][i]; }}},
      {"hello_threads", {"numbers", [](In, int i) { return i; }}},
      {"launch_parameters", {"out", mirrored}},
      {"rings", {"image", rings, fast_math}},
      {"error_checking", {"height", dome}},
      {"bounds_check", {"image", waves, fast_math}},
      {"indexing_2d", {"image", ripples, fast_math}},
      {"indexing_3d", {"volume", gyroid, fast_math}},
      {"launch_shapes", {"sum", [](In in, int i) { return in["a"][i] + in["b"][i]; }}},
      {"grid_stride", {"image", [](In, int i) { return (i % 128) ^ (i / 128); }}},
      {"pitched_memory", {"image", petals, fast_math}},
      {"textures", {"image", magnified}},
      {"interop", {"pixels", plasma, 0, 0.01}},
      {"interop_cost", {"pixels", test_card, 0}},
      {"child_launches", {"image", refined}},
      {"feedback", {"next", warmed_plate}},
      {"waves", {"image", [](In, int i) { return (i % 1024 + i / 1024) % 128; }}},
      {"divergence", {"out", two_jobs, fast_math}},
      {"predication", {"out", odd_job}},
      {"uneven_loops", {"image", mandelbrot, 1e-4, 0.01}},
      {"barrier", {"image", turned_over}},
      {"heat_flow", {"out", heat}},
      {"fences", {"rows", rows_and_mean}},
      {"reduction", {"sums", [](In in, int i) { return sum_of(in["in"], 256 * i, 256); }, 1e-3}},
      {"shuffles",
       {"sums", [](In in, int i) { return sum_of(in["in"], 256 * in.whole("each") * i, 256 * in.whole("each")); },
        1e-2}},
      {"gather", {"out", [](In in, int i) { return in["in"][in.whole("offset") + i * in.whole("stride")]; }}},
      {"struct_layout", {"out", speed}},
      {"transpose", {"out", transposed}},
      {"vector_loads", {"out", [](In in, int i) { return 2 * in["in"][i + in.whole("offset")]; }}},
      {"where_values_live", {"image", chord, fast_math}},
      {"local_memory", {"image", highest_wave, fast_math}},
      {"dynamic_shared", {"out", box_blur}},
      {"bank_strides", {"out", [](In in, int i) { return i % 32 * in.whole("stride"); }}},
      {"wide_types", {"out", pack_looked_up}},
      {"bank_conflicts", {"out", transposed}},
      {"oblong_tiles", {"out", transposed}},
      {"swizzle", {"out", transposed}},
      {"stencil", {"out", binomial_blur}},
      {"histogram", {"bins", bell}},
      {"private_bins", {"bins", squares_in_bin}},
      {"half_atomics", {"counters", saturated_count}},
      {"matmul", {"c", product}},
      {"tensor_cores", {"c", product, 1e-3}},
      {"sparse_product", {"y", sparse_product}},
      {"sparse_sum", {"sum", [](In, int i) { return has_entry(i / 128, i % 128) || has_entry(i % 128, i / 128); }}},
      {"debug_bounds", {"out", slope}},
      {"debug_race",
       {"out", [](In in, int i) { return sum_of(in["in"], i - i % 128, i % 128 + 1) - 0.5 * (i % 128 + 1); }}},
      {"debug_stepping", {"lengths", collatz}},
  };
  return all;
}

}  // namespace warpscope::testing
