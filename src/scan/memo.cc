#include "scan/memo.h"

#include <xxhash.h>

#include <cstring>

#include "findings/edit.h"

namespace caulk::scan {
namespace {

/// Lays values end to end, each so that it tells its own length, and hashes them at once.
class Digest {
 public:
  template <typename... Values>
  uint64_t Of(const Values&... values) {
    used_ = 0;
    (Add(values), ...);
    return XXH3_64bits(bytes_.data(), used_);
  }

 private:
  void Put(const void* data, size_t size) {
    if (used_ + size > bytes_.size()) [[unlikely]]
      bytes_.resize(2 * (used_ + size));
    std::memcpy(bytes_.data() + used_, data, size);
    used_ += size;
  }

  void Add(int64_t number) { Put(&number, sizeof number); }
  void Add(std::string_view text) {
    Add(std::ssize(text));
    if (!text.empty()) Put(text.data(), text.size());
  }
  template <typename T>
  void Add(const std::optional<T>& value) {
    Add(int64_t{value.has_value()});
    if (value) Add(*value);
  }
  void Add(const iceberg::NullableList<int64_t>& list) {
    Add(std::ssize(list.items));
    for (const int64_t item : list.items) Add(item);
  }
  template <typename T>
  void Add(const iceberg::IdMap<T>& map) {
    constexpr auto kId = &std::pair<int32_t, T>::first;
    if (std::ranges::is_sorted(map.items, {}, kId)) return AddInOrder(map.items);
    auto sorted = map.items;
    std::ranges::stable_sort(sorted, {}, kId);
    AddInOrder(sorted);
  }
  template <typename T>
  void AddInOrder(const std::vector<std::pair<int32_t, T>>& items) {
    Add(std::ssize(items));
    for (const auto& [id, value] : items) {
      Put(&id, sizeof id);
      Add(value);
    }
  }

  std::vector<char> bytes_;
  size_t used_ = 0;
};

}  // namespace

uint64_t ExaminationKey(const iceberg::ContentFile& file, const iceberg::BoundSpec* spec,
                        bool is_comparable) {
  auto traits = static_cast<int64_t>(file.content);
  for (const bool trait : {file.is_misfiled, file.key_metadata.has_value(), is_comparable,
                           file.null_counts.present, file.split_offsets.present}) {
    traits = traits * 2 + (trait ? 1 : 0);
  }
  const std::string partition = findings::EncodePartition(file.spec_id, file.partition);
  thread_local Digest digest;
  return digest.Of(traits, file.path, file.format, int64_t{spec != nullptr ? spec->id : -1},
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
