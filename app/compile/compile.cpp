#include "compile/compile.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "compile/build.hpp"
#include "compile/names.hpp"
#include "compile/ptx_input.hpp"
#include "compile/signatures.hpp"

namespace warpscope {
namespace fs = std::filesystem;
namespace {

/// A variable that we add, holding the address of the instance that was asked for. It makes the compiler instantiate
/// the template, and its initialiser tells us the symbol.
constexpr std::string_view instance_variable = "warpscope_instance";

std::vector<KernelTemplate> templates_in(const Unit& unit) {
  std::vector<KernelTemplate> templates;
  for (const Unit::File& file : unit.files)
    for (const Item& item : file.items)
      if (item.is_kernel && !item.template_parameters.empty())
        templates.push_back({item.name, item.template_parameters, file.source.path, item.first_line});
  return templates;
}

/// Values that suit the usual meaning of each name: tiles for a block (BM), a warp (WM) and a thread (TM).
std::string guess_argument(const KernelTemplate::Parameter& parameter) {
  using Kind = KernelTemplate::Parameter::Kind;
  if (parameter.kind != Kind::integer) return parameter.kind == Kind::type ? "float" : "true";
  const std::string name = lower_case(parameter.name);
  const auto has = [&](std::string_view part) { return name.find(part) != std::string::npos; };
  if (name == "bm" || name == "bn") return "128";
  if (name == "wm") return "64";
  if (name == "bk" || name == "tm" || name == "tn") return "8";
  if (has("pad") || has("iter")) return "1";
  if (has("thread")) return "256";
  return has("per") || has("unroll") || has("vec") || has("radius") || has("stage") ? "4" : "32";
}

std::string guess_instance(const KernelTemplate& kernel) {
  auto needed = kernel.parameters | std::views::take_while([](const auto& p) { return !p.has_default; });
  return fmt::format("{}<{}>", kernel.name, fmt::join(needed | std::views::transform(guess_argument), ", "));
}

Module make_module(const Unit& unit, const SourceRequest& request, std::uint32_t architecture,
                   const std::stop_token& stop) {
  Build built = build(unit, architecture, request.as_written, stop);
  Module module{.ptx_text = std::make_shared<const std::string>(std::move(built.ptx)),
                .templates = templates_in(unit),
                .defines = unit.defines,
                .assumptions = unit.assumptions,
                .inputs = unit.inputs};
  module.assumptions.insert(module.assumptions.end(), built.assumptions.begin(), built.assumptions.end());
  ptx::File debug;
  if (request.as_written) {
    if (built.debug_ptx.empty())
      throw InputError("{} does not compile unoptimised, as --as-written needs", request.file.string());
    module.optimised_ptx_text =
        std::exchange(module.ptx_text, std::make_shared<const std::string>(std::move(built.debug_ptx)));
  } else if (!built.debug_ptx.empty()) {
    debug = ptx::parse(built.debug_ptx);
  }
  module.ptx = ptx::parse(*module.ptx_text);

  const auto source_for = [&](const std::string& reported) {
    const auto file = unit.file_for(reported);
    return file ? unit.files[*file].source : SourceFile{.path = reported};
  };
  for (const auto& [number, reported] : module.ptx.source_paths) module.sources[number] = source_for(reported);
  const ptx::File& described = request.as_written ? module.ptx : debug;
  std::map<std::uint32_t, fs::path> debug_paths;
  for (const auto& [number, reported] : described.source_paths) debug_paths[number] = source_for(reported).path;
  describe_module(module, request.file, described, debug_paths);

  for (const ptx::Variable& variable : module.ptx.variables)
    if (variable.name == instance_variable && !variable.relocations.empty())
      module.instance = variable.relocations[0].symbol;
  return module;
}

std::string how_to_instantiate(const KernelTemplate& kernel) {
  return fmt::format("write --kernel '{}<{}>' with values that suit it", kernel.name,
                     fmt::join(kernel.parameters | std::views::transform(&KernelTemplate::Parameter::name), ", "));
}

Module with_instance(Unit unit, const SourceRequest& request, const KernelTemplate* kernel, std::uint32_t architecture,
                     const std::stop_token& stop) {
  const std::size_t open = request.kernel.find('<');
  const bool is_guess = open == std::string::npos;
  const std::string instance = is_guess            ? guess_instance(*kernel)
                               : kernel != nullptr ? kernel->name + request.kernel.substr(open)
                                                   : request.kernel;
  if (instance.find_first_of(";{}#\"\\\r\n") != std::string::npos)
    throw InputError("'{}' is not a kernel's name", instance);
  unit.epilogue = fmt::format("__device__ void* {} = (void*)&{};\n", instance_variable, instance);
  if (is_guess)
    unit.assumptions.push_back(
        fmt::format("The template's arguments are a guess: {}. Give others with --kernel.", instance));
  try {
    return make_module(unit, request, architecture, stop);
  } catch (const CompileError& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    const std::string form = kernel != nullptr ? "; " + how_to_instantiate(*kernel) : "";
    diagnostics.insert(diagnostics.begin(),
                       {kernel != nullptr ? kernel->file : request.file, kernel != nullptr ? kernel->line : 0,
                        fmt::format("cannot make {}{}", instance, form)});
    throw CompileError(std::move(diagnostics));
  }
}

std::string listed(const std::vector<const Signature*>& kernels) {
  constexpr std::size_t shown = 12;
  const auto names = kernels | std::views::take(shown) | std::views::transform([](auto* k) { return k->name; });
  return fmt::format("'{}'{}", fmt::join(names, "', '"), kernels.size() > shown ? " and more" : "");
}

}  // namespace

std::shared_ptr<const Module> compile(const SourceRequest& request, std::uint32_t architecture,
                                      const std::stop_token& stop) {
  if (lower_case(request.file.extension().string()) == ".ptx") return std::make_shared<const Module>(open_ptx(request));

  Unit unit = gather_unit(request);
  Module module = make_module(unit, request, architecture, stop);
  if (request.kernel.empty() && module.kernels.empty() && !module.templates.empty()) {
    try {
      module = with_instance(std::move(unit), request, module.templates.data(), architecture, stop);
    } catch (const CompileError&) {
      return std::make_shared<const Module>(std::move(module));  // The file is sound; find_kernel asks for arguments.
    }
  } else if (!request.kernel.empty() && kernels_named(module, request.kernel).empty()) {
    const KernelTemplate* kernel = template_named(module.templates, request.kernel);
    // A macro may hide the template from our outline.
    if (kernel != nullptr || request.kernel.ends_with('>'))
      module = with_instance(std::move(unit), request, kernel, architecture, stop);
  }
  return std::make_shared<const Module>(std::move(module));
}

std::vector<Signature> list_kernels(const Module& module, SourceRequest request, std::uint32_t architecture,
                                    const std::stop_token& stop) {
  std::vector<Signature> kernels = module.kernels;
  for (const KernelTemplate& kernel : module.templates) {
    if (kernel.file != request.file || !kernels_named(module, kernel.name).empty()) continue;
    request.kernel = kernel.name;
    try {
      kernels.push_back(find_kernel(*compile(request, architecture, stop), request));
    } catch (const InputError& error) {
      const std::string name = kernel.name.substr(kernel.name.rfind(':') + 1);
      const bool is_compiled_out =
          std::string_view(error.what()).find(fmt::format("\"{}\" is undefined", name)) != std::string_view::npos;
      if (!is_compiled_out) kernels.push_back({.name = kernel.name, .file = kernel.file, .line = kernel.line});
    }
  }
  sort_kernels(kernels, request.file);
  return kernels;
}

const Signature& find_kernel(const Module& module, const SourceRequest& request) {
  if (module.kernels.empty() && !module.templates.empty())
    throw InputError("{} is a template; {}", module.templates[0].name, how_to_instantiate(module.templates[0]));
  if (module.kernels.empty()) throw InputError("{} defines no kernel (no __global__ function)", request.file.string());
  const auto instance = std::ranges::find(module.kernels, module.instance, &Signature::symbol);
  if (instance != module.kernels.end()) return *instance;
  if (request.kernel.empty()) return module.kernels.front();

  std::vector<const Signature*> matches = kernels_named(module, request.kernel);
  if (matches.size() == 1) return *matches.front();
  if (!matches.empty()) throw InputError("'{}' could be {}; choose one with --kernel", request.kernel, listed(matches));
  for (const Signature& kernel : module.kernels) matches.push_back(&kernel);
  throw InputError("{} has no kernel '{}'; it has {}", request.file.string(), request.kernel, listed(matches));
}

}  // namespace warpscope
