// Tells a manifest that was cut from one that is listed wrongly.

#include <map>

#include "base/text.h"
#include "rules/manifest/manifest.h"

namespace caulk::rules {
namespace {

using iceberg::ManifestFile;

/// The manifests that one commit wrote.
struct Commit {
  int64_t manifests = 0;
  int64_t size_bytes = 0;
};

Wholeness ByItsRecord(const ManifestFile& manifest, const ManifestContents& contents) {
  if (contents.failure || contents.size_bytes >= manifest.length_bytes) return Wholeness::kWhole;
  if (!manifest.added.files || !manifest.existing.files) return Wholeness::kUnknown;
  const int64_t listed = WrappingAdd(manifest.live_files(), manifest.deleted.files.value_or(0));
  const int64_t found =
      contents.stats.live_files() + *contents.stats.Count(iceberg::EntryStatus::kDeleted).files;
  return found < listed ? Wholeness::kCut : Wholeness::kWhole;
}

}  // namespace

std::vector<Wholeness> JudgeWholeness(const iceberg::Snapshot& snapshot,
                                      std::span<const ManifestFile> manifests,
                                      std::span<const ManifestContents> contents) {
  std::vector<Wholeness> verdicts;
  verdicts.reserve(manifests.size());
  for (size_t i = 0; i < manifests.size(); ++i)
    verdicts.push_back(ByItsRecord(manifests[i], contents[i]));
  if (std::ranges::count(verdicts, Wholeness::kWhole) == std::ssize(verdicts)) return verdicts;

  int64_t files[2] = {};  // Of data and of deletes.
  std::map<std::optional<int64_t>, Commit> commits;
  for (size_t i = 0; i < manifests.size(); ++i) {
    int64_t& count = files[manifests[i].holds_deletes];
    count = WrappingAdd(
        count, contents[i].failure ? manifests[i].live_files() : contents[i].stats.live_files());
    Commit& commit = commits[manifests[i].added_snapshot_id];
    ++commit.manifests;
    commit.size_bytes += contents[i].size_bytes;
  }
  for (size_t i = 0; i < manifests.size(); ++i) {
    const ManifestFile& manifest = manifests[i];
    const char* total = manifest.holds_deletes ? "total-delete-files" : "total-data-files";
    const Commit& commit = commits[manifest.added_snapshot_id];
    const bool none_is_missing = ParseInt(snapshot.Summary(total)) == files[manifest.holds_deletes];
    const bool has_summed_length =
        commit.manifests > 1 && commit.size_bytes == manifest.length_bytes;
    if (none_is_missing || has_summed_length) verdicts[i] = Wholeness::kWhole;
  }
  return verdicts;
}

}  // namespace caulk::rules
