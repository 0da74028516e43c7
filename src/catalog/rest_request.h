#pragma once

// What a commit to a REST catalog sends: what must still hold, and what to change.

#include "catalog/catalog.h"

namespace caulk::catalog {

/// Whether the protocol has updates for that member of the metadata file.
bool RestCanEdit(std::string_view section);

/// The request's body. kUnsupported for edits that the protocol cannot express.
Result<std::string> CommitRequest(const iceberg::TableMetadata& base, const TableUpdate& update);

}  // namespace caulk::catalog
