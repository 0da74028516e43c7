#pragma once

// A table of metadata alone, in a temporary folder. Its entries can say anything.

#include <stdexcept>

#include "iceberg/manifest_list.h"
#include "iceberg/table_model.h"
#include "support/testing.h"

namespace caulk::toy {

/// For the steps that only set a test up.
inline void Must(const Status& status) {
  if (!status.ok()) throw std::runtime_error(status.error().message);
}

template <typename T>
T Must(Result<T> result) {
  Must(result.status());
  return *std::move(result);
}

/// The table's partition specs, all of the column `region`.
enum Spec { kByRegion, kUnpartitioned, kByPrefix };

struct Entry {
  std::string path;
  iceberg::Content content = iceberg::Content::kData;
  iceberg::EntryStatus status = iceberg::EntryStatus::kExisting;
  int32_t spec = kByRegion;
  std::string region = "eu";
  int64_t rows = 10;
  std::optional<int64_t> sequence_number = 1;
  std::optional<int64_t> file_sequence_number = 1;
  std::optional<int64_t> first_row_id;
  std::string target;             ///< The one data file of a position delete, if it names one.
  std::optional<int64_t> offset;  ///< Of a vector.
  int64_t equality_id = 1;

  Entry In(std::string_view value, Spec under = kByRegion) const;
  Entry At(std::optional<int64_t> both) const { return At(both, both); }
  Entry At(std::optional<int64_t> data, std::optional<int64_t> file) const;
  Entry Rows(int64_t count) const;
  Entry RowId(int64_t first) const;
  Entry As(iceberg::EntryStatus other) const;

  /// It points into this entry.
  iceberg::ManifestEntry View() const;

  bool operator==(const Entry&) const = default;
};

void PrintTo(const Entry& entry, std::ostream* out);

Entry Data(std::string_view name);
Entry Equality(std::string_view name, int64_t field_id = 1);
/// Without a `target` it may name any data file of its partition.
Entry Positions(std::string_view name, std::string_view target = {});
Entry Vector(std::string_view name, std::string_view target, int64_t offset = 4);

using Entries = std::vector<Entry>;
using List = std::vector<iceberg::ManifestFile>;

/// Both, one after the other.
template <typename T>
std::vector<T> Join(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Table {
 public:
  /// Its first commit has this sequence number, so entries may have any up to it.
  static constexpr int64_t kFirstSequenceNumber = 9;

  explicit Table(int format_version);

  const std::string& path() const { return folder_.path(); }
  Storage& storage() const { return *storage_; }

  /// These read the newest metadata file, whoever wrote it.
  iceberg::TableModel Model() const;
  iceberg::Snapshot Head() const;
  List HeadList() const;

  /// The live entries, with all that they inherit.
  Entries Read(const List& list) const;

  /// A manifest of the next snapshot for each content and spec among the entries, the data first.
  List Write(const Entries& entries);

  /// Writes other entries for a manifest, at `path`, and gives a true record of them.
  iceberg::ManifestFile Forge(const iceberg::ManifestFile& manifest, const Entries& entries,
                              const std::string& path) const;

  /// The head's next child, with its list written.
  iceberg::Snapshot Stage(const List& list);

  void Commit(const List& list, std::string_view operation = "append");

 private:
  std::string MetadataFile(int version) const;
  int NewestVersion() const;
  void Publish(int version, const nlohmann::json& document) const;

  test::TempFolder folder_;
  std::shared_ptr<Storage> storage_ = MakeLocalStorage();
  int files_ = 0;
  int64_t row_id_end_ = 0;
};

}  // namespace caulk::toy
