#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compile/unit.hpp"

namespace warpscope {

/// Changes our copy of a unit so that old or incomplete programs compile. It supplies what CUDA has removed and leaves
/// out host code, which never runs here. Device code is never left out.
class Rescue {
 public:
  /// Adds the stand-ins for removed device functions that the unit names.
  explicit Rescue(Unit& unit);

  /// Returns false where nothing more can be done about these errors.
  bool mend(const std::vector<Diagnostic>& errors);
  /// The same without leaving out any code, for a program that is to run.
  bool mend_whole(const std::vector<Diagnostic>& errors);

  /// What was assumed to get this PTX, a sentence each.
  std::vector<std::string> assumptions(std::string_view ptx) const;

  /// What to report when `mend` has given up on `errors`.
  std::vector<Diagnostic> explain(std::vector<Diagnostic> errors) const;

 private:
  bool replace_old_header(const Diagnostic& error);
  bool drop_missing_header(const Diagnostic& error);
  bool change_options(const Diagnostic& error);
  bool add_header(const Diagnostic& error);
  bool add_old_runtime_calls(const Diagnostic& error);
  bool drop_host_code(const Diagnostic& error);

  Unit& unit_;
  std::vector<Diagnostic> missing_headers_;
  Words added_headers_;
  Words old_headers_;
  std::vector<Diagnostic> dropped_;
  /// The errors before any code was left out.
  std::vector<Diagnostic> first_errors_;
  int dropping_rounds_ = 0;
  bool has_old_runtime_calls_ = false;
};

}  // namespace warpscope
