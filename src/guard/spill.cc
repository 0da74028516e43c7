#include "guard/spill.h"

#include <fcntl.h>

#include <cstdlib>

#include "base/error.h"

namespace caulk::guard {
namespace {

constexpr size_t kMaxHeld = 1 << 17;

Error NoRoom() {
  return storage::SystemError(ErrorKind::kUnavailable, "use a temporary file in", "$TMPDIR");
}

}  // namespace

Status Spill::Add(const Tuple& tuple) {
  buckets_[tuple.key >> 56].held.push_back(tuple);
  return ++held_ < kMaxHeld ? Status() : Flush();
}

Status Spill::Flush() {
  if (!file_.valid()) {
    const char* folder = std::getenv("TMPDIR");
    std::string name = fmt::format("{}/caulk-guard-XXXXXX", folder && *folder ? folder : "/tmp");
    file_ = storage::Descriptor(mkostemp(name.data(), O_CLOEXEC));
    if (!file_.valid() || unlink(name.c_str()) != 0) return NoRoom();
  }
  for (Bucket& bucket : buckets_) {
    const auto bytes = static_cast<ssize_t>(bucket.held.size() * sizeof(Tuple));
    if (pwrite(file_.get(), bucket.held.data(), bytes, size_bytes_) != bytes) return NoRoom();
    bucket.written.emplace_back(size_bytes_, bucket.held.size());
    bucket.held.clear();
    size_bytes_ += bytes;
  }
  held_ = 0;
  return {};
}

Status Spill::ForEachKey(const std::function<void(std::span<const Tuple>)>& visit) const {
  std::vector<Tuple> tuples;
  for (const Bucket& bucket : buckets_) {
    tuples = bucket.held;
    for (const auto& [offset, count] : bucket.written) {
      tuples.resize(tuples.size() + count);
      const auto bytes = static_cast<ssize_t>(count * sizeof(Tuple));
      if (pread(file_.get(), tuples.data() + tuples.size() - count, bytes, offset) != bytes)
        return NoRoom();
    }
    std::ranges::sort(tuples, [](const Tuple& a, const Tuple& b) {
      return a.key != b.key ? a.key < b.key : a.Fields() < b.Fields();
    });
    for (auto first = tuples.begin(); first != tuples.end();) {
      const auto end =
          std::find_if(first, tuples.end(), [&](const Tuple& t) { return t.key != first->key; });
      visit({first, end});
      first = end;
    }
  }
  return {};
}

}  // namespace caulk::guard
