#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/error.hpp"
#include "support/user.hpp"
#include "ui/model/recovery.hpp"

namespace warpscope::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ExitedWithCode;
using ::testing::HasSubstr;

class Writing : public User {
 protected:
  /// In a process of its own, and as an ordinary user, since nothing is read-only to root.
  void expect_old_file_kept(const char* cause, rlim_t room_bytes = RLIM_INFINITY) const {
    const auto write = [&] {
      const rlimit room{room_bytes, room_bytes};
      std::signal(SIGXFSZ, SIG_IGN);
      if (setrlimit(RLIMIT_FSIZE, &room) != 0 || (getuid() == 0 && setuid(65534) != 0)) std::_Exit(2);
      try {
        write_file_atomically(file, std::string(100'000, 'x'));
      } catch (const InputError& error) {
        std::fputs(error.what(), stderr);
        std::_Exit(0);
      }
      std::_Exit(1);
    };
    EXPECT_EXIT(write(), ExitedWithCode(0), HasSubstr(cause));
    EXPECT_EQ(read_file(file, 100), "old");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
  }
  void allow(unsigned folder_mode, unsigned file_mode) const {
    fs::permissions(folder.path(), static_cast<fs::perms>(folder_mode));
    fs::permissions(file, static_cast<fs::perms>(file_mode));
  }

  const fs::path file = folder.write("work", "old");
};

TEST_F(Writing, AFullDiskOrReadOnlyPlaceLeavesTheOldFileWhole) {
  allow(0555, 0666);
  expect_old_file_kept("Permission denied");
  allow(0777, 0444);
  expect_old_file_kept("Permission denied");
  allow(0777, 0666);
  expect_old_file_kept("cannot write", 4096);
}

TEST_F(Writing, EveryOutputReportsAFullDisk) {
  fs::create_symlink("/dev/full", folder.path() / "full.png");
  expect_refusal({"analyze", "k.cu", "--csv", "/dev/full"}, "No space left");
  expect_refusal({"analyze", "k.cu", "--save", "y=/dev/full"}, "No space left");
  expect_refusal({"streams", "-o", "/dev/full"}, "No space left");
  expect_refusal({"streams", "--screenshot", "full.png"}, "No space left");
  EXPECT_EQ(run_process({{"sh", "-c", "\"$0\" streams >/dev/full", install_prefix() / "bin/warpscope"}}).status, 2);
}

TEST_F(Writing, InstancesShareACacheThatMayBeDamagedOrUnusable) {
  environment["XDG_CACHE_HOME"] = folder.path();
  const auto analyze = [&] { EXPECT_THAT(warpscope({"analyze", "k.cu"}).output, HasSubstr("k (k.cu:1)")); };
  std::jthread other(analyze);
  analyze();
  other.join();
  for (const auto& entry : fs::directory_iterator(folder.path() / "warpscope/compiled")) fs::resize_file(entry, 99);
  analyze();
  environment["XDG_CACHE_HOME"] = file;
  analyze();
}

class UnsavedEdits : public Writing {
 protected:
  UnsavedEdits() { setenv("XDG_STATE_HOME", folder.path().c_str(), 1); }
  ~UnsavedEdits() override { unsetenv("XDG_STATE_HOME"); }

  /// Runs `act` as another instance, which is then killed.
  static void as_instance(const std::function<void(ui::Documents&)>& act) {
    const auto live = [&] {
      ui::Documents documents;
      act(documents);
      std::raise(HasFailure() ? SIGTERM : SIGKILL);
    };
    EXPECT_EXIT(live(), ::testing::KilledBySignal(SIGKILL), "");
  }
};

TEST_F(UnsavedEdits, OfTwoInstancesBothSurviveAKill) {
  std::array<int, 2> ready{};
  ASSERT_EQ(pipe(ready.data()), 0);
  char sign = 0;
  const pid_t first = fork();
  if (ui::Documents documents; first == 0) {
    ui::keep_unsaved(file, {{file, "first"}}, documents);
    std::_Exit(write(ready[1], &sign, 1) == 1 ? pause() : 1);
  }
  ASSERT_EQ(read(ready[0], &sign, 1), 1);
  as_instance([&](ui::Documents& documents) {
    EXPECT_TRUE(ui::recover_unsaved(file, documents).empty());
    ui::keep_unsaved(file, {{file, "second"}}, documents);
  });
  kill(first, SIGKILL);
  waitpid(first, nullptr, 0);

  for (const char* text : {"first", "second"})
    as_instance([&](ui::Documents& documents) {
      EXPECT_EQ(ui::recover_unsaved(file, documents)[file], text);
      EXPECT_FALSE(documents.is_contested(file));
      ui::keep_unsaved(file, {}, documents);
    });
}

TEST_F(UnsavedEdits, StillAskBeforeReplacingAChangedFileAfterAKill) {
  as_instance([&](ui::Documents& documents) {
    ui::Documents::Edits edits;
    documents.edit(file, "mine", edits);
    write_file_atomically(file, "somebody else's");
    documents.refresh(edits);
    ui::keep_unsaved(file, edits, documents);
  });
  ui::Documents documents;
  ui::Documents::Edits edits = ui::recover_unsaved(file, documents);
  EXPECT_EQ(edits[file], "mine");
  EXPECT_THROW(documents.save(file, edits), InputError);
}

}  // namespace
}  // namespace warpscope::testing
