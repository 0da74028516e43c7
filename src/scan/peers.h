#pragma once

#include <map>
#include <span>

#include "evidence/vectors.h"
#include "rules/path/path_group.h"
#include "scan/settle.h"

namespace caulk::scan {

/// Follows an entry's links, reading the other entries again. For one thread.
class Peers {
 public:
  Peers(const evidence::TableAccess& access, const Runtime& runtime, const Settler::Input& input,
        const rules::PartitionLoads& partitions)
      : access_(access),
        runtime_(runtime),
        input_(input),
        partitions_(partitions),
        has_deletes_(input.scan.has_deletes()),
        vectors_(*access.storage) {}

  /// `spec` is that of the entry's tuple, or null.
  Result<rules::PathGroup> Gather(const iceberg::ManifestEntry& entry,
                                  const iceberg::BoundSpec* spec,
                                  const findings::EntryRecord& record, std::span<const Link> links);

 private:
  /// What the rules for paths need of an entry's record.
  struct Notes {
    findings::Sighting sighting = findings::Sighting::kNotLooked;
    int64_t size_bytes = 0;
    std::optional<std::string> destination;
    bool is_misplaced = false;

    static Notes Of(const findings::EntryRecord& record);
  };

  /// Valid until the next call.
  Result<const iceberg::ManifestEntry*> Fetch(const EntryRef& ref);
  Result<rules::Copy> CopyOfFetched(const iceberg::ManifestEntry& entry, const EntryRef& ref);
  rules::Copy CopyOf(const iceberg::ManifestEntry& entry, const iceberg::BoundSpec* spec,
                     Notes notes) const;

  Status AddTwins(const EntryRef& ref, std::span<const Link> links, rules::PathGroup& group);
  Status AddDeletes(std::span<const Link> links, rules::PathGroup& group);
  Status AddTargets(std::span<const Link> links, rules::PathGroup& group);
  Status AddVectors(const EntryRef& ref, std::span<const Link> links, rules::PathGroup& group);

  const evidence::TableAccess& access_;
  const Runtime& runtime_;
  const Settler::Input& input_;
  const rules::PartitionLoads& partitions_;
  const bool has_deletes_;
  iceberg::ManifestReader reader_;
  evidence::VectorReader vectors_;
  std::map<uint32_t, std::map<EntryRef, Notes>> notes_;  ///< By unit.
};

}  // namespace caulk::scan
