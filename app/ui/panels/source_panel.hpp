#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "ui/model/session.hpp"
#include "ui/panels/code_text.hpp"
#include "ui/panels/listing.hpp"

namespace warpscope::ui {

/// The source, with a heat gutter and errors at their lines. It can be edited, and have PTX or machine code beside it.
class SourcePanel {
 public:
  explicit SourcePanel(Session& session) : session_(session), file_(session.setup.source.file) {}
  void draw();

  /// The file on show.
  const std::filesystem::path& file() const { return file_; }
  /// Saves every edited file of the user's own.
  void save();

 private:
  /// What is drawn beside and behind the lines of the file on show.
  struct Marks;

  Marks gather_marks();
  void draw_header();
  void draw_conflict();
  void draw_reader(const Marks& marks);
  void draw_editor(const Marks& marks);
  void draw_gutter(const Marks& marks, std::size_t index, ImVec2 at) const;
  void draw_line(const Marks& marks, ImDrawList& list, std::size_t index, ImVec2 at) const;
  const lessons::Measure& metric() const;

  Session& session_;
  std::filesystem::path file_;
  CodeText code_;
  Listing listing_;
  bool editing_ = false;
  bool takes_keyboard_ = false;
  std::size_t beside_ = 0;
  /// Indexes lessons::measures(). It follows the view until the user chooses.
  std::optional<std::size_t> metric_;
  std::optional<std::pair<std::filesystem::path, std::uint32_t>> followed_;
  std::optional<float> wanted_scroll_;
  float scroll_ = 0;
};

}  // namespace warpscope::ui
