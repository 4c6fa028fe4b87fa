#include "lessons/setup.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "analysis/values.hpp"
#include "base/paths.hpp"
#include "lessons/formula.hpp"
#include "lessons/names.hpp"

namespace warpscope::lessons {
namespace {

constexpr std::array<std::string_view, 11> launch_names{"grid.x",  "grid.y",    "grid.z",  "block.x",
                                                        "block.y", "block.z",   "shared",  "row_length",
                                                        "columns", "max_steps", "launches"};

/// The table that holds a name, and its key there.
template <typename AnySetup>
auto locate(AnySetup& setup, const std::string& name) -> std::pair<decltype(&setup.launch), std::string> {
  if (name.starts_with("define.")) return {&setup.source.defines, bare_name(name)};
  if (name.starts_with("arg.")) return {&setup.arguments, bare_name(name)};
  if (std::ranges::find(launch_names, name) != launch_names.end()) return {&setup.launch, name};
  for (auto* table : {&setup.variables, &setup.source.defines, &setup.arguments, &setup.timeline}) {
    if (table->contains(name)) return {table, name};
  }
  return {nullptr, name};
}

/// Works out numbers that follow one another.
class Resolver {
 public:
  explicit Resolver(const Setup& setup) : setup_(setup) {}

  std::optional<double> operator()(const std::string& name) {
    if (name == "threads_per_block") {
      const auto x = (*this)("block.x");
      if (!x) return std::nullopt;
      return *x * (*this)("block.y").value_or(1) * (*this)("block.z").value_or(1);
    }
    if (const auto known = values_.find(name); known != values_.end()) return known->second;
    const std::optional<std::string> text = setup_.get(name);
    if (!text) return std::nullopt;
    constexpr int deepest = 16;
    if (++depth_ > deepest) throw InputError("the formula for '{}' goes round in a circle", name);
    const std::optional<double> value = as_number(fill(*text));
    --depth_;
    return values_[name] = value;
  }

  std::string fill(const std::string& text) { return fill_in(text, std::ref(*this)); }

  std::optional<std::uint32_t> whole(const std::string& name) {
    if (!setup_.launch.contains(name)) return std::nullopt;
    const double value = (*this)(name).value_or(-1);
    if (value < 0 || value > std::numeric_limits<std::uint32_t>::max() || value != std::floor(value)) {
      throw InputError("{} must be a whole number, not '{}'", name, fill(setup_.launch.at(name)));
    }
    return static_cast<std::uint32_t>(value);
  }

  std::optional<Dim3> shape(const std::string& which) {
    const auto x = whole(which + ".x");
    const auto y = whole(which + ".y");
    const auto z = whole(which + ".z");
    if (!x && !y && !z) return std::nullopt;
    return Dim3{x.value_or(1), y.value_or(1), z.value_or(1)};
  }

