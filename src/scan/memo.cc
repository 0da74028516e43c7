#include "scan/memo.h"

#include <xxhash.h>

#include "findings/edit.h"
#include "iceberg/avro_fields.h"

namespace caulk::scan {

uint64_t ExaminationMemo::KeyOf(const iceberg::ContentFile& file) {
  using findings::EntryField;
  using iceberg::AppendValue;
  std::string bytes;
  AppendValue(bytes, file.path);
  AppendValue(bytes, static_cast<int64_t>(file.content));
  AppendValue(bytes, findings::EncodeOffsets(file.equality_ids.items));
  for (const EntryField field :
       {EntryField::kFileSize, EntryField::kRecordCount, EntryField::kSplitOffsets,
        EntryField::kPartition, EntryField::kReferencedDataFile, EntryField::kContentOffset,
        EntryField::kContentSize, EntryField::kMisfiled}) {
    iceberg::AppendOptional(bytes, GetField(file, field));
  }
  const auto append_map = [&](const auto& map) {
    AppendValue(bytes, std::ssize(map.items));
    for (const auto& [id, value] : map.items) {
      AppendValue(bytes, id);
      AppendValue(bytes, value);
    }
  };
  for (const auto* map :
       {&file.column_sizes, &file.value_counts, &file.null_counts, &file.nan_counts})
    append_map(*map);
  for (const auto* map : {&file.lower_bounds, &file.upper_bounds}) append_map(*map);
  return XXH3_64bits(bytes.data(), bytes.size());
}

bool ExaminationMemo::Recall(uint64_t key, Examination& out) const {
  const std::scoped_lock lock(mutex_);
  const auto found = known_.find(key);
  if (found != known_.end()) out = found->second;
  return found != known_.end();
}

void ExaminationMemo::Remember(uint64_t key, const Examination& examination) {
  const std::scoped_lock lock(mutex_);
  known_.try_emplace(key, examination);
}

}  // namespace caulk::scan
