#include "fuzz/parsers.hpp"

#include <sqlite3.h>

#include <cassert>

#include "analysis/npy.hpp"
#include "analysis/values.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "compile/compile.hpp"
#include "compile/signatures.hpp"
#include "lessons/formula.hpp"
#include "lessons/opening.hpp"
#include "timeline/experiment.hpp"
#include "timeline/figure/page.hpp"
#include "timeline/predict.hpp"
#include "timeline/trace_file.hpp"

namespace warpscope::testing {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& file) { return read_file(data_dir() / file, 1 << 20); }

/// The module once for each of its kernels, without the others.
void add_each_kernel(const std::string& ptx, std::vector<std::string>& samples) {
  std::string rest = ptx;
  std::vector<std::string> kernels;
  for (std::size_t at = 0; (at = rest.find("\n.visible .entry")) != std::string::npos;) {
    kernels.push_back(rest.substr(at, rest.find("\n\n}\n", at) + 3 - at));
    rest.erase(at, kernels.back().size());
  }
  for (const std::string& kernel : kernels)
    if (kernel.size() < 12'000) samples.push_back(rest + kernel + '\n');
}

Module described(ptx::File file) {
  Module module{.ptx = std::move(file), .sources = {{1, {"a.cu", "text"}}}};
  describe_module(module, "a.cu", module.ptx, {{1, "a.cu"}});
  return module;
}

Parser ptx_parser() {
  Parser parser;
  for (const char* file : {"tests/data/kernels/language.cu", "tests/data/kernels/faults.cu"})
    add_each_kernel(*compile({.file = data_dir() / file}, 90)->ptx_text, parser.samples);
  parser.read = [](const std::string& text, const fs::path&) {
    const Module module = described(ptx::parse(text));
    for (const Signature& kernel : module.kernels) ptx::lower(module.ptx, kernel.symbol, {1});
  };
  return parser;
}

Parser debug_information() {
  const std::string source = R"(
enum class Mode : short { a, b };
struct Base { float2 at; unsigned flag : 3; };
struct Job : Base { union { int i; float f; } either; double weights[2][3]; const Job* next; Mode mode; };
typedef const volatile float* __restrict__ Pointer;
__constant__ Job fixed[2];
__global__ void k(Job job, Pointer p, int (*rows)[4], void (*call)(int), const Base& base, bool on) {
  __shared__ float tile[4][5];
  tile[on][1] = *p + fixed[1].either.f;
  rows[0][0] = tile[1][job.flag];
})";
  const auto module = compile({.file = "a.cu", .edits = {{"a.cu", source}}, .as_written = true}, 90);
  constexpr std::string_view between = "|between|";
  const auto section = [&](const char* name) {
    const Bytes& bytes = module->ptx.sections.at(name).bytes;
    return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  };
  return {{section(".debug_abbrev").append(between) + section(".debug_info")},
          [module, between](const std::string& both, const fs::path&) {
            const auto bytes = std::as_bytes(std::span(both));
            const auto cut = bytes.begin() + std::min(both.find(between), both.size());
            ptx::File debug;
            debug.sections[".debug_abbrev"].bytes.assign(bytes.begin(), cut);
            debug.sections[".debug_info"].bytes.assign(cut + std::min(std::ssize(between), bytes.end() - cut),
                                                       bytes.end());
            Module copy{.ptx = {.variables = module->ptx.variables, .functions = module->ptx.functions},
                        .sources = module->sources};
            describe_module(copy, "a.cu", debug, {});
            for (const Signature& kernel : copy.kernels)
              for (const Field& field : kernel.parameters)
                for (const Field& member : field.members)
                  assert(std::uint64_t{member.offset} + member.bytes <= field.bytes);
          }};
}

