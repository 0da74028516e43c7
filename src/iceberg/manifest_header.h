#pragma once

// The JSON in a new manifest's header. `old`, where not null, is the header of the manifest that
// the new one replaces.

#include <string>

#include "formats/avro/container.h"
#include "iceberg/table_model.h"

namespace caulk::iceberg {

/// The Avro record of the partition tuple: the old one, given ids if it lacks them, or else one
/// made from the spec.
Result<std::string> PartitionRecordJson(const BoundSpec& spec, const formats::AvroHeader* old);

/// The first key of the spec's whose value is not in its form; empty if there is none.
std::string_view MalformedKey(const formats::AvroHeader& header);

/// The key-value metadata that the spec requires.
Properties ManifestMetadata(const TableMetadata& table, const BoundSpec& spec, bool holds_deletes,
                            const formats::AvroHeader* old);

}  // namespace caulk::iceberg
