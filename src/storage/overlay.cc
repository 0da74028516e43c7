#include "storage/overlay.h"

#include <algorithm>

namespace caulk::storage {
namespace {

class MemoryWriter final : public FileWriter {
 public:
  explicit MemoryWriter(std::string& target) : target_(target) {}

  Status Append(std::string_view bytes) override {
    bytes_.append(bytes);
    return {};
  }
  Status Finish() override {
    target_ = std::move(bytes_);
    return {};
  }

 private:
  std::string& target_;
  std::string bytes_;
};

}  // namespace

std::string_view Overlay::SourceOf(std::string_view path) const {
  const auto source = layers_.sources.find(path);
  return source == layers_.sources.end() ? path : source->second;
}

void Overlay::ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) {
  if (std::ranges::none_of(requests, [&](const FileRequest& request) {
        return layers_.sources.contains(request.path) || layers_.held.contains(request.path);
      })) {
    return base_->ReadTails(requests, callback);
  }
  std::vector<FileRequest> passed;
  std::vector<size_t> indexes;
  for (size_t i = 0; i < requests.size(); ++i) {
    FileRequest request = requests[i];
    if (const auto held = layers_.held.find(request.path); held != layers_.held.end()) {
      const std::string_view bytes = held->second;
      const int64_t size = std::ssize(bytes);
      callback(i, FileTail{{size}, bytes.substr(size - std::min(size, request.tail_bytes))});
      continue;
    }
    request.path = SourceOf(request.path);
    passed.push_back(request);
    indexes.push_back(i);
  }
  base_->ReadTails(passed,
                   [&](size_t i, const Result<FileTail>& tail) { callback(indexes[i], tail); });
}

Result<FileInfo> Overlay::ReadRange(std::string_view path, int64_t offset, int64_t length,
                                    std::string& out) {
  const auto held = layers_.held.find(path);
  if (held == layers_.held.end()) return base_->ReadRange(SourceOf(path), offset, length, out);
  const int64_t size = std::ssize(held->second);
  out.assign(held->second, std::min(offset, size), length);
  return FileInfo{size};
}

Result<std::unique_ptr<FileWriter>> Overlay::Create(std::string_view path, WriteMode mode) {
  const auto held = layers_.held.find(path);
  if (held == layers_.held.end()) return base_->Create(path, mode);
  return std::unique_ptr<FileWriter>(std::make_unique<MemoryWriter>(held->second));
}

}  // namespace caulk::storage
