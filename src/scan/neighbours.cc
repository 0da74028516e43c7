#include "scan/neighbours.h"

#include "base/error.h"
#include "base/escape.h"
#include "rules/table/neighbours.h"
#include "storage/path.h"

namespace caulk::scan {
namespace {

constexpr int kMaxReads = 48;

Result<findings::TableFaults> Look(catalog::TableHandle& handle,
                                   const catalog::LoadedTable& table) {
  const std::shared_ptr<Storage> storage = handle.storage();
  evidence::MetadataFile own{table.metadata_location, table.metadata};
  evidence::MetadataFolder folder(*storage, storage::Parent(own.path), kMaxReads);
  const bool is_one_file = IsOneFile(handle);
  CAULK_TRY(ListNear(folder, own, handle.description().catalog.empty()));

  // Whatever the listing proves to be committed, a load that comes after it has.
  std::string previous;
  if (own.metadata == nullptr) {
    if (!HasLaterFiles(folder, own)) return findings::TableFaults();
    CAULK_ASSIGN(const catalog::Pointer pointer, handle.ReadPointer());
    if (pointer.metadata_location != own.path) return findings::TableFaults();
    previous = pointer.previous_location;
  } else if (!is_one_file && HasLaterFiles(folder, own)) {
    CAULK_ASSIGN(const catalog::LoadedTable now, handle.Load());
    if (storage::Parent(now.metadata_location) != folder.path()) return findings::TableFaults();
    own = {now.metadata_location, now.metadata};
  }
  CAULK_ASSIGN(evidence::Neighbours found, FindNeighbours(*storage, folder, own, previous));
  const auto is_later = [](const evidence::Neighbour& line) {
    return line.kin == evidence::Neighbour::Kin::kDescendant ||
           line.kin == evidence::Neighbour::Kin::kLater;
  };
  if (!is_one_file && std::ranges::any_of(found.lines, is_later)) {
    CAULK_ASSIGN(const catalog::Pointer pointer, handle.ReadPointer());
    if (pointer.metadata_location != own.path) std::erase_if(found.lines, is_later);
  }
  findings::TableFaults faults;
  rules::JudgeNeighbours({found, is_one_file ? "" : ForShell(WithoutSecrets(handle.name()))},
                         faults);
  return faults;
}

}  // namespace

bool IsOneFile(const catalog::TableHandle& handle) {
  const catalog::TableDescription& description = handle.description();
  return description.catalog.empty() &&
         (description.table.ends_with(".json") || description.table.ends_with(".json.gz"));
}

Result<NeighbourCheck> CheckNeighbours(catalog::TableHandle& handle,
                                       const catalog::LoadedTable& table) {
  if (table.metadata_location.empty()) return NeighbourCheck();  // A server may keep no files.
  if (!handle.keeps_history()) return NeighbourCheck();          // No file of its has a log.
  Result<findings::TableFaults> faults = Look(handle, table);
  if (faults.ok()) return NeighbourCheck{*std::move(faults)};
  if (faults.Is(ErrorKind::kInterrupted)) return faults.error();
  return NeighbourCheck{
      .omission =
          "it is not known whether the catalog is behind, the history forked or the "
          "folder shared: " +
          faults.error().message};
}

Status RequireNotBehind(catalog::TableHandle& handle, const catalog::LoadedTable& table) {
  CAULK_ASSIGN(const NeighbourCheck check, CheckNeighbours(handle, table));
  for (const findings::TableFault& fault : check.faults) {
    if (!fault.blocks_commits) continue;
    return Fail(ErrorKind::kConflict, "a commit would fork {}: {}; {}", handle.name(),
                fault.finding.message, fault.finding.advice);
  }
  return {};
}

}  // namespace caulk::scan
