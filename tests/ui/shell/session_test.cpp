#include <gmock/gmock.h>

#include <cstdlib>
#include <thread>

#include "base/paths.hpp"
#include "lessons/setup_file.hpp"
#include "ui/model/locks.hpp"
#include "ui/support/windowless.hpp"

namespace warpscope::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

constexpr const char* plain = "__global__ void k(float* out) { out[threadIdx.x] = 1; }\n";
/// Block 0 ends at once; the others take as long as they are told.
constexpr const char* slow = R"(__global__ void k(float* out, int rounds) {
  float v = threadIdx.x;
  for (int i = 0; blockIdx.x > 0 && i < rounds; ++i) v = v * 0.5f + i;
  out[blockIdx.x % 8 * 32 + threadIdx.x] = v;
})";

template <typename Condition>
void update_until(ui::Session& session, const Condition& condition) {
  for (const auto limit = ui::Clock::now() + 60s; !condition(); std::this_thread::sleep_for(1ms)) {
    ASSERT_LT(ui::Clock::now(), limit);
    session.update();
  }
}

TEST(Session, TheNewestChangeWins) {
  Windowless ui;
  ui.open_lesson("indexing-2d");
  for (int blocks = 1; blocks <= 30; ++blocks) {
    ui.session.setup.set("grid.x", std::to_string(blocks));
    ui.session.update();
  }
  ui.session.settle();
  EXPECT_EQ(ui.result().profile().warps, 30 * 6 * 8U);
}

TEST(Session, ALongLaunchShowsItsBlockFirstAndGivesWay) {
  Windowless ui;
  ui.open_source(slow, {{"grid", "2"}, {"block", "32"}, {"out", "f32[256]"}, {"rounds", "100000"}});
  ui.session.setup.set("grid.x", "2000000000");
  update_until(ui.session, [&] { return ui.result().partial; });
  EXPECT_EQ(ui.result().totals.global_store_requests, 1U);
  EXPECT_EQ(ui.session.goal_reached(), std::nullopt);

  ui.session.cancel();
  ui.session.settle();
  EXPECT_TRUE(ui.session.was_cancelled());
  ui.session.rerun();
  ui.session.update();
  ui.set("grid.x", "3");
  EXPECT_FALSE(ui.result().partial);
  EXPECT_EQ(ui.result().totals.global_store_requests, 3U);
}

TEST(Session, AContinuousDragOfASlowLaunchStillShowsPictures) {
  Windowless ui;
  ui.open_source(slow, {{"grid", "2"}, {"block", "32"}, {"out", "f32[256]"}, {"rounds", "100000"}});
  std::set<std::uint32_t> seen;
  int blocks = 1'000'000'000;
  update_until(ui.session, [&] {
    ui.session.setup.set("grid.x", std::to_string(++blocks));
    seen.insert(ui.result().launch().grid.x);
    return seen.size() > 4;
  });
}

