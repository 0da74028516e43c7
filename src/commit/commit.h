#pragma once

#include <functional>

#include "plan/metadata_edits.h"
#include "plan/rebase.h"

namespace caulk::commit {

struct Request {
  catalog::TableHandle& handle;
  const catalog::LoadedTable& table;  ///< As the draft was made for.
  std::string branch;
  plan::Draft draft;
  plan::Workshop workshop;
  Properties summary;
  bool may_follow = true;
  bool tag_parent = false;
  bool recheck_all_files = false;
  /// Can veto each head that is not the one that the draft was made for.
  std::function<Status(const plan::Head& head, const plan::Draft& rebased)> validate;
  plan::Editor editor;
};

struct Outcome {
  Status status;  ///< kCommitUnknown, another error, or success even if nothing was left to commit.
  std::optional<catalog::Committed> committed;
  int64_t snapshot_id = 0;
  plan::Draft draft;  ///< As it was last tried.
  std::string tag;
  std::vector<std::string> warnings;
  plan::MetadataDraft edits;  ///< As they were last tried.
};

/// Fails unless the branch can take a commit.
Status CheckWritable(catalog::TableHandle& handle, const catalog::LoadedTable& table,
                     std::string_view branch);

/// Why the parent of an unsafe commit must go without a tag; empty if it can have one.
std::string_view WhyNoTag(const catalog::TableHandle& handle, const iceberg::TableMetadata& table,
                          bool is_wanted);

/// A free name for the tag that keeps the parent of an unsafe commit.
std::string ParentTagName(const iceberg::TableMetadata& table, int64_t parent_id);

/// Writes the new files and commits them as one snapshot, if the guard clears it. Unless the
/// outcome is unknown, it leaves no file that the table does not name.
Outcome Commit(Request request);

/// Commits edits of the metadata file alone. The outcome has no snapshot and no draft.
Outcome CommitEdits(catalog::TableHandle& handle, const catalog::LoadedTable& table,
                    const plan::Editor& editor, Progress& progress);

}  // namespace caulk::commit
