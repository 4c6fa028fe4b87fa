#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "analysis/program.hpp"
#include "base/error.hpp"
#include "ptx/file.hpp"

namespace warpscope {

struct Diagnostic {
  std::filesystem::path file;
  /// 0 where the compiler gave none.
  std::uint32_t line = 0;
  std::string message;
};

class CompileError : public InputError {
 public:
  explicit CompileError(std::vector<Diagnostic> diagnostics);
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  std::vector<Diagnostic> diagnostics_;
};

/// A kernel parameter, or a member of one.
struct Field {
  enum class Kind : std::uint8_t { integer, unsigned_integer, boolean, real, pointer, aggregate };

  std::string name;
  /// As the user would write it: "const float*".
  std::string type;
  Kind kind = Kind::integer;
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  std::vector<Field> members;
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
  std::vector<Signature> kernels;
  /// By `.file` number.
  std::map<std::uint32_t, SourceFile> sources;
  /// What had to be assumed to make it compile, a sentence each.
  std::vector<std::string> assumptions;
};

}  // namespace warpscope
