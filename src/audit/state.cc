#include "audit/state.h"

#include <xxhash.h>

#include <algorithm>

#include "base/escape.h"
#include "base/text.h"
#include "storage/path.h"

namespace caulk::audit {
namespace {

constexpr std::string_view kMarker = "version";
constexpr std::string_view kMarkerStart = "caulk audit state ";
constexpr int64_t kMaxMarkerBytes = 1 << 10;
constexpr size_t kChecksumDigits = 16;

std::string Checksum(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits_withSeed(bytes.data(), bytes.size(), State::kVersion));
}

}  // namespace

Result<State> State::Open(std::string folder, const StorageOptions& options) {
  if (folder.empty()) return Fail(ErrorKind::kUsage, "--state is required: a folder in any store");
  State state;
  state.folder_ = std::move(folder);
  CAULK_ASSIGN(state.storage_, OpenStorage(options));
  const Result<std::string> marker =
      state.storage_->ReadAll(state.PathOf(kMarker), kMaxMarkerBytes);
  if (marker.Is(ErrorKind::kNotFound)) return state;
  if (!marker.ok() && !marker.Is(ErrorKind::kLimit))
    return marker.error().While("opening the state", WithoutSecrets(state.folder_));
  const std::optional<int64_t> version = marker.ok() && marker->starts_with(kMarkerStart)
                                             ? ParseInt(Trim(marker->substr(kMarkerStart.size())))
                                             : std::nullopt;
  if (version > kVersion) {
    return Fail(ErrorKind::kUnsupported,
                "the state {} has format {}, and this caulk knows up to {}. Upgrade caulk",
                WithoutSecrets(state.folder_), *version, kVersion);
  }
  state.is_marked_ = version == kVersion;
  return state;
}

Status State::Claim() const {
  if (is_marked_) return {};
  const Status written = storage_->Write(
      PathOf(kMarker), fmt::format("{}{}\n", kMarkerStart, kVersion), WriteMode::kReplace);
  if (written.ok()) return {};
  return Fail(ErrorKind::kConfig, "cannot keep the state in {}: {}", WithoutSecrets(folder_),
              written.error().message);
}

Result<std::vector<std::string>> State::Names(std::string_view folder) const {
  CAULK_ASSIGN(const std::vector<ListedFile> files, storage_->List(PathOf(folder)));
  std::vector<std::string> names;
  for (const ListedFile& file : files) {
    if (!file.is_folder && !file.name.starts_with('.'))
      names.push_back(storage::JoinPath(folder, file.name));
  }
  std::ranges::sort(names);
  return names;
}

std::string State::PathOf(std::string_view name) const { return storage::JoinPath(folder_, name); }

std::string State::ShownPath(std::string_view name) const { return WithoutSecrets(PathOf(name)); }

bool State::is_remote() const { return !storage::RemoteScheme(folder_).empty(); }

std::string State::Seal(std::string payload) { return payload += Checksum(payload); }

std::optional<std::string_view> State::Unseal(std::string_view bytes) {
  if (bytes.size() < kChecksumDigits) return std::nullopt;
  const std::string_view payload = bytes.substr(0, bytes.size() - kChecksumDigits);
  return bytes.ends_with(Checksum(payload)) ? std::optional(payload) : std::nullopt;
}

std::string NameFor(std::initializer_list<std::string_view> texts) {
  std::string joined;
  for (const std::string_view text : texts) joined += fmt::format("{}:{}", text.size(), text);
  const XXH128_hash_t hash = XXH3_128bits(joined.data(), joined.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace caulk::audit
