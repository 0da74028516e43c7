// Items are appended to one block, each after a header. An item's slot holds, from the top, the
// start of its key's hash, its offset, and a bit that says whether it was taken. So sorted slots
// give the items of a key side by side, in the order in which they were put.

#include "plan/shelf.h"

#include <xxhash.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/error.h"
#include "checkpoint/format.h"

namespace caulk::plan {
namespace {

constexpr size_t kPieceBytes = 256 << 10;
constexpr int64_t kWindowBytes = 4 << 10;
constexpr int64_t kHeaderBytes = 24;  // The key's hash, the item's size, and a checksum.
constexpr int64_t kMaxOffset = (int64_t{1} << 40) - 1;
constexpr uint64_t kTaken = 1;
constexpr uint64_t kBelowHash = (uint64_t{kMaxOffset} << 1) | kTaken;

uint64_t SlotOf(uint64_t hash, int64_t offset) {
  return (hash & ~kBelowHash) | (static_cast<uint64_t>(offset) << 1);
}

uint64_t HashOf(const findings::EntryKey& key) {
  const std::array numbers = {key.content_offset.value_or(-1), key.sequence_number.value_or(-1),
                              key.snapshot_id.value_or(-1)};
  return XXH3_64bits_withSeed(key.path.data(), key.path.size(),
                              XXH3_64bits(numbers.data(), sizeof numbers));
}

uint64_t Checksum(uint64_t hash, std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size()) ^ hash;
}

Error Altered() {
  return Fail(ErrorKind::kUnavailable, "a temporary file does not read back as it was written");
}

}  // namespace

Shelf::Shelf(int64_t memory_bytes)
    : store_(checkpoint::MakeLocalStore({.memory_bytes = memory_bytes})),
      block_(checkpoint::NewBlockName(0)),
      writer_(store_->Create(block_)) {}

Status Shelf::Put(const findings::EntryKey& key, std::string_view bytes) {
  if (size_bytes_ > kMaxOffset) return Fail(ErrorKind::kLimit, "the fixes take more than 1 TiB");
  const uint64_t hash = HashOf(key);
  slots_.push_back(SlotOf(hash, size_bytes_));
  AppendLittleEndian(pending_, hash);
  AppendLittleEndian<int64_t>(pending_, std::ssize(bytes));
  AppendLittleEndian(pending_, Checksum(hash, bytes));
  pending_ += bytes;
  size_bytes_ += kHeaderBytes + std::ssize(bytes);
  return pending_.size() < kPieceBytes ? Status() : Flush();
}

Status Shelf::Flush() {
  CAULK_TRY(writer_);
  CAULK_TRY((*writer_)->Append(pending_));
  pending_.clear();
  return {};
}

Status Shelf::Close() {
  std::ranges::sort(slots_);
  CAULK_TRY(Flush());
  const std::unique_ptr<FileWriter> writer = *std::move(writer_);
  writer_ = Fail(ErrorKind::kUsage, "the shelf is closed");
  return writer->Finish();
}

Result<std::string_view> Shelf::Read(int64_t offset, int64_t length) {
  if (offset < window_offset_ || offset + length > window_offset_ + std::ssize(window_.view)) {
    Result<checkpoint::Bytes> read = store_->Read(block_, offset, std::max(length, kWindowBytes));
    // No caller may take this for a file that the table has lost.
    if (!read.ok()) return Error{ErrorKind::kUnavailable, read.error().message};
    window_ = *std::move(read);
    window_offset_ = offset;
    if (std::ssize(window_.view) < length) return Altered();
  }
  return window_.view.substr(offset - window_offset_, length);
}

Result<std::pair<uint64_t, std::string_view>> Shelf::HashAndBytesAt(int64_t offset) {
  CAULK_ASSIGN(const std::string_view header, Read(offset, kHeaderBytes));
  ByteReader reader(header);
  const auto hash = reader.LittleEndian<uint64_t>();
  const auto size = reader.LittleEndian<int64_t>();
  const auto checksum = reader.LittleEndian<uint64_t>();
  if (size < 0 || size > size_bytes_ - offset) return Altered();
  CAULK_ASSIGN(const std::string_view bytes, Read(offset + kHeaderBytes, size));
  if (Checksum(hash, bytes) != checksum) return Altered();
  return std::pair(hash, bytes);
}

Status Shelf::Search(const findings::EntryKey& key,
                     const std::function<Result<bool>(const Item&)>& visit) {
  const uint64_t hash = HashOf(key);
  for (auto end = std::ranges::upper_bound(slots_, hash | kBelowHash);
       end != slots_.begin() && end[-1] >= SlotOf(hash, 0); --end) {
    const uint64_t slot = end[-1];
    if ((slot & kTaken) != 0) continue;
    CAULK_ASSIGN(const auto found, HashAndBytesAt(static_cast<int64_t>((slot & kBelowHash) >> 1)));
    if (found.first != hash) continue;
    CAULK_ASSIGN(const bool goes_on, visit({slot, found.second}));
    if (!goes_on) break;
  }
  return {};
}

Status Shelf::ForEach(const std::function<Status(const Item&)>& visit) {
  for (int64_t offset = 0; offset < size_bytes_ && !empty();) {
    CAULK_ASSIGN(const auto found, HashAndBytesAt(offset));
    const uint64_t slot = SlotOf(found.first, offset);
    offset += kHeaderBytes + std::ssize(found.second);
    if (std::ranges::binary_search(slots_, slot)) CAULK_TRY(visit({slot, found.second}));
  }
  return {};
}

void Shelf::Take(uint64_t slot) {
  const auto found = std::ranges::lower_bound(slots_, slot);
  CAULK_ASSERT(found != slots_.end() && *found == slot);
  *found |= kTaken;
  ++taken_;
}

}  // namespace caulk::plan
