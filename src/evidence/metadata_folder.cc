#include "evidence/metadata_folder.h"

#include <algorithm>

#include "base/error.h"
#include "storage/path.h"

namespace caulk::evidence {

using catalog::MetadataName;
using storage::BaseName;

MetadataName NumberingOf(std::string_view path) {
  return catalog::ParseMetadataName(BaseName(path)).value_or(MetadataName());
}

std::string MetadataFile::name() const { return std::string(BaseName(path)); }

MetadataName MetadataFile::numbering() const { return NumberingOf(path); }

std::string MetadataFile::parent_name() const {
  if (metadata == nullptr || metadata->metadata_log.empty()) return {};
  return std::string(BaseName(metadata->metadata_log.back()));
}

std::string MetadataFolder::PathOf(std::string_view name) const {
  return storage::JoinPath(path_, name);
}

Status MetadataFolder::List(const std::string& prefix) {
  const auto covers = [&](const std::string& listed) { return prefix.starts_with(listed); };
  if (std::ranges::any_of(prefixes_, covers)) return {};
  CAULK_ASSIGN(const std::vector<ListedFile> listing, storage_.ListNamed(path_, prefix));
  for (const ListedFile& file : listing) {
    const auto name = catalog::ParseMetadataName(file.name);
    if (name && !file.is_folder) files_.emplace(file.name, *name);
  }
  prefixes_.push_back(prefix);
  return {};
}

Result<Metadata> MetadataFolder::Read(const std::string& name) {
  if (const auto found = read_.find(name); found != read_.end()) return found->second;
  if (is_spent()) return Metadata();
  --reads_left_;
  Result<Metadata> metadata = iceberg::ReadTableMetadata(storage_, PathOf(name));
  if (metadata.Is(ErrorKind::kUnavailable) || metadata.Is(ErrorKind::kInterrupted)) return metadata;
  return read_[name] = metadata.ok() ? *metadata : Metadata();
}

Result<std::set<std::string>> MetadataFolder::Ancestors(const MetadataFile& file, int64_t version) {
  std::set<std::string> names;
  const MetadataName::Style style = file.numbering().style;
  for (Metadata at = file.metadata; at != nullptr;) {
    const size_t known = names.size();
    bool has_arrived = false;
    std::string oldest_left;
    for (const std::string& path : at->metadata_log) {
      const std::string name(BaseName(path));
      const MetadataName numbering = NumberingOf(name);
      has_arrived |= numbering.style == style && numbering.version <= version;
      if (names.insert(name).second && oldest_left.empty() && files_.contains(name))
        oldest_left = name;
    }
    if (has_arrived || names.size() == known || oldest_left.empty()) break;
    CAULK_ASSIGN(at, Read(oldest_left));
    read_.erase(oldest_left);  // A long history would not fit in memory.
  }
  return names;
}

int64_t MetadataFolder::HighestVersion(MetadataName::Style style) const {
  int64_t highest = -1;
  for (const auto& [name, numbering] : files_) {
    if (numbering.style == style) highest = std::max(highest, numbering.version);
  }
  return highest;
}

}  // namespace caulk::evidence
