// Whether a metadata file lies with the files that it names.

#include "catalog/catalog.h"
#include "storage/path.h"

namespace caulk::catalog {

std::optional<std::string> TableHandle::RecordedElsewhere(const LoadedTable& head) const {
  const iceberg::TableMetadata& table = *head.metadata;
  const auto is_home = [&](std::string_view path) {
    return storage::LiesIn(path, table.location) || storage::LiesIn(path, table.MetadataFolder());
  };
  if (head.metadata_location.empty() || table.location.empty()) return std::nullopt;
  const std::string_view folder = storage::Parent(head.metadata_location);
  const iceberg::Snapshot* snapshot = table.Head("main");
  const std::string_view list = snapshot ? snapshot->manifest_list : std::string_view();
  const bool list_is_here = !list.empty() && storage::LiesIn(list, folder);
  if (!is_home(head.metadata_location)) return table.location;
  if (list.empty() || list_is_here || is_home(list)) return std::nullopt;
  // A table whose location was changed keeps its old files where they are. A copy has them twice.
  const bool has_copy = storage()->Stat(storage::JoinPath(folder, storage::BaseName(list))).ok();
  return has_copy ? std::optional(std::string(storage::Parent(list))) : std::nullopt;
}

}  // namespace caulk::catalog
