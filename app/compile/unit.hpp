#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/module.hpp"
#include "compile/outline.hpp"
#include "compile/source_request.hpp"

namespace warpscope {

/// A source file and its local includes, as copies that we compile in their place. The compilers never see a name or
/// an option that the user chose, since nvcc passes those through a shell.
struct Unit {
  struct File {
    SourceFile source;
    /// The same lines without comments, including the other copies.
    std::string code;
    std::vector<Item> items;
  };

  /// The opened file comes first.
  std::vector<File> files;
  /// Code of ours before and after it.
  std::string prologue;
  std::string epilogue;
  /// The headers that are left to the compiler to find.
  Words system_headers;
  /// Where an include names its file through a macro, the compiler reads these folders itself.
  std::vector<std::filesystem::path> searched_folders;
  bool needs_cpp20 = false;
  bool is_relocatable = false;

  std::vector<IntegerDefine> defines;
  std::vector<std::string> assumptions;
  std::vector<FileStamp> inputs;

  static constexpr const char* entry_name = "unit.cu";
  /// What to write for the compiler, by file name.
  std::map<std::string, std::string> staged() const;
  /// The folder that the compiler says file number `file` is in.
  static std::string reported_folder(std::size_t file);
  /// Which of `files` a path in the compiler's output stands for.
  std::optional<std::size_t> file_for(std::string_view reported_path) const;
};

/// Throws InputError for a file that cannot be read or passes a limit.
Unit gather_unit(const SourceRequest& request);

/// The decoded text of a source file, or of the request's edit of it.
std::string read_source(const SourceRequest& request, const std::filesystem::path& file, std::uint64_t limit_bytes);

/// The name between the quotes or angle brackets, if the directive is such an include.
std::optional<std::string_view> included_name(std::string_view directive);

}  // namespace warpscope
