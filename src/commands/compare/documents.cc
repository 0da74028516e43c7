#include "commands/compare/documents.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/file_format.h"
#include "formats/json.h"
#include "iceberg/table_model.h"
#include "iceberg/value.h"

namespace caulk::commands::compare {
namespace {

using formats::Json;
using formats::Member;
using iceberg::Snapshot;
using iceberg::TableMetadata;

/// Writers differ in whether they write what is empty.
bool IsSameJson(const Renaming& rename, const Json& table, const Json& copy, int depth = 0) {
  constexpr int kMaxDepth = 500;
  if (table.empty() && copy.empty()) return true;
  if (table.is_string() && copy.is_string()) {
    return table == copy ||
           rename(table.get_ref<const std::string&>()) == copy.get_ref<const std::string&>();
  }
  if (table.is_primitive() || table.type() != copy.type()) return table == copy;
  if (depth > kMaxDepth) return false;
  const auto is_same = [&](const Json& a, const Json& b) {
    return IsSameJson(rename, a, b, depth + 1);
  };
  if (table.is_array())
    return std::equal(table.begin(), table.end(), copy.begin(), copy.end(), is_same);
  for (const auto& [key, value] : table.items()) {
    if (!is_same(value, Member(copy, key))) return false;
  }
  for (const auto& [key, value] : copy.items()) {
    if (!value.empty() && !table.contains(key)) return false;
  }
  return true;
}

std::map<int64_t, const Snapshot*> ById(const TableMetadata& table) {
  std::map<int64_t, const Snapshot*> snapshots;
  for (const Snapshot& snapshot : table.snapshots) snapshots[snapshot.id] = &snapshot;
  return snapshots;
}

std::vector<LoneCommit> OnlyIn(const TableMetadata& side, const TableMetadata& other) {
  const auto others = ById(other);
  std::vector<LoneCommit> commits;
  for (const Snapshot& each : side.snapshots) {
    if (others.contains(each.id)) continue;
    commits.push_back({each.id, each.timestamp_ms, std::string(each.Summary("operation"))});
  }
  std::ranges::stable_sort(commits, {}, &LoneCommit::timestamp_ms);
  return commits;
}

void CompareSnapshots(const Sides& sides, std::vector<std::string>& out) {
  const auto copies = ById(sides.copy.metadata());
  const int version = sides.table.metadata().format_version;
  for (Snapshot expected : sides.table.metadata().snapshots) {
    const auto copy = copies.find(expected.id);
    if (copy == copies.end()) continue;
    expected.manifest_list = sides.rename(expected.manifest_list);
    for (std::string& manifest : expected.manifests) manifest = sides.rename(manifest);
    if (expected.manifests != copy->second->manifests ||
        ToJson(expected, version) != ToJson(*copy->second, version)) {
      out.push_back(fmt::format("the copy records snapshot {} otherwise", expected.id));
    }
  }
}

void CompareRefs(const TableMetadata& table, const TableMetadata& copy,
                 std::vector<std::string>& out) {
  for (const auto& [name, ref] : table.refs) {
    const std::string subject = fmt::format("the {} {}", ref.is_branch ? "branch" : "tag", name);
    const auto other = copy.refs.find(name);
    if (other == copy.refs.end()) {
      out.push_back("the copy lacks " + subject);
    } else if (other->second.snapshot_id != ref.snapshot_id) {
      out.push_back(fmt::format("{} is at {}, but in the copy at {}", subject, ref.snapshot_id,
                                other->second.snapshot_id));
    } else if (ToJson(ref) != ToJson(other->second)) {
      out.push_back(subject + " has other settings in the copy");
    }
  }
  for (const auto& [name, ref] : copy.refs) {
    if (table.refs.contains(name)) continue;
    out.push_back(
        fmt::format("only the copy has the {} {}", ref.is_branch ? "branch" : "tag", name));
  }
}

/// But for the statistics of one column.
template <typename V>
bool IsSameMap(const iceberg::IdMap<V>& a, const iceberg::IdMap<V>& b, int32_t except) {
  if (a.items == b.items) return true;
  const auto agrees = [&](const auto& item) {
    return item.first == except || a.Find(item.first) == b.Find(item.first);
  };
  return std::ranges::all_of(a.items, agrees) && std::ranges::all_of(b.items, agrees);
}

}  // namespace

void CompareMetadata(const Sides& sides, Comparison& out) {
  const TableMetadata& table = sides.table.metadata();
  const TableMetadata& copy = sides.copy.metadata();
  out.commits_lacking = OnlyIn(table, copy);
  out.commits_extra = OnlyIn(copy, table);
  CompareRefs(table, copy, out.metadata);
  CompareSnapshots(sides, out.metadata);
  std::vector<std::string> keys = {"format-version",    "schemas",         "current-schema-id",
                                   "last-column-id",    "partition-specs", "default-spec-id",
                                   "last-partition-id", "sort-orders",     "default-sort-order-id",
                                   "properties",        "statistics",      "partition-statistics",
                                   "encryption-keys"};
  if (out.commits_lacking.empty() && out.commits_extra.empty() && out.metadata.empty()) {
    keys.insert(keys.end(),
                {"current-snapshot-id", "last-sequence-number", "next-row-id", "snapshot-log"});
  }
  if (!sides.rename.changes_paths() && table.format_version == 1) {
    keys.insert(keys.end(), {"schema", "partition-spec"});
  }
  for (const std::string& key : keys) {
    const Json& own = Member(*table.document, key);
    // A rewrite fills in what the table's writer left to a default.
    if (sides.rename.changes_paths() && own.is_null() &&
        (table.format_version == 1 || key == "current-snapshot-id")) {
      continue;
    }
    if (sides.rename.changes_paths() && key == "current-snapshot-id" && table.refs.empty())
      continue;
    if (!IsSameJson(sides.rename, own, Member(*copy.document, key))) {
      out.metadata.push_back(fmt::format("the copy's metadata differs in '{}'", key));
    }
  }
}

std::vector<std::string> StatisticsFiles(const TableMetadata& table) {
  std::vector<std::string> paths;
  for (const char* key : {"statistics", "partition-statistics"}) {
    for (const Json& file : Member(*table.document, key)) {
      const Json& path = Member(file, "statistics-path");
      if (path.is_string()) paths.push_back(path.get<std::string>());
    }
  }
  return paths;
}

bool IsSameList(const Renaming& rename, std::vector<iceberg::ManifestFile> table,
                const std::vector<iceberg::ManifestFile>& copy) {
  for (size_t i = 0; i < std::min(table.size(), copy.size()); ++i) {
    table[i].path = rename(table[i].path);
    table[i].length_bytes = copy[i].length_bytes;
  }
  return table == copy;
}

std::string_view EntryDifference(const Renaming& rename, const iceberg::ManifestEntry& table,
                                 const iceberg::ManifestEntry& copy) {
  const iceberg::ContentFile& a = table.file;
  const iceberg::ContentFile& b = copy.file;
  if (rename(a.path) != b.path) return "path";
  if (table.status != copy.status || table.snapshot_id != copy.snapshot_id) return "commit";
  if (table.sequence_number != copy.sequence_number) return "sequence number";
  if (a.content != b.content || a.equality_ids.items != b.equality_ids.items ||
      formats::ParseFormat(a.format) != formats::ParseFormat(b.format) ||
      a.key_metadata != b.key_metadata) {
    return "kind of file";
  }
  if (!std::ranges::equal(a.partition, b.partition, iceberg::SameValue)) return "partition";
  if (a.record_count != b.record_count) return "record count";
  if (a.content == iceberg::Content::kPositionDeletes) {  // It was written anew, with other paths.
    if (a.content_offset != b.content_offset || a.content_size_bytes != b.content_size_bytes) {
      return "place of its vector";
    }
    const auto target = a.SingleTarget();
    if (b.SingleTarget() && (!target || rename(*target) != b.SingleTarget())) return "data file";
  } else if (a.size_bytes != b.size_bytes || a.split_offsets.items != b.split_offsets.items) {
    return "size";
  }
  constexpr int32_t kPath = iceberg::kDeletePathId;
  const bool has_same_statistics = IsSameMap(a.lower_bounds, b.lower_bounds, kPath) &&
                                   IsSameMap(a.upper_bounds, b.upper_bounds, kPath) &&
                                   IsSameMap(a.value_counts, b.value_counts, kPath) &&
                                   IsSameMap(a.null_counts, b.null_counts, kPath) &&
                                   IsSameMap(a.nan_counts, b.nan_counts, kPath);
  return has_same_statistics ? "" : "statistics";
}

}  // namespace caulk::commands::compare
