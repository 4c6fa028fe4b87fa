#include "ui/panels/program_panel.hpp"

#include <imgui_stdlib.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "analysis/values.hpp"
#include "gpu/devices.hpp"
#include "timeline/text.hpp"
#include "ui/model/program_runner.hpp"
#include "ui/views/scene.hpp"

namespace warpscope::ui {
namespace {

using Phase = ProgramRunner::Phase;

struct Status {
  std::string words;
  Tone tone = Tone::muted;
};

bool is_running(const ProgramRunner& program) {
  return program.phase() == Phase::compiling || program.phase() == Phase::running;
}

Status status_of(const ProgramRunner& program) {
  constexpr int first_signal_status = 129;
  constexpr int last_signal_status = 128 + 31;
  if (program.phase() == Phase::compiling) return {"Compiling…", Tone::accent};
  if (program.phase() == Phase::running) return {"Running…", Tone::accent};
  const record::CapturedRun* run = program.last();
  if (program.busy())
    return {run->is_running_again() ? "Running again to capture…" : "Opening the launch…", Tone::accent};
  if (run == nullptr && !program.failure()) return {"Runs main, as it stands (F5)"};
  if (!program.is_current()) return {"Changed since the last run", Tone::warning};
  if (run == nullptr) return {program.failure()->diagnostics.empty() ? "Could not run" : "Does not compile", Tone::bad};
  if (run->was_stopped()) return {"Stopped", Tone::warning};
  const int status = run->recording().status;
  if (status >= first_signal_status && status <= last_signal_status)
    return {fmt::format("{} (status {})", strsignal(status - 128), status), Tone::bad};
  const std::size_t findings = program.findings().size();
  return {fmt::format("Exit status {}{}", status, findings > 0 ? ", " + counted(findings, "finding") : ""),
          status != 0 || program.fact("errors") > 0 ? Tone::bad
          : findings > 0                            ? Tone::warning
                                                    : Tone::good};
}

}  // namespace

void ProgramPanel::draw_controls() {
  ProgramRunner& program = session_.program();
  lessons::ProgramSetup& setup = session_.setup.program;
  if (session_.setup.view == View::timeline && !(session_.lesson() && session_.lesson()->setup.program.shown)) {
    std::size_t chosen = setup.shown ? 0 : 1;
    if (segments("subject", chosen, std::array<std::string, 2>{"Program", "Experiment"})) setup.shown = chosen == 0;
    if (!setup.shown) return;
  } else {
    section("Program");
  }

  if (program.busy()) {
    if (button("Stop##program")) program.stop();
    hint("End the program, and keep what it has done so far (Shift+F5).");
  } else {
    if (button("Run##program", true)) session_.attempt([&] { session_.run_program(); });
    hint("Compile this file with any unsaved edits, and run its host code in a process of its own (F5).");
  }
  ImGui::SameLine(0, px(10));
  const Status status = status_of(program);
  Gui::current().mark_words("program status", status.words);
  text(fitted(status.words, ImGui::GetContentRegionAvail().x), status.tone);
  hint(status.words);

  const bool has_gpu = session_.options().engine.engine != EngineChoice::cpu && !gpu::survey().gpus.empty();
  if (session_.lesson() && session_.lesson()->setup.program.shown) {
    const ScopedFont font(Face::regular, 14);
    if (!has_gpu || !setup.on_cpu) return;
    constexpr std::string_view words = "This runs on the CPU runtime, and not on your GPU.";
    Gui::current().mark_words("where it runs", words);
    paragraph(words, Tone::warning);
    return;
  }
  row_label("arguments");
  ImGui::InputTextWithHint("##program arguments", "none", &setup.arguments);
  mark_item("program arguments");
  hint("For main. Quotes keep words together.");
  if (!session_.shows_program()) return;
  if (has_gpu) {
    toggle("run on the CPU runtime", setup.on_cpu);
    hint("It finds more mistakes, and cannot fault the GPU. Times are then predicted.");
  }
  if (!has_gpu || setup.on_cpu) {
    slider("devices", setup.devices, {.min = 1, .max = lessons::ProgramSetup::max_devices});
    hint("How many simulated GPUs the program sees");
  }
}

void ProgramPanel::draw_launches() {
  ProgramRunner& program = session_.program();
  if (program.last() == nullptr || program.last()->recording().trace.operations.empty()) return;
  const timeline::Trace& trace = program.last()->recording().trace;
  const std::vector<std::uint32_t>& launches = program.last()->launches();
  if (!launches.empty()) {
    section(counted(launches.size(), "launch", "launches"));
    const ScopedFont font(Face::regular, 14);
    constexpr std::size_t most_rows = 12;
    ImGui::BeginChild("launches", {0, std::min(launches.size(), most_rows) * ImGui::GetTextLineHeightWithSpacing()});
    ImGuiListClipper clipper;
    for (clipper.Begin(static_cast<int>(launches.size())); clipper.Step();) {
      for (int row = clipper.DisplayStart; row < clipper.DisplayEnd; ++row) {
        const std::uint32_t operation = launches[row];
        const ImVec2 at = ImGui::GetCursorScreenPos();
        const ImVec2 size(ImGui::GetContentRegionAvail().x, ImGui::GetTextLineHeight());
        ImGui::PushID(row);
        if (ImGui::Selectable("##launch", false, 0, size)) program.open_launch(operation);
        ImGui::PopID();
        mark_item(fmt::format("launch/{}", row));
        const std::string launch = std::string(timeline::short_name(trace.name_of(operation))) +
                                   chevrons(trace.work_of(operation).grid, trace.work_of(operation).block, 0);
        if (ImGui::IsItemHovered()) hint(fmt::format("{}\n{}", launch, program.invitation(operation)));
        const std::string time = timeline::format_time(static_cast<double>(trace.operations[operation].duration_ns()));
        const float indent = text_size(fmt::to_string(launches.size())).x + px(8);
        draw_text(at + ImVec2(indent - px(8), 0), fmt::to_string(row + 1), colors().muted, {1, 0});
        draw_text(at + ImVec2(indent, 0), fitted(launch, size.x - indent - text_size(time).x - px(8)), colors().accent);
        draw_text(at + ImVec2(size.x, 0), time, colors().muted, {1, 0});
      }
    }
    ImGui::EndChild();
  }
  if (trace.source == timeline::Source::predicted && !session_.lesson()) {
    const ScopedFont font(Face::regular, 14);
    paragraph("It ran on the CPU, so every time here is an estimate, not a measurement.", Tone::warning);
  }
  program.timeline().draw_controls();
}

void ProgramPanel::draw_picture() {
  const ProgramRunner& program = session_.program();
  const std::string name = session_.setup.source.file.filename().string();
  if (is_running(program)) {
    return empty_state(fmt::format("{} {}…", program.phase() == Phase::compiling ? "Compiling" : "Running", name),
                       "Its timeline appears when it ends, or when you stop it.");
  }
  if (const auto& failure = program.failure()) {
    return empty_state(failure->diagnostics.empty() ? "This cannot run" : "This does not compile",
                       as_sentence(failure->message.substr(0, failure->message.find('\n'))));
  }
  if (program.last() == nullptr) {
    return empty_state(fmt::format("Press Run to run {}", name),
                       "Its copies and launches appear here. Click a launch to see inside it.");
  }
  const timeline::Trace& trace = program.last()->recording().trace;
  if (trace.operations.empty())
    return empty_state("No copy or launch was recorded",
                       trace.notes.empty() ? "Its output is below." : trace.notes.front());
  program.timeline().draw_picture();
}

void ProgramPanel::draw_output() const {
  const ProgramOutput& output = session_.program().output();
  if (output.rows() == 0)
    return paragraph(
        session_.program().last() != nullptr ? "It printed nothing." : "What the program prints appears here.",
        Tone::muted);
  const ScopedFont font(Face::mono, 15);
  const bool follows = ImGui::GetScrollY() >= ImGui::GetScrollMaxY();
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, 0);
  ImGuiListClipper clipper;
  for (clipper.Begin(static_cast<int>(output.rows())); clipper.Step();) {
    for (int row = clipper.DisplayStart; row < clipper.DisplayEnd; ++row) {
      const std::string line = timeline::valid_utf8(output.row(row));
      Gui::current().cover(line);
      text(line);
    }
  }
  ImGui::PopStyleVar();
  if (follows) ImGui::SetScrollHereY(1);
}

