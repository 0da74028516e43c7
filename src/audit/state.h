#pragma once

// The folder that audits keep. Each file is written whole or not at all, and stands by itself, so a
// kill or a second audit can only leave an older one in its place. docs/audit.md has the layout.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/archive.h"
#include "caulk/storage.h"

namespace caulk::audit {

/// Thread-safe. Errors name the file.
class State {
 public:
  static constexpr int kVersion = 1;

  /// Refuses the state of a later release.
  static Result<State> Open(std::string folder, const StorageOptions& options);

  /// Marks the folder with its format, which shows early that it can be written.
  Status Claim() const;

  /// Nothing if there is no such file, and kCorrupt if it is damaged.
  template <typename T>
  Result<std::optional<T>> Read(std::string_view name) const {
    const Result<std::string> bytes = storage_->ReadAll(PathOf(name), kMaxFileBytes);
    if (bytes.Is(ErrorKind::kNotFound)) return std::optional<T>();
    CAULK_TRY(bytes);
    const std::optional<std::string_view> payload = Unseal(*bytes);
    Result<T> value = payload ? archive::Decode<T>(*payload) : Corrupt("its checksum is wrong");
    if (!value.ok()) return Corrupt("{} is damaged: {}", ShownPath(name), value.error().message);
    return std::optional(*std::move(value));
  }

  template <typename T>
  Status Write(std::string_view name, const T& value) const {
    return storage_->Write(PathOf(name), Seal(archive::Encode(value)), WriteMode::kReplace);
  }

  /// The files of a folder below the state's, as `folder/name`, sorted.
  Result<std::vector<std::string>> Names(std::string_view folder) const;

  std::string PathOf(std::string_view name) const;
  std::string ShownPath(std::string_view name) const;
  Storage& storage() const { return *storage_; }
  bool is_remote() const;

  static std::string Seal(std::string payload);
  static std::optional<std::string_view> Unseal(std::string_view bytes);

 private:
  static constexpr int64_t kMaxFileBytes = int64_t{1} << 36;

  std::string folder_;
  std::shared_ptr<Storage> storage_;
  bool is_marked_ = false;
};

/// A file name that stands for some texts.
std::string NameFor(std::initializer_list<std::string_view> texts);

}  // namespace caulk::audit
