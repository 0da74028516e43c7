#pragma once

#include <map>
#include <memory>
#include <string>

#include "caulk/storage.h"

namespace caulk::storage {

/// A Storage in which some paths read as other files, or as bytes in memory. Change it only while
/// no other thread uses it.
class Overlay final : public Storage {
 public:
  /// By path.
  struct Layers {
    Properties sources;
    Properties held;
  };

  explicit Overlay(std::shared_ptr<Storage> base, Layers layers = {})
      : base_(std::move(base)), layers_(std::move(layers)) {}

  void Redirect(std::string path, std::string source) {
    layers_.sources[std::move(path)] = std::move(source);
  }
  /// Create of such a path writes to memory too.
  void Hold(std::string path, std::string bytes) {
    layers_.held[std::move(path)] = std::move(bytes);
  }
  void Forget(const std::string& path) { layers_.held.erase(path); }
  const Layers& layers() const { return layers_; }

  void ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) override;
  Result<FileInfo> ReadRange(std::string_view path, int64_t offset, int64_t length,
                             std::string& out) override;
  Result<std::unique_ptr<FileWriter>> Create(std::string_view path, WriteMode mode) override;

  Status Delete(std::string_view path) override { return base_->Delete(path); }
  Result<std::vector<ListedFile>> List(std::string_view folder) override {
    return base_->List(folder);
  }
  Traffic traffic() const override { return base_->traffic(); }
  Result<std::vector<ListedFile>> ListNamed(std::string_view folder,
                                            std::string_view prefix) override {
    return base_->ListNamed(folder, prefix);
  }
  Result<std::vector<OldVersion>> OldVersions(std::string_view path) override {
    return base_->OldVersions(path);
  }
  Status Copy(std::string_view from, std::string_view to, WriteMode mode) override {
    return base_->Copy(from, to, mode);
  }
  Status Walk(std::string_view folder, const WalkVisitor& visit,
              const WalkFilter& wanted) override {
    return base_->Walk(folder, visit, wanted);
  }

 private:
  std::string_view SourceOf(std::string_view path) const;

  std::shared_ptr<Storage> base_;
  Layers layers_;
};

}  // namespace caulk::storage