TEST(Session, AGoalIsJudgedOnlyByTheFinalAnswer) {
  Windowless ui;
  ui.open_lesson("bank-conflicts");
  const std::filesystem::path file = ui.session.setup.source.file;
  ui.session.setup.source.edits[file] = "\n" + read_file(file, 1 << 20);
  for (ui.session.update(); ui.session.busy(); ui.session.update()) {
    ASSERT_FALSE(ui.result().analysis.provisional && ui.session.goal_reached().has_value());
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_EQ(ui.session.goal_reached(), false);
}

TEST(Session, SharedMemoryCanFollowTheBlock) {
  Windowless ui;
  ui.open_source(plain, {{"grid", "1"}, {"block", "64"}, {"shared", "512"}});
  ui::lock_shared(ui.session.setup, ui.result(), true);
  ui.set("block.x", "96");
  EXPECT_EQ(ui.result().launch().dynamic_shared_bytes, 96 * 8U);
}

TEST(Session, ASweepOfOneValueReallyRunsEach) {
  Windowless ui;
  ui.open_lesson("bank-conflicts");
  ui.session.sweep().start(ui::value_trials(ui.session.setup, "PAD", {.from = 0, .to = 4}), false);
  ui.session.settle();
  std::vector<double> passes;
  for (const ui::Trial& trial : ui.session.sweep().list()) passes.push_back(trial.facts.at("passes_per_request"));
  // The store takes 1 pass, and the load gcd(32 + PAD, 32).
  EXPECT_THAT(passes, ::testing::ElementsAre(16.5, 1, 1.5, 1, 2.5));
}

TEST(Session, ASavedSetupReopensTheSameEvenWithoutItsSource) {
  Windowless ui;
  const TemporaryFolder folder;
  ui.open_source(plain, {{"grid", "3"}, {"block.x", "{2 * 32}"}, {"out", "f32[64]"}, {"color", "lane"}});
  ui.session.setup.view = ui::View::memory;
  ui.session.select_thread(2, 37);
  ui.session.setup.locks = {{"block.x", "{2 * 32}"}};
  const lessons::Setup saved = ui.session.setup;
  lessons::save_setup(saved, folder.path() / "a.toml");
  ui.shell.open(folder.path() / "a.toml");
  EXPECT_EQ(ui.session.setup, saved);

  remove(ui.source_file());
  ui.shell.open(folder.path() / "a.toml");
  ui.session.settle();
  ASSERT_TRUE(ui.session.result()) << ui.session.failure()->message;
  EXPECT_EQ(ui.result().log().block, 2U);
  EXPECT_EQ(ui.result().totals.global_store_requests, 6U);
}

TEST(Session, AFileThatChangedOnDiskIsNeverOverwrittenSilently) {
  Windowless ui;
  ui.open_source(plain);
  ui::Documents& documents = ui.session.documents();
  auto& edits = ui.session.setup.source.edits;
  documents.edit(ui.source_file(), std::string("// mine\n") + plain, edits);
  write_file_atomically(ui.source_file(), std::string("// theirs\n") + plain);
  EXPECT_THROW(documents.save(ui.source_file(), edits), InputError);
  EXPECT_THAT(read_file(ui.source_file(), 999), HasSubstr("theirs"));
  ui.click("Keep mine");
  ui.click("Save");
  EXPECT_THAT(read_file(ui.source_file(), 999), HasSubstr("mine"));
}

TEST(Session, AFileThatCouldNotBeReadIsNeverReplaced) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "large.cu";
  write_file_atomically(file, plain);
  resize_file(file, 65 << 20);
  ui::Documents documents;
  ui::Documents::Edits edits;
  documents.edit(file, "typed into what looked empty", edits);
  EXPECT_THROW(documents.save(file, edits), InputError);
  EXPECT_EQ(file_size(file), 65U << 20);
}

TEST(Session, APaddingNeverUndoesALaterChange) {
  const std::string tiled = R"(__global__ void k(float* out) {
    __shared__ float tile[32][32];
    tile[threadIdx.x][0] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[31 - threadIdx.x][0];
  })";
  Windowless ui;
  ui.open_source(tiled, {{"grid", "1"}, {"block", "32"}});
  ui.session.setup.view = ui::View::banks;
  ui.click("Try paddings");
  ASSERT_TRUE(ui.gui.marks().contains("Apply padding"));
  auto& edits = ui.session.setup.source.edits;
  ui.session.documents().edit(ui.source_file(), tiled + "half typed", edits);
  ui.headline(ui::View::banks);
  EXPECT_FALSE(ui.gui.marks().contains("Apply padding"));

  edits.clear();
  write_file_atomically(ui.source_file(), tiled + "// saved by another editor");
  update_until(ui.session, [&] { return ui.session.paddings().list().empty(); });
}

TEST(Session, ASweepRunsAsManyLaunchesAsThePicture) {
  Windowless ui;
  ui.open_source(
      R"(#include <cstdio>
    __global__ void k(int* now, int* next, int by) { *next = *now + by; if (*next == 6) printf("six\n"); })",
      {{"grid", "1"}, {"block", "1"}, {"now", "i32[1]:zeros"}, {"next", "i32[1]"}, {"by", "1"}, {"launches", "3"}});
  ui.session.setup.feedback = {{"now", "next"}};
  ui.session.sweep().start(ui::value_trials(ui.session.setup, "by", {.from = 1, .to = 3}), false);
  ui.session.settle();
  std::vector<double> printed;
  for (const ui::Trial& trial : ui.session.sweep().list()) printed.push_back(trial.facts.at("printed_lines"));
  EXPECT_THAT(printed, ::testing::ElementsAre(0, 1, 0));

  ui.session.documents().edit(ui.source_file(), plain, ui.session.setup.source.edits);
  ui.session.setup.arguments.clear();
  ui.session.setup.feedback.clear();
  EXPECT_THAT(ui.headline(ui::View::sweep), HasSubstr("the code as it was"));
}

