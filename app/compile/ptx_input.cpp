#include "compile/ptx_input.hpp"

#include <algorithm>

#include "compile/compile.hpp"
#include "compile/signatures.hpp"
#include "compile/unit.hpp"

namespace warpscope {
namespace fs = std::filesystem;
namespace {

/// The file may be somebody else's, so it gets to show nothing but CUDA sources.
bool is_readable_source(const fs::path& path) {
  std::error_code ignored;
  return (path.extension() == ".cu" || path.extension() == ".cuh") && fs::is_regular_file(path, ignored);
}

void use_own_lines(Module& module, const fs::path& path) {
  constexpr std::uint32_t file = 1;
  const std::string& text = *module.ptx_text;
  module.sources = {{file, {path, text}}};
  module.ptx.source_paths = {{file, path.string()}};
  std::size_t at = 0;
  std::uint32_t line = 1;
  for (ptx::Function& function : module.ptx.functions) {
    for (ptx::Instruction& instruction : function.code) instruction.inlined = {{file, instruction.ptx_line}};
    if (const std::size_t entry = function.is_kernel ? text.find(".entry " + function.name, at) : text.npos;
        entry != text.npos) {
      line += std::count(&text[at], &text[entry], '\n');
      at = entry;
    }
    function.location = {file, line};
  }
}

}  // namespace

Module open_ptx(const SourceRequest& request) {
  Module module{.inputs = {FileStamp::of(request.file)}};
  module.ptx_text = std::make_shared<const std::string>(read_source(request, request.file, ptx_limit_bytes));
  try {
    module.ptx = ptx::parse(*module.ptx_text);
  } catch (const InputError& error) {
    throw InputError("{}: {}", request.file.string(), error.what());
  }

  std::map<std::uint32_t, fs::path> paths;
  for (const auto& [number, name] : module.ptx.source_paths) {
    const fs::path& path = paths[number] = request.file.parent_path() / name;
    module.sources[number] = {path, is_readable_source(path) ? read_source({}, path, ptx_limit_bytes) : ""};
  }
  const auto has_source = [&](const ptx::Function& function) {
    const auto source = module.sources.find(function.location.file);
    return function.is_kernel && source != module.sources.end() && !source->second.text.empty();
  };
  if (std::ranges::none_of(module.ptx.functions, has_source)) use_own_lines(module, request.file);
  describe_module(module, request.file, module.ptx, paths);
  return module;
}

}  // namespace warpscope
