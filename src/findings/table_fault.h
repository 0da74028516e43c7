#pragma once

// The faults above the entries: of a manifest, a snapshot or the table.

#include <string>
#include <vector>

#include "findings/fault.h"
#include "iceberg/metadata_edit.h"

namespace caulk::findings {

/// Entries of a lost manifest, in another.
struct Salvage {
  iceberg::ManifestFile manifest;
  std::vector<iceberg::EntryPosition> positions;  ///< Sorted.
  /// Its place among the manifests that were checked. Plans of format 1 checked none.
  std::optional<uint32_t> checked_as;
  std::string bytes;        ///< If not empty, the manifest is in no store, and these are all of it.
  bool is_adopted = false;  ///< Its entries were made from unreferenced files.
};

struct Remedy {
  /// Saved plans hold these numbers.
  enum Action : int {
    kNone = 0,
    kCommit = 1,      ///< Any commit mends it.
    kRelist = 2,      ///< The manifest's list record gets the true value.
    kRewrite = 3,     ///< The manifest is written again.
    kRenumber = 4,    ///< Its files that start within the row ids get new ones.
    kDrop = 5,        ///< It leaves the list.
    kRebuild = 6,     ///< It is made again from `salvage`.
    kUseList = 7,     ///< `source` proves the lost list's contents; the check went on with them.
    kRollBack = 8,    ///< The branch goes back to the snapshot whose list is `source`.
    kRepoint = 9,     ///< The metadata file `source` becomes the current one.
    kWriteOff = 10,   ///< What is left of a manifest or list is written as the whole.
    kEdit = 11,       ///< The next metadata file has `edits`.
    kWriteHint = 12,  ///< A folder's version hint gets the newest version.
    kRestore = 13,    ///< The file is put back.
  };

  Action action = kNone;
  std::string source;
  std::vector<Salvage> salvage;
  int64_t first_row_id = 0;
  int64_t end_row_id = 0;
  int64_t lost_data_files = 0;  ///< These three are what kWriteOff or kRebuild gives up.
  int64_t lost_delete_files = 0;
  int64_t lost_rows = 0;
  /// Plans do not hold these: each attempt at a commit derives them from the file that it finds.
  std::vector<iceberg::MetadataEdit> edits;
  std::optional<Restore> restore;

  bool needs_snapshot() const {
    return action != kEdit && action != kWriteHint && action != kRepoint && action != kRestore;
  }
};

/// What to do about such a fault. As with Fix, there is no default.
class TableFix {
 public:
  static TableFix None() { return {FixSafety::kNone, {}, 0, ""}; }
  static TableFix Manual(std::string advice) {
    return {FixSafety::kManual, {}, 0, std::move(advice)};
  }
  static TableFix Safe(Remedy remedy, std::string proof = "") {
    return {FixSafety::kSafe, std::move(remedy), 0, std::move(proof)};
  }
  static TableFix Unsafe(Remedy remedy, int64_t rows, std::string cost) {
    return {FixSafety::kUnsafe, std::move(remedy), std::max<int64_t>(rows, 0), std::move(cost)};
  }
  static TableFix Restoring(Restore restore, std::string account) {
    return Safe({.action = Remedy::kRestore, .restore = std::move(restore)}, std::move(account));
  }

  /// The same fix. Unless it is safe, it goes on to tell of the better ones that were tried.
  TableFix After(std::string_view tried) &&;

 private:
  friend struct TableFault;
  TableFix(FixSafety safety, Remedy remedy, int64_t rows, std::string advice)
      : safety_(safety), remedy_(std::move(remedy)), rows_(rows), advice_(std::move(advice)) {}

  FixSafety safety_;
  Remedy remedy_;
  int64_t rows_;
  std::string advice_;
};

struct TableFault {
  /// What a fault is about, and whether a commit may leave it standing.
  struct Place {
    std::string file;
    const iceberg::ManifestFile* manifest = nullptr;
    int32_t index = -1;
    std::optional<int64_t> snapshot_id;
    bool blocks_commits = false;

    static Place Of(const iceberg::ManifestFile& manifest, size_t index) {
      return {"", &manifest, static_cast<int32_t>(index), manifest.added_snapshot_id};
    }
    Place Blocking() const { return {file, manifest, index, snapshot_id, true}; }
  };

  static TableFault Make(const Place& place, Claim claim, TableFix fix);

  Finding finding;
  Remedy remedy;
  int32_t manifest = -1;        ///< Its index in the list.
  bool blocks_commits = false;  ///< While it stands, nothing may be committed.
  bool obscures_files = false;  ///< It leaves no telling what the entries should say.
};

using TableFaults = std::vector<TableFault>;

}  // namespace caulk::findings