Parser values() {
  return {{"bf16[12,0x10,1e2]:random", "u8[300]:iota", "f16[7,3]:ones", "i64[5]", "32,8,2", "-2.5e3", "0xff", "true"},
          [](const std::string& text, const fs::path&) {
            if (text.find('[') != std::string::npos) {
              const ArrayValue value = parse_array(text);
              assert(parse_array(to_string(value)) == value);
              assert(value.bytes() > 4096 || fill_array(value, 1).size() == value.bytes());
            } else if (text.find(',') != std::string::npos) {
              const Dim3 size = parse_dim3(text);
              assert(parse_dim3(to_string(size)) == size);
            } else {
              const auto type = static_cast<ElementType>(std::hash<std::string>()(text) % 12);
              Bytes number(size_of(type));
              write_number(text, type, number);
              element_as_double(type, number);
            }
          }};
}

Parser npy() {
  using namespace std::string_literals;
  const std::string header = "{'descr': '>c8', 'fortran_order': True, 'shape': (2, 3, 1, 2), }\n";
  const std::string data(96, 'x');
  return {{format_npy(ElementType::f16, {4, 3, 2}, Bytes(48)), format_npy(ElementType::u8, {5}, Bytes(5)),
           "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data,
           "\x93NUMPY\2\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header + data},
          [](const std::string& bytes, const fs::path&) {
            const Buffer read = parse_npy(bytes);
            assert(read.contents->size() == read.shape.count() * size_of(read.type));
            assert(*parse_npy(format_npy(read.type, read.shape, *read.contents)).contents == *read.contents);
          }};
}

Parser traces() {
  using namespace timeline;
  const TemporaryFolder folder;
  Parser parser{{contents_of("tests/data/traces/torch_pageable.json")}};
  for (const Experiment& experiment :
       {Experiment{.streams = 2, .between_chunks = Experiment::Between::default_stream, .callback_ms = 1},
        Experiment{.streams = 2, .host_memory = Experiment::Memory::pageable, .events = Experiment::Events::chain},
        Experiment{.streams = 1}}) {
    write_trace(predict(make_plan(experiment), load_timing("h100")), folder.path() / "a.json");
    parser.samples.push_back(contents_of(folder.path() / "a.json"));
  }
  sqlite3* database = nullptr;
  sqlite3_open((folder.path() / "a.sqlite").c_str(), &database);
  sqlite3_exec(database, ("PRAGMA page_size = 512;" + contents_of("tests/data/nsight_export.sql")).c_str(), nullptr,
               nullptr, nullptr);
  sqlite3_close(database);
  parser.samples.push_back(contents_of(folder.path() / "a.sqlite"));

  parser.read = [](const std::string&, const fs::path& file) {
    const auto sheet = make_sheet(read_trace(file));
    for (const Cause& cause : sheet->explanation.causes) what_if(sheet->trace, sheet->explanation, cause);
    const DrawingStyle style{.measure = [](std::string_view text, float size, bool) { return text.size() * size / 2; }};
    draw_page({.sheets = {sheet}, .arrows = true}, style, 800, 500);
  };
  return parser;
}

Parser setups() {
  Parser parser{{contents_of("tests/data/setup_v1.toml")}};
  for (const char* lesson : {"indexing-2d", "bank-conflicts", "divergence", "stream-overlap"})
    parser.samples.push_back(contents_of(fmt::format("assets/lessons/{}.toml", lesson)));
  parser.read = [](const std::string&, const fs::path& file) {
    const auto [setup, lesson] = lessons::opening_of(file, {});
    lessons::command_line(setup.request());
    timeline::Experiment experiment;
    for (const auto& [name, value] : setup.timeline) set_parameter(experiment, name, value);
    if (!lesson) return;
    const auto lookup = [&](const std::string& name) { return setup.number(name).value_or(name.size() % 4); };
    lessons::fill_in(lesson->text, lookup, lessons::Numbers::prose);
    if (lesson->goal) lessons::evaluate(lesson->goal->check, lookup);
  };
  return parser;
}

}  // namespace

Parser parser_named(std::string_view name) {
  if (name == "ptx") return ptx_parser();
  if (name == "debug-information") return debug_information();
  if (name == "values") return values();
  if (name == "npy") return npy();
  if (name == "traces") return traces();
  if (name == "setups") return setups();
  if (name == "captures") return captures();
  throw InputError("the parsers are ptx, debug-information, values, npy, traces, setups and captures");
}

}  // namespace warpscope::testing