 private:
  const Setup& setup_;
  std::map<std::string, std::optional<double>> values_;
  int depth_ = 0;
};

bool is_on(const std::string& name, const std::string& value) {
  if (value == "1" || value == "true") return true;
  if (value == "0" || value == "false") return false;
  throw InputError("{} must be 1 or 0, not '{}'", name, value);
}

std::string quoted(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./,=:@+").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string text = "'";
  for (const char letter : word) text += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return text + "'";
}

}  // namespace

void Setup::set(const std::string& name, const std::string& value) {
  if (const auto [table, key] = locate(*this, name); table != nullptr) {
    (*table)[key] = value;
  } else if (source.file.empty()) {
    timeline[name] = value;
  } else if (name == "grid" || name == "block") {
    set_shape(name, parse_dim3(value));
  } else if (name == "kernel") {
    source.kernel = value;
  } else if (name == "show") {
    show = value;
  } else if (name == "device") {
    device = value;
  } else if (name == "color") {
    coloring = named<Coloring>("colouring", value);
  } else if (name == "program.arguments") {
    program.arguments = value;
  } else if (name == "program.devices") {
    const std::int64_t devices = parse_integer(value).value_or(0);
    if (devices < 1 || devices > ProgramSetup::max_devices)
      throw InputError("a program can see 1 to {} simulated devices, not '{}'", ProgramSetup::max_devices, value);
    program.devices = devices;
  } else if (name == "program.on_cpu") {
    program.on_cpu = is_on(name, value);
  } else if (name == "as_written") {
    source.as_written = is_on(name, value);
  } else {
    (view == View::timeline ? timeline : arguments)[name] = value;
  }
}

std::optional<std::string> Setup::get(const std::string& name) const {
  if (const auto [table, key] = locate(*this, name); table != nullptr) {
    return table->contains(key) ? std::optional(table->at(key)) : std::nullopt;
  }
  if (name == "kernel") return source.kernel;
  if (name == "show") return show;
  if (name == "device") return device;
  if (name == "color") return std::string(magic_enum::enum_name(coloring));
  if (name == "program.arguments") return program.arguments;
  if (name == "program.devices") return std::to_string(program.devices);
  if (name == "program.on_cpu") return program.on_cpu ? "1" : "0";
  if (name == "as_written") return source.as_written ? "1" : "0";
  return std::nullopt;
}

std::optional<double> Setup::number(const std::string& name) const { return Resolver(*this)(name); }

std::uint32_t Setup::launches() const {
  return static_cast<std::uint32_t>(std::clamp(number("launches").value_or(1), 1.0, 1e9));
}

void Setup::set_shape(std::string_view which, const Dim3& size) {
  for (const auto& [axis, value] : {std::pair{'x', size.x}, {'y', size.y}, {'z', size.z}}) {
    launch[fmt::format("{}.{}", which, axis)] = std::to_string(value);
  }
}

AnalysisRequest Setup::request() const {
  Resolver resolver(*this);
  AnalysisRequest request{
      .source = source,
      .launch = {resolver.shape("grid"), resolver.shape("block"), resolver.whole("shared"), arguments, capture},
      .show = show,
      .device = device};
  if (const auto steps = resolver("max_steps"))
    request.run.step_limit = static_cast<std::uint64_t>(std::clamp(*steps, 1.0, 1e18));
  request.source.kernel = resolver.fill(source.kernel);
  for (auto& [name, value] : request.source.defines) value = resolver.fill(value);
  for (auto& [name, value] : request.launch.arguments) value = resolver.fill(value);
  return request;
}

void Setup::adopt(const AnalysisRequest& request) {
  if (!request.source.kernel.empty()) source.kernel = escape_braces(request.source.kernel);
  source.as_written |= request.source.as_written;
  for (const auto& folder : request.source.include_folders) source.include_folders.push_back(real_path(folder));
  for (const auto& [name, value] : request.source.defines) source.defines[name] = escape_braces(value);
  for (const auto& [name, value] : request.launch.arguments) {
    // A setup may be saved and opened from another folder.
    const bool is_file = value.size() > 1 && value.starts_with('@');
    arguments[name] = escape_braces(is_file ? "@" + std::filesystem::absolute(value.substr(1)).string() : value);
  }
  if (request.launch.capture) capture = request.launch.capture;
  if (request.launch.grid) set_shape("grid", *request.launch.grid);
  if (request.launch.block) set_shape("block", *request.launch.block);
  if (request.launch.shared_bytes) launch["shared"] = std::to_string(*request.launch.shared_bytes);
  if (!request.show.empty()) show = request.show;
  if (!request.device.empty()) device = request.device;
}

std::string bare_name(const std::string& name) {
  return name.starts_with("arg.") || name.starts_with("define.") ? name.substr(name.find('.') + 1) : name;
}

std::filesystem::path real_path(const std::filesystem::path& path) {
  std::error_code unreachable;
  const std::filesystem::path real = weakly_canonical(absolute(path), unreachable);
  return unreachable ? absolute(path) : real;
}

std::filesystem::path shipped_sources() { return real_path(data_dir() / "kernels/lessons"); }

std::string command_line(const AnalysisRequest& request, const std::filesystem::path& capture) {
  std::string line = "warpscope analyze " + quoted(request.source.file.string());
  const auto add = [&](std::string_view option, const std::string& value) {
    if (!value.empty()) line += fmt::format(" {} {}", option, quoted(value));
  };
  add("--kernel", request.source.kernel);
  add("--capture", capture.string());
  if (request.launch.grid) add("--grid", to_string(*request.launch.grid));
  if (request.launch.block) add("--block", to_string(*request.launch.block));
  if (request.launch.shared_bytes.value_or(0) > 0) add("--shared", std::to_string(*request.launch.shared_bytes));
  for (const auto& [name, value] : request.launch.arguments) add("--arg", fmt::format("{}={}", name, value));
  for (const auto& folder : request.source.include_folders) add("-I", folder.string());
  for (const auto& [name, value] : request.source.defines) add("-D", fmt::format("{}={}", name, value));
  if (request.run.step_limit != RunOptions().step_limit) add("--max-steps", std::to_string(request.run.step_limit));
  add("--show", request.show);
  add("--device", request.device);
  return request.source.as_written ? line + " --as-written" : line;
}

}  // namespace warpscope::lessons
