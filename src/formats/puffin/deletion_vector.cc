// A blob is: length (big-endian), magic, bitmaps, CRC-32 (big-endian). The length and the CRC cover
// the magic and the bitmaps. CRoaring trusts what it deserializes, so each bitmap is checked first.

#include "formats/puffin/deletion_vector.h"

#include <roaring/roaring.h>

#include <bit>

#include "base/bytes.h"
#include "base/error.h"
#include "formats/codec.h"

namespace caulk::formats {
namespace {

constexpr std::string_view kMagic = "\xD1\xD3\x39\x64";
constexpr uint32_t kCookie = 12346;
constexpr uint32_t kCookieWithRuns = 12347;
constexpr uint32_t kMaxArrayValues = 4096;

std::shared_ptr<roaring_bitmap_t> Own(roaring_bitmap_t* bitmap) {
  CAULK_ASSERT(bitmap != nullptr);
  return {bitmap, roaring_bitmap_free};
}

uint32_t LoadBigEndian(const char* bytes) {
  return __builtin_bswap32(LoadLittleEndian<uint32_t>(bytes));
}

/// Whether a container's values ascend, and are as many as its header says.
bool CheckContainer(ByteReader& in, bool runs, uint32_t cardinality) {
  uint32_t found = 0;
  if (!runs && cardinality > kMaxArrayValues) {
    for (int word = 0; word < 1024; ++word) found += std::popcount(in.LittleEndian<uint64_t>());
    return in.ok() && found == cardinality;
  }
  uint32_t next = 0;
  for (uint32_t count = runs ? in.LittleEndian<uint16_t>() : cardinality; count > 0; --count) {
    const uint32_t start = in.LittleEndian<uint16_t>();
    const uint32_t length = runs ? in.LittleEndian<uint16_t>() + 1 : 1;
    if (start < next || start + length > 65536) return false;
    next = start + length;
    found += length;
  }
  return in.ok() && found == cardinality;
}

/// Passes over one portable bitmap, if it is well formed.
bool CheckBitmap(ByteReader& in) {
  const auto cookie = in.LittleEndian<uint32_t>();
  const bool has_runs = (cookie & 0xffff) == kCookieWithRuns;
  if (!has_runs && cookie != kCookie) return false;
  const uint64_t count = has_runs ? (cookie >> 16) + 1 : in.LittleEndian<uint32_t>();
  const std::string_view run_flags = in.Bytes(has_runs ? (count + 7) / 8 : 0);
  ByteReader headers(in.Bytes(4 * count));
  if (!has_runs || count >= 4) in.Bytes(4 * count);  // Offsets, which no reader needs.
  if (!in.ok()) return false;
  int last_key = -1;
  for (uint64_t i = 0; i < count; ++i) {
    const int key = headers.LittleEndian<uint16_t>();
    const uint32_t cardinality = headers.LittleEndian<uint16_t>() + 1;
    const bool runs = has_runs && (run_flags[i / 8] >> (i % 8) & 1) != 0;
    if (key <= last_key || !CheckContainer(in, runs, cardinality)) return false;
    last_key = key;
  }
  return true;
}

}  // namespace

VectorState DeletionVector::Decode(std::string_view blob, DeletionVector& out) {
  out = {};
  if (blob.size() < 12 || blob.substr(4, 4) != kMagic) return VectorState::kBadFraming;
  const std::string_view body = blob.substr(4, blob.size() - 8);
  const uint32_t stored = LoadBigEndian(blob.data() + blob.size() - 4);
  const uint32_t actual = Crc32(body);
  VectorState state = VectorState::kSound;
  if (LoadBigEndian(blob.data()) != body.size()) {
    state = stored == actual ? VectorState::kLengthWrong : VectorState::kBadFraming;
  } else if (stored != actual) {
    state = stored == ~actual ? VectorState::kChecksumNotInverted : VectorState::kChecksumWrong;
  }
  if (!IsProven(state)) return state;
  if (!out.ParseBitmaps(body.substr(kMagic.size()))) {
    out = {};
    return VectorState::kBadBitmap;
  }
  out.Recount();
  return state;
}

bool DeletionVector::ParseBitmaps(std::string_view bytes) {
  ByteReader in(bytes);
  int64_t last_key = -1;
  for (auto count = in.LittleEndian<uint64_t>(); count > 0; --count) {
    const auto key = in.LittleEndian<int32_t>();
    const char* start = in.position();
    if (key <= last_key || !CheckBitmap(in)) return false;
    last_key = key;
    auto* bitmap = roaring_bitmap_portable_deserialize_safe(start, in.position() - start);
    if (bitmap == nullptr) return false;
    if (auto owned = Own(bitmap); !roaring_bitmap_is_empty(bitmap))
      bitmaps_[key] = std::move(owned);
  }
  return in.ok();
}

void DeletionVector::Recount() {
  cardinality_ = 0;
  for (const auto& [key, bitmap] : bitmaps_) {
    cardinality_ += static_cast<int64_t>(roaring_bitmap_get_cardinality(bitmap.get()));
    max_position_ = int64_t{key} << 32 | roaring_bitmap_maximum(bitmap.get());
  }
}

DeletionVector DeletionVector::Of(std::span<const int64_t> positions) {
  std::map<uint32_t, std::shared_ptr<roaring_bitmap_t>> bitmaps;
  for (const int64_t position : positions) {
    CAULK_ASSERT(position >= 0);
    auto& bitmap = bitmaps[position >> 32];
    if (bitmap == nullptr) bitmap = Own(roaring_bitmap_create());
    roaring_bitmap_add(bitmap.get(), static_cast<uint32_t>(position));
  }
  DeletionVector out;
  out.bitmaps_.insert(bitmaps.begin(), bitmaps.end());
  out.Recount();
  return out;
}

bool DeletionVector::Contains(int64_t position) const {
  const auto found = bitmaps_.find(static_cast<uint64_t>(position) >> 32);
  return found != bitmaps_.end() &&
         roaring_bitmap_contains(found->second.get(), static_cast<uint32_t>(position));
}

void DeletionVector::UnionWith(const DeletionVector& other) {
  for (const auto& [key, theirs] : other.bitmaps_) {
    auto& ours = bitmaps_[key];
    ours = ours == nullptr ? theirs : Own(roaring_bitmap_or(ours.get(), theirs.get()));
  }
  Recount();
}

std::string DeletionVector::Encode() const {
  std::string blob(4, '\0');
  blob += kMagic;
  AppendLittleEndian<uint64_t>(blob, bitmaps_.size());
  for (const auto& [key, bitmap] : bitmaps_) {
    AppendLittleEndian(blob, key);
    const auto compact = Own(roaring_bitmap_copy(bitmap.get()));
    roaring_bitmap_run_optimize(compact.get());
    const size_t offset = blob.size();
    blob.resize(offset + roaring_bitmap_portable_size_in_bytes(compact.get()));
    roaring_bitmap_portable_serialize(compact.get(), blob.data() + offset);
  }
  const uint32_t length = __builtin_bswap32(blob.size() - 4);
  std::memcpy(blob.data(), &length, sizeof length);
  AppendLittleEndian(blob, __builtin_bswap32(Crc32(std::string_view(blob).substr(4))));
  return blob;
}

}  // namespace caulk::formats
