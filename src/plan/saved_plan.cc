#include "plan/saved_plan.h"

#include <set>

#include "base/escape.h"
#include "catalog/config.h"
#include "caulk/caulk.h"
#include "findings/blocks.h"
#include "rules/known.h"
#include "scan/units.h"
#include "storage/path.h"

namespace caulk {

namespace catalog {
inline auto Members(TableDescription& v) {
  return std::tie(v.table, v.catalog, v.uri, v.warehouse, v.properties);
}
}  // namespace catalog

namespace plan {

// As in findings/stored_form.h, a member's place here is its field number for good.
// clang-format off
inline auto Members(PlanHeader& v) {
  return std::tie(v.format_version, v.caulk_version, v.description, v.map_prefix,  // 1 to 4
                  v.table_uuid, v.table_format_version, v.branch, v.detached,      // 5 to 8
                  v.message, v.selection, v.scope, v.metadata_location,            // 9 to 12
                  v.snapshot_id, v.manifests, v.contents, v.faults,                // 13 to 16
                  v.row_id_end, v.unit_count, v.units, v.text,                     // 17 to 20
                  v.stand_ins);                                                    // 21
}
// clang-format on

namespace {

using checkpoint::Receipt;
using findings::Remedy;
using rules::IsKnown;
using storage::JoinPath;

constexpr std::string_view kMagic = "caulk-plan\n";
constexpr int64_t kFormatVersion = 2;
constexpr int64_t kMaxUnits = 1 << 24;
constexpr int64_t kMaxRunBytes = 64 << 20;
constexpr const char* kTextName = "summary.txt";
constexpr const char* kJournalName = "work";
constexpr const char* kRunName = "work/run";

/// A plan's folder need not be within reach of the table's own credentials.
Result<std::shared_ptr<Storage>> OpenPlanStorage(std::string_view path,
                                                 const TableOptions& options) {
  if (storage::RemoteScheme(path).empty()) return MakeLocalStorage();
  CAULK_ASSIGN(const catalog::CatalogConfig config, catalog::ReadConfig(options));
  return OpenStorage(config.ForStorage());
}

/// Only space is at stake, so failures pass.
void DropAllBut(checkpoint::BlockStore& store, const std::set<std::string>& kept) {
  const Result<std::vector<std::string>> blocks = store.List(std::nullopt);
  if (!blocks.ok()) return;
  for (const std::string& block : *blocks) {
    if (!kept.contains(block)) std::ignore = store.Drop(block);
  }
}

PlanHeader MakeHeader(const scan::SnapshotCheck& check, const catalog::TableHandle& handle,
                      const RepairOptions& options) {
  const evidence::TableAccess& access = check.access;
  return {.format_version = kFormatVersion,
          .caulk_version = std::string(Version()),
          .description = handle.description(),
          .map_prefix =
              options.map_prefix.empty() ? options.map_prefix : access.storage_options.map_prefix,
          .table_uuid = access.table ? access.metadata().uuid : "",
          .table_format_version =
              access.table && !check.HasLostMetadata() ? access.metadata().format_version : 0,
          .branch = options.branch,
          .detached = options.detached,
          .message = options.message,
          .scope = check.scope,
          .metadata_location = check.metadata_location,
          .snapshot_id = check.snapshot_id,
          .manifests = check.manifests,
          .contents = check.contents,
          .faults = check.faults,
          .row_id_end = check.row_id_end,
          .unit_count = std::ssize(check.records),
          .stand_ins = check.stand_ins};
}

Status CheckRecord(const findings::EntryRecord& record, const PlanHeader& header) {
  if (record.ref.manifest >= header.manifests.size() || record.ref.unit >= header.unit_count)
    return Corrupt("a record names no manifest");
  for (const findings::Fault& fault : record.faults) {
    if (!IsKnown(fault.finding) || std::ranges::any_of(fault.edits, [](const findings::Edit& edit) {
          return static_cast<unsigned>(edit.field) >
                 static_cast<unsigned>(findings::EntryField::kMisfiled);
        })) {
      return Fail(ErrorKind::kUnsupported, "the plan holds a finding of a later release of caulk");
    }
  }
  return {};
}

/// A plan with a true digest may still not be one that caulk made.
bool IsCoherent(const PlanHeader& header, size_t partitions) {
  const auto fault_fits = [&](const findings::TableFault& fault) {
    const Remedy::Action action = fault.remedy.action;
    const bool needs_manifest = action >= Remedy::kRelist && action <= Remedy::kRebuild;
    return IsKnown(fault.finding) && action >= Remedy::kNone && action <= Remedy::kRestore &&
           fault.manifest < std::ssize(header.manifests) &&
           fault.manifest >= (needs_manifest ? 0 : -1) &&
           std::ranges::all_of(
               fault.remedy.salvage,
               [&](const findings::Salvage& salvage) {
                 return salvage.checked_as < header.manifests.size();
               });
  };
  return header.contents.size() == header.manifests.size() && header.units.size() == partitions &&
         header.stand_ins <= header.manifests.size() && header.unit_count >= 0 &&
         header.unit_count <=
             std::min(kMaxUnits, (std::ssize(header.manifests) + 1) * scan::kMaxSlices) &&
         header.scope.depth >= Depth::kMetadata && header.scope.depth <= Depth::kData &&
         std::ranges::all_of(header.units,
                             [&](uint32_t unit) { return unit < header.unit_count; }) &&
         std::ranges::all_of(header.faults, fault_fits);
}

Result<PlanHeader> DecodeHeader(const checkpoint::Seal& seal, std::string_view path) {
  std::string_view bytes = seal.metadata;
  if (!bytes.starts_with(kMagic))
    return Fail(ErrorKind::kUsage, "{} holds a checkpoint, but no plan", path);
  bytes.remove_prefix(kMagic.size());
  CAULK_ASSIGN(const auto made_by, archive::Decode<std::pair<int64_t, std::string>>(bytes));
  if (made_by.first < 1 || made_by.first > kFormatVersion) {
    return Fail(ErrorKind::kUnsupported, "{} has plan format {}, from caulk {}; this is caulk {}",
                path, made_by.first, made_by.second, Version());
  }
  CAULK_ASSIGN(PlanHeader header, archive::Decode<PlanHeader>(bytes));
  if (!seal.verify || !IsCoherent(header, seal.partitions.size()))
    return Corrupt("its parts do not fit together");
  return header;
}

Result<SavedPlan> ReadPlan(const std::shared_ptr<Storage>& storage, std::string_view path,
                           checkpoint::Seal seal) {
  SavedPlan plan{.blocks = findings::MakeScratchBlocks()};
  CAULK_ASSIGN(plan.header, DecodeHeader(seal, path));
  const auto stores = std::make_shared<checkpoint::Stores>(checkpoint::Access{.storage = storage});
  plan.records.resize(plan.header.unit_count);
  for (size_t i = 0; i < seal.partitions.size(); ++i) {
    CAULK_ASSIGN(seal.partitions[i],
                 checkpoint::Restore(seal.partitions[i], stores, plan.blocks.outputs[0]));
    plan.records[plan.header.units[i]] = seal.partitions[i];
    CAULK_TRY(findings::ForEachRecord(seal.partitions[i], plan.blocks, [&](auto& record) {
      return CheckRecord(record, plan.header);
    }));
  }
  CAULK_ASSIGN(plan.digest, checkpoint::Reader(std::move(seal), plan.blocks.stores).Digest());
  CAULK_ASSIGN(const std::string text,
               storage->ReadAll(JoinPath(path, kTextName), std::ssize(plan.header.text)));
  if (text != plan.header.text) return Corrupt("{} is not the summary that was sealed", kTextName);
  return plan;
}

}  // namespace

PlanFolder::PlanFolder(std::string path, std::shared_ptr<Storage> storage)
    : path_(std::move(path)),
      storage_(std::move(storage)),
      journal_(checkpoint::MakePathStore(storage_, JoinPath(path_, kJournalName))) {}

Result<PlanFolder> PlanFolder::Open(std::string_view path, const TableOptions& options) {
  CAULK_ASSIGN(std::shared_ptr<Storage> storage, OpenPlanStorage(path, options));
  CAULK_ASSIGN(const std::vector<ListedFile> files, storage->List(path));
  const auto has = [&](std::string_view name) {
    return std::ranges::count(files, name, &ListedFile::name) > 0;
  };
  const auto is_ours = [&](const ListedFile& file) {
    const bool is_part = file.name == "seal" || file.name == "blocks" || file.name == kTextName ||
                         file.name == kJournalName;
    return file.name.starts_with('.') || (is_part && (has("seal") || has(kJournalName)));
  };
  const Result<checkpoint::Seal> seal = checkpoint::LoadSeal(*storage, path);
  if (!std::ranges::all_of(files, is_ours) || (seal.ok() && !seal->metadata.starts_with(kMagic))) {
    return Fail(ErrorKind::kUsage,
                "--save-plan: {} holds other things than a plan; name a new or empty folder", path);
  }
  return PlanFolder(std::string(storage::WithoutFinalSlash(path)), std::move(storage));
}

Status PlanFolder::Resume(const catalog::TableHandle& handle, const iceberg::TableMetadata& table,
                          std::string_view branch, scan::CheckRequest& request,
                          const iceberg::Snapshot*& snapshot) {
  if (snapshot == nullptr) return {};
  const auto describe = [&](int64_t snapshot_id, int64_t sample_seed) {
    findings::Scope scope = request.scope;
    scope.sample_seed = 0;
    scope.snapshots_since.clear();
    return archive::Encode(std::tuple(snapshot_id, sample_seed, std::string(Version()), table.uuid,
                                      table.current_schema_id, std::string(branch),
                                      handle.storage_options().map_prefix, scope));
  };
  request.journal = journal_;
  const Result<std::string> earlier = storage_->ReadAll(JoinPath(path_, kRunName), kMaxRunBytes);
  const auto pinned = archive::Decode<std::pair<int64_t, int64_t>>(earlier.ok() ? *earlier : "");
  if (earlier.ok() && pinned.ok() && *earlier == describe(pinned->first, pinned->second) &&
      table.FindSnapshot(pinned->first) != nullptr) {
    snapshot = table.FindSnapshot(pinned->first);
    request.scope.sample_seed = pinned->second;
    return {};
  }
  CAULK_TRY(storage_->Delete(JoinPath(path_, kRunName)));
  CAULK_ASSIGN(const std::vector<std::string> blocks, journal_->List(std::nullopt));
  for (const std::string& block : blocks) CAULK_TRY(journal_->Drop(block));
  return storage_->Write(JoinPath(path_, kRunName),
                         describe(snapshot->id, request.scope.sample_seed), WriteMode::kReplace);
}

Result<std::string> PlanFolder::Save(const findings::Selection& selection,
                                     scan::SnapshotCheck& check, const catalog::TableHandle& handle,
                                     const RepairOptions& options, std::string text) {
  PlanHeader header = MakeHeader(check, handle, options);
  header.selection = selection;
  header.text = std::move(text);
  const auto store = checkpoint::MakePathStore(storage_, path_);
  const scan::Runtime& runtime = check.runtime;
  runtime.blocks.stores->Add(store);
  std::vector<Receipt> copies;
  std::set<std::string> names;
  for (uint32_t unit = 0; unit < check.records.size(); ++unit) {
    if (check.records[unit].rows == 0) continue;
    CAULK_TRY(runtime.progress->Advance(0));
    CAULK_ASSIGN(const auto writer,
                 checkpoint::BlockWriter::Open({store}, std::ssize(copies),
                                               {.compression = checkpoint::Compression::kZstd}));
    int64_t rows = check.records[unit].rows;
    CAULK_TRY(findings::ForEachFrame(
        check.records[unit], runtime.blocks,
        [&](std::string_view frame) { return writer->Append(frame, std::exchange(rows, 0)); }));
    CAULK_ASSIGN(check.records[unit], writer->Finish());
    header.units.push_back(unit);
    names.insert(copies.emplace_back(check.records[unit]).copies[0].block);
  }
  CAULK_ASSIGN(checkpoint::Seal seal, findings::SealBlocks(copies));
  seal.metadata = std::string(kMagic) + archive::Encode(header);
  CAULK_TRY(checkpoint::SaveSeal(seal, *storage_, path_));
  CAULK_TRY(storage_->Write(JoinPath(path_, kTextName), header.text, WriteMode::kReplace));
  CAULK_ASSIGN(std::string digest,
               checkpoint::Reader(std::move(seal), runtime.blocks.stores).Digest());

  CAULK_TRY(storage_->Delete(JoinPath(path_, kRunName)));
  DropAllBut(*store, names);
  DropAllBut(*journal_, {});
  for (const char* folder : {"work/blocks", kJournalName})
    std::ignore = storage_->Delete(JoinPath(path_, folder));
  return digest;
}

Result<SavedPlan> LoadPlan(std::string_view path, const TableOptions& options) {
  CAULK_ASSIGN(const std::shared_ptr<Storage> storage, OpenPlanStorage(path, options));
  Result<checkpoint::Seal> seal = checkpoint::LoadSeal(*storage, path);
  if (seal.Is(ErrorKind::kNotFound)) {
    const bool unfinished = storage->Stat(JoinPath(path, kRunName)).ok();
    return Fail(ErrorKind::kUsage, "{} holds no plan{}", WithoutSecrets(path),
                unfinished ? " yet: run the same repair --save-plan again to finish it" : "");
  }
  Result<SavedPlan> plan = seal.ok() ? ReadPlan(storage, path, *std::move(seal)) : seal.error();
  if (!plan.Is(ErrorKind::kCorrupt) && !plan.Is(ErrorKind::kNotFound) &&
      !plan.Is(ErrorKind::kLimit))
    return plan;
  return Fail(ErrorKind::kStalePlan, "the plan in {} was altered or damaged: {}",
              WithoutSecrets(path), plan.error().message);
}

}  // namespace plan
}  // namespace caulk
