#pragma once

// What the tasks of a check or repair share, whether they run on threads or on an engine.

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "caulk/engine.h"
#include "check/facts.h"
#include "check/scope.h"
#include "formats/avro/container.h"
#include "iceberg/entry_decoder.h"

namespace caulk::check {

struct Slice {
  uint32_t manifest = 0;
  formats::AvroSlice bytes;
};

/// One task's share of the entries: a slice of a big manifest, or several small manifests.
using Unit = std::vector<Slice>;

/// The part that travels. It grows from stage to stage.
struct Job {
  std::vector<iceberg::ManifestFile> manifests;
  Scope scope;
  std::vector<checkpoint::Receipt> records;  ///< The sealed EntryRecords of each unit.
  std::vector<checkpoint::Receipt> facts;
  std::vector<uint32_t> failed_manifests;  ///< Sorted. What was read of them counts for nothing.
  /// Some entries or partitions are unknown, so the absence of one proves nothing.
  bool partial = false;
  PartitionLoads partitions;
  std::string witness;  ///< A file of the table that the driver has read.

  bool HasFailed(uint32_t manifest) const {
    return std::ranges::binary_search(failed_manifests, manifest);
  }
};

/// Serialises the calls to a Monitor, which may be null.
class Progress {
 public:
  explicit Progress(Monitor* monitor) : monitor_(monitor) {}

  void Begin(std::string_view phase, int64_t total);

  /// kInterrupted once the run is cancelled.
  Status Advance(int64_t done);

  bool Cancelled() const { return monitor_ != nullptr && monitor_->Cancelled(); }

 private:
  Monitor* monitor_;
  std::mutex mutex_;
  std::string phase_;
  int64_t done_ = 0;
  int64_t total_ = 0;
};

class ExaminationMemo;

/// A job, and the means of this process to work on it.
struct Site {
  Job job;
  std::vector<Unit> units;
  bool has_deletes = false;
  std::shared_ptr<const iceberg::TableModel> table;
  std::shared_ptr<Storage> storage;
  StorageOptions storage_options;
  TaskBlocks blocks;
  std::shared_ptr<Progress> progress;
  int threads = 1;
  Engine* engine = nullptr;
  ExaminationMemo* memo = nullptr;

  /// Sets `units` and `has_deletes`, from the job's manifests alone, so that every process and
  /// every run cuts alike.
  void CutWork();

  bool IsRemote() const;

  /// Blocks of one run share a store, so each kind has its own run of partition numbers.
  enum class Block { kRecords, kFacts, kResult };
  int64_t PartitionOf(Block block, size_t unit) const {
    return static_cast<int64_t>(static_cast<size_t>(block) * units.size() + unit);
  }
};

/// Blocks in this process, in memory up to a budget and then on disk.
TaskBlocks MakeScratchBlocks();

/// The spec that a manifest's tuples really have: the listed one if they fit it, else another of
/// the table's, else null.
const iceberg::BoundSpec* TupleSpec(const iceberg::TableModel& table,
                                    const iceberg::ManifestFile& manifest,
                                    const iceberg::EntryDecoder& decoder);

}  // namespace caulk::check
