#include "findings/origin.h"

#include "base/text.h"

namespace caulk::findings {
namespace {

using iceberg::Snapshot;

/// The keys under which engines record their job. They also give away an engine that is too old to
/// write `engine-name`.
constexpr std::pair<std::string_view, std::string_view> kJobKeys[] = {
    {"flink", "flink.job-id"},      {"spark", "spark.app.id"},
    {"trino", "trino_query_id"},    {"presto", "presto_query_id"},
    {"dremio", "dremio-job-id"},    {"kafka-connect", "kafka.connect.task-id"},
    {"polars", "polars.sink-uuid"}, {"kafka-connect", "kafka.connect.commit-id"}};

void ReadEngine(const Snapshot& snapshot, Origin& origin) {
  origin.engine = ToLower(snapshot.Summary("engine-name"));
  if (!origin.engine.empty()) origin.version = snapshot.Summary("engine-version");
  for (const auto& [engine, key] : kJobKeys) {
    if (snapshot.Summary(key).empty() || (!origin.engine.empty() && origin.engine != engine))
      continue;
    origin.engine = engine;
    origin.job_id = snapshot.Summary(key);
    return;
  }
  origin.job_id = snapshot.Summary("app-id");
  if (origin.engine.empty() && !snapshot.Summary("redpanda.commit-metadata").empty())
    origin.engine = "redpanda";
}

bool AddedNoFile(const Snapshot& snapshot) {
  return !snapshot.Summary("total-data-files").empty() &&
         std::ranges::none_of(snapshot.summary, [](const auto& item) {
           return item.first.starts_with("added-") && item.second != "0";
         });
}

/// The finding's `snapshot_id` is where these were seen. Their rules name the commit, if they can.
bool IsTracedByItsRule(FindingKind kind) {
  return kind == FindingKind::kSummaryTotalWrong || kind == FindingKind::kManifestListIncomplete ||
         kind == FindingKind::kRemovedOnWrongStatistic ||
         kind == FindingKind::kStatisticsFileDamaged;
}

std::optional<int64_t> Outermost(std::optional<int64_t> a, std::optional<int64_t> b, bool latest) {
  if (!a || !b) return a ? a : b;
  return latest ? std::max(a, b) : std::min(a, b);
}

}  // namespace

bool BlamesOrigin(FindingKind kind) {
  using enum FindingKind;
  // Not those of a list's record, which every later commit copies; nor those that a change of the
  // schema, a compaction or a second writer can bring.
  constexpr FindingKind kWrittenSo[] = {kFileSizeWrong,
                                        kRecordCountWrong,
                                        kValueCountWrong,
                                        kNullCountWrong,
                                        kNanCountWrong,
                                        kBoundExcludesData,
                                        kBoundMalformed,
                                        kSplitOffsetsWrong,
                                        kBoundLoose,
                                        kColumnSizeStale,
                                        kStatisticAbsent,
                                        kFileDuplicate,
                                        kPartitionValueWrong,
                                        kFooterWrong,
                                        kDeleteMisfiled,
                                        kDeleteRowsInvalid,
                                        kManifestNonconforming,
                                        kSummaryTotalWrong,
                                        kFieldIdsMissing,
                                        kFieldIdsForeign,
                                        kPartitionRounded,
                                        kDeleteUnsorted,
                                        kManifestHeaderWrong,
                                        kPartitionTypeWrong,
                                        kStatisticOfAbsentColumn,
                                        kRemovedOnWrongStatistic};
  return std::ranges::count(kWrittenSo, kind) > 0;
}

const Origins::Commit& Origins::Find(int64_t snapshot_id) {
  const auto [place, is_new] = commits_.try_emplace(snapshot_id);
  Commit& commit = place->second;
  if (!is_new) return commit;
  commit.snapshot = table_ != nullptr ? table_->FindSnapshot(snapshot_id) : nullptr;
  // A cherry-pick only publishes the files of a staged commit.
  const Snapshot* maker = commit.snapshot;
  if (const auto staged = ParseInt(maker ? maker->Summary("source-snapshot-id") : "")) {
    snapshot_id = *staged;
    maker = table_->FindSnapshot(*staged);
  }
  commit.origin.snapshot_id = snapshot_id;
  if (maker == nullptr) return commit;
  commit.origin.timestamp_ms = maker->timestamp_ms;
  commit.origin.operation = maker->Summary("operation");
  ReadEngine(*maker, commit.origin);
  return commit;
}

/// A writer that rewrites a manifest may stamp older entries with its own snapshot's id.
std::optional<int64_t> Origins::Adder(const EntryKey& entry) {
  const Snapshot* snapshot = entry.snapshot_id ? Find(*entry.snapshot_id).snapshot : nullptr;
  if (snapshot == nullptr) return entry.snapshot_id;
  const bool is_older = snapshot->Summary("operation") == "append" && entry.sequence_number > 0 &&
                        entry.sequence_number < snapshot->sequence_number;
  return is_older || AddedNoFile(*snapshot) ? std::nullopt : entry.snapshot_id;
}

std::optional<int64_t> Origins::Later(int64_t a, int64_t b) {
  if (a == b) return a;
  const Snapshot* first = Find(a).snapshot;
  const Snapshot* second = Find(b).snapshot;
  if (first == nullptr || second == nullptr) {
    // A tag can keep the older of the two, while the newer expires.
    const Snapshot* kept = first != nullptr ? first : second;
    const bool is_later = kept != nullptr && kept->parent_id == (kept == first ? b : a);
    return is_later ? std::optional(kept->id) : std::nullopt;
  }
  if (first->sequence_number != second->sequence_number)
    return first->sequence_number > second->sequence_number ? a : b;
  return first > second ? a : b;  // Format 1 has only their order in the list.
}

Origin Origins::Of(const EntryRecord& record, const Fault& fault) {
  const FindingKind kind = fault.finding.kind;
  std::optional<int64_t> id = Adder(record.key);
  if (kind == FindingKind::kFileDuplicate) {
    id = id && fault.twin_snapshot_id ? Later(*id, *fault.twin_snapshot_id) : std::nullopt;
  } else if (BlamesOrigin(kind) && fault.effect &&
             Has(*fault.effect, iceberg::Effect::kOverwrite)) {
    id.reset();  // The entry may be right, and the file replaced.
  }
  Origin origin = id ? Find(*id).origin : Origin();
  origin.writer = fault.finding.origin.writer;
  return origin;
}

Origin Origins::Of(const TableFault& fault) {
  const Finding& finding = fault.finding;
  const std::optional<int64_t> id =
      IsTracedByItsRule(finding.kind) ? finding.origin.snapshot_id : finding.snapshot_id;
  Origin origin = id ? Find(*id).origin : Origin();
  origin.writer = finding.origin.writer;
  return origin;
}

void CountWriter(const Finding& finding, std::vector<WriterSummary>& writers) {
  if (finding.severity == Severity::kNote) return;
  const Origin& origin = finding.origin;
  WriterSummary one{.findings = 1};
  if (BlamesOrigin(finding.kind))
    one = {origin.engine, origin.version, 1, origin.timestamp_ms, origin.timestamp_ms};
  MergeWriters({&one, 1}, writers);
}

void MergeWriters(std::span<const WriterSummary> more, std::vector<WriterSummary>& writers) {
  const auto rank = [](const WriterSummary& writer) {
    return std::tuple(-writer.findings, writer.engine.empty(), std::string_view(writer.engine),
                      std::string_view(writer.version));
  };
  for (const WriterSummary& added : more) {
    auto sum = std::ranges::find_if(writers, [&](const WriterSummary& writer) {
      return writer.engine == added.engine && writer.version == added.version;
    });
    if (sum == writers.end()) sum = writers.insert(sum, {added.engine, added.version});
    sum->findings += added.findings;
    sum->first_ms = Outermost(sum->first_ms, added.first_ms, /*latest=*/false);
    sum->last_ms = Outermost(sum->last_ms, added.last_ms, /*latest=*/true);
    for (; sum != writers.begin() && rank(*sum) < rank(*std::prev(sum)); --sum)
      std::iter_swap(sum, std::prev(sum));
  }
}

}  // namespace caulk::findings
