#include "evidence/copies.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "storage/path.h"

namespace caulk::evidence {
namespace {

constexpr size_t kMaxRemarks = 6;

class Searcher {
 public:
  Searcher(Storage& storage, const LostFile& lost, const Proof& prove)
      : storage_(storage), lost_(lost), prove_(prove) {}

  Result<CopySearch> Run(std::span<const PrefixMapping> backups) {
    Result<std::vector<OldVersion>> versions = storage_.OldVersions(lost_.path);
    if (versions.Is(ErrorKind::kInterrupted)) return versions.error();
    if (!versions.ok()) {
      tried_.push_back("older versions could not be looked for: " + versions.error().message);
      versions = std::vector<OldVersion>();
    } else if (versions->empty()) {
      tried_.emplace_back("there is no older version");
    }
    for (const OldVersion& version : *versions) {
      if (version.is_readable && !search_.restore)
        CAULK_TRY(Try(version.path, "its " + version.description));
    }
    CAULK_TRY(TryBackups(backups));
    for (const OldVersion& version : *versions) {
      if (!version.is_readable && !search_.restore) CAULK_TRY(TryDeleted(version));
    }
    if (!search_.restore) search_.account = fmt::format("{}", fmt::join(tried_, "; "));
    return std::move(search_);
  }

 private:
  Status TryBackups(std::span<const PrefixMapping> backups) {
    const std::string canonical = storage::CanonicalPath(lost_.path);
    std::set<std::string> copies;
    for (const PrefixMapping& backup : backups) {
      const auto rest = storage::AfterPrefix(canonical, backup.recorded);
      if (!rest || search_.restore) continue;
      const auto [copy, is_new] =
          copies.insert(fmt::format("{}{}", storage::WithoutFinalSlash(backup.actual), *rest));
      if (is_new) CAULK_TRY(Try(*copy, "the copy " + WithoutSecrets(*copy)));
    }
    if (backups.empty()) {
      tried_.emplace_back("--restore-from can name a backup");
    } else if (copies.empty()) {
      tried_.emplace_back("it is outside what --restore-from covers, which OLD=FOLDER can widen");
    }
    return {};
  }

  Status CheckSize(const FileInfo& info) const {
    if (lost_.size_bytes.value_or(info.size_bytes) == info.size_bytes) return {};
    return Corrupt("it has {}, and not {}", Plural(info.size_bytes, "byte"),
                   WithCommas(*lost_.size_bytes));
  }

  Result<findings::Restore> Prove(const std::string& source) {
    CAULK_ASSIGN(FileInfo info, storage_.Stat(source));
    CAULK_TRY(CheckSize(info));
    CAULK_TRY(prove_(source));
    findings::Restore restore{source, std::move(info)};
    if (!lost_.is_missing) {
      CAULK_ASSIGN(restore.broken, storage_.Stat(lost_.path));
    }
    return restore;
  }

  Status Try(const std::string& source, const std::string& name) {
    Result<findings::Restore> restore = Prove(source);
    if (restore.ok()) {
      search_.restore = *std::move(restore);
      search_.account = name + " agrees with the metadata, and is put back";
      return {};
    }
    return Refuse(name, restore.error());
  }

  Status TryDeleted(const OldVersion& version) {
    const std::string name = "its " + version.description;
    if (!lost_.is_missing)
      return Refuse(name, Corrupt("it cannot be proven while another is in its place"));
    if (const Status sized = CheckSize(version.info); !sized.ok())
      return Refuse(name, sized.error());
    search_.restore = {.source = version.path, .source_info = version.info, .is_proven = false};
    search_.account = name + " is put back, and can be checked only then";
    return {};
  }

  Status Refuse(const std::string& name, const Error& why) {
    if (why.kind == ErrorKind::kInterrupted) return why;
    search_.is_unsettled |= !IsLoss(why);
    if (IsLoss(why) && tried_.size() >= kMaxRemarks) return {};
    tried_.push_back(why.kind == ErrorKind::kNotFound ? name + " is not there"
                     : IsLoss(why) ? fmt::format("{} will not do: {}", name, why.message)
                                   : fmt::format("{} gave no answer: {}", name, why.message));
    return {};
  }

  Storage& storage_;
  const LostFile& lost_;
  const Proof& prove_;
  CopySearch search_;
  std::vector<std::string> tried_;
};

bool IsLocalFolder(std::string_view path) {
  std::error_code error;
  return std::filesystem::is_directory(storage::LocalPath(path), error);
}

/// Folders' names often hold an `=`, so the split is the first that leaves a folder on its right.
size_t FindSplit(std::string_view value) {
  if (IsLocalFolder(value)) return std::string_view::npos;
  size_t split = value.find('=');
  while (split != std::string_view::npos) {
    const std::string_view folder = value.substr(split + 1);
    if (folder.starts_with('/') || !storage::RemoteScheme(folder).empty() || IsLocalFolder(folder))
      break;
    split = value.find('=', split + 1);
  }
  return split;
}

}  // namespace

Result<CopySearch> SearchCopies(Storage& storage, std::span<const PrefixMapping> backups,
                                const LostFile& lost, const Proof& prove) {
  return Searcher(storage, lost, prove).Run(backups);
}

Result<std::vector<PrefixMapping>> ParseBackups(std::span<const std::string> values,
                                                std::span<const std::string> locations) {
  std::vector<PrefixMapping> backups;
  for (const std::string& value : values) {
    const size_t split = FindSplit(value);
    std::string folder = split == std::string::npos ? value : value.substr(split + 1);
    if (storage::RemoteScheme(folder).empty()) {
      if (!IsLocalFolder(folder))
        return Fail(ErrorKind::kUsage, "--restore-from: {} is not a folder",
                    WithoutSecrets(folder));
      folder = std::filesystem::absolute(storage::LocalPath(folder)).lexically_normal();
    }
    if (split != std::string::npos) {
      backups.push_back({storage::CanonicalPath(value.substr(0, split)), folder});
      continue;
    }
    for (const std::string& location : locations)
      backups.push_back({storage::CanonicalPath(location), folder});
  }
  return backups;
}

}  // namespace caulk::evidence
