#include <random>

#include "findings/blocks.h"
#include "support/testing.h"

namespace caulk::findings {
namespace {

using iceberg::EntryPosition;

constexpr uint32_t kManifests = 8;
constexpr uint64_t kPositions = 400;

/// Odd manifests and odd positions have no record.
bool HasRecord(uint32_t manifest, uint64_t position) {
  return manifest % 2 == 0 && position % 2 == 0;
}

/// Long enough for a manifest's records to lie in several frames.
std::string PathAt(uint32_t manifest, uint64_t position) {
  return fmt::format("{}/{}/{}", manifest, position, std::string(3000, 'x'));
}

class ARecordStream : public testing::Test {
 protected:
  void SetUp() override {
    BlockSink sink(blocks_, 0);
    for (uint32_t manifest = 0; manifest < kManifests; ++manifest) {
      for (uint64_t position = 0; position < kPositions; ++position) {
        if (!HasRecord(manifest, position)) continue;
        EntryRecord record;
        record.ref = {0, manifest, EntryPosition{position}};
        record.key.path = PathAt(manifest, position);
        sink.Add(record);
      }
    }
    const Result<checkpoint::Receipt> block = sink.Finish();
    ASSERT_OK(block);
    block_ = *block;
  }

  TaskBlocks blocks_ = MakeScratchBlocks();
  checkpoint::Receipt block_;
};

TEST_F(ARecordStream, FindsExactlyTheRecordsThatAreAskedFor) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const uint64_t stride : {2, 5, 300, 1500}) {
    RecordStream stream(block_, blocks_);
    for (uint64_t place = 0; place < kManifests * kPositions; place += random() % stride) {
      const auto manifest = static_cast<uint32_t>(place / kPositions);
      const uint64_t position = place % kPositions;
      const Result<EntryRecord*> found = stream.Seek(manifest, EntryPosition{position});
      ASSERT_OK(found);
      ASSERT_EQ(*found != nullptr, HasRecord(manifest, position)) << place;
      if (*found != nullptr) {
        EXPECT_EQ((*found)->key.path, PathAt(manifest, position));
      }
      if (random() % 2 == 0) {
        ASSERT_OK(stream.Peek());
      }
    }
  }
}

TEST_F(ARecordStream, GoesOnFromTheRecordAfterOneThatIsNotThere) {
  RecordStream stream(block_, blocks_);
  ASSERT_OK(stream.Seek(kManifests - 3, {}));
  for (uint64_t position = 0; position < kPositions; position += 2, stream.Pop()) {
    const Result<EntryRecord*> record = stream.Peek();
    ASSERT_OK(record);
    ASSERT_NE(*record, nullptr);
    EXPECT_EQ((*record)->key.path, PathAt(kManifests - 2, position));
  }
  const Result<EntryRecord*> end = stream.Peek();
  ASSERT_OK(end);
  EXPECT_EQ(*end, nullptr);
}

}  // namespace
}  // namespace caulk::findings
