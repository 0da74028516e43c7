#include "iceberg/metadata_edit.h"

#include "base/text.h"
#include "formats/json.h"

namespace caulk::iceberg {

using formats::Json;

std::string_view MetadataEdit::section() const {
  return std::string_view(pointer).substr(1, pointer.find('/', 1) - 1);
}

std::string PointerStep(std::string_view name) {
  return (Json::json_pointer() / std::string(name)).to_string();
}

std::string JsonString(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Status ApplyEdits(std::span<const MetadataEdit> edits, Json& document) try {
  for (const MetadataEdit& edit : edits) {
    const Json::json_pointer pointer(edit.pointer);
    if (edit.value) {
      document[pointer] = Json::parse(*edit.value);
    } else if (Json& parent = document.at(pointer.parent_pointer()); parent.is_array()) {
      parent.erase(static_cast<size_t>(ParseInt(pointer.back()).value_or(-1)));
    } else {
      parent.erase(pointer.back());
    }
  }
  return {};
} catch (const Json::exception& error) {
  return Corrupt("an edit does not fit the metadata: {}", error.what());
}

}  // namespace caulk::iceberg
