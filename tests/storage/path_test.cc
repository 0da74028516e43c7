#include "storage/path.h"

#include "support/testing.h"

namespace caulk::storage {
namespace {

TEST(Path, HasOneCanonicalSpelling) {
  for (const char* path : {"/a/.b", "/a//.b", "//a/.b", "/./a/.b", "/a/./.b", "/a/.b/", "/a/.b/.",
                           "file:/a/.b", "file:///a/.b"}) {
    EXPECT_EQ(CanonicalPath(path), "/a/.b") << path;
  }
  EXPECT_EQ(CanonicalPath("./a//b"), "a/b");
  EXPECT_EQ(CanonicalPath("/"), "/");
  EXPECT_EQ(CanonicalPath(""), "");
}

TEST(Path, InHdfsHasOneCanonicalSpellingToo) {
  for (const char* path : {"hdfs://nn:1/a/b", "HDFS://NN:1//a/./b/"}) {
    EXPECT_EQ(CanonicalPath(path), "hdfs://nn:1/a/b") << path;
  }
  EXPECT_EQ(CanonicalPath("hdfs:/a//b"), CanonicalPath("hdfs:///a/b"));
  EXPECT_EQ(CanonicalPath("s3://bucket/a//b"), "s3://bucket/a//b");
}

TEST(Path, SplitsAtItsLastSlash) {
  using Parts = std::pair<std::string_view, std::string_view>;
  const auto split = [](std::string_view path) { return Parts(Parent(path), BaseName(path)); };
  EXPECT_EQ(split("/a/b/c"), Parts("/a/b", "c"));
  EXPECT_EQ(split("/a"), Parts("/", "a"));
  EXPECT_EQ(split("a/"), Parts("a", ""));
  EXPECT_EQ(split("a"), Parts(".", "a"));
  EXPECT_EQ(split({}), Parts(".", ""));
}

}  // namespace
}  // namespace caulk::storage
