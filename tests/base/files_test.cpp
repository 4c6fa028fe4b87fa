#include "base/files.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "base/error.hpp"

namespace warpscope {
namespace fs = std::filesystem;

TEST(Files, ReplacingKeepsLinksAndPermissions) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "a.cu";
  write_file_atomically(file, "old");
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(file, folder.path() / "link.cu");

  write_file_atomically(folder.path() / "link.cu", "new");

  EXPECT_EQ(read_file(file, 3), "new");
  EXPECT_TRUE(fs::is_symlink(folder.path() / "link.cu"));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(Files, AFailedWriteLeavesNothingBehind) {
  const TemporaryFolder folder;
  fs::create_directories(folder.path() / "taken" / "inner");
  EXPECT_THROW(write_file_atomically(folder.path() / "taken", "text"), InputError);
  EXPECT_THROW(write_file_atomically("/dev/full", "text"), InputError);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, AFileBehindADescriptorIsAddedTo) {
  const TemporaryFolder folder;
  const fs::path log = folder.write("log", "earlier, ");
  const int descriptor = open(log.c_str(), O_WRONLY | O_APPEND);
  write_file_atomically(fmt::format("/dev/fd/{}", descriptor), "later");
  close(descriptor);
  EXPECT_EQ(read_file(log, 99), "earlier, later");
}

TEST(Files, ReadingRefusesWhatIsMissingOrTooLarge) {
  const TemporaryFolder folder;
  write_file_atomically(folder.path() / "a", "four");
  EXPECT_THROW(read_file(folder.path() / "a", 3), InputError);
  EXPECT_THROW(read_file(folder.path() / "b", 3), InputError);
  EXPECT_THROW(read_file(folder.path(), 1 << 20), InputError);
}

}  // namespace warpscope
