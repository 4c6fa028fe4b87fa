#include "lessons/setup_file.hpp"

#include <magic_enum/magic_enum.hpp>
#include <sstream>

#include "analysis/capture.hpp"
#include "base/encoding.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "lessons/formula.hpp"
#include "lessons/toml_reader.hpp"

namespace warpscope::lessons {
namespace {

constexpr std::uint64_t copied_source_limit_bytes = std::uint64_t{1} << 20;

toml::table table_from(const Values& values) {
  toml::table table;
  for (const auto& [name, text] : values) {
    const double number = as_number(text).value_or(0.5);
    if (std::abs(number) < 1e15 && text == std::to_string(static_cast<std::int64_t>(number))) {
      table.insert(name, static_cast<std::int64_t>(number));
    } else {
      table.insert(name, text);
    }
  }
  return table;
}

toml::table table_from(const Selection& selection) {
  toml::table table{{"block", static_cast<std::int64_t>(selection.block)}};
  if (selection.warp) table.insert("warp", *selection.warp);
  if (selection.lane) table.insert("lane", *selection.lane);
  if (selection.step) table.insert("step", *selection.step);
  if (selection.line) {
    table.insert("file", selection.line->file);
    table.insert("line", selection.line->line);
  }
  return table;
}

}  // namespace

void save_setup(const Setup& setup, const std::filesystem::path& file) {
  const std::filesystem::path folder = real_path(absolute(file).parent_path());
  const std::filesystem::path shipped = shipped_sources();
  const auto portable = [&](const std::filesystem::path& path) {
    return path.parent_path() == shipped ? path.filename().string() : path.lexically_proximate(folder).string();
  };

  // A data file is named as `load_setup` looks for it: from the setup's folder, and not from the current one.
  Values arguments = setup.arguments;
  for (auto& [name, value] : arguments) {
    if (value.size() < 2 || !value.starts_with('@')) continue;
    const std::filesystem::path data =
        real_path(escape_braces(std::filesystem::current_path().string()) / std::filesystem::path(value.substr(1)));
    const std::filesystem::path inside = data.lexically_relative(escape_braces(folder.string()));
    value = "@" + (inside.empty() || *inside.begin() == ".." ? data : inside).string();
  }

  toml::table root{{"version", format_version},
                   {"view", magic_enum::enum_name(setup.view)},
                   {"color", magic_enum::enum_name(setup.coloring)},
                   {"selection", table_from(setup.selection)}};
  for (const auto& [key, text] : {std::pair{"lesson", setup.lesson},
                                  {"kernel", setup.source.kernel},
                                  {"show", setup.show},
                                  {"device", setup.device}}) {
    if (!text.empty()) root.insert(key, text);
  }
  for (const auto& [key, values] : {std::pair{"launch", &setup.launch},
                                    {"locks", &setup.locks},
                                    {"arguments", &arguments},
                                    {"feedback", &setup.feedback},
                                    {"defines", &setup.source.defines},
                                    {"variables", &setup.variables},
                                    {"timeline", &setup.timeline}}) {
    if (!values->empty()) root.insert(key, table_from(*values));
  }
  if (const ProgramSetup& program = setup.program; program != ProgramSetup()) {
    root.insert("program", toml::table{{"shown", program.shown},
                                       {"arguments", program.arguments},
                                       {"devices", program.devices},
                                       {"on_cpu", program.on_cpu}});
  }
  if (setup.capture) {
    const std::filesystem::path beside = std::filesystem::path(file).replace_extension(capture_extension);
    write_capture(*setup.capture, beside);
    root.insert("capture", beside.filename().string());
  }
  if (setup.source.as_written) root.insert("as_written", true);
  if (setup.time_interop) root.insert("time_interop", true);
  if (!setup.trace.empty()) root.insert("trace", portable(setup.trace));
  if (!setup.source.file.empty()) root.insert("source", portable(setup.source.file));

  toml::array folders;
  for (const auto& included : setup.source.include_folders) folders.push_back(portable(included));
  if (!folders.empty()) root.insert("include_folders", folders);
  toml::array edits;
  for (const auto& [path, text] : setup.source.edits)
    edits.push_back(toml::table{{"file", portable(path)}, {"text", text}});
  if (!edits.empty()) root.insert("edit", edits);

  std::error_code missing;
  if (!setup.source.edits.contains(setup.source.file) && setup.source.file.parent_path() != shipped &&
      file_size(setup.source.file, missing) <= copied_source_limit_bytes) {
    root.insert("source_copy",
                toml::table{{"text", decode_text(read_file(setup.source.file, copied_source_limit_bytes)).text}});
  }

  std::ostringstream text;
  text << "# A Warpscope setup. Open it with: warpscope FILE\n" << root << '\n';
  write_file_atomically(file, text.str());
}

Setup load_setup(const std::filesystem::path& file) {
  const toml::table root = read_toml(file);
  const std::filesystem::path folder = absolute(file).parent_path();
  Setup setup = read_setup(root, folder, {"lesson", "edit", "source_copy", "capture"});
  if (root.contains("capture")) setup.capture = read_capture(folder / text_of(root.get("capture")));
  setup.lesson = text_of(root.get("lesson"));
  for (const toml::node& node : array_of(root.get("edit"))) {
    const toml::table& edit = table_of(&node);
    const std::string name = text_of(edit.get("file"));
    const auto path = name == text_of(root.get("source")) ? setup.source.file : real_path(folder / name);
    setup.source.edits[path] = text_of(edit.get("text"));
  }
  std::error_code ignored;
  if (root.contains("source_copy") && !exists(setup.source.file, ignored)) {
    setup.source.edits.emplace(setup.source.file, text_of(table_of(root.get("source_copy")).get("text")));
  }
  return setup;
}

}  // namespace warpscope::lessons
