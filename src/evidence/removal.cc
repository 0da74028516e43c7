#include "evidence/removal.h"

#include <xxhash.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "formats/file_format.h"
#include "formats/row_scan.h"
#include "iceberg/manifest_reader.h"
#include "iceberg/value.h"

namespace caulk::evidence {
namespace {

using formats::FileSchema;

constexpr size_t kMaxHashes = 4 << 20;

/// The columns that a scan can deliver, by field id. An imported file gets ids from the mapping.
std::map<int32_t, int> ColumnsById(const iceberg::TableModel& table, const FileSchema& schema) {
  std::map<int32_t, int> by_id;
  std::vector<const iceberg::NameMapping*> mapped;
  for (const formats::FileColumn& column : schema.columns) {
    const auto* parent = column.parent < 0 ? table.name_mapping() : mapped[column.parent];
    mapped.push_back(parent != nullptr ? parent->Child(column.name) : nullptr);
    std::optional<int32_t> id = column.field_id;
    if (!id && mapped.back() != nullptr) id = mapped.back()->field_id;
    if (id && formats::CanDeliver(column)) by_id[*id] = static_cast<int>(mapped.size()) - 1;
  }
  return by_id;
}

/// Times are taken in microseconds, as an engine would write them again.
uint64_t Mix(uint64_t hash, const formats::FileColumn& column, const Scalar& value) {
  if (const auto* integer = std::get_if<Int128>(&value)) {
    Int128 plain = *integer;
    if (column.kind == formats::StoredKind::kTimestamp ||
        column.kind == formats::StoredKind::kTime) {
      plain = iceberg::FloorDivide(plain * 1'000'000, iceberg::PowerOfTen(column.scale));
    }
    return XXH3_64bits_withSeed(&plain, sizeof plain, hash);
  }
  if (const auto* bytes = std::get_if<std::string_view>(&value)) {
    return XXH3_64bits_withSeed(bytes->data(), bytes->size(), hash);
  }
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr || IsNan(value)) return XXH3_64bits_withSeed("", 1, hash);
  return XXH3_64bits_withSeed(real, sizeof *real, hash);
}

class RowHasher {
 public:
  RowHasher(const TableAccess& access, Progress& progress) : access_(access), progress_(progress) {}

  /// Leaves out the columns that this file lacks.
  Status Narrow(const DataFileName& file) {
    return Scan(
        file, {.choose =
                   [&](const auto& schema) {
                     const std::map<int32_t, int> own = ColumnsById(*access_.table, *schema);
                     if (!ids_) ids_ = own;
                     std::erase_if(*ids_, [&](const auto& id) { return !own.contains(id.first); });
                     return std::vector<int>();
                   },
               .on_rows = [](formats::RowBatch) { return Status(); }});
  }

  bool has_columns() const { return ids_ && !ids_->empty(); }

  Status ForEachRow(const DataFileName& file, const std::function<void(uint64_t)>& visit) {
    std::vector<formats::FileColumn> columns;
    const auto choose = [&](const std::shared_ptr<const FileSchema>& schema) {
      std::vector<int> chosen;
      for (const auto& [id, index] : ColumnsById(*access_.table, *schema)) {
        if (!ids_->contains(id)) continue;
        chosen.push_back(index);
        columns.push_back(schema->columns[index]);
      }
      return chosen;
    };
    const auto on_rows = [&](formats::RowBatch batch) {
      for (size_t row = 0; !batch.empty() && row < batch[0].size(); ++row) {
        uint64_t hash = 0;
        for (size_t i = 0; i < batch.size(); ++i) hash = Mix(hash, columns[i], batch[i][row]);
        visit(hash);
      }
      return Status();
    };
    return Scan(file, {.choose = choose, .on_rows = on_rows});
  }

 private:
  Status Scan(const DataFileName& file, formats::ScanOptions options) {
    const std::optional<formats::FileFormat> format = formats::ParseFormat(file.format);
    if (!format) return Fail(ErrorKind::kUnsupported, "{} has an unknown format", file.path);
    options.only_chosen = true;
    options.cancelled = [&] { return progress_.Cancelled(); };
    return formats::ScanRows(*format, *access_.storage, file.path, options).status();
  }

  const TableAccess& access_;
  Progress& progress_;
  std::optional<std::map<int32_t, int>> ids_;
};

}  // namespace

Status ForEachDataFile(const TableAccess& access, Progress& progress,
                       std::span<const iceberg::ManifestFile> manifests,
                       const std::function<void(const iceberg::ManifestEntry&)>& visit) {
  iceberg::ManifestReader reader;
  for (const iceberg::ManifestFile& manifest : manifests) {
    if (manifest.holds_deletes) continue;
    CAULK_TRY(progress.Advance(0));
    CAULK_TRY(reader.Open(*access.storage, manifest));
    CAULK_TRY(reader.ForEachLive([&](const iceberg::ManifestEntry& entry) {
      visit(entry);
      return Status();
    }));
  }
  return {};
}

AddedFile DescribeAdded(const iceberg::ContentFile& file, const std::set<int32_t>& column_ids) {
  AddedFile added{{std::string(file.path), std::string(file.format)}, file.record_count};
  for (const int32_t id : column_ids) {
    added.columns.push_back({id, std::optional<std::string>(file.lower_bounds.Find(id)),
                             std::optional<std::string>(file.upper_bounds.Find(id)),
                             file.null_counts.Find(id).value_or(0),
                             file.nan_counts.Find(id).value_or(0)});
  }
  return added;
}

Result<std::vector<bool>> FindSharedRows(const TableAccess& access, Progress& progress,
                                         std::span<const DataFileName> removed,
                                         std::span<const AddedFile> added) {
  RowHasher hasher(access, progress);
  CAULK_TRY(hasher.Narrow(added.front().name));
  for (const DataFileName& file : removed) CAULK_TRY(hasher.Narrow(file));
  if (!hasher.has_columns()) return Fail(ErrorKind::kUnsupported, "the files share no column");

  // Each file keeps its smallest hashes, which are a fair sample of its distinct rows.
  const size_t share = std::max<size_t>(kMaxHashes / removed.size() / 2, 64);
  std::vector<std::pair<uint64_t, size_t>> owners;
  for (size_t i = 0; i < removed.size(); ++i) {
    std::vector<uint64_t> hashes;
    const auto trim = [&] {
      std::ranges::sort(hashes);
      hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
      hashes.resize(std::min(hashes.size(), share));
    };
    CAULK_TRY(hasher.ForEachRow(removed[i], [&](uint64_t hash) {
      hashes.push_back(hash);
      if (hashes.size() == 2 * share) trim();
    }));
    trim();
    for (const uint64_t hash : hashes) owners.emplace_back(hash, i);
  }
  std::ranges::sort(owners);

  std::vector<bool> is_shared(removed.size());
  for (const AddedFile& file : added) {
    CAULK_TRY(hasher.ForEachRow(file.name, [&](uint64_t hash) {
      auto owner = std::ranges::lower_bound(owners, std::pair(hash, size_t{0}));
      for (; owner != owners.end() && owner->first == hash; ++owner)
        is_shared[owner->second] = true;
    }));
    if (std::ranges::count(is_shared, false) == 0) break;
  }
  return is_shared;
}

}  // namespace caulk::evidence
