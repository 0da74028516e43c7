#pragma once

// What spares a check the reads that were made before: for other snapshots, or by earlier audits.

#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>

#include "findings/manifest_contents.h"
#include "findings/record.h"
#include "formats/avro/container.h"
#include "rules/entry/entry.h"
#include "rules/path/partition_load.h"

namespace caulk::scan {

/// What one entry and its file came to.
struct Examination {
  findings::Faults faults;
  rules::Remarks remarks;
  findings::Sighting sighting = findings::Sighting::kNotLooked;
  FileInfo info;
  std::optional<int64_t> true_rows;
  std::vector<std::string> row_paths;  ///< Data files that a position delete's rows name.
  bool all_row_paths = false;
};

/// A digest of all that an examination takes from the entry. `spec` is that of its tuple, or null.
/// It does not depend on the order of the statistics, which a merge of manifests may change.
uint64_t ExaminationKey(const iceberg::ContentFile& file, const iceberg::BoundSpec* spec,
                        bool is_comparable);

/// An entry whose file is about to be read.
struct Question {
  enum class Answer {
    kRead,
    kKnown,  ///< The memo has filled in the examination.
    kLeave,  ///< The file is left out, as if it were not in a sample.
  };

  const iceberg::ContentFile* file = nullptr;
  uint64_t key = 0;
  int64_t tail_bytes = 0;
  Examination* examination = nullptr;
  Answer answer = Answer::kRead;
};

/// All that a slice of a manifest comes to.
struct SliceResult {
  findings::ManifestContents contents;
  std::string facts;
  rules::PartitionLoads partitions;
  bool needs_settling = false;
  std::vector<findings::EntryRecord> records;
};

/// A memo's part in the reading of one slice. For one thread.
class SliceMemo {
 public:
  virtual ~SliceMemo() = default;

  /// If not null, the slice is not read, and nothing else is called.
  virtual const SliceResult* Known() const { return nullptr; }

  virtual Status Ask(std::span<Question> questions) = 0;

  /// The same questions, once the files have been read, or some if the reading was cut off.
  virtual void Tell(std::span<const Question> questions) = 0;

  virtual void Finish(const SliceResult& /*result*/) {}
};

/// Thread-safe.
class Memo {
 public:
  struct Subject {
    const iceberg::ManifestFile& manifest;
    formats::AvroSlice bytes;
    bool has_deletes = false;  ///< The snapshot does, and so the facts have partitions.
    bool is_as_stored = true;  ///< False for a copy or a stand-in.
  };

  virtual ~Memo() = default;

  /// An error counts as the manifest's.
  virtual Result<std::unique_ptr<SliceMemo>> Begin(const Subject& slice) = 0;
};

/// Lasts for one run, in which a file that many snapshots list alike is read once.
class RunMemo final : public Memo {
 public:
  Result<std::unique_ptr<SliceMemo>> Begin(const Subject& slice) override;

 private:
  class Slice;

  std::mutex mutex_;
  std::unordered_map<uint64_t, Examination> known_;
};

}  // namespace caulk::scan
