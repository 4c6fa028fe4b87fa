// Stands in until ui/timeline is there.
#ifdef NO_TIMELINE
#include "ui/kit/timeline_panel.hpp"
namespace warpscope::ui {
struct NoTimeline : TimelinePanel {
  void show_experiment(const Parameters&, const std::vector<std::string>&) override {}
  Parameters parameters() const override { return {}; }
  void open_trace(const std::filesystem::path&) override {}
  void offer_kernel(const SourceRequest&, const LaunchRequest&) override {}
  void update() override {}
  bool busy() const override { return false; }
  std::optional<std::string> error() const override { return {}; }
  std::string status() const override { return {}; }
  std::map<std::string, double> facts() const override { return {}; }
  void draw_controls() override {}
  void draw_picture() override {}
  void draw_details() override {}
  void save_figure(const std::filesystem::path&, const PictureStyle&) override {}
};
std::unique_ptr<TimelinePanel> make_timeline_panel(std::function<void()>) { return std::make_unique<NoTimeline>(); }
}  // namespace warpscope::ui
#endif
