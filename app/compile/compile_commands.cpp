#include "compile/compile_commands.hpp"

#include <simdjson.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/files.hpp"

namespace warpscope {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t max_folders_up = 6;
constexpr std::uint64_t database_limit_bytes = std::uint64_t{256} << 20;

/// Splits at blanks, honouring quotes and backslashes. Nothing is expanded.
std::vector<std::string> split_command(std::string_view command) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (c == '\\' && quote != '\'' && i + 1 < command.size())
      words.back() += command[++i];
    else if (quote == 0 && (c == '"' || c == '\''))
      quote = c;
    else if (c == quote)
      quote = 0;
    else if (quote != 0 || static_cast<unsigned char>(c) > ' ')
      words.back() += c;
    else if (!words.back().empty())
      words.emplace_back();
  }
  return words;
}

void take_options(const std::vector<std::string>& words, const fs::path& folder, bool follow_files,
                  ProjectOptions& options) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto value_of = [&](std::string_view flag) -> std::optional<std::string> {
      if (words[i] == flag && i + 1 < words.size()) return words[++i];
      if (!words[i].starts_with(flag) || words[i] == flag) return std::nullopt;
      return words[i].substr(flag.size() + (words[i][flag.size()] == '=' ? 1 : 0));
    };
    for (const std::string_view flag : {"-I", "-isystem", "-iquote", "--include-path"})
      if (const auto path = value_of(flag)) options.include_folders.push_back(folder / *path);
    if (const auto define = value_of("-D")) {
      const std::size_t equals = define->find('=');
      options.defines[define->substr(0, equals)] = equals == std::string::npos ? "1" : define->substr(equals + 1);
    }
    // CMake's makefiles keep nvcc's include folders in such a file.
    if (const auto file = value_of("--options-file"); file && follow_files && fs::is_regular_file(folder / *file))
      take_options(split_command(read_file(folder / *file, 1 << 20)), folder, false, options);
  }
}

std::optional<ProjectOptions> read_database(const fs::path& database, const fs::path& file) {
  simdjson::dom::parser parser;
  const simdjson::dom::array entries = parser.parse(read_file(database, database_limit_bytes));
  std::optional<simdjson::dom::element> best;
  std::ptrdiff_t best_shared = 0;
  const auto folder_of = [&](simdjson::dom::element entry) {
    return database.parent_path() / std::string_view(entry["directory"]);
  };
  for (const simdjson::dom::element entry : entries) {
    const fs::path source = folder_of(entry) / std::string_view(entry["file"]);
    std::error_code ignored;
    if (source.filename() == file.filename() && fs::equivalent(source, file, ignored)) {
      best = entry;
      break;
    }
    if (file.extension() == ".cu" || source.extension() != ".cu") continue;
    const auto shared = std::distance(file.begin(), std::ranges::mismatch(file, source.lexically_normal()).in1);
    if (shared > best_shared) best = entry;
    best_shared = std::max(shared, best_shared);
  }
  if (!best) return std::nullopt;

  std::vector<std::string> words;
  if (simdjson::dom::array arguments; (*best)["arguments"].get(arguments) == simdjson::SUCCESS)
    for (const simdjson::dom::element argument : arguments) words.emplace_back(std::string_view(argument));
  else
    words = split_command(std::string_view((*best)["command"]));
  ProjectOptions options{.database = database};
  take_options(words, folder_of(*best), true, options);
  return options;
}

}  // namespace

std::vector<fs::path> project_folders(const fs::path& file) {
  const char* home = std::getenv("HOME");
  std::error_code ignored;
  std::vector<fs::path> folders{file.parent_path()};
  while (folders.size() < max_folders_up && !fs::exists(folders.back() / ".git", ignored)) {
    const fs::path above = folders.back().parent_path();
    if (above.parent_path() == above.root_path() || (home != nullptr && above == home)) break;
    folders.push_back(above);
  }
  return folders;
}

std::optional<ProjectOptions> project_options(const fs::path& file) {
  for (const fs::path& folder : project_folders(file)) {
    for (const fs::path& database : {folder / "compile_commands.json", folder / "build/compile_commands.json"}) {
      std::error_code ignored;
      if (!fs::is_regular_file(database, ignored)) continue;
      try {
        if (auto options = read_database(database, file)) return options;
      } catch (const simdjson::simdjson_error& error) {
        throw InputError("{} is not a compilation database ({}); rebuild or remove it", database.string(),
                         error.what());
      }
    }
  }
  return std::nullopt;
}

}  // namespace warpscope
