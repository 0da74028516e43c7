// The files get the new snapshot's sequence number and fresh row ids, as if they were appended now.
// The numbers that they had may be in use on this side, where they would draw its deletes.

#include "recovery/replay.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/system.h"
#include "base/text.h"
#include "commit/snapshot.h"
#include "findings/summary_keys.h"
#include "iceberg/manifest_list.h"
#include "iceberg/manifest_writer.h"
#include "plan/plan.h"

namespace caulk::recovery {
namespace {

using evidence::Neighbour;
using iceberg::ManifestEntry;
using iceberg::ManifestFile;
using iceberg::Snapshot;
using iceberg::TableMetadata;

constexpr const char* kCommand = "recover";

template <typename Test>
bool HasField(const TableMetadata& table, int32_t id, const Test& test) {
  return std::ranges::any_of(table.schemas, [&](const iceberg::Schema& schema) {
    return std::ranges::any_of(
        schema.fields, [&](const iceberg::Field& field) { return field.id == id && test(field); });
  });
}

/// After a fork each side hands out the same ids, so an id alone does not make a column the same.
std::string SchemaMisfit(const TableMetadata& base, const TableMetadata& side,
                         const Snapshot& commit) {
  const auto schema = std::ranges::find(
      side.schemas, commit.schema_id.value_or(side.current_schema_id), &iceberg::Schema::id);
  for (const iceberg::Field& field :
       (schema == side.schemas.end() ? side.current_schema() : *schema).fields) {
    const bool is_same = HasField(base, field.id, [&](const iceberg::Field& ours) {
      return ours.type == field.type && HasField(side, field.id, [&](const iceberg::Field& theirs) {
               return theirs.name == ours.name;
             });
    });
    if (!is_same) return fmt::format("this side has no column {} of that id and type", field.name);
  }
  return {};
}

bool HaveSameSpec(const TableMetadata& base, const TableMetadata& side, int32_t id) {
  const iceberg::PartitionSpec* ours = base.FindSpec(id);
  const iceberg::PartitionSpec* theirs = side.FindSpec(id);
  return ours != nullptr && theirs != nullptr &&
         std::ranges::equal(ours->fields, theirs->fields, [](const auto& a, const auto& b) {
           return std::tie(a.source_id, a.field_id, a.transform) ==
                  std::tie(b.source_id, b.field_id, b.transform);
         });
}

/// Visits the entries that a source gives, as the new snapshot is to have them.
Status ForEachTaken(Storage& storage, const Replay& replay, size_t source,
                    iceberg::ManifestReader& reader,
                    const std::function<Status(const ManifestEntry&)>& visit) {
  CAULK_TRY(reader.Open(storage, replay.sources[source].manifest));
  return reader.ForEachLive([&](ManifestEntry& entry) -> Status {
    const auto taken = replay.taken.find(std::string(entry.file.path));
    if (taken == replay.taken.end() || taken->second != std::pair(source, entry.position))
      return {};
    entry.status = iceberg::EntryStatus::kExisting;  // As the guard wants it: nothing is inherited.
    entry.snapshot_id = replay.snapshot.id;
    entry.sequence_number = entry.file_sequence_number = replay.snapshot.sequence_number;
    entry.file.first_row_id.reset();
    entry.file.sort_order_id.reset();  // The same id may be another order here.
    return visit(entry);
  });
}

guard::Guard MakeGuard(const Site& site) {
  return {*site.handle.storage(), *site.progress,
          site.options.threads > 0 ? site.options.threads : AvailableCores()};
}

class Planner {
 public:
  Planner(const Site& site, const evidence::Metadata& base)
      : site_(site), storage_(*site.handle.storage()), base_(*base) {
    const Snapshot* head = base_.Head(site.options.branch);
    replay_.snapshot = {.id = RandomId(),
                        .parent_id = head != nullptr ? std::optional(head->id) : std::nullopt,
                        .sequence_number = base_.format_version > 1
                                               ? WrappingAdd(base_.last_sequence_number, 1)
                                               : 0,
                        .schema_id = base_.current_schema_id};
    // The guard compares with a parent, and a branch without one is as good as empty.
    auto guarded = std::make_shared<TableMetadata>(base_);
    if (head == nullptr) guarded->snapshots.push_back({.id = 0});
    replay_.table = std::make_shared<iceberg::TableModel>(std::move(guarded));
  }

  Result<Replay> Run(std::span<const Neighbour> sides) {
    for (const Neighbour& side : sides) CAULK_TRY(AddSide(side));
    if (replay_.taken.empty()) return std::move(replay_);
    if (base_.has_encryption)
      return Fail(ErrorKind::kUnsupported, "caulk does not write to encrypted tables");
    CAULK_TRY(ReadKept());
    CAULK_TRY(Declare());
    return std::move(replay_);
  }

