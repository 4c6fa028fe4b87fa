#include "compile/unit.hpp"

#include <algorithm>
#include <array>

#include "analysis/values.hpp"
#include "base/containers.hpp"
#include "base/encoding.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/compile_commands.hpp"
#include "compile/tokens.hpp"
#include "compile/toolkit.hpp"

namespace warpscope {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t file_limit_bytes = std::uint64_t{16} << 20;
constexpr std::uint64_t unit_limit_bytes = std::uint64_t{64} << 20;
constexpr std::size_t max_files = 4096;
constexpr std::string_view reported_root = "/warpscope/";

std::string copy_name(std::size_t file) { return fmt::format("warpscope_{}.h", file); }

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_directory(path, ignored);
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return error ? fs::absolute(path) : real;
}

const std::string* edit_of(const SourceRequest& request, const fs::path& file) {
  for (const auto& [edited, text] : request.edits)
    if (resolved(edited) == resolved(file)) return &text;
  return nullptr;
}

bool is_system_folder(const fs::path& folder) {
  return std::ranges::any_of(std::array{"cuda_runtime_api.h", "features.h", "cuda/std/__cccl/version.h"},
                             [&](const char* mark) { return is_present(folder / mark); });
}

bool is_system_header(const fs::path& name) {
  const fs::path sysroot = toolkit().bin / "../x86_64-conda-linux-gnu/sysroot";
  const std::array<fs::path, 4> folders{toolkit().include, toolkit().include / "cccl", sysroot / "usr/include",
                                        "/usr/include"};
  return !name.has_extension() || name == "float.h" || name == "stddef.h" ||
         std::ranges::any_of(folders, [&](const fs::path& folder) { return is_present(folder / name); });
}

/// `folder`, and the folders up to two deep in it whose names say that they hold shared headers.
std::vector<fs::path> header_folders_in(const fs::path& folder) {
  static constexpr std::array names{"common", "Common", "include", "Include", "includes", "inc",     "headers",
                                    "src",    "util",   "utils",   "Utils",   "helpers",  "utility", "shared"};
  std::vector<fs::path> folders{folder};
  std::error_code ignored;
  for (std::size_t level = 0, next = 0; level < 2; ++level)
    for (const std::size_t end = folders.size(); next < end; ++next)
      for (const char* name : names)
        if (fs::is_directory(folders[next] / name, ignored)) folders.push_back(folders[next] / name);
  return folders;
}

std::optional<std::int64_t> integer_define(std::span<const Token> value) {
  if (value.size() > 2 && value.front() == "(" && value.back() == ")") value = value.subspan(1, value.size() - 2);
  const bool negative = value.size() == 2 && value[0] == "-";
  if (value.size() != (negative ? 2 : 1)) return std::nullopt;
  const std::string_view digits = value.back().text.substr(0, value.back().text.find_last_not_of("uUlL") + 1);
  const bool is_decimal =
      digits.find_first_not_of("0123456789") == std::string_view::npos && (digits == "0" || !digits.starts_with('0'));
  const auto number = is_decimal || digits.starts_with("0x") ? parse_integer(digits) : std::nullopt;
  return number && negative ? std::optional(-*number) : number;
}

std::string define_line(const std::string& name, const std::string& value) {
  const std::vector<Token> words = tokenize(name);
  const std::string line = fmt::format("#define {} {}", name, value);
  if (words.empty() || words[0].kind != Token::Kind::word || line.find_first_of("\r\n") != std::string::npos ||
      trim(line).ends_with('\\'))
    throw InputError("cannot define '{}': write -D NAME or -D NAME=VALUE, on one line", name);
  return line;
}

class Gatherer {
 public:
  explicit Gatherer(const SourceRequest& request) : request_(request), folders_(request.include_folders) {
    for (const fs::path& folder : folders_)
      if (std::error_code ignored; !fs::is_directory(folder, ignored))
        throw InputError("the include folder {} does not exist", folder.string());
    add(request.file);

    std::map<std::string, std::string> defines = request.defines;
    if (const auto project = project_options(resolved(request.file))) {
      folders_.insert(folders_.end(), project->include_folders.begin(), project->include_folders.end());
      defines.insert(project->defines.begin(), project->defines.end());
      unit_.inputs.push_back(FileStamp::of(project->database));
      add_once(unit_.assumptions,
               fmt::format("Include folders and defines were taken from {}.", project->database.string()));
    }
    std::erase_if(folders_, is_system_folder);
    for (const auto& [name, value] : defines) unit_.prologue += define_line(name, value) + '\n';
    // The compilers have defined `assert` before they read our first line.
    if (defines.contains("NDEBUG")) unit_.prologue += "#include <assert.h>\n";
  }

