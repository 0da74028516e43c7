#include "scan/live_paths.h"

#include <numeric>

#include "base/error.h"
#include "findings/blocks.h"
#include "scan/facts.h"

namespace caulk::scan {
namespace {

struct Path {
  uint64_t hash = 0;
  uint32_t key = 0;
  bool is_seen = false;
};

class HashedPaths final : public evidence::LivePaths {
 public:
  explicit HashedPaths(std::vector<Path> paths)
      : paths_(std::move(paths)), starts_((1 << kIndexBits) + 1) {
    std::ranges::sort(paths_, {}, &Path::hash);
    for (const Path& path : paths_) ++starts_[BucketOf(path.hash) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  bool See(std::string_view path) override {
    const uint64_t hash = Fact::HashOf(path);
    const auto copies = std::ranges::equal_range(paths_.begin() + starts_[BucketOf(hash)],
                                                 paths_.begin() + starts_[BucketOf(hash) + 1], hash,
                                                 {}, &Path::hash);
    for (Path& copy : copies) copy.is_seen = true;
    return !copies.empty();
  }

  bool MayBeUnseen(std::string_view path) override {
    if (!unseen_) {
      unseen_.emplace();
      for (const Path& live : paths_) {
        if (!live.is_seen) unseen_->push_back(live.key);
      }
      std::ranges::sort(*unseen_);
    }
    return std::ranges::binary_search(*unseen_, Fact::KeyOf(path));
  }

 private:
  static constexpr int kIndexBits = 17;
  static size_t BucketOf(uint64_t hash) { return hash >> (64 - kIndexBits); }

  std::vector<Path> paths_;
  std::vector<uint32_t> starts_;  // Of each bucket, which spares a search its cache misses.
  std::optional<std::vector<uint32_t>> unseen_;
};

}  // namespace

Result<std::unique_ptr<evidence::LivePaths>> GatherLivePaths(const Inspection& inspection,
                                                             const TaskBlocks& blocks) {
  std::vector<Path> paths;
  int64_t facts = 0;
  for (const Inspector::Output& output : inspection.outputs) facts += output.facts.rows;
  paths.reserve(facts);
  for (const Inspector::Output& output : inspection.outputs) {
    CAULK_TRY(findings::ForEachFrame(output.facts, blocks, [&](std::string_view frame) {
      for (const Fact fact : FactsIn(frame)) {
        if (fact.role <= Role::kDeleteFile && !inspection.contents[fact.ref.manifest].failure)
          paths.push_back({fact.path, fact.key});
      }
      return Status::Ok();
    }));
  }
  return std::unique_ptr<evidence::LivePaths>(std::make_unique<HashedPaths>(std::move(paths)));
}

}  // namespace caulk::scan
