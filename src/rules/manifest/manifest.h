#pragma once

// The rules for one manifest: pure functions of its list record, its header and its entries'
// totals. A number that agrees with the entries, or with what the entries should say, is not at
// fault itself.

#include "evidence/lost_manifest.h"
#include "findings/manifest_contents.h"
#include "rules/kinds.h"

namespace caulk::rules {

using findings::ManifestContents;
using findings::Remedy;
using findings::TableFault;
using findings::TableFaults;
using findings::TableFix;

/// Of a manifest that parses to its end. A file that is cut where a block ends is valid Avro.
enum class Wholeness {
  kWhole,
  kCut,      ///< It is shorter than listed, has fewer entries, and nothing else proves it whole.
  kUnknown,  ///< It is shorter than listed, and the list has no counts.
};

struct ManifestSubject {
  const iceberg::TableModel& table;
  const iceberg::Snapshot& snapshot;
  const iceberg::ManifestFile& manifest;
  const ManifestContents& contents;
  size_t index = 0;  ///< In the list.
  Wholeness wholeness = Wholeness::kWhole;
  evidence::ManifestSearch search;  ///< Made only for a manifest that is lost or cut.
  /// The files of its surviving entries were opened, and every error in them has a safe fix.
  bool salvage_is_sound = false;
  bool is_named = false;  ///< By --file.

  TableFault::Place place() const { return TableFault::Place::Of(manifest, index); }
};

/// Parallel to the list.
std::vector<Wholeness> JudgeWholeness(const iceberg::Snapshot& snapshot,
                                      std::span<const iceberg::ManifestFile> manifests,
                                      std::span<const ManifestContents> contents);

/// Whether a failure to read a manifest shows that it is lost.
bool IsLost(const iceberg::TableModel& table, const iceberg::ManifestFile& manifest,
            const ManifestContents& contents);

/// Runs the rules below, in their order.
void JudgeManifest(const ManifestSubject& subject, TableFaults& faults);

void JudgeLostManifest(const ManifestSubject& subject, TableFaults& faults);
/// A data file that may be one of a lost manifest, and that was not adopted.
void JudgeUnreferenced(const std::string& path, const evidence::Amount& file, TableFaults& faults);
void JudgeListRecord(const ManifestSubject& subject, TableFaults& faults);
void JudgeSequenceNumbers(const ManifestSubject& subject, TableFaults& faults);
void JudgeManifestForm(const ManifestSubject& subject, TableFaults& faults);
void JudgeManifestHeader(const ManifestSubject& subject, TableFaults& faults);
void JudgeTupleTypes(const ManifestSubject& subject, TableFaults& faults);

}  // namespace caulk::rules
