// Whether a metadata file lies with the files that it names.

#include "catalog/catalog.h"
#include "storage/path.h"

namespace caulk::catalog {

std::optional<std::string> TableHandle::RecordedElsewhere(const LoadedTable& head) const {
  const iceberg::TableMetadata& table = *head.metadata;
  const auto lies_in = [](std::string_view path, std::string_view folder) {
    return storage::AfterPrefix(storage::CanonicalPath(path),
                                storage::WithoutFinalSlash(storage::CanonicalPath(folder)))
        .has_value();
  };
  const auto is_home = [&](std::string_view path) {
    return lies_in(path, table.location) || lies_in(path, table.MetadataFolder());
  };
  if (head.metadata_location.empty() || table.location.empty()) return std::nullopt;
  const std::string_view folder = storage::Parent(head.metadata_location);
  const iceberg::Snapshot* snapshot = table.Head("main");
  const std::string_view list = snapshot ? snapshot->manifest_list : std::string_view();
  const bool list_is_here = !list.empty() && lies_in(list, folder);
  if (!is_home(head.metadata_location)) return table.location;
  if (list.empty() || list_is_here || is_home(list)) return std::nullopt;
  // A table whose location was changed keeps its old files where they are. A copy has them twice.
  const bool has_copy = storage()->Stat(storage::JoinPath(folder, storage::BaseName(list))).ok();
  return has_copy ? std::optional(std::string(storage::Parent(list))) : std::nullopt;
}

}  // namespace caulk::catalog
