#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct roaring_bitmap_s;

namespace caulk::formats {

enum class VectorState {
  kSound,
  kChecksumNotInverted,  ///< The CRC lacks its final inversion, which still proves the bitmap.
  kChecksumWrong,
  kLengthWrong,  ///< Only the length field is wrong: the magic, CRC and bitmap hold.
  kBadFraming,   ///< Too short, a wrong magic, or a wrong length and a wrong CRC.
  kBadBitmap,
};

/// A set of row positions in one data file.
class DeletionVector {
 public:
  /// Decodes a blob. `out` gets its positions if they are proven, and is empty otherwise.
  static VectorState Decode(std::string_view blob, DeletionVector& out);

  /// Whether a blob in this state gave its positions.
  static bool IsProven(VectorState state) {
    return state == VectorState::kSound || state == VectorState::kChecksumNotInverted ||
           state == VectorState::kLengthWrong;
  }

  /// Positions must not be negative, and may come in any order.
  static DeletionVector Of(std::span<const int64_t> positions);

  int64_t cardinality() const { return cardinality_; }
  int64_t max_position() const { return max_position_; }  ///< -1 if there is none.
  bool Contains(int64_t position) const;

  void UnionWith(const DeletionVector& other);

  /// A sound blob.
  std::string Encode() const;

 private:
  bool ParseBitmaps(std::string_view bytes);
  void Recount();

  /// By the positions' high 32 bits. Copies of a vector share bitmaps, which never change.
  std::map<uint32_t, std::shared_ptr<const roaring_bitmap_s>> bitmaps_;
  int64_t cardinality_ = 0;
  int64_t max_position_ = -1;
};

}  // namespace caulk::formats
