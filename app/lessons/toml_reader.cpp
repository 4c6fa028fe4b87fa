#include "lessons/toml_reader.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "lessons/formula.hpp"
#include "lessons/names.hpp"

namespace warpscope::lessons {
namespace {

void add_values(const toml::table& table, const std::string& prefix, Values& values) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    if (node.is_table()) {
      add_values(*node.as_table(), name + ".", values);  // TOML reads `grid.x = 3` as a table in a table.
    } else if (node.is_array() && (name == "grid" || name == "block")) {
      const std::vector<std::string> sizes = texts_of(&node);
      if (sizes.size() > 3) refuse(node, "a launch has at most three dimensions");
      for (std::size_t i = 0; i < 3; ++i) values[name + '.' + "xyz"[i]] = i < sizes.size() ? sizes[i] : "1";
    } else {
      values[name] = text_of(&node);
    }
  }
}

std::filesystem::path find_source(const std::filesystem::path& folder, const std::string& name) {
  const std::filesystem::path beside = real_path(folder / name);
  const std::filesystem::path shipped = real_path(shipped_sources() / name);
  std::error_code ignored;
  return !exists(beside, ignored) && exists(shipped, ignored) ? shipped : beside;
}

}  // namespace

toml::table read_toml(const std::filesystem::path& file) {
  constexpr std::uint64_t limit_bytes = std::uint64_t{32} << 20;
  toml::table root = read_toml_file(file, limit_bytes);
  const double version = number_of(root.get("version"), 0);
  if (version == 0) throw InputError("{} is no lesson or setup: it does not say `version = 1`", file.string());
  if (version != format_version) {
    throw InputError("{} has version {}, and this Warpscope reads version {}", file.string(), version, format_version);
  }
  return root;
}

void refuse(const toml::node& node, std::string_view cause) {
  throw InputError("{}:{}: {}", node.source().path ? *node.source().path : "", node.source().begin.line, cause);
}

void allow_only(const toml::table& table, const std::vector<std::string_view>& keys) {
  for (const auto& [key, node] : table) {
    if (std::ranges::find(keys, key.str()) != keys.end()) continue;
    refuse(node, fmt::format("'{}' is not known here; the keys are {}", key.str(), fmt::join(keys, ", ")));
  }
}

std::string text_of(const toml::node* node) {
  if (node == nullptr) return {};
  if (const auto* text = node->as_string()) return text->get();
  if (const auto* whole = node->as_integer()) return std::to_string(whole->get());
  if (const auto* real = node->as_floating_point()) return format_number(real->get());
  if (const auto* flag = node->as_boolean()) return flag->get() ? "1" : "0";
  refuse(*node, "text or a number is expected");
}

std::vector<std::string> texts_of(const toml::node* node) {
  std::vector<std::string> texts;
  for (const toml::node& item : array_of(node)) texts.push_back(text_of(&item));
  return texts;
}

const toml::table& table_of(const toml::node* node) {
  static const toml::table none;
  if (node != nullptr && !node->is_table()) refuse(*node, "a table is expected");
  return node != nullptr ? *node->as_table() : none;
}

const toml::array& array_of(const toml::node* node) {
  static const toml::array none;
  if (node != nullptr && !node->is_array()) refuse(*node, "a list is expected");
  return node != nullptr ? *node->as_array() : none;
}

Values values_of(const toml::node* node) {
  Values values;
  add_values(table_of(node), "", values);
  return values;
}

double number_of(const toml::node* node, double otherwise) {
  if (node == nullptr) return otherwise;
  const std::optional<double> number = as_number(text_of(node));
  if (!number) refuse(*node, "a number is expected");
  return *number;
}

Setup read_setup(const toml::table& root, const std::filesystem::path& folder,
                 std::vector<std::string_view> other_keys) {
  other_keys.insert(other_keys.end(),
                    {"version",   "view",     "source",    "kernel",  "as_written", "include_folders", "show",
                     "color",     "device",   "trace",     "launch",  "locks",      "arguments",       "defines",
                     "variables", "timeline", "selection", "program", "feedback",   "time_interop"});
  allow_only(root, other_keys);
  Setup setup{.source = SourceRequest{.defines = values_of(root.get("defines")),
                                      .kernel = text_of(root.get("kernel")),
                                      .as_written = number_of(root.get("as_written"), 0) != 0},
              .launch = values_of(root.get("launch")),
              .locks = values_of(root.get("locks")),
              .arguments = values_of(root.get("arguments")),
              .feedback = values_of(root.get("feedback")),
              .variables = values_of(root.get("variables")),
              .show = text_of(root.get("show")),
              .device = text_of(root.get("device")),
              .timeline = values_of(root.get("timeline")),
              .time_interop = number_of(root.get("time_interop"), 0) != 0};
  if (root.contains("source")) setup.source.file = find_source(folder, text_of(root.get("source")));
  if (root.contains("trace")) setup.trace = real_path(folder / text_of(root.get("trace")));
  for (const std::string& name : texts_of(root.get("include_folders")))
    setup.source.include_folders.push_back(real_path(folder / name));
  for (auto& [name, value] : setup.arguments) {
    if (value.starts_with('@'))
      value = "@" + (escape_braces(folder.string()) / std::filesystem::path(value.substr(1))).string();
  }
  for (const auto& [name, value] : setup.launch) {
    if (!setup.get(name)) refuse(*root.get("launch"), fmt::format("a launch has no '{}'", name));
    if (has_formula(value)) setup.locks.emplace(name, value);
  }
  const toml::table& program = table_of(root.get("program"));
  allow_only(program, {"shown", "arguments", "devices", "on_cpu"});
  if (root.contains("program") && !root.contains("source")) refuse(*root.get("program"), "a program needs a source");
  setup.program = {.shown = number_of(program.get("shown"), root.contains("program")) != 0,
                   .arguments = text_of(program.get("arguments")),
                   .on_cpu = number_of(program.get("on_cpu"), 0) != 0};
  const std::string devices = text_of(program.get("devices"));
  try {
    if (!devices.empty()) setup.set("program.devices", devices);
    if (root.contains("view")) setup.view = named<View>("view", text_of(root.get("view")));
    if (root.contains("color")) setup.coloring = named<Coloring>("colouring", text_of(root.get("color")));
  } catch (const InputError& error) {
    refuse(root, error.what());
  }

  const toml::table& selection = table_of(root.get("selection"));
  allow_only(selection, {"block", "warp", "lane", "file", "line", "step"});
  for (const auto& [key, node] : selection)
    if (!node.value<std::uint64_t>()) refuse(node, "a whole number is expected, without quotes");
  setup.selection = {.block = selection["block"].value_or(std::uint64_t{0}),
                     .warp = selection["warp"].value<std::uint32_t>(),
                     .lane = selection["lane"].value<std::uint32_t>(),
                     .step = selection["step"].value<std::uint32_t>()};
  if (const auto line = selection["line"].value<std::uint32_t>())
    setup.selection.line = {selection["file"].value_or(1U), *line};
  return setup;
}

}  // namespace warpscope::lessons
