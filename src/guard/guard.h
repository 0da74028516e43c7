#pragma once

// Rules will have bugs, so this stands between every plan and its commit, and shares no logic with
// them. It compares two manifest lists, path by path: the live copies, their partitions, rows, row
// ids and sequence numbers, and the deletes that apply.
//
//   Declare  compares the old list with the entries as edited. Each difference needs a permit.
//   Enforce  compares the real parent with the files as stored. Only the declared difference
//   clears.
//
// It cannot judge statistics, or what a delete file's rows say.

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "base/progress.h"
#include "guard/difference.h"
#include "iceberg/effect.h"
#include "iceberg/manifest_reader.h"

namespace caulk::guard {

/// Takes the entries that are to replace manifests.
class EntrySink {
 public:
  virtual ~EntrySink() = default;

  /// An entry as it will be. One without a first row id gets fresh ones.
  virtual void Add(const iceberg::ManifestEntry& entry) = 0;

  /// What a fix may do to the path of this file.
  virtual void Permit(const iceberg::ContentFile& file, iceberg::Effect effect, bool is_safe) = 0;
};

using EditedEntries = std::function<Status(iceberg::ManifestReader& reader, EntrySink& sink)>;

/// Entries of a lost manifest, in another.
struct StandIn {
  iceberg::ManifestFile manifest;
  std::vector<iceberg::EntryPosition> positions;  ///< Sorted.
  bool is_adopted = false;  ///< Its files must be live nowhere else, and marked DELETED nowhere.
};

/// What a plan says of the things that the guard cannot read.
struct Premises {
  struct LostManifest {
    std::vector<StandIn> stand_ins;
    bool may_lose_files = false;
  };

  /// The parent's own list is lost or lacks manifests, and this is what it should hold.
  std::optional<std::vector<iceberg::ManifestFile>> list;
  std::map<std::string, LostManifest, std::less<>> lost;  ///< By path.
  int64_t written_off_data_files = 0;                     ///< These are not listed even now.
  int64_t written_off_delete_files = 0;
  int64_t written_off_rows = 0;
  bool files_are_named = false;  ///< The user has named all that goes, so any amount may.
  /// For an undo: the snapshot whose entries and records it puts back, right or wrong.
  std::optional<int64_t> restores;
};

struct Proposal {
  int64_t parent_id = 0;
  std::vector<iceberg::ManifestFile> before;
  std::vector<iceberg::ManifestFile> kept;  ///< The records that the new list takes over.
  std::vector<EditedEntries> edited;
  Premises premises;
};

struct Declaration {
  Difference difference;
  Premises premises;
  int64_t parent_id = 0;
  std::vector<iceberg::ManifestFile> kept;
};

/// A snapshot that may be committed. Only Guard::Enforce makes one.
class Clearance {
 public:
  const iceberg::Snapshot& snapshot() const { return snapshot_; }

 private:
  friend class Guard;
  explicit Clearance(iceberg::Snapshot snapshot) : snapshot_(std::move(snapshot)) {}

  iceberg::Snapshot snapshot_;
};

/// One commit's guard, through all its attempts.
class Guard {
 public:
  Guard(Storage& storage, Progress& progress, int threads)
      : storage_(storage), progress_(progress), threads_(threads) {}

  /// What is not permitted is in the difference's objections. So is any change to which entries or
  /// deletes there are that `approved` lacks, if that is given. `same_edits` says that the edited
  /// entries are those that `approved` was made from, which can spare reading them again. An undo
  /// that is not yet approved must give just the entries that it restores.
  Result<Declaration> Declare(const iceberg::TableModel& table, const Proposal& proposal,
                              const Declaration* approved = nullptr, bool same_edits = false);

  /// kStalePlan unless `snapshot`, whose list is written, does to its parent just what was declared
  /// and nothing in that met an objection.
  Result<Clearance> Enforce(const iceberg::TableModel& table, const Declaration& declared,
                            iceberg::Snapshot snapshot);

 private:
  Status ObjectUnlessRestored(const iceberg::TableModel& table, const Proposal& proposal,
                              Difference& difference);
  Status ObjectToRevivals(const iceberg::TableModel& table, int64_t parent_id,
                          Difference& difference);

  Storage& storage_;
  Progress& progress_;
  int threads_;
  std::optional<Difference> enforced_;  ///< Of the last attempt.
  /// For a set of files that come, the ancestors that mark none of them DELETED.
  std::map<std::vector<uint64_t>, std::set<int64_t>> cleared_ancestors_;
};

/// The error for a difference that met objections, or success.
Status Refusal(const Difference& difference);

/// What objections call the path of a file. Vectors go by their data file.
uint64_t PathKey(const iceberg::ContentFile& file);

}  // namespace caulk::guard
