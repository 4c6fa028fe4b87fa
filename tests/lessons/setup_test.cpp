#include "lessons/setup.hpp"

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "lessons/formula.hpp"
#include "lessons/opening.hpp"
#include "lessons/setup_file.hpp"
#include "support/message.hpp"
#include "support/mutate.hpp"

namespace warpscope::lessons {
namespace {

using testing::refuses_with;

std::optional<double> n_is_100(const std::string& name) { return name == "n" ? std::optional(100.0) : std::nullopt; }

TEST(Formula, FollowsThePrecedenceOfC) {
  EXPECT_EQ(evaluate("2 + 3 * 4 - 10 / 4", n_is_100), 11.5);
  EXPECT_EQ(evaluate("10 - 3 - 2", n_is_100), 5);
  EXPECT_EQ(evaluate("ceil(n / 16) * -(1 + 1)", n_is_100), -14);
  EXPECT_EQ(evaluate("n % 32 == 4 && !(n <= 99) || 0", n_is_100), 1);
  EXPECT_EQ(evaluate("max(min(n, 8), log2(1024))", n_is_100), 10);
  EXPECT_THAT([] { evaluate("m + 1", n_is_100); }, refuses_with("'m' has no value"));
  EXPECT_THAT([] { evaluate("(n", n_is_100); }, refuses_with("')' is missing"));
}

TEST(Formula, FillsInNumbersAndWords) {
  EXPECT_EQ(fill_in("f32[{n * n}] {{x}", n_is_100), "f32[10000] {x}");
  EXPECT_EQ(fill_in("{n * n} {n|pass|passes}, {1 / 3}", n_is_100, Numbers::prose), "10,000 passes, 0.333");
  EXPECT_EQ(fill_in(escape_braces("{0, {n}}"), n_is_100), "{0, {n}}");
}

TEST(Setups, ValuesFollowOneAnother) {
  lessons::Setup setup{.source = {.file = "k.cu"}, .variables = {{"tile", "16"}}};
  setup.set("n", "100");
  setup.set("block", "8,2");
  setup.set("grid.x", "{ceil(n / block.x)}");
  setup.set("shared", "{4 * threads_per_block}");
  setup.set("kernel", "k<{tile}>");
  const AnalysisRequest request = setup.request();
  EXPECT_EQ(request.launch, (LaunchRequest{Dim3{13}, Dim3{8, 2}, 64, {{"n", "100"}}}));
  EXPECT_EQ(request.source.kernel, "k<16>");

  setup.set("n", "{grid.x}");
  EXPECT_THAT([&] { setup.request(); }, refuses_with("circle"));
  setup.set("grid.x", "-1");
  EXPECT_THAT([&] { setup.request(); }, refuses_with("grid.x must be a whole number"));
}

TEST(Setups, TheCommandLineKeepsTextAsText) {
  EXPECT_EQ(command_line({.source = {.file = "/a b/it's $HOME.cu", .kernel = "k<1>"},
                          .launch = {Dim3{2, 3}, Dim3{32}, 0, {{"x", "f32[8]"}}}}),
            R"(warpscope analyze '/a b/it'\''s $HOME.cu' --kernel 'k<1>' --grid 2,3 --block 32 --arg 'x=f32[8]')");
}

TEST(Setups, VersionOneStillOpens) {
  const lessons::Setup setup = load_setup(data_dir() / "tests/data/setup_v1.toml");
  EXPECT_EQ(setup.source.file.filename(), "reduction.cu");
  EXPECT_EQ(setup.request().launch, (LaunchRequest{Dim3{8}, Dim3{128}, 512, {{"in", "f32[1024]:ones"}}}));
  EXPECT_EQ(setup.view, View::divergence);
  EXPECT_EQ(setup.selection, (Selection{.block = 3, .warp = 1}));
}

TEST(Setups, AProgramStaysOnTheCpuAndDataFilesAreFoundAgain) {
  const TemporaryFolder folder;
  const std::filesystem::path here = real_path(folder.path());
  lessons::Setup setup{.source = {.file = here / "k.cu"},
                       .arguments = {{"a", "@a.npy"}, {"b", "@" + (here / "b.npy").string()}}};
  setup.set("program.on_cpu", "1");
  EXPECT_THAT([&] { setup.set("program.on_cpu", "no"); }, refuses_with("1 or 0"));
  create_directory(here / "moved");
  save_setup(setup, here / "s.toml");
  rename(here / "s.toml", here / "moved/s.toml");
  const lessons::Setup loaded = load_setup(here / "moved/s.toml");
  EXPECT_TRUE(loaded.program.on_cpu);
  EXPECT_EQ(loaded.arguments.at("a"), "@" + real_path("a.npy").string());
  EXPECT_EQ(loaded.arguments.at("b"), "@" + (here / "moved/b.npy").string());
}

TEST(Setups, MistakesNameTheirLine) {
  const TemporaryFolder folder;
  const auto open = [&](const std::string& text) {
    return [&, text] {
      write_file_atomically(folder.path() / "a.toml", text);
      opening_of(folder.path() / "a.toml", {});
    };
  };
  EXPECT_THAT(open("version = 2"), refuses_with("version 2"));
  EXPECT_THAT(open("[package]"), refuses_with("no lesson or setup"));
  EXPECT_THAT(open("version = 1\nkernal = 'k'"), refuses_with("a.toml:2: 'kernal' is not known"));
  EXPECT_THAT(open("version = 1\n\nview = "), refuses_with("a.toml:3"));
  EXPECT_THAT(open("version = 1\n[launch]\ngird = 3"), refuses_with("a launch has no 'gird'"));
}

TEST(Setups, DamagedFilesAreReadOrRefused) {
  const TemporaryFolder folder;
  const std::array samples{read_file(data_dir() / "tests/data/setup_v1.toml", 9999),
                           read_file(data_dir() / "assets/lessons/indexing-2d.toml", 9999)};
  std::mt19937 random(3);
  int read = 0;
  int refused = 0;
  for (long round = 0; round < testing::fuzz_rounds(400); ++round) {
    write_file_atomically(folder.path() / "a.toml", testing::mutated(samples[round % 2], random));
    try {
      opening_of(folder.path() / "a.toml", {}).setup.request();
      ++read;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(read, 0);
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace warpscope::lessons
