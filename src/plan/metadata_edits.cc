#include "plan/metadata_edits.h"

#include "base/text.h"
#include "formats/json.h"
#include "guard/metadata.h"
#include "scan/table_check.h"
#include "storage/path.h"

namespace caulk::plan {
namespace {

using catalog::kRepairProperty;
using findings::Remedy;
using findings::TableFault;
using formats::Json;
using formats::Member;
using iceberg::MetadataEdit;
using iceberg::PointerStep;
using iceberg::TableMetadata;
using Metadata = std::shared_ptr<const TableMetadata>;

constexpr std::string_view kMarkerVersion = "1";

MetadataEdit SetMarker(std::string_view marker) {
  return {"/properties" + PointerStep(kRepairProperty),
          marker.empty() ? std::nullopt : std::optional(iceberg::JsonString(marker))};
}

bool IsPlannedEdit(const TableFault& fault) {
  return fault.finding.planned && fault.remedy.action == Remedy::kEdit;
}

/// The edits that take `now` from `after` back to `before`, member by member.
class Inversion {
 public:
  Inversion(const MetadataRepair& repair, const TableMetadata& now)
      : before_(*repair.before->document), after_(*repair.after->document), now_(*now.document) {
    const iceberg::Snapshot* snapshot = repair.after->FindSnapshot(repair.id);
    untouched_ = {"/last-updated-ms", "/metadata-log", SetMarker("").pointer};
    if (snapshot != nullptr) {
      untouched_.insert({"/snapshots", "/snapshot-log", "/current-snapshot-id",
                         "/last-sequence-number", "/next-row-id"});
      for (const auto& [name, ref] : repair.after->refs) {
        if (ref.snapshot_id == snapshot->id || !repair.before->stated.refs.contains(name))
          untouched_.insert("/refs" + PointerStep(name));
      }
    }
    if (snapshot != nullptr && !before_.contains("refs")) untouched_.insert("/refs");
    if (!before_.contains("properties")) untouched_.insert("/properties");
    Compare("", before_, after_, now_);
  }

  std::vector<MetadataEdit> edits;
  int64_t skipped = 0;

 private:
  void Compare(const std::string& parent, const Json& before, const Json& after, const Json& now) {
    Json keys = before;
    keys.update(after);
    for (const auto& [key, unused] : keys.items()) {
      const std::string pointer = parent + PointerStep(key);
      const auto find = [&](const Json& object) {
        return object.contains(key) ? std::optional(object.at(key).dump()) : std::nullopt;
      };
      if (untouched_.contains(pointer) || find(before) == find(after)) continue;
      const auto part = [&](const Json& object) -> const Json& {
        return Member(object, key.c_str());
      };
      if (parent.empty() && part(before).is_object() && part(after).is_object() &&
          part(now).is_object()) {
        Compare(pointer, part(before), part(after), part(now));
      } else if (find(now) == find(after)) {
        edits.push_back({pointer, find(before)});
      } else {
        ++skipped;
      }
    }
  }

  const Json& before_;
  const Json& after_;
  const Json& now_;
  std::set<std::string> untouched_;
};

}  // namespace

Result<MetadataDraft> DraftEdits(const catalog::TableHandle& handle,
                                 const catalog::LoadedTable& table,
                                 std::span<const TableFault> approved, int64_t commit_id) {
  std::multimap<std::string_view, const Finding*> wanted;
  guard::EditPermits permits{.own_property = kRepairProperty};
  bool opens_statistics = false;
  for (const TableFault& fault : approved) {
    if (!IsPlannedEdit(fault)) continue;
    wanted.emplace(fault.finding.message, &fault.finding);
    opens_statistics |= fault.finding.kind == FindingKind::kStatisticsFileDamaged;
    permits.leaves_commits |= fault.finding.fix == FixSafety::kUnsafe;
  }
  MetadataDraft draft;
  std::vector<MetadataEdit> edits;
  for (const TableFault& fault : scan::CheckMetadata(handle, table, opens_statistics)) {
    const Finding& now = fault.finding;
    const auto [first, end] = wanted.equal_range(now.message);
    const auto then = std::find_if(first, end, [&](const auto& item) {
      return item.second->kind == now.kind && item.second->actual == now.actual &&
             now.fix >= item.second->fix;
    });
    if (then != end) {
      wanted.erase(then);
      edits.insert(edits.end(), fault.remedy.edits.begin(), fault.remedy.edits.end());
      ++draft.fixes;
    } else if (fault.blocks_commits) {
      return Fail(ErrorKind::kStalePlan, "{} has a fault that is not in the plan: {}: {}",
                  table.metadata_location, Describe(now.kind).name, now.message);
    }
  }
  draft.skipped = std::ssize(wanted);
  if (draft.fixes == 0) return draft;
  edits.push_back(SetMarker(fmt::format("{}:{}:{}", kMarkerVersion, commit_id,
                                        storage::BaseName(table.metadata_location))));
  CAULK_ASSIGN(draft.edited, iceberg::Edited(*table.metadata, edits));
  CAULK_TRY(guard::ClearEdits(*table.metadata, *draft.edited, permits));
  return draft;
}

Result<std::optional<MetadataRepair>> FindMetadataRepair(Storage& storage,
                                                         const catalog::LoadedTable& table) {
  const std::string_view marker = table.metadata->Property(kRepairProperty);
  std::string_view base = marker;
  if (TakeUntil(base, ':') != kMarkerVersion) return std::nullopt;
  MetadataRepair repair{.id = ParseInt(TakeUntil(base, ':')).value_or(0)};
  // A REST server may have taken other commits between the base and ours.
  const std::vector<std::string>& log = table.metadata->metadata_log;
  for (auto path = std::ranges::find(log, base, storage::BaseName); path != log.end(); ++path) {
    const Result<Metadata> file = iceberg::ReadTableMetadata(storage, *path);
    if (IsLoss(file.status())) return std::nullopt;
    CAULK_TRY(file);
    if ((*file)->Property(kRepairProperty) == marker) {
      repair.after = *file;
      break;
    }
    repair.before = *file;
  }
  if (repair.after == nullptr) repair.after = table.metadata;
  return repair.before == nullptr ? std::nullopt : std::optional(repair);
}

Result<MetadataDraft> DraftInverse(const MetadataRepair& repair,
                                   const catalog::LoadedTable& table) {
  const TableMetadata& now = *table.metadata;
  if (now.Property(kRepairProperty) != repair.after->Property(kRepairProperty))
    return Fail(ErrorKind::kConflict, "the metadata file has been repaired or undone meanwhile");
  Inversion inversion(repair, now);
  MetadataDraft draft{.fixes = std::ssize(inversion.edits), .skipped = inversion.skipped};
  if (draft.fixes == 0) return draft;
  inversion.edits.insert(inversion.edits.begin(),
                         SetMarker(repair.before->Property(kRepairProperty)));
  CAULK_ASSIGN(draft.edited, iceberg::Edited(now, inversion.edits));
  CAULK_TRY(
      guard::ClearEdits(now, *draft.edited, {.restores = true, .own_property = kRepairProperty}));
  return draft;
}

}  // namespace caulk::plan
