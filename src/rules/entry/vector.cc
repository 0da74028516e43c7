// A deletion vector's framing, checksum and place.

#include <fmt/core.h>

#include "rules/entry/entry.h"

namespace caulk::rules {

const FindingInfo kDeletionVectorDamaged = {
    .kind = FindingKind::kDeletionVectorDamaged,
    .code = "DEL001",
    .name = "deletion-vector-damaged",
    .severity = Severity::kError,
    .summary = "a deletion vector's framing, checksum or place is wrong",
    .impact = "Strict readers fail on its data file.",
    .cause =
        "A writer left out the Puffin framing or the CRC's final inversion, or storage corrupted "
        "the vector.",
    .remedy =
        "Where the positions are still proven, point the entry at a sound copy. Otherwise restore "
        "the file; --unsafe-fixes drops the vector, and its rows come back."};

namespace {

using formats::VectorState;

const char* Explain(VectorState state) {
  switch (state) {
    case VectorState::kSound:
      return "the vector is sound, but no Puffin footer lists it";
    case VectorState::kChecksumNotInverted:
      return "its CRC lacks the final inversion";
    case VectorState::kChecksumWrong:
      return "its CRC does not match";
    case VectorState::kLengthWrong:
      return "its length field is wrong";
    case VectorState::kBadFraming:
      return "there is no vector where its entry points";
    case VectorState::kBadBitmap:
      return "its bitmap does not decode";
  }
  return "";
}

}  // namespace

void JudgeVector(const EntrySubject& subject, Faults& faults) {
  if (!subject.seen.vector) return;
  const evidence::VectorEvidence& vector = *subject.seen.vector;
  const iceberg::ContentFile& file = subject.file;
  if (!formats::DeletionVector::IsProven(vector.state)) {
    faults.Add({kDeletionVectorDamaged, Explain(vector.state)}, Fix::Drop(file));
  } else if (!vector.is_in_footer || vector.state != VectorState::kSound) {
    faults.Add({kDeletionVectorDamaged, Explain(vector.state)},
               file.referenced_data_file
                   ? Fix::Safe({Change(file, EntryField::kVector, 0, vector.positions.Encode())},
                               Effect::kRelocate | Effect::kRecount)
                   : Fix::Manual(""));
  } else if (file.content_offset != vector.offset || file.content_size_bytes != vector.length) {
    faults.Add({kDeletionVectorDamaged, "its entry points elsewhere than the Puffin footer does",
                fmt::format("{} bytes at {}", file.content_size_bytes.value_or(0),
                            file.content_offset.value_or(0)),
                fmt::format("{} bytes at {}", vector.length, vector.offset)},
               Fix::Safe({ChangeNumber(file, EntryField::kContentOffset, 0, vector.offset),
                          ChangeNumber(file, EntryField::kContentSize, 0, vector.length)},
                         Effect::kRelocate));
  }
}

}  // namespace caulk::rules
