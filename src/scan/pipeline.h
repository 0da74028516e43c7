#pragma once

// The stages over a snapshot's entries. What they pass on is in blocks, of which the driver holds
// only the receipts.
//
//   inspect  one unit: each entry beside its file       -> records, facts, loads, contents
//   sort     the facts of some units, if there are many -> facts by range of keys
//   join     one range of keys                          -> links by group of units
//   settle   a group that has links or broad deletes    -> its records again, now final

#include "findings/row_id_claims.h"
#include "scan/settle.h"

namespace caulk::scan {

struct Inspection {
  std::vector<Unit> units;
  std::vector<Inspector::Output> outputs;            ///< Parallel to the units.
  std::vector<findings::ManifestContents> contents;  ///< Parallel to the manifests.
};

/// Sets `input.units`. `journal`, which may be null, keeps each unit's results, and gives back
/// those of an interrupted run.
Result<Inspection> Inspect(const evidence::TableAccess& access, Runtime runtime, ScanInput& input,
                           const std::shared_ptr<checkpoint::BlockStore>& journal);

/// Inspects again the units that hold the `changed` manifests, and then the manifests that `input`
/// has gained.
Status InspectMore(const evidence::TableAccess& access, const Runtime& runtime, ScanInput& input,
                   const std::set<uint32_t>& changed, Inspection& inspection);

/// Joins and settles, and gives the final records of each unit. Entries of manifests whose contents
/// have a failure count for nothing.
Result<std::vector<checkpoint::Receipt>> Settle(const evidence::TableAccess& access,
                                                const Runtime& runtime, const ScanInput& input,
                                                Inspection& inspection, SnapshotFacts snapshot,
                                                bool keep_facts);

/// The row ids of the entries that count. Call it after Settle, which takes surplus twins out.
Result<findings::RowIdClaims> GatherRowIds(const Runtime& runtime, const ScanInput& input,
                                           const Inspection& inspection);

}  // namespace caulk::scan
