#include "catalog/folder_head.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "catalog/next_metadata.h"
#include "storage/path.h"

namespace caulk::catalog {
namespace {

using storage::JoinPath;
using Style = MetadataName::Style;

struct Candidate {
  std::string path;
  MetadataName name;
};

/// The hint's text, if there is one to be had.
std::optional<std::string> ReadHint(Storage& storage, std::string_view folder) {
  constexpr int64_t kMaxHintBytes = 1024;
  const Result<std::string> text = storage.ReadAll(JoinPath(folder, kVersionHint), kMaxHintBytes);
  if (!text.ok()) return std::nullopt;
  return std::string(Trim(WithoutBom(*text)));
}

/// The paths of the highest version in a style, below `limit`.
std::vector<std::string> Newest(const std::vector<Candidate>& files, Style style,
                                int64_t limit = INT64_MAX) {
  std::vector<std::string> paths;
  int64_t highest = -1;
  for (const auto& [path, name] : files) {
    if (name.style != style || name.version >= limit || name.version < highest) continue;
    if (name.version > highest) paths.clear();
    highest = name.version;
    paths.push_back(path);
  }
  return paths;
}

MetadataName NameOf(std::string_view path) { return *ParseMetadataName(storage::BaseName(path)); }

/// Some writers put the file's name in the hint, with its ending or without.
std::optional<int64_t> HintedVersion(std::string_view hint) {
  if (!hint.starts_with('v')) return ParseInt(hint);
  return ParseInt(hint.substr(1, hint.find('.') - 1));
}

bool Follows(Storage& storage, std::string_view later, std::string_view earlier) {
  const auto metadata = iceberg::ReadTableMetadata(storage, later);
  return metadata.ok() && std::ranges::any_of((*metadata)->metadata_log, [&](const auto& logged) {
           return storage::BaseName(logged) == storage::BaseName(earlier);
         });
}

Error Ambiguous(std::string_view folder, std::vector<std::string> paths) {
  constexpr size_t kMaxListed = 20;
  std::ranges::sort(paths);
  Error error = Fail(ErrorKind::kUsage,
                     "the head of {} is ambiguous. Name the table in its catalog, or one of these "
                     "{} files:",
                     folder, paths.size());
  paths.resize(std::min(paths.size(), kMaxListed));
  for (const std::string& path : paths) error.message += "\n  " + path;
  return error;
}

/// The files that could be the head. Hadoop's readers go by the hint, so where there is one its
/// series wins over files in the style of catalogs.
std::vector<std::string> Heads(Storage& storage, const std::vector<Candidate>& files,
                               std::string_view hint, std::vector<std::string>& warnings) {
  std::vector<std::string> plain = Newest(files, Style::kFolder);
  std::vector<std::string> numbered = Newest(files, Style::kCatalog);
  if (plain.empty()) {
    if (numbered.empty()) numbered = Newest(files, Style::kOther);
    for (const std::string& path : numbered) {
      if (!hint.empty() && !ParseInt(hint) && storage::BaseName(path).starts_with(hint)) {
        return {path};
      }
    }
    return numbered;
  }
  if (numbered.empty() || Follows(storage, plain[0], numbered[0])) return plain;
  if (ParseInt(hint)) {
    warnings.push_back(fmt::format(
        "{} is not part of this folder's history. If a catalog points at it, name the table there",
        numbered[0]));
  } else {
    plain.insert(plain.end(), numbered.begin(), numbered.end());
  }
  return plain;
}

}  // namespace

Result<FolderHead> FindHead(Storage& storage, std::string_view metadata_folder) {
  // A writer updates the hint last, so a later listing has the file that it names.
  const std::optional<std::string> stored_hint = ReadHint(storage, metadata_folder);
  const std::string hint = stored_hint.value_or("");
  CAULK_ASSIGN(const auto listing, storage.List(metadata_folder));
  std::vector<Candidate> files;
  for (const ListedFile& file : listing) {
    const auto name = ParseMetadataName(file.name);
    if (name && !file.is_folder) files.push_back({JoinPath(metadata_folder, file.name), *name});
  }
  const int64_t hinted = ParseInt(hint).value_or(-1);
  const std::string hinted_file =
      JoinPath(metadata_folder, fmt::format("v{}.metadata.json", hinted));
  if (files.empty() && hinted >= 0 && hinted < INT32_MAX)
    return FolderHead{.pointer = {hinted_file}};
  if (files.empty()) {
    return Fail(ErrorKind::kUsage, "there is no Iceberg table here: {} holds no *.metadata.json",
                metadata_folder);
  }
  FolderHead head;
  std::vector<std::string> heads = Heads(storage, files, hint, head.warnings);
  if (heads.size() > 1) return Ambiguous(metadata_folder, std::move(heads));

  const MetadataName name = NameOf(heads[0]);
  if (name.style == Style::kFolder && stored_hint && HintedVersion(hint) != name.version) {
    head.wrong_hint = {JoinPath(metadata_folder, kVersionHint), hint, HintedVersion(hint),
                       name.version};
  }
  if (name.style == Style::kFolder && hinted > name.version && hinted < INT32_MAX) {
    head.pointer = {hinted_file, heads[0]};
    return head;
  }
  const std::vector<std::string> earlier = Newest(files, name.style, name.version);
  // Only a folder's own series is sure to be of one table.
  head.pointer = {heads[0], name.style == Style::kFolder && earlier.size() == 1 ? earlier[0] : ""};
  const auto is_first = [](const Candidate& file) { return file.name.version == 0; };
  if (std::ranges::count_if(files, is_first) > 1) {
    head.warnings.push_back(fmt::format("{} has held several tables; {} has the highest version",
                                        metadata_folder, storage::BaseName(heads[0])));
  }
  return head;
}

Result<std::optional<std::string>> FindVersion(Storage& storage, std::string_view metadata_folder,
                                               int64_t version) {
  for (const char* suffix : {".metadata.json", ".gz.metadata.json", ".metadata.json.gz"}) {
    std::string path = JoinPath(metadata_folder, fmt::format("v{}{}", version, suffix));
    const Result<FileInfo> info = storage.Stat(path);
    if (info.ok()) return std::optional(std::move(path));
    if (!info.Is(ErrorKind::kNotFound)) return info.error();
  }
  return std::nullopt;
}

}  // namespace caulk::catalog
