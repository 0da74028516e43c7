#pragma once

#include "rules/entry/entry.h"

namespace caulk::rules {

/// As Change, for a statistic of one of the subject's columns, with no search of the entry's lists.
inline findings::Edit ChangeStatistic(const EntrySubject& subject, EntryField field,
                                      int32_t field_id, std::optional<std::string> after) {
  const ColumnFacts& facts = subject.columns[subject.table.ColumnIndex(field_id)];
  findings::Edit edit{.field = field, .field_id = field_id, .after = std::move(after)};
  if (field == EntryField::kLowerBound || field == EntryField::kUpperBound) {
    const std::string_view* bytes = field == EntryField::kLowerBound ? facts.lower : facts.upper;
    if (bytes != nullptr) edit.before = *bytes;
    return edit;
  }
  const int64_t* count = field == EntryField::kColumnSize   ? facts.size_bytes
                         : field == EntryField::kValueCount ? facts.values
                         : field == EntryField::kNullCount  ? facts.nulls
                                                            : facts.nans;
  if (count != nullptr) edit.before = std::to_string(*count);
  return edit;
}

inline findings::Edit ChangeStatistic(const EntrySubject& subject, EntryField field,
                                      int32_t field_id, int64_t after) {
  return ChangeStatistic(subject, field, field_id, std::to_string(after));
}

}  // namespace caulk::rules