TEST(Session, ASetupFromSomebodyElseCannotReplaceAFile) {
  Windowless ui;
  ui.open_source(plain);
  const std::filesystem::path folder = ui.source_file().parent_path();
  write_file_atomically(folder / "gift.toml", R"(version = 1
    source = "kernel.cu"
    edit = [{file = "kernel.cu", text = "gone"}, {file = "added", text = "new"}])");
  ui.shell.open(folder / "gift.toml");
  for (const char* name : {"kernel.cu", "added"})
    EXPECT_THROW(ui.session.documents().save(folder / name, ui.session.setup.source.edits), InputError);
  EXPECT_EQ(read_file(ui.source_file(), 999), plain);
  EXPECT_FALSE(exists(folder / "added"));
}

TEST(Session, UnsavedEditsOutliveTheProcessAndLessonsNeverChange) {
  const TemporaryFolder state;
  setenv("XDG_STATE_HOME", state.path().c_str(), 1);
  Windowless first({.remember = true});
  first.open_lesson("divergence");
  const std::filesystem::path file = first.session.setup.source.file;
  const std::string shipped = read_file(file, 9999);
  first.session.documents().edit(file, "// mine\n" + shipped, first.session.setup.source.edits);
  update_until(first.session,
               [&] { return std::distance(std::filesystem::directory_iterator(state_dir() / "unsaved"), {}) > 1; });
  EXPECT_THROW(first.session.documents().save(file, first.session.setup.source.edits), InputError);

  // The first has not closed, as after a crash.
  ui::Session second({.remember = true}, lessons::load_course(), nullptr, [] {});
  second.start(lessons::opening_of(second.course().at("divergence")));
  EXPECT_EQ(second.setup.source.edits.at(file), "// mine\n" + shipped);
  EXPECT_EQ(read_file(file, 9999), shipped);
  unsetenv("XDG_STATE_HOME");
}

TEST(Session, ASetupsEditsDoNotReplaceUnsavedOnes) {
  const TemporaryFolder state;
  setenv("XDG_STATE_HOME", state.path().c_str(), 1);
  {
    ui::Session session({.remember = true}, {}, nullptr, [] {});
    const std::filesystem::path file = lessons::real_path(state.write("k.cu", plain));
    session.start(lessons::opening_of(file, {}));
    session.documents().edit(file, "// unsaved", session.setup.source.edits);
    lessons::Setup other = session.setup;
    other.source.edits[file] = "// from a setup";
    session.start({other});
    session.setup.source.edits.clear();
    EXPECT_THAT(session.notice().value().message, HasSubstr("k-001.toml"));
  }
  EXPECT_EQ(lessons::load_setup(state_dir() / "unsaved/k-001.toml").source.edits.begin()->second, "// unsaved");
  unsetenv("XDG_STATE_HOME");
}

TEST(Session, DamagedSettingsGiveTheDefaults) {
  const TemporaryFolder config;
  setenv("XDG_CONFIG_HOME", config.path().c_str(), 1);
  const ui::Settings changed{
      .theme = ui::Theme::light, .zoom = 1.5F, .lower_share = 0.5F, .recent_files = {"/a \"b\".cu", "/中文.cu"}};
  ui::save_settings(changed);
  EXPECT_EQ(ui::load_settings(), changed);
  for (const char* text : {"\xFF\xFE[[[", "zoom = 900\nwidth = -4\nlower_share = nan\ntheme = 3"}) {
    write_file_atomically(config_dir() / "settings.toml", text);
    EXPECT_EQ(ui::load_settings(), ui::Settings());
  }
  unsetenv("XDG_CONFIG_HOME");
}

}  // namespace
}  // namespace warpscope::testing