 private:
  Status AddSide(const Neighbour& side) {
    const TableMetadata& other = *side.file.metadata;
    const std::vector<const Snapshot*> branch = other.Ancestry(other.Head(site_.options.branch));
    std::set<const Snapshot*> on_branch(branch.begin(), branch.end());
    for (const Snapshot* commit : SnapshotsLacking(base_, side)) {
      if (!seen_.insert(commit->id).second) continue;
      const int64_t parent = commit->parent_id.value_or(0);
      if (commit->parent_id && other.FindSnapshot(parent) == nullptr &&
          !evidence::Remembers(base_, parent) &&
          (side.fork_point == nullptr || !evidence::Remembers(*side.fork_point, parent))) {
        replay_.lost.push_back(fmt::format(
            "Lost: the commits of {} before snapshot {}, which have expired. Their rows cannot be "
            "counted; picking that side keeps them.",
            side.file.name(), commit->id));
      }
      std::string why = "it is not in the history of " + site_.options.branch;
      if (on_branch.contains(commit)) {
        CAULK_ASSIGN(why, AddCommit(other, *commit));
      }
      if (why.empty()) continue;
      const int64_t rows = RowsTouched(*commit);
      replay_.lost_rows = WrappingAdd(replay_.lost_rows, rows);
      replay_.lost.push_back(fmt::format("Lost: snapshot {} ({}, {}): {}.", commit->id,
                                         commit->Summary("operation"), Plural(rows, "row"), why));
    }
    return {};
  }

  /// Gives the reason why the commit cannot be replayed, or nothing.
  Result<std::string> AddCommit(const TableMetadata& side, const Snapshot& commit) {
    if (commit.Summary("operation") != "append" &&
        commit.Summary(findings::kCommandKey) != kCommand) {
      return std::string("only appends are replayed");
    }
    if (std::string misfit = SchemaMisfit(base_, side, commit); !misfit.empty()) return misfit;
    const size_t first = replay_.sources.size();
    const Status read = ReadCommit(side, commit);
    if (read.ok()) return std::string();
    if (!IsLoss(read) && !read.Is(ErrorKind::kUnsupported)) return read.error();
    std::erase_if(replay_.taken, [&](const auto& file) { return file.second.first >= first; });
    replay_.sources.resize(first);
    return read.error().message;
  }

  Status ReadCommit(const TableMetadata& side, const Snapshot& commit) {
    CAULK_ASSIGN(iceberg::ManifestList list, iceberg::ReadManifestsOf(storage_, commit));
    std::vector<std::string> paths;
    for (ManifestFile& manifest : list.manifests) {
      if (manifest.added_snapshot_id.value_or(commit.id) != commit.id ||
          (manifest.added.files == 0 && !findings::IsCaulks(commit))) {
        continue;
      }
      if (manifest.holds_deletes || !HaveSameSpec(base_, side, manifest.spec_id))
        return Fail(ErrorKind::kUnsupported, "this side lacks its partition spec");
      CAULK_TRY(plan::WritableSpec(*replay_.table, manifest.spec_id));
      const size_t source = replay_.sources.size();
      replay_.sources.push_back({std::move(manifest), commit.id});
      CAULK_TRY(site_.progress->Advance(0));
      CAULK_TRY(reader_.Open(storage_, replay_.sources[source].manifest));
      CAULK_TRY(reader_.ForEachLive([&](const ManifestEntry& entry) -> Status {
        if (entry.snapshot_id != commit.id) return {};
        if (entry.has_unknown_fields || entry.file.key_metadata ||
            entry.file.content != iceberg::Content::kData) {
          return Fail(ErrorKind::kUnsupported, "the entry of {} cannot be carried over whole",
                      entry.file.path);
        }
        replay_.taken.try_emplace(paths.emplace_back(entry.file.path), source, entry.position);
        return {};
      }));
    }
    if (std::ssize(paths) < ParseInt(commit.Summary("added-data-files")))
      return Corrupt("its manifests lack some of the files that it added");
    std::vector<FileRequest> requests;
    requests.reserve(paths.size());
    for (const std::string& path : paths) requests.push_back({path});
    Status present;
    storage_.ReadTails(requests, [&](size_t, const Result<FileTail>& tail) {
      if (present.ok() || IsLoss(present)) present = tail.ok() ? present : tail.status();
    });
    return present;
  }

  /// Counts what the branch has, and leaves out the files that are among it.
  Status ReadKept() {
    const Snapshot* head = base_.Head(site_.options.branch);
    if (head == nullptr) return {};
    CAULK_ASSIGN(iceberg::ManifestList list, iceberg::ReadManifestsOf(storage_, *head));
    if (list.has_unknown_fields) {
      return Fail(ErrorKind::kUnsupported, "{} has fields that caulk cannot carry over",
                  head->manifest_list);
    }
    before_ = std::move(list.manifests);
    for (const ManifestFile& manifest : before_) {
      iceberg::ManifestStats stats;
      CAULK_TRY(site_.progress->Advance(0));
      CAULK_TRY(reader_.Open(storage_, manifest));
      CAULK_TRY(reader_.ForEach([&](const ManifestEntry& entry) {
        stats.Add(entry, nullptr);
        if (entry.is_live()) replay_.taken.erase(std::string(entry.file.path));
        return Status::Ok();
      }));
      replay_.kept_totals.Add(stats.totals);
      replay_.kept.push_back(commit::Completed(manifest, {.stats = stats}, head->id));
    }
    return {};
  }

