// The types of a manifest's partition values, beside its spec and the schema.

#include <fmt/core.h>

#include "rules/manifest/manifest.h"

namespace caulk::rules {

const FindingInfo kPartitionTypeWrong = {
    .kind = FindingKind::kPartitionTypeWrong,
    .code = "MAN008",
    .name = "partition-type-wrong",
    .severity = Severity::kError,
    .summary = "a manifest stores partition values as another type or field than its spec gives",
    .impact = "Planning throws under a filter on the partition, or misses rows.",
    .cause = "A writer stored a bucket as a long, or a value as its text.",
    .remedy =
        "Write the manifest again with the right type, where its values fit that. Otherwise add "
        "its files again with an engine."};

const FindingInfo kPartitionSourceDropped = {
    .kind = FindingKind::kPartitionSourceDropped,
    .code = "MAN009",
    .name = "partition-source-dropped",
    .severity = Severity::kWarning,
    .summary = "live files are partitioned by a column that was dropped",
    .impact = "Some engines, and older releases of Java, cannot plan a query.",
    .cause = "The column was dropped once it had left the default spec.",
    .remedy = "Rewrite those files with an engine that still reads them."};

void JudgeTupleTypes(const ManifestSubject& subject, TableFaults& faults) {
  const ManifestContents& contents = subject.contents;
  const iceberg::BoundSpec& spec = *subject.table.FindSpec(subject.manifest.spec_id);
  if (contents.stats.live_files() == 0) return;
  const auto add = [&](const FindingInfo& kind, const iceberg::BoundPartitionField& field,
                       std::string message, TableFix fix) {
    faults.push_back(TableFault::Make(
        subject.place(),
        {.kind = kind, .message = std::move(message), .column = {field.field_id, field.name}},
        std::move(fix)));
  };
  const std::optional<uint32_t> wrong =
      contents.mistyped_field ? contents.mistyped_field : contents.retypable_field;
  if (wrong && *wrong < spec.fields.size()) {
    const iceberg::BoundPartitionField& field = spec.fields[*wrong];
    // Summaries are known only if each value is one of its type's.
    const bool can_narrow = !contents.mistyped_field && contents.stats.partitions_known &&
                            subject.wholeness == Wholeness::kWhole;
    add(kPartitionTypeWrong, field,
        fmt::format("it is not stored as {} under the field id {}",
                    ToString(field.bound.ResultType()), field.field_id),
        can_narrow ? TableFix::Safe({Remedy::kRewrite}) : TableFix::Manual(""));
  }
  for (const iceberg::BoundPartitionField& field : spec.fields) {
    const auto kind = field.bound.kind();
    if (subject.table.IsCurrent(field.source_id) || kind == iceberg::Transform::Kind::kVoid ||
        kind == iceberg::Transform::Kind::kUnknown) {
      continue;
    }
    add(kPartitionSourceDropped, field,
        fmt::format("its source, column {}, is not in the schema", field.source_id),
        TableFix::Manual(""));
  }
}

}  // namespace caulk::rules
