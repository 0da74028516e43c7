#pragma once

// The JSON form of a metadata file: which members it must have, and of what types.

#include <vector>

#include "iceberg/metadata_edit.h"

namespace caulk::iceberg {

/// A value that is absent, or that is not what the spec wants in its place.
struct Blemish {
  std::string pointer;
  std::string problem;       ///< Such as "is the string "5", not an integer".
  MetadataEdit edit;         ///< What makes the document readable.
  bool is_mendable = false;  ///< That edit gives what was meant.
};

/// In an order in which their edits can be applied. With all applied, each value that is left has
/// its type. Counters and default ids may be absent: it takes more than form to supply them.
std::vector<Blemish> FindBlemishes(const nlohmann::json& document, int format_version);

/// Whether a schema by itself, as in a manifest's header, has the spec's form.
bool IsWellFormedSchema(const nlohmann::json& schema);

/// The same for the list of a partition spec's fields.
bool IsWellFormedSpec(const nlohmann::json& fields);

}  // namespace caulk::iceberg
