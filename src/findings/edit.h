#pragma once

// Reads and changes the parts of an entry by name, so that a fix is data: it can be stored,
// compared, applied to whichever manifest holds its entry, and inverted.

#include <span>

#include "iceberg/manifest.h"

namespace caulk::findings {

/// A part of an entry that a fix can change. Saved plans hold these numbers.
enum class EntryField {
  kFileSize = 0,
  kRecordCount = 1,
  kColumnSize = 2,
  kValueCount = 3,
  kNullCount = 4,
  kNanCount = 5,
  kLowerBound = 6,
  kUpperBound = 7,
  kSplitOffsets = 8,
  kPartition = 9,
  kReferencedDataFile = 10,
  kContentOffset = 11,
  kContentSize = 12,
  kFirstRowId = 13,
  kVector = 14,  ///< From the old content offset to a whole blob, which goes in a new Puffin file.
  kEntry = 15,   ///< From the file's size to nothing: the entry is dropped.
  kMisfiled = 16,  ///< 1 if its manifest is of the other content, else 0.
};

/// It applies only where the old value still stands. Numbers are in decimal.
struct Edit {
  EntryField field{};
  int32_t field_id = 0;
  std::optional<std::string> before;
  std::optional<std::string> after;

  bool operator==(const Edit&) const = default;
};

using Edits = std::vector<Edit>;

std::optional<std::string> GetField(const iceberg::ContentFile& file, EntryField field,
                                    int32_t field_id = 0);

/// `file` then points into `edit`. False for a value that does not parse. kVector and kEntry are
/// for the caller to carry out.
bool SetField(iceberg::ContentFile& file, const Edit& edit);

/// An edit from what `file` has now.
Edit Change(const iceberg::ContentFile& file, EntryField field, int32_t field_id,
            std::optional<std::string> after);
Edit ChangeNumber(const iceberg::ContentFile& file, EntryField field, int32_t field_id,
                  int64_t after);

inline Edit DropEntry(const iceberg::ContentFile& file) {
  return Change(file, EntryField::kEntry, 0, std::nullopt);
}

/// The edits that turn one description of a file into another.
Edits Difference(const iceberg::ContentFile& from, const iceberg::ContentFile& to);

/// The values of EntryField::kPartition and EntryField::kSplitOffsets.
std::string EncodePartition(int32_t spec_id, std::span<const Scalar> tuple);
std::string EncodeOffsets(std::span<const int64_t> offsets);

}  // namespace caulk::findings
