#pragma once

// Changes to a metadata file as data, so that rules can state them without handling JSON.

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "caulk/result.h"

namespace caulk::iceberg {

struct MetadataEdit {
  std::string pointer;               ///< A JSON pointer. A final "-" appends to an array.
  std::optional<std::string> value;  ///< As JSON. Without one, what is there is removed.

  /// The member of the document that it lies in, such as "refs".
  std::string_view section() const;
};

/// A member's name as one step of a pointer, with its slash.
std::string PointerStep(std::string_view name);

std::string JsonString(std::string_view text);

/// Applies them in order. Removing an item renumbers those after it.
Status ApplyEdits(std::span<const MetadataEdit> edits, nlohmann::json& document);

}  // namespace caulk::iceberg