  Unit gather() {
    Words device_words{"__global__", "__device__", "__constant__", "__shared__", "__managed__", "constexpr"};
    for (std::size_t i = 0; i < unit_.files.size(); ++i) rewrite(i);
    for (auto file = unit_.files.rbegin(); file != unit_.files.rend(); ++file) add_macros_for(device_words, file->code);
    for (Unit::File& file : unit_.files) file.items = outline(file.code, device_words);
    return std::move(unit_);
  }

 private:
  std::size_t add(const fs::path& path) {
    const auto [entry, is_new] = numbers_.try_emplace(resolved(path), unit_.files.size());
    if (!is_new) return entry->second;
    unit_.inputs.push_back(FileStamp::of(path));
    const fs::path shown = unit_.files.empty() ? path : entry->first;
    unit_.files.push_back({.source = {shown, read_source(request_, path, file_limit_bytes)}});
    bytes_ += unit_.files.back().source.text.size();
    if (bytes_ > unit_limit_bytes || unit_.files.size() > max_files)
      throw InputError("{} and its local includes pass the limit of {} files or {} MiB", request_.file.string(),
                       max_files, unit_limit_bytes >> 20);
    return entry->second;
  }

  /// The one file of that name in the nearest of the project's likely folders that has any.
  std::optional<fs::path> guess(const fs::path& name) {
    if (nearby_.empty())
      for (const fs::path& folder : project_folders(resolved(request_.file)))
        nearby_.push_back(header_folders_in(folder));
    for (const std::vector<fs::path>& level : nearby_) {
      std::map<fs::path, fs::path> folders_by_file;
      for (const fs::path& folder : level)
        if (is_present(folder / name)) folders_by_file.emplace(resolved(folder / name), folder);
      if (folders_by_file.size() > 1) break;
      if (folders_by_file.empty()) continue;
      add_once(unit_.assumptions,
               fmt::format("Headers were looked for in {}.", folders_by_file.begin()->second.string()));
      return folders_by_file.begin()->first;
    }
    return std::nullopt;
  }

  /// Windows and macOS do not tell capitals from small letters.
  std::optional<fs::path> in_other_case(const fs::path& wanted) {
    std::vector<fs::path> found;
    for (std::error_code ignored; const fs::path& file : fs::directory_iterator(wanted.parent_path(), ignored))
      if (lower_case(file.filename().string()) == lower_case(wanted.filename().string()) && is_present(file))
        found.push_back(file);
    if (found.size() != 1) return std::nullopt;
    add_once(unit_.assumptions,
             fmt::format("{} was taken for {}.", found[0].filename().string(), wanted.filename().string()));
    return found[0];
  }

  std::optional<fs::path> find(std::string name, const std::optional<fs::path>& beside) {
    std::ranges::replace(name, '\\', '/');
    // A setup may bring the text of a header that this machine lacks.
    const auto is_known = [&](const fs::path& path) { return is_present(path) || edit_of(request_, path) != nullptr; };
    if (beside && is_known(*beside / name)) return *beside / name;
    for (const fs::path& folder : folders_)
      if (is_known(folder / name)) return folder / name;
    if (is_system_header(name)) return std::nullopt;
    if (!beside) return guess(name);
    unit_.inputs.push_back(FileStamp::of(*beside / name));  // It may yet be written.
    const std::optional<fs::path> guessed = guess(name);
    return guessed ? guessed : in_other_case(*beside / name);
  }

