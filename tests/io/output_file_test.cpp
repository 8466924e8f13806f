#include "whorl/storage/output_file.hpp"

#include <sys/resource.h>

#include <filesystem>

#include "io/fixture.hpp"
#include "whorl/core/error.hpp"
#include "whorl/io/table_writer.hpp"

namespace whorl::test {
namespace {
namespace fs = std::filesystem;
using testing::HasSubstr;
using Output = TableTest;

TEST_F(Output, AppearsOnlyWhenCommitted) {
  OutputFile replacing(world(), save("old", "a"));
  OutputFile fresh(world(), path("b"));
  EXPECT_EQ(files(), Names{"a"});
  replacing.write("new");
  fresh.write("text");
  OutputFile(world(), path("abandoned")).write("text");
  EXPECT_EQ(load("a"), "old");
  OutputFile::commit(world(), {&replacing, &fresh});
  EXPECT_EQ(files(), (Names{"a", "b"}));
  EXPECT_EQ(load("a") + load("b"), "newtext");
}

TEST_F(Output, FollowsLinksAndKeepsPermissions) {
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  save("old", "target");
  if (world().is_root()) {
    fs::permissions(path("target"), private_file);
    fs::create_symlink("target", path("link"));
  }
  OutputFile file(world(), path("link"));
  OutputFile same(world(), path("./target"));
  EXPECT_THROW(OutputFile::require_distinct(world(), {&file, &same}), UsageError);
  file.write("new");
  OutputFile::commit(world(), {&file});
  EXPECT_EQ(load("target"), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(fs::status(path("target")).permissions(), private_file);
}

TEST_F(Output, IsCheckedAtOnce) {
  const auto error = [](const std::string& path) {
    return error_of([&] { const OutputFile file(world(), path); });
  };
  EXPECT_THAT(error(path("absent/a.csv")), HasSubstr("absent/a.csv: its folder does not exist"));
  EXPECT_THAT(error(path("")), HasSubstr("it is a folder"));
  EXPECT_THAT(error(path(std::string(300, 'a'))), HasSubstr("too long"));
}

TEST_F(Output, AFailedWriteReachesEveryRankAndSparesTheOldFile) {
  const std::vector<double> values(600'000, 0.5);
  const auto write_error = [&](const std::string& path) {
    OutputFile file(world(), path);
    return error_of([&] { io::write_table(context, file, {{{"x"}, values}}); });
  };
  EXPECT_THAT(write_error("/dev/full"), HasSubstr("cannot write /dev/full: No space left"));

  const std::string old = save("old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{1 << 20, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &tight);
  const std::string message = write_error(old);
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(message, HasSubstr("t.csv: File too large"));
  EXPECT_EQ(files(), Names{"t.csv"});
  EXPECT_EQ(load("t.csv"), "old");
}
}  // namespace
}  // namespace whorl::test
