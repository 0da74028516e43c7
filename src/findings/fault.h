#pragma once

// The faults of entries: a finding with its fix.

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "caulk/finding.h"
#include "findings/edit.h"
#include "findings/restore.h"
#include "iceberg/effect.h"
#include "iceberg/schema.h"

namespace caulk::findings {

/// The column that a claim is about, if any.
struct ColumnName {
  ColumnName() = default;
  ColumnName(std::optional<int32_t> id, std::string_view name) : id(id), name(name) {}
  ColumnName(const iceberg::Field& field) : id(field.id), name(field.name) {}

  std::optional<int32_t> id;
  std::string_view name;
};

/// What a rule has found.
struct Claim {
  const FindingInfo& kind;
  std::string message;
  std::optional<std::string> recorded;
  std::optional<std::string> actual;
  ColumnName column;
  std::optional<Severity> severity;  ///< If not the kind's usual one.
  /// The kinds of earlier faults that it replaces: those of its column, if it has one.
  std::vector<FindingKind> supersedes;
  std::optional<int64_t> twin_snapshot_id;  ///< As in Fault.

  Finding ToFinding() &&;
};

/// Its edits apply together or not at all. The entry's record holds the finding's file, manifest,
/// partition and snapshot.
struct Fault {
  Finding finding;
  Edits edits;
  std::optional<iceberg::Effect> effect;  ///< Absent in plans of format 1.
  bool rests_on_peers = false;  ///< Other entries bear on it, so a new head needs a new proof.
  uint64_t joint_key = 0;       ///< Fixes that share one other than 0 land together or not at all.
  std::optional<Restore> restore;
  /// The snapshot that added the other entry of a duplicate. The later of the two is to blame.
  std::optional<int64_t> twin_snapshot_id;

  const Edit* Find(EntryField field) const;
};

/// What to do about an entry's fault. There is no default: a rule has to say how safe it is.
class Fix {
 public:
  static Fix None() { return Fix(FixSafety::kNone); }
  static Fix Manual(std::string advice);

  /// It takes no distinct row from readers that was meant to be there, and gives none that was not.
  static Fix Safe(Edits edits, iceberg::Effect effect);

  /// It may hide or bring back `rows`, as `cost` tells the user.
  static Fix Unsafe(Edits edits, iceberg::Effect effect, int64_t rows, std::string cost);

  /// Drops the entry, with the rows of a data file or the effect of a delete file.
  static Fix Drop(const iceberg::ContentFile& file, std::string_view remark = {});

  /// Leaves the entry as it is, and puts its file back. `account` says from where.
  static Fix Restoring(Restore restore, std::string account);

  /// The same fix, as one of those that name `group`.
  Fix Jointly(std::string_view group) &&;

 private:
  friend class Faults;
  explicit Fix(FixSafety safety) : safety_(safety) {}

  FixSafety safety_;
  Edits edits_;
  iceberg::Effect effect_ = iceberg::Effect::kNone;
  int64_t rows_ = 0;
  std::string advice_;
  uint64_t joint_key_ = 0;
  std::optional<Restore> restore_;
};

/// The faults of one entry. Rules read and add; none can alter what another has added.
class Faults {
 public:
  Faults() = default;

  /// For the rules that look at other entries too: whatever they add rests on those.
  static Faults Continuing(std::vector<Fault> earlier);

  void Add(Claim claim, Fix fix);

  /// Supersedes one of these faults by the same finding with another fix.
  void Restate(const Fault& fault, Fix fix);

  /// Adds what the file tells of each finding so far, and changes no verdict or fix.
  void Annotate(std::string_view writer,
                const std::function<std::string(const Finding&)>& find_witness);

  const Fault* Find(FindingKind kind) const;
  const Fault* Find(FindingKind kind, int32_t field_id) const;
  const Edit* Find(EntryField field) const;
  std::span<const Fault> all() const { return faults_; }
  bool empty() const { return faults_.empty(); }

  std::vector<Fault> Take() { return std::exchange(faults_, {}); }

 private:
  Fault Make(Finding finding, Fix fix) const;
  void Note(const Finding& finding);

  std::vector<Fault> faults_;
  /// The kinds that each column has ever had. An entry may have faults of thousands of columns.
  std::set<std::pair<int32_t, FindingKind>> noted_;
  bool sees_peers_ = false;
};

}  // namespace caulk::findings