void ProgramPanel::draw_findings() const {
  constexpr std::size_t most = 200;
  ProgramRunner& program = session_.program();
  std::size_t index = 0;
  const auto card = [&](const std::filesystem::path& file, std::uint32_t line, std::string_view kind,
                        const std::string& message, Tone tone) {
    const std::string place = line == 0 ? "The program"
                              : file == session_.setup.source.file
                                  ? fmt::format("Line {}", line)
                                  : fmt::format("{}:{}", file.filename().string(), line);
    if (index == most) return;
    if (finding_card(index++, fmt::format("{}: {}", place, kind), message, tone) && line > 0)
      program.point_at({file, line});
  };
  if (const auto& failure = program.failure()) {
    if (failure->diagnostics.empty()) paragraph(as_sentence(failure->message), Tone::bad);
    for (const auto& [file, line, message] : failure->diagnostics)
      card(file, line, "does not compile", message, Tone::bad);
  }
  for (const record::ProgramFinding& finding : program.findings())
    card(finding.file, finding.line, finding.kind, finding.message,
         finding.severity == Severity::error ? Tone::bad : Tone::warning);
  if (index > 0 || program.failure()) return;
  const bool ran = program.last() != nullptr;
  paragraph(ran ? "No mistake was found in this run." : "Mistakes that the program makes appear here.",
            ran ? Tone::good : Tone::muted);
}

void ProgramPanel::draw_results() {
  const ProgramRunner& program = session_.program();
  const std::size_t findings = program.failure() ? program.failure()->diagnostics.size() : program.findings().size();
  if (std::exchange(was_running_, is_running(program)) != was_running_) {
    const bool only_findings = program.failure() || (findings > 0 && program.output().rows() == 0);
    tab_ = only_findings ? Tab::findings : Tab::output;
  }
  const std::array<std::string, 3> titles{"Output", findings > 0 ? fmt::format("Findings {}", findings) : "Findings",
                                          "Timeline"};
  auto chosen = static_cast<std::size_t>(tab_);
  const ScopedFont font(Face::regular, 14.5F);
  if (segments("results", chosen, titles)) tab_ = static_cast<Tab>(chosen);
  if (tab_ == Tab::output && program.output().rows() > 0) {
    same_line_if_fits(px(52));
    if (button("Copy##output")) ImGui::SetClipboardText(timeline::valid_utf8(program.output().text()).c_str());
  }

  ImGui::BeginChild(titles[static_cast<int>(tab_)].substr(0, 5).c_str(), {}, 0,
                    tab_ == Tab::output ? ImGuiWindowFlags_HorizontalScrollbar : 0);
  ImGui::PushStyleVarY(ImGuiStyleVar_ItemSpacing, px(3));
  switch (tab_) {
    case Tab::output: draw_output(); break;
    case Tab::findings: draw_findings(); break;
    case Tab::timeline:
      if (program.last() != nullptr) program.timeline().draw_details();
  }
  ImGui::PopStyleVar();
  ImGui::EndChild();
}

}  // namespace warpscope::ui
