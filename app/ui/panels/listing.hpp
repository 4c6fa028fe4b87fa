#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ui/model/session.hpp"

namespace warpscope::ui {

/// A kernel's PTX or machine code, with the instructions of the selected source line marked. A click selects a line.
class Listing {
 public:
  enum class Kind : std::uint8_t { ptx, machine_code };

  void draw(Session& session, Kind kind, std::optional<ptx::Location> line);

 private:
  struct Row {
    std::string text;
    std::uint32_t ptx_line = 0;
    ptx::Location source;
    /// What ptxas made of it, where that is not the obvious.
    std::string_view fate;
  };
  void rebuild(const Program& program, Kind kind);

  std::weak_ptr<const Program> program_;
  Kind kind_ = Kind::ptx;
  std::vector<Row> rows_;
  std::optional<std::size_t> followed_;
};

}  // namespace warpscope::ui
