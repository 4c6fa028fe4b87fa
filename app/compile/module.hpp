#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/launch.hpp"
#include "analysis/program.hpp"
#include "base/error.hpp"
#include "compile/file_stamp.hpp"
#include "ptx/file.hpp"

namespace warpscope {

struct Diagnostic {
  std::filesystem::path file;
  /// 0 where the compiler gave none.
  std::uint32_t line = 0;
  std::string message;

  friend bool operator==(const Diagnostic&, const Diagnostic&) = default;
};

class CompileError : public InputError {
 public:
  explicit CompileError(std::vector<Diagnostic> diagnostics);
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

/// A kernel parameter or a variable, or a member of one.
struct Field {
  enum class Kind : std::uint8_t { integer, unsigned_integer, boolean, real, pointer, aggregate, array };

  std::string name;
  /// As the user would write it: "const float*".
  std::string type;
  Kind kind = Kind::integer;
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  std::vector<Field> members;

  /// The number that it is, or the first number in what it points to or holds: f32 for `float4*`.
  ElementType element = ElementType::u8;
  /// What it points to or holds has other types than `element` too, or pointers.
  bool is_mixed = false;
  /// For a pointer or an array: the size of one item, 16 for `float4*`.
  std::uint32_t item_bytes = 0;
  /// For an array or a pointer to one, outermost first. An `extern __shared__` array has none.
  std::vector<std::uint32_t> dimensions;
  /// For a pointer or an array that is mixed: one item. Null past the first few pointers of a chain.
  std::shared_ptr<const Field> item;
};

/// A `__shared__`, `__constant__` or `__device__` variable as the source declares it.
struct Declaration {
  /// Its name in the PTX: SharedArray::symbol or Variable::name.
  std::string symbol;
  Field field;
  std::filesystem::path file;
  std::uint32_t line = 0;
};

/// A `#define` of a plain integer. An entry of that name in SourceRequest::defines replaces its value.
struct IntegerDefine {
  std::string name;
  /// As written in the file.
  std::int64_t value = 0;
  std::filesystem::path file;
  std::uint32_t line = 0;
};

/// A kernel template. SourceRequest::kernel can ask for any instance of it.
struct KernelTemplate {
  struct Parameter {
    enum class Kind : std::uint8_t { type, boolean, integer };
    std::string name;
    Kind kind = Kind::integer;
    bool has_default = false;
  };

  std::string name;
  std::vector<Parameter> parameters;
  std::filesystem::path file;
  std::uint32_t line = 0;
};

struct Signature {
  /// As `--kernel` takes it: "gemm<64, 8>".
  std::string name;
  /// Its name in the PTX.
  std::string symbol;
  std::filesystem::path file;
  std::uint32_t line = 0;
  std::vector<Field> parameters;
};

/// One source file, compiled.
struct Module {
  std::shared_ptr<const std::string> ptx_text;
  ptx::File ptx;
  /// The opened file's first, in the order of their lines.
  std::vector<Signature> kernels;
  /// The symbol of the instance that was made for SourceRequest::kernel, if one was.
  std::string instance;
  /// With SourceRequest::as_written, the ordinary build, which still decides registers and occupancy.
  std::shared_ptr<const std::string> optimised_ptx_text;
  std::vector<Declaration> declarations;
  std::vector<KernelTemplate> templates;
  std::vector<IntegerDefine> defines;
  /// By `.file` number.
  std::map<std::uint32_t, SourceFile> sources;
  /// What had to be assumed to make it compile, a sentence each.
  std::vector<std::string> assumptions;
  /// The files on disk that it was made from.
  std::vector<FileStamp> inputs;

  /// Null where the compiler described no such symbol.
  const Declaration* declaration(std::string_view symbol) const;
};

}  // namespace warpscope
