// What the list says of a manifest: its length, its counts and its partition summaries.

#include <fmt/core.h>

#include "base/text.h"
#include "iceberg/value.h"
#include "rules/manifest/manifest.h"

namespace caulk::rules {

const FindingInfo kManifestLengthWrong = {
    .kind = FindingKind::kManifestLengthWrong,
    .code = "MAN003",
    .name = "manifest-length-wrong",
    .severity = Severity::kError,
    .summary = "the manifest list has the wrong length for a manifest",
    .impact = "Readers that trust the length fail, or silently miss files.",
    .cause = "The manifest was edited in place, or its writer measured it before closing it.",
    .remedy = "List the true length."};

const FindingInfo kManifestCountsWrong = {
    .kind = FindingKind::kManifestCountsWrong,
    .code = "MAN004",
    .name = "manifest-counts-wrong",
    .severity = Severity::kError,
    .summary = "the manifest list has the wrong file or row counts for a manifest",
    .impact =
        "Readers skip a manifest that seems empty, and DuckDB answers COUNT(*) from these counts.",
    .cause = "A writer's bug.",
    .remedy = "List the true counts."};

const FindingInfo kPartitionSummaryWrong = {
    .kind = FindingKind::kPartitionSummaryWrong,
    .code = "MAN005",
    .name = "partition-summary-wrong",
    .severity = Severity::kError,
    .summary = "a manifest's partition summary leaves out some of its partitions",
    .impact = "Filters skip the whole manifest, and miss rows.",
    .cause =
        "A writer left the bounds null, gave them the wrong width, or cut a string bound without "
        "rounding it up.",
    .remedy = "List the true summary."};

namespace {

using iceberg::EntryStatus;
using iceberg::ListedCount;
using iceberg::ManifestFile;

void Relist(const ManifestSubject& subject, findings::Claim claim, TableFaults& faults) {
  faults.push_back(
      TableFault::Make(subject.place(), std::move(claim), TableFix::Safe({Remedy::kRelist})));
}

void JudgeLength(const ManifestSubject& subject, TableFaults& faults) {
  const int64_t listed = subject.manifest.length_bytes;
  const int64_t actual = subject.contents.size_bytes;
  if (listed == actual) return;
  const findings::Claim claim{
      kManifestLengthWrong,
      fmt::format("listed as {}, stored as {}", Plural(listed, "byte"), WithCommas(actual)),
      std::to_string(listed), std::to_string(actual)};
  if (subject.wholeness == Wholeness::kWhole) return Relist(subject, claim, faults);
  // Any new list would have counts, and so hide the cut.
  faults.push_back(TableFault::Make(
      subject.place().Blocking(), claim,
      TableFix::Unsafe({Remedy::kRelist}, 0,
                       "the list has no file counts, so nothing proves that the manifest was not "
                       "cut")));
}

void JudgeCounts(const ManifestSubject& subject, TableFaults& faults) {
  const ManifestFile& manifest = subject.manifest;
  const ManifestContents& contents = subject.contents;
  const std::tuple<const char*, const ListedCount&, EntryStatus> counts[] = {
      {"added", manifest.added, EntryStatus::kAdded},
      {"existing", manifest.existing, EntryStatus::kExisting},
      {"deleted", manifest.deleted, EntryStatus::kDeleted}};
  for (const auto& [name, listed, status] : counts) {
    const ListedCount actual = contents.stats.Count(status);
    const bool is_live = status != EntryStatus::kDeleted;
    const bool rows_hold = !listed.rows || listed.rows == actual.rows ||
                           (is_live && listed.rows == contents.corrected.Count(status).rows);
    if (rows_hold && (!listed.files || listed.files == actual.files)) continue;
    const auto show = [&](const ListedCount& count) {
      return fmt::format("{} with {}",
                         Plural(count.files.value_or(0), fmt::format("{} file", name)),
                         Plural(count.rows.value_or(0), "row"));
    };
    return Relist(
        subject,
        {.kind = kManifestCountsWrong,
         .message = fmt::format("listed as {}, but it has {}", show(listed), show(actual)),
         .recorded = show(listed),
         .actual = show(actual),
         .severity = is_live || listed.files < 0 ? Severity::kError : Severity::kNote},
        faults);
  }
}

/// Java decodes the bounds even of a manifest that has no live file.
std::optional<size_t> FirstEmptyBound(const ManifestFile& manifest,
                                      const iceberg::BoundSpec& spec) {
  using Kind = iceberg::Transform::Kind;
  for (size_t i = 0;
       manifest.partitions && i < std::min(manifest.partitions->size(), spec.fields.size()); ++i) {
    const iceberg::BoundPartitionField& field = spec.fields[i];
    const iceberg::FieldSummary& listed = (*manifest.partitions)[i];
    if (field.column >= 0 && field.bound.kind() != Kind::kVoid &&
        field.bound.kind() != Kind::kUnknown && (listed.lower == "" || listed.upper == "") &&
        !IsPresent(iceberg::DecodeValue(field.bound.ResultType(), ""))) {
      return i;
    }
  }
  return std::nullopt;
}

void JudgeSummaries(const ManifestSubject& subject, TableFaults& faults) {
  const ManifestFile& manifest = subject.manifest;
  const iceberg::BoundSpec& spec = *subject.table.FindSpec(manifest.spec_id);
  const iceberg::ManifestStats& stats = subject.contents.stats;
  const std::optional<size_t> index = stats.live_files() == 0
                                          ? FirstEmptyBound(manifest, spec)
                                          : stats.FirstUncovered(manifest, spec);
  if (!index) return;
  const iceberg::BoundPartitionField& field = spec.fields[*index];
  const auto show = [&](const iceberg::FieldSummary& s) {
    const auto bound = [&](const std::optional<std::string>& bytes) {
      if (bytes && iceberg::IsTooWide(field.bound.ResultType(), *bytes))
        return "0x" + ToHex(*bytes);
      return field.bound.Format(bytes ? iceberg::DecodeValue(field.bound.ResultType(), *bytes)
                                      : Scalar());
    };
    return fmt::format("{} to {}{}{}", bound(s.lower), bound(s.upper),
                       s.contains_null ? ", and null" : "",
                       s.contains_nan == true ? ", and NaN" : "");
  };
  const std::string listed =
      *index < manifest.partitions->size() ? show((*manifest.partitions)[*index]) : "nothing";
  const std::string actual =
      *index < stats.partitions.size() ? show(stats.partitions[*index]) : "nothing";
  Relist(subject,
         {kPartitionSummaryWrong,
          fmt::format("listed as holding {}, but it holds {}", listed, actual),
          listed,
          actual,
          {field.field_id, field.name}},
         faults);
}

}  // namespace

void JudgeListRecord(const ManifestSubject& subject, TableFaults& faults) {
  // The length and the counts of a manifest that was cut are the witnesses of what it has lost.
  if (subject.wholeness != Wholeness::kCut) {
    JudgeLength(subject, faults);
    JudgeCounts(subject, faults);
  }
  JudgeSummaries(subject, faults);
}

}  // namespace caulk::rules
