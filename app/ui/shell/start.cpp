#include "ui/shell/start.hpp"
#include "base/text.hpp"
#include "render/context.hpp"
#include "ui/model/program_runner.hpp"
#include "ui/shell/shell.hpp"

namespace warpscope::ui {
namespace {

void open_launch(Session& session, std::uint32_t number, View view, const std::stop_token& stop) {
  const std::vector<std::uint32_t>& launches = session.program().last()->launches();
  if (number > launches.size()) throw InputError("there is no launch {}; the program made {}", number, launches.size());
  session.setup.capture.reset();
  session.program().open_launch(launches[number - 1]);
  session.settle(stop);
  if (!session.setup.capture) throw InputError("{}", session.notice().value_or(Notice()).message);
  session.setup.view = view;
  session.settle(stop);
}

}  // namespace

void begin(Session& session, Start& start, const std::stop_token& stop) {
  if (start.pinned) {
    session.start({*start.pinned});
    session.settle(stop);
    if (session.failure()) throw InputError("{}", session.failure()->message);
    session.toggle_pin();
  }
  session.start(std::move(start.opening));
  if (start.runs_program) session.run_program();
}

bool save_screenshot(Start start, const Shot& shot, const std::stop_token& stop) {
  const View view = start.runs_program && shot.launch == 0 ? View::timeline : start.opening.setup.view;
  const std::string extension = lower_case(shot.file.extension().string());
  if (extension != ".png" && (extension != ".svg" || view != View::timeline)) {
    throw InputError("a screenshot's name must end in .png, or for the timeline in .svg");
  }
  const std::unique_ptr<render::Context> context = render::make_headless_context();
  Session session(start.options, std::move(start.course), context->share(), [] {});
  Settings settings{.theme = start.theme.value_or(Theme::dark)};
  Shell shell(session, settings);
  begin(session, start, stop);
  session.settle(stop);
  if (const auto& failure = session.program().failure()) throw InputError("{}", failure->message);
  if (shot.launch > 0) open_launch(session, shot.launch, view, stop);
  if (view == View::sweep && session.result()) {
    start_sweep(session, shell.stage().sweep);
    session.settle(stop);
  }
  if (session.failure()) throw InputError("{}", session.failure()->message);
  if (view == View::timeline && session.timeline().error()) throw InputError("{}", *session.timeline().error());

  const PictureStyle style{start.size.value_or(PictureStyle().size), settings.theme, start.scale.value_or(0)};
  if (shot.figure || extension == ".svg") {
    shell.save_figure(shot.file, style);
  } else {
    render::save_png(render_picture(style, [&] { shell.draw(); }), shot.file);
  }
  return session.result() && session.result()->has_errors();
}

}  // namespace warpscope::ui
