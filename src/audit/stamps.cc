#include "audit/stamps.h"

#include <xxhash.h>

#include <algorithm>

#include "base/error.h"
#include "scan/facts.h"

namespace caulk::audit {
namespace {

constexpr int64_t kFilesOnAPage = 1000;
constexpr int64_t kStrangersForEachFile = 100;

uint64_t Stamp(int64_t size_bytes, int64_t modified_ms, std::string_view etag) {
  return etag.empty() ? XXH3_64bits_withSeed(&modified_ms, sizeof modified_ms, size_bytes)
                      : XXH3_64bits_withSeed(etag.data(), etag.size(), size_bytes);
}

}  // namespace

uint64_t StampOf(const FileInfo& info) {
  return Stamp(info.size_bytes, info.modified_ns / 1'000'000, info.etag);
}

Status Stamps::Gather(Storage& storage, std::span<const std::string> folders, int64_t expected,
                      Account& account) {
  const Error enough{ErrorKind::kLimit, ""};
  Status status;
  for (const std::string& folder : folders) {
    int64_t seen = 0;
    if (!account.Take({1})) break;
    status = storage.Walk(folder, [&](const WalkedFile& file) -> Status {
      sorted_.emplace_back(scan::Fact::HashOf(file.path),
                           Stamp(file.size_bytes, file.modified_ms, file.etag));
      if (++seen % kFilesOnAPage != 0) return {};
      const bool is_crowded = seen / kStrangersForEachFile > std::max(expected, kFilesOnAPage);
      return is_crowded || !account.Take({1}) ? enough : Status();
    });
    if (status.Is(enough.kind)) status = {};
    if (!status.ok()) break;
  }
  std::ranges::sort(sorted_);
  return status;
}

std::optional<uint64_t> Stamps::Find(uint64_t path) const {
  const auto found = std::ranges::lower_bound(sorted_, std::pair(path, uint64_t{0}));
  if (found == sorted_.end() || found->first != path) return std::nullopt;
  return found->second;
}

}  // namespace caulk::audit