  /// What takes a directive's place in the copy, if it changes.
  std::optional<std::string> replacement(const Token& directive, const fs::path& path) {
    const std::vector<Token> parts = directive_parts(directive);
    if (parts.size() < 2) return std::nullopt;
    // Lines must stay those of the file on show.
    if (parts[0] == "line" || parts[0].kind == Token::Kind::literal) return "";

    const fs::path folder = resolved(path).parent_path();
    if (const auto name = included_name(directive.text)) {
      const auto file = find(std::string(*name), parts[1] == "<" ? std::nullopt : std::optional(folder));
      if (file) return fmt::format("#include \"{}\"", copy_name(add(*file)));
      unit_.system_headers.emplace(*name);
    } else if (parts[0] == "include" || std::ranges::count(parts, "__has_include", &Token::text) > 0) {
      if (unit_.searched_folders.empty()) {
        unit_.searched_folders = folders_;
        unit_.searched_folders.push_back(resolved(request_.file).parent_path());
      }
      if (std::ranges::count(unit_.searched_folders, folder) == 0) unit_.searched_folders.push_back(folder);
    } else if (parts[0] == "define" &&
               !directive.text.substr(parts[1].text.end() - directive.text.begin()).starts_with('(')) {
      const std::string macro(parts[1].text);
      const auto value = integer_define(std::span(parts).subspan(2));
      if (value && integer_macros_.insert(macro).second) unit_.defines.push_back({macro, *value, path, directive.line});
      if (value && request_.defines.contains(macro)) return define_line(macro, request_.defines.at(macro));
    }
    return std::nullopt;
  }

  void rewrite(std::size_t number) {
    const fs::path path = unit_.files[number].source.path;
    const std::string plain = without_comments(unit_.files[number].source.text);
    std::string code;
    std::size_t copied = 0;
    for (const Token& token : tokenize(plain)) {
      if (token.kind != Token::Kind::directive) continue;
      const auto text = replacement(token, path);
      if (!text) continue;
      const auto at = static_cast<std::size_t>(token.text.data() - plain.data());
      code.append(plain, copied, at - copied).append(*text).append(std::ranges::count(token.text, '\n'), '\n');
      copied = at + token.text.size();
    }
    unit_.files[number].code = code.append(plain, copied);
  }

  const SourceRequest& request_;
  std::vector<fs::path> folders_;
  std::vector<std::vector<fs::path>> nearby_;
  std::map<fs::path, std::size_t> numbers_;
  Words integer_macros_;
  std::uint64_t bytes_ = 0;
  Unit unit_;
};

}  // namespace

std::map<std::string, std::string> Unit::staged() const {
  std::map<std::string, std::string> copies{
      {entry_name, fmt::format("{}#include \"{}\"\n{}", prologue, copy_name(0), epilogue)}};
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::string name = files[i].source.path.filename();
    std::ranges::replace_if(name, [](unsigned char c) { return c > 127 || (std::isalnum(c) == 0 && c != '.'); }, '_');
    copies[copy_name(i)] = fmt::format("#line 1 \"{}{}\"\n{}", reported_folder(i), name, files[i].code);
  }
  return copies;
}

std::string Unit::reported_folder(std::size_t file) { return fmt::format("{}{}/", reported_root, file); }

std::optional<std::size_t> Unit::file_for(std::string_view reported_path) const {
  if (!reported_path.starts_with(reported_root)) return std::nullopt;
  reported_path.remove_prefix(reported_root.size());
  const auto number = parse_integer(reported_path.substr(0, reported_path.find('/')));
  return number && static_cast<std::size_t>(*number) < files.size() ? std::optional<std::size_t>(*number)
                                                                    : std::nullopt;
}

Unit gather_unit(const SourceRequest& request) { return Gatherer(request).gather(); }

std::string read_source(const SourceRequest& request, const fs::path& file, std::uint64_t limit_bytes) {
  if (const std::string* edit = edit_of(request, file)) return *edit;
  const std::string bytes = read_file(file, limit_bytes);
  try {
    return decode_text(bytes).text;
  } catch (const InputError& error) {
    throw InputError("cannot read {}: {}", file.string(), error.what());
  }
}

std::optional<std::string_view> included_name(std::string_view directive) {
  std::string_view rest = trim(directive.substr(1));
  if (!rest.starts_with("include")) return std::nullopt;
  rest = trim(rest.substr(std::string_view("include").size()));
  if (!rest.starts_with('"') && !rest.starts_with('<')) return std::nullopt;
  const std::size_t close = rest.find(rest[0] == '<' ? '>' : '"', 1);
  return close == std::string_view::npos ? std::nullopt : std::optional(rest.substr(1, close - 1));
}

}  // namespace warpscope
