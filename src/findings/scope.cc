#include "findings/scope.h"

#include <xxhash.h>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "storage/path.h"

namespace caulk::findings {
namespace {

bool EndsWithPath(std::string_view path, std::string_view end) {
  return path.ends_with(end) &&
         (path.size() == end.size() || path[path.size() - end.size() - 1] == '/');
}

bool HasPartitionField(const iceberg::TableModel& table, std::string_view name) {
  return std::ranges::any_of(table.specs(), [&](const auto& spec) {
    return std::ranges::count(spec.second.fields, name, &iceberg::PartitionField::name) > 0;
  });
}

bool HasValue(const iceberg::BoundSpec& spec, std::span<const Scalar> tuple, std::string_view name,
              std::string_view value) {
  for (size_t i = 0; i < spec.fields.size(); ++i) {
    if (spec.fields[i].name == name) return spec.fields[i].bound.Format(tuple[i]) == value;
  }
  return false;
}

}  // namespace

Result<Scope> Scope::From(const CheckOptions& options, const iceberg::TableModel& table) {
  if (!(options.sample_percent > 0 && options.sample_percent <= 100)) {
    return Fail(ErrorKind::kUsage, "--sample takes a percentage above 0, up to 100");
  }
  Scope scope{.depth = options.depth,
              .column_metrics = options.column_metrics,
              .partition = options.partition,
              .sample_percent = options.sample_percent,
              .sample_seed = options.sample_percent < 100 ? RandomId() : 0};
  for (const std::string& file : options.files) scope.files.push_back(storage::CanonicalPath(file));
  for (const auto& [name, value] : options.partition) {
    if (!HasPartitionField(table, name))
      return Fail(ErrorKind::kUsage, "--partition: the table has no partition field {}", name);
  }
  return scope;
}

bool Scope::Selects(const iceberg::ContentFile& file, const iceberg::BoundSpec* spec,
                    std::span<const PrefixMapping> mappings) const {
  // Several values of one field are alternatives.
  for (const auto& wanted : partition) {
    if (spec == nullptr || std::ranges::none_of(partition, [&](const auto& choice) {
          return choice.first == wanted.first &&
                 HasValue(*spec, file.partition, choice.first, choice.second);
        })) {
      return false;
    }
  }
  return files.empty() || Names(file.path, mappings);
}

bool Scope::Names(std::string_view path, std::span<const PrefixMapping> mappings) const {
  return std::ranges::any_of(files, [&](const std::string& wanted) {
    return storage::BaseName(wanted) == storage::BaseName(path) &&
           (EndsWithPath(storage::CanonicalPath(path), wanted) ||
            EndsWithPath(storage::CanonicalPath(storage::ActualPath(path, mappings)), wanted));
  });
}

uint64_t Scope::HashPath(std::string_view path) { return XXH3_64bits(path.data(), path.size()); }

bool Scope::Samples(const iceberg::ManifestEntry& entry) const {
  const std::string_view path = entry.file.path;
  if (only_paths && !(opens_deletes && entry.file.content != iceberg::Content::kData))
    return std::ranges::binary_search(*only_paths, HashPath(path));
  if (has_since() && entry.snapshot_id &&
      !std::ranges::binary_search(snapshots_since, *entry.snapshot_id))
    return false;
  if (sample_percent >= 100) return true;
  return static_cast<double>(XXH3_64bits_withSeed(path.data(), path.size(), sample_seed) >> 11) *
             0x1p-53 * 100 <
         sample_percent;
}

std::vector<std::string> Scope::Omissions(int64_t total_bytes, int64_t entries_skipped) const {
  std::vector<std::string> omissions;
  if (depth == Depth::kMetadata)
    omissions.emplace_back("data and delete files (--depth footers reads the end of each)");
  if (depth == Depth::kSizes)
    omissions.emplace_back("file footers (--depth footers reads the end of each file)");
  if (depth == Depth::kFooters) {
    omissions.push_back(
        fmt::format("data file contents (--depth data would read {})", ByteSize(total_bytes)));
  }
  if (!column_metrics)
    omissions.emplace_back("column statistics and partition values (--no-column-metrics)");
  if (entries_skipped > 0) {
    std::string flags = has_filter() ? "--file or --partition" : "";
    if (has_since()) flags += flags.empty() ? "--since" : ", --since";
    if (sample_percent < 100) flags += flags.empty() ? "--sample" : ", --sample";
    omissions.push_back(fmt::format("{} left out by {}", Plural(entries_skipped, "file"), flags));
  }
  return omissions;
}

}  // namespace caulk::findings
