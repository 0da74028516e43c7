#include "scan/memo.h"

#define XXH_INLINE_ALL  // Most values have 8 bytes, and there are a hundred to an entry.
#include <xxhash.h>

#include "findings/edit.h"

namespace caulk::scan {
namespace {

/// Sums a hash of each value, seeded with its place, so that their order does not count.
class Digest {
 public:
  void Add(std::string_view bytes, uint32_t id = 0) {
    sum_ += XXH3_64bits_withSeed(bytes.data(), bytes.size(), (uint64_t{id} << 8) | place_);
  }
  void Add(int64_t number, uint32_t id = 0) {
    Add({reinterpret_cast<const char*>(&number), sizeof number}, id);
  }
  template <typename T>
  void Add(const std::optional<T>& value) {
    if (value) Add(*value);
  }
  template <typename T>
  void Add(const iceberg::IdMap<T>& map) {
    for (const auto& [id, value] : map.items) Add(value, id);
  }
  void Add(const iceberg::NullableList<int64_t>& list) {
    for (uint32_t i = 0; i < list.items.size(); ++i) Add(list.items[i], i);
  }

  template <typename... Values>
  static uint64_t Of(const Values&... values) {
    Digest digest;
    ((digest.Add(values), ++digest.place_), ...);
    return digest.sum_;
  }

 private:
  uint64_t sum_ = 0;
  uint8_t place_ = 0;
};

}  // namespace

[[gnu::flatten]] uint64_t ExaminationKey(const iceberg::ContentFile& file,
                                         const iceberg::BoundSpec* spec, bool is_comparable) {
  auto traits = static_cast<int64_t>(file.content);
  for (const bool trait : {file.is_misfiled, file.key_metadata.has_value(), is_comparable,
                           file.null_counts.present, file.split_offsets.present}) {
    traits = traits * 2 + (trait ? 1 : 0);
  }
  const std::string partition = findings::EncodePartition(file.spec_id, file.partition);
  return Digest::Of(traits, file.path, file.format, int64_t{spec != nullptr ? spec->id : -1},
                    std::string_view(partition), file.record_count, file.size_bytes,
                    file.column_sizes, file.value_counts, file.null_counts, file.nan_counts,
                    file.lower_bounds, file.upper_bounds, file.split_offsets, file.equality_ids,
                    file.referenced_data_file, file.content_offset, file.content_size_bytes);
}

class RunMemo::Slice final : public SliceMemo {
 public:
  explicit Slice(RunMemo& memo) : memo_(memo) {}

  Status Ask(std::span<Question> questions) override {
    const std::scoped_lock lock(memo_.mutex_);
    for (Question& question : questions) {
      const auto found = memo_.known_.find(question.key);
      if (found == memo_.known_.end()) continue;
      *question.examination = found->second;
      question.answer = Question::Answer::kKnown;
    }
    return {};
  }

  void Tell(std::span<const Question> questions) override {
    const std::scoped_lock lock(memo_.mutex_);
    for (const Question& question : questions) {
      if (question.answer == Question::Answer::kRead)
        memo_.known_.try_emplace(question.key, *question.examination);
    }
  }

 private:
  RunMemo& memo_;
};

Result<std::unique_ptr<SliceMemo>> RunMemo::Begin(const Subject& /*slice*/) {
  return std::unique_ptr<SliceMemo>(std::make_unique<Slice>(*this));
}

}  // namespace caulk::scan
