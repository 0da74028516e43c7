#include "base/error.h"
#include "catalog/backend.h"
#include "catalog/next_metadata.h"
#include "storage/path.h"

namespace caulk::catalog {
namespace {

class PointerTable final : public TableHandle {
 public:
  PointerTable(std::shared_ptr<PointerCatalog> catalog, Identifier id,
               std::shared_ptr<Storage> storage, bool detached)
      : catalog_(std::move(catalog)),
        id_(std::move(id)),
        description_(Describe(id_.ToString(), catalog_->config())),
        storage_(std::move(storage)),
        detached_(detached) {}

  const std::string& name() const override { return description_.table; }
  const TableDescription& description() const override { return description_; }
  std::vector<std::string> warnings() const override { return catalog_->config().warnings; }
  std::shared_ptr<Storage> storage() const override { return storage_; }
  StorageOptions storage_options() const override { return catalog_->config().ForStorage(); }
  bool detached() const override { return detached_; }
  Result<Pointer> ReadPointer() override { return catalog_->Get(id_); }

  Result<LoadedTable> Load() override {
    CAULK_ASSIGN(Pointer pointer, ReadPointer());
    while (true) {
      Result<LoadedTable> table = LoadFile(*storage_, pointer.metadata_location);
      if (!table.Is(ErrorKind::kNotFound)) return table;
      // A writer may have moved on and pruned the file since.
      CAULK_ASSIGN(Pointer again, ReadPointer());
      if (again.metadata_location == pointer.metadata_location) return table;
      pointer = std::move(again);
    }
  }

  Status CheckWritable(const LoadedTable& head) override {
    CAULK_TRY(CheckClock(head));
    return detached_ ? Status() : catalog_->CheckWritable();
  }

  Attempt TryCommit(const LoadedTable& base, const TableUpdate& update) override {
    Attempt attempt =
        StageMetadata(*storage_, base, base.metadata_location, base.metadata_folder, update);
    if (attempt.status.ok() && !detached_) {
      attempt.status = catalog_->Swap(id_, base.metadata_location, attempt.metadata_location);
    }
    return attempt;
  }

  Result<std::string> Repoint(std::string_view expected_location,
                              std::string_view new_location) override {
    if (detached_) return std::string(new_location);
    const Status swapped = catalog_->Swap(id_, expected_location, new_location);
    if (swapped.Is(ErrorKind::kCommitUnknown)) {
      const Result<Pointer> now = ReadPointer();
      if (now.ok() && now->metadata_location == new_location) return std::string(new_location);
    }
    CAULK_TRY(swapped);
    return std::string(new_location);
  }

  Status CheckRegistrable(const LoadedTable& file) override {
    CAULK_TRY(catalog_->CheckWritable());
    return catalog_->CheckInsertable(file);
  }

  Result<std::string> Register(const LoadedTable& file) override {
    const Status inserted = catalog_->Insert(id_, file);
    if (inserted.ok()) return file.metadata_location;
    const Result<Pointer> now = ReadPointer();
    if (now.ok() && now->metadata_location == file.metadata_location) return file.metadata_location;
    if (!now.ok() || inserted.Is(ErrorKind::kCommitUnknown)) return inserted.error();
    return Fail(ErrorKind::kConflict, "another writer made {}", name());
  }

 private:
  std::shared_ptr<PointerCatalog> catalog_;
  Identifier id_;
  TableDescription description_;
  std::shared_ptr<Storage> storage_;
  bool detached_;
};

}  // namespace

Result<std::unique_ptr<TableHandle>> PointerCatalog::Open(const Identifier& id, bool detached) {
  CAULK_ASSIGN(auto storage, OpenStorage(config_.ForStorage()));
  return std::make_unique<PointerTable>(
      std::static_pointer_cast<PointerCatalog>(shared_from_this()), id, std::move(storage),
      detached);
}

Result<LoadedTable> LoadFile(Storage& storage, std::string_view metadata_location) {
  CAULK_ASSIGN(const auto metadata, iceberg::ReadTableMetadata(storage, metadata_location));
  return LoadedTable{metadata, std::string(metadata_location), metadata->MetadataFolder()};
}

Attempt StageMetadata(Storage& storage, const LoadedTable& base, std::string_view base_location,
                      std::string_view folder, const TableUpdate& update) {
  const Result<std::string> bytes = NextMetadata(*base.metadata, base_location, update);
  if (!bytes.ok()) return {.status = bytes.error()};
  Attempt attempt{.metadata_location = storage::JoinPath(folder, NextCatalogName(base)),
                  .staged = true};
  attempt.status = storage.Write(attempt.metadata_location, *bytes, WriteMode::kCreate);
  // Whether or not the file is there, nothing points at it.
  if (attempt.status.Is(ErrorKind::kCommitUnknown)) {
    attempt.status = Error{ErrorKind::kCommitFailed, attempt.status.error().message};
  }
  return attempt;
}

}  // namespace caulk::catalog
