#pragma once

#include <optional>
#include <string_view>

#include "base/text.h"
#include "formats/evidence.h"

namespace caulk::formats {

/// From the name that a manifest entry gives it.
inline std::optional<FileFormat> ParseFormat(std::string_view name) {
  if (name == "PARQUET" || EqualsIgnoreCase(name, "parquet")) return FileFormat::kParquet;
  if (EqualsIgnoreCase(name, "orc")) return FileFormat::kOrc;
  if (EqualsIgnoreCase(name, "avro")) return FileFormat::kAvro;
  return std::nullopt;
}

/// For a file that no entry describes.
inline std::optional<FileFormat> FormatByEnding(std::string_view path) {
  if (path.ends_with(".parquet")) return FileFormat::kParquet;
  if (path.ends_with(".orc")) return FileFormat::kOrc;
  if (path.ends_with(".avro")) return FileFormat::kAvro;
  return std::nullopt;
}

}  // namespace caulk::formats