  Status Declare() {
    guard::Proposal proposal{replay_.snapshot.parent_id.value_or(0), before_, before_};
    std::set<int64_t> commits;
    for (const auto& [path, place] : replay_.taken)
      commits.insert(replay_.sources[place.first].snapshot_id);
    for (size_t i = 0; i < replay_.sources.size(); ++i) {
      proposal.edited.emplace_back([&, i](iceberg::ManifestReader& reader, guard::EntrySink& sink) {
        return ForEachTaken(storage_, replay_, i, reader, [&](const ManifestEntry& entry) {
          sink.Permit(entry.file, iceberg::Effect::kAdd, /*is_safe=*/false);
          sink.Add(entry);
          return Status::Ok();
        });
      });
    }
    CAULK_ASSIGN(replay_.declaration, MakeGuard(site_).Declare(*replay_.table, proposal));
    replay_.commits = std::ssize(commits);
    replay_.files = std::ssize(replay_.taken);
    replay_.rows = replay_.declaration.difference.row_change;
    return guard::Refusal(replay_.declaration.difference);
  }

  const Site& site_;
  Storage& storage_;
  const TableMetadata& base_;
  Replay replay_;
  std::set<int64_t> seen_;
  std::vector<ManifestFile> before_;
  iceberg::ManifestReader reader_;
};

/// One manifest for each spec.
Result<std::vector<ManifestFile>> WriteManifests(Storage& storage, const Replay& replay,
                                                 const std::string& prefix, iceberg::Totals& added,
                                                 std::vector<std::string>& written) {
  std::map<int32_t, std::unique_ptr<iceberg::ManifestWriter>> writers;
  iceberg::ManifestReader reader;
  for (size_t i = 0; i < replay.sources.size(); ++i) {
    CAULK_TRY(ForEachTaken(storage, replay, i, reader, [&](const ManifestEntry& entry) -> Status {
      auto& writer = writers[entry.file.spec_id];
      if (writer == nullptr) {
        written.push_back(fmt::format("{}-m{}.avro", prefix, writers.size() - 1));
        CAULK_ASSIGN(writer, iceberg::ManifestWriter::Open(
                                 storage, written.back(), *replay.table,
                                 *replay.table->FindSpec(entry.file.spec_id), false, nullptr));
      }
      added.Add(entry.file);
      return writer->Append(entry);
    }));
  }
  std::vector<ManifestFile> manifests;
  for (const auto& [spec_id, writer] : writers) {
    CAULK_ASSIGN(ManifestFile manifest, writer->Finish());
    manifest.added_snapshot_id = replay.snapshot.id;
    manifest.sequence_number = replay.snapshot.sequence_number;
    manifests.push_back(std::move(manifest));
  }
  return manifests;
}

}  // namespace

int64_t RowsTouched(const Snapshot& snapshot) {
  if (snapshot.Summary("operation") == "replace") return 0;
  int64_t rows = 0;
  for (const char* key :
       {"added-records", "deleted-records", "added-position-deletes", "added-equality-deletes"}) {
    rows = WrappingAdd(rows, std::max<int64_t>(ParseInt(snapshot.Summary(key)).value_or(0), 0));
  }
  return rows;
}

Result<Replay> PlanReplay(const Site& site, const evidence::Metadata& base,
                          std::span<const Neighbour> sides) {
  return Planner(site, base).Run(sides);
}

Result<Snapshot> WriteReplay(const Site& site, const Replay& replay,
                             std::vector<std::string>& written) {
  Storage& storage = *site.handle.storage();
  const TableMetadata& table = replay.table->metadata();
  const std::string uuid = RandomUuid();
  iceberg::Totals totals;
  CAULK_ASSIGN(
      std::vector<ManifestFile> manifests,
      WriteManifests(storage, replay, table.MetadataFolder() + "/" + uuid, totals, written));
  manifests.insert(manifests.end(), replay.kept.begin(), replay.kept.end());

  Snapshot snapshot = replay.snapshot;
  snapshot.timestamp_ms = std::max(NowMs(), catalog::LatestTimeMs(table) + 1);
  snapshot.summary = {{"operation", "overwrite"},
                      {"added-data-files", std::to_string(totals.data_files)},
                      {"added-records", std::to_string(totals.records)},
                      {"added-files-size", std::to_string(totals.size_bytes)},
                      {findings::kCommandKey, kCommand}};
  totals.Add(replay.kept_totals);
  commit::AddTotalsAndEngine(totals, snapshot.summary);
  if (table.format_version >= 3) commit::AssignRowIds(table, 0, manifests, snapshot);
  snapshot.manifest_list = written.emplace_back(
      fmt::format("{}/snap-{}-1-{}.avro", table.MetadataFolder(), snapshot.id, uuid));
  CAULK_TRY(iceberg::WriteManifestList(storage, snapshot, table.format_version, manifests));
  CAULK_ASSIGN(const guard::Clearance clearance,
               MakeGuard(site).Enforce(*replay.table, replay.declaration, std::move(snapshot)));
  return clearance.snapshot();
}

}  // namespace caulk::recovery
