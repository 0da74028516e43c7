#pragma once

// The rules for one entry: pure functions of the entry and its file's evidence. They judge by
// containment and proof. What is absent, truncated or undecidable is never an error.

#include <optional>
#include <span>

#include "evidence/column_facts.h"
#include "evidence/copies.h"
#include "findings/fault.h"
#include "rules/kinds.h"

namespace caulk::rules {

using evidence::ColumnFacts;
using findings::Change;
using findings::ChangeNumber;
using findings::EntryField;
using findings::Faults;
using findings::Fix;
using iceberg::Effect;

/// An entry, and what is known of its file.
struct EntrySubject {
  const iceberg::TableModel& table;
  const iceberg::ContentFile& file;
  const evidence::EntryEvidence& seen;
  /// Parallel to the table's columns; empty if column statistics are not to be judged.
  std::span<const ColumnFacts> columns;
  const iceberg::BoundSpec* spec = nullptr;  ///< That its tuple fits; null if none does.
  bool tuple_is_comparable = true;           ///< Its values have that spec's types.
  bool backfill = false;
};

/// What is no fault of the entry, and bears on the report or on other entries.
struct Remarks {
  bool has_unvouched_bound = false;  ///< Its footer can neither confirm nor refute a bound.
  bool has_blank_identity = false;   ///< Its writer left a column null for the partition to fill.
};

/// Runs the rules below, in their order.
Remarks JudgeEntry(const EntrySubject& subject, Faults& faults);

void JudgeDeleteEntry(const EntrySubject& subject, Faults& faults);
void JudgePresence(const EntrySubject& subject, Faults& faults);
void JudgeFooter(const EntrySubject& subject, Faults& faults);
void JudgeFileShape(const EntrySubject& subject, Faults& faults);
void JudgeVector(const EntrySubject& subject, Faults& faults);
void JudgeColumnCounts(const EntrySubject& subject, Faults& faults);
void JudgeBounds(const EntrySubject& subject, Faults& faults, Remarks& remarks);
void JudgeFileSchema(const EntrySubject& subject, Faults& faults);
void JudgeAbsentStatistics(const EntrySubject& subject, Faults& faults);
void JudgePartitionValue(const EntrySubject& subject, Faults& faults, Remarks& remarks);
void JudgeDeleteRows(const EntrySubject& subject, Faults& faults);
void JudgeOverwritten(const EntrySubject& subject, Faults& faults);
void JudgeSpec(const EntrySubject& subject, Faults& faults);
void JudgeListing(const EntrySubject& subject, Faults& faults);

/// A SQL filter for which readers pass over rows of the file because of this finding; empty if none
/// is proven.
std::string FindWitness(const EntrySubject& subject, const Finding& finding);

// Lost files. `alone` are the faults of the entry with no file beside it.

/// The fault that says that the file or the vector is lost; null if none does.
const findings::Fault* FindLoss(const Faults& faults);
/// kCorrupt unless a copy agrees with all that the entry records.
Status JudgeCopy(const Faults& with_copy, const Faults& alone);
/// Gives the loss among `faults` the best fix that a search allows.
void JudgeCopies(const iceberg::ContentFile& file, const evidence::CopySearch& search, Faults alone,
                 Faults& faults);
/// The partition of every row of the file, encoded, if that is proven.
std::optional<std::string> ProvenPartition(const EntrySubject& subject);

// What several of them share.

enum class Side { kLower, kUpper };

/// A bound that is proven safe and that the column's metrics mode allows, if there is one.
std::optional<std::string> NewBound(const iceberg::Column& column,
                                    const formats::ColumnEvidence* proven, Side side);

/// The fix that replaces statistics of a column by those of the file. `were_wrong` means that
/// readers have been pruning by false ones.
Fix CorrectColumn(const EntrySubject& subject, const iceberg::Column& column, findings::Edits edits,
                  bool were_wrong);

/// Java before 0.11 rounded times before 1970 up, and its readers still allow for that.
bool IsOldRounding(const iceberg::Transform& transform, const Scalar& result,
                   const Scalar& recorded);

/// Whether the size and the row count are both wrong.
bool LooksOverwritten(const Faults& faults);

/// Supersedes the faults of an entry's statistics by one `file-overwritten`. Its size must be
/// wrong.
void DeclareOverwritten(const iceberg::ContentFile& file, std::string_view sign, Faults& faults);

}  // namespace caulk::rules
