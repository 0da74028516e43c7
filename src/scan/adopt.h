#pragma once

#include "evidence/lost_manifest.h"
#include "scan/pipeline.h"

namespace caulk::scan {

/// A snapshot whose list has been inspected.
struct InspectedList {
  const evidence::TableAccess& access;
  const Runtime& runtime;
  const iceberg::Snapshot& snapshot;
  std::span<const iceberg::ManifestFile> list;
  const Inspection& inspection;
  std::span<const std::string> named;  ///< By --adopt.
};

/// Looks among the unreferenced data files for what `searches`, by place in the list, still lack.
/// Those that it takes become their salvage. Those that it cannot decide on are added to `faults`.
Status Adopt(const InspectedList& inspected, std::map<size_t, evidence::ManifestSearch>& searches,
             findings::TableFaults& faults);

}  // namespace caulk::scan
