#include "support/testing.h"
#include "targets.h"

namespace caulk::fuzz {
namespace {

/// Calls `visit(target, name, bytes)` for each file under fuzz/inputs.
template <typename Visit>
void ForEachInput(Visit visit) {
  for (const Target& target : kTargets) {
    const auto folder = std::filesystem::path("fuzz/inputs") / target.name;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      SCOPED_TRACE(entry.path());
      visit(target, entry.path().filename().string(), test::ReadFile(entry.path()));
    }
  }
}

// The other inputs once broke a parser, and must only be survived.
TEST(FuzzInputs, SeedsAreAccepted) {
  ForEachInput([](const Target& target, const std::string& name, const std::string& bytes) {
    EXPECT_TRUE(target.run(bytes) || !name.starts_with("seed-"));
  });
}

TEST(FuzzInputs, CutAndFlippedInputsAreSurvived) {
  constexpr size_t kPlaces = 60;
  ForEachInput([](const Target& target, const std::string& /*name*/, std::string bytes) {
    EXPECT_FALSE(target.run(""));
    for (size_t i = 0; i < bytes.size(); i += bytes.size() / kPlaces + 1) {
      target.run(bytes.substr(0, i));
      bytes[i] ^= 1 << i % 8;
      target.run(bytes);
      bytes[i] ^= 1 << i % 8;
    }
  });
}

// Deeper than a stack, and than any input of a fuzzer.
TEST(FuzzInputs, DeepNestingIsRefused) {
  const std::string deep = std::string(200'000, '[') + std::string(200'000, ']');
  EXPECT_FALSE(StoreReplies("hdfs list\n403\n\n{\"RemoteException\":" + deep + "}"));
  EXPECT_FALSE(CatalogReplies("rest list\n200\n\n{\"defaults\":" + deep + "}"));
  EXPECT_FALSE(Settings("name-mapping\n" + deep));
}

}  // namespace
}  // namespace caulk::fuzz
