// What a check on an engine reads, and what it brings to the driver, as the entries grow.

#include <atomic>

#include "caulk/caulk.h"
#include "caulk/engine.h"
#include "toy/table.h"

namespace caulk::commands {
namespace {

using checkpoint::BlockStore;

class CountingStore final : public BlockStore {
 public:
  const std::string& location() const override { return real_->location(); }
  Result<std::unique_ptr<FileWriter>> Create(std::string_view block) override {
    return real_->Create(block);
  }
  Result<checkpoint::Bytes> Read(std::string_view block, std::optional<int64_t> offset,
                                 int64_t length) override {
    Result<checkpoint::Bytes> bytes = real_->Read(block, offset, length);
    if (bytes.ok()) bytes_read += std::ssize(bytes->view);
    return bytes;
  }
  Status Drop(std::string_view block) override { return real_->Drop(block); }
  Result<std::vector<std::string>> List(std::optional<int64_t> partition) override {
    return real_->List(partition);
  }

  std::atomic<int64_t> bytes_read = 0;

 private:
  const std::shared_ptr<BlockStore> real_ = checkpoint::MakeLocalStore();
};

/// Runs each task by itself, as if no two shared an executor.
class CountingEngine final : public Engine {
 public:
  Result<std::vector<std::string>> Run(std::string_view job,
                                       std::span<const std::string> tasks) override {
    const int64_t before = store_->bytes_read;
    driver_bytes += std::ssize(job);
    std::vector<std::string> results;
    for (const std::string& task : tasks) {
      CAULK_ASSIGN(const std::vector<std::string> result, RunTasks(job, {&task, 1}, blocks_));
      driver_bytes += std::ssize(task) + std::ssize(results.emplace_back(result[0]));
    }
    task_reads += store_->bytes_read - before;
    return results;
  }
  std::shared_ptr<checkpoint::Stores> stores() override { return blocks_.stores; }

  int64_t driver_bytes = 0;  ///< Of all jobs, tasks and results.
  int64_t task_reads = 0;    ///< Bytes of blocks.

 private:
  const std::shared_ptr<CountingStore> store_ = std::make_shared<CountingStore>();
  const TaskBlocks blocks_{
      {store_}, std::make_shared<checkpoint::Stores>(checkpoint::Access{.local = store_})};
};

using Found = std::multiset<std::pair<FindingKind, std::string>>;

struct Cost {
  int64_t facts = 0;
  int64_t driver_bytes = 0;
  int64_t task_reads = 0;
};

Found Check(const toy::Table& table, Engine* engine) {
  CheckOptions options;
  options.depth = Depth::kMetadata;
  options.engine = engine;
  const Report report = caulk::Check(table.path(), options);
  if (report.error) throw std::runtime_error(report.error->message);
  Found found;
  toy::Must(report.findings->ForEach([&](const Finding& finding) {
    found.emplace(finding.kind, finding.file.empty() ? finding.manifest : finding.file);
  }));
  return found;
}

/// Of 100 files, one is live twice, ten have a position delete and one has that in the wrong
/// partition. Partitions have 100 files, and some have an equality delete that reaches none.
Cost CostOf(int files) {
  constexpr int kManifests = 20;
  toy::Table table(2);
  std::vector<toy::Entries> data(kManifests);
  toy::Entries deletes;
  Found expected;
  Cost cost;
  for (int i = 0; i < files; ++i) {
    const std::string name = std::to_string(i);
    const std::string region = std::to_string(i / 100);
    const toy::Entry file = toy::Data(name).In(region);
    data[i % kManifests].push_back(file);
    cost.facts += 1;
    if (i % 10 == 0) {
      deletes.push_back(toy::Positions("p" + name, name).In(i % 100 == 0 ? "far" : region));
      cost.facts += 2;
      if (i % 100 == 0) expected.emplace(FindingKind::kDeleteMisfiled, deletes.back().path);
    } else if (i % 100 == 1) {
      data.back().push_back(file);
      cost.facts += 1;
      expected.emplace(FindingKind::kFileDuplicate, file.path);
    } else if (i % 1000 == 2) {
      deletes.push_back(toy::Equality("e" + name).In(region).At(i % 2000 == 2 ? 1 : 2));
      cost.facts += 1;
      if (i % 2000 == 2) expected.emplace(FindingKind::kDeleteDangling, deletes.back().path);
    }
  }
  toy::List list = table.Write(deletes);
  for (const toy::Entries& entries : data) list.push_back(table.Write(entries)[0]);
  table.Commit(list);

  CountingEngine engine;
  EXPECT_EQ(Check(table, &engine), expected);
  EXPECT_EQ(Check(table, nullptr), expected);
  cost.driver_bytes = engine.driver_bytes;
  cost.task_reads = engine.task_reads;
  return cost;
}

TEST(Join, ReadsEachFactTwiceAndLeavesLinksAndLoadsOffTheDriver) {
  constexpr int64_t kFactBytes = 48;
  const Cost small = CostOf(60'000);
  const Cost large = CostOf(240'000);
  for (const Cost& cost : {small, large}) {
    EXPECT_GE(cost.task_reads, 2 * kFactBytes * cost.facts);
    // The rest is links, loads and the index of each block.
    EXPECT_LE(cost.task_reads, 2.25 * kFactBytes * cost.facts);
  }
  // A link, or a partition's load, takes more than ten bytes, and there are thousands more of each.
  EXPECT_LT(large.driver_bytes - small.driver_bytes, 5000);
}

/// The files' row ids are dealt out to the manifests in turn, so each entry has a range of its own.
/// A surplus twin takes up no ids, and one file of each of two manifests has another file's.
int64_t DriverBytesForRowIds(int files) {
  constexpr int kManifests = 20;
  toy::Table table(3);
  std::vector<toy::Entries> data(kManifests);
  for (int i = 0; i < files; ++i)
    data[i % kManifests].push_back(toy::Data(std::to_string(i)).RowId(int64_t{10} * i));
  const toy::Entry twin = data[3][5];
  data[3].push_back(twin);
  data[3].push_back(toy::Data("beside-a-twin").RowId(1));
  data[7].push_back(toy::Data("alone").RowId(int64_t{10} * files - 11));
  toy::List list;
  for (const toy::Entries& entries : data) list.push_back(table.Write(entries)[0]);
  table.Commit(list);

  // Each of the two starts inside one file's ids, and reaches into those of the next.
  const Found expected = {{FindingKind::kFileDuplicate, twin.path},
                          {FindingKind::kRowIdOverlap, list[3].path},
                          {FindingKind::kRowIdOverlap, list[1].path},
                          {FindingKind::kRowIdOverlap, list[7].path},
                          {FindingKind::kRowIdOverlap, list[19].path}};
  CountingEngine engine;
  EXPECT_EQ(Check(table, &engine), expected);
  EXPECT_EQ(Check(table, nullptr), expected);
  return engine.driver_bytes;
}

TEST(RowIds, StayOutOfTheResultsOfTasksWhereEachEntryHasItsOwnRange) {
  EXPECT_LT(DriverBytesForRowIds(20'000) - DriverBytesForRowIds(2'000), 2000);
}

}  // namespace
}  // namespace caulk::commands
