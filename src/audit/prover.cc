#include "audit/prover.h"

#include <xxhash.h>

#include <algorithm>

#include "base/text.h"
#include "scan/facts.h"
#include "storage/path.h"

namespace caulk::audit {
namespace {

using scan::Fact;
using scan::Question;
using Answer = Question::Answer;

constexpr int64_t kClockSkewMs = int64_t{60} * 60 * 1000;

uint64_t KeyOf(const scan::Memo::Subject& slice) {
  const std::string bytes = archive::Encode(
      std::tuple(slice.manifest, slice.bytes, slice.has_deletes, slice.is_as_stored));
  return XXH3_64bits(bytes.data(), bytes.size());
}

/// A slice after the first needs the header too.
Traffic CostOf(const scan::Memo::Subject& slice) {
  const int64_t end = std::min(slice.bytes.end, slice.manifest.length_bytes);
  return {slice.bytes.begin == 0 ? 1 : 2, std::max<int64_t>(end - slice.bytes.begin, 0)};
}

}  // namespace

class Prover::Replay final : public scan::SliceMemo {
 public:
  explicit Replay(const scan::SliceResult& result) : result_(result) {}
  const scan::SliceResult* Known() const override { return &result_; }
  Status Ask(std::span<Question> /*questions*/) override { return {}; }
  void Tell(std::span<const Question> /*questions*/) override {}

 private:
  const scan::SliceResult& result_;
};

class Prover::Reading final : public scan::SliceMemo {
 public:
  /// Without the manifest's stamp, only the proofs of its files are kept.
  Reading(Prover& prover, uint64_t key, std::optional<uint64_t> stamp, bool is_as_stored)
      : prover_(prover),
        slice_{.key = key, .stamp = stamp.value_or(0), .read_ms = prover.schedule_.now_ms},
        is_replayable_(stamp.has_value()),
        is_as_stored_(is_as_stored) {}

  Status Ask(std::span<Question> questions) override {
    files_.clear();
    for (const Question& question : questions) {
      const uint64_t path = Fact::HashOf(question.file->path);
      files_.push_back({path, prover_.stamps_.Find(path), prover_.Find(question.key)});
    }
    StatUnlisted(questions);
    for (size_t i = 0; i < questions.size(); ++i) CAULK_TRY(Decide(questions[i], files_[i]));
    return {};
  }

  void Tell(std::span<const Question> questions) override {
    for (size_t i = 0; i < questions.size(); ++i) {
      const Question& question = questions[i];
      const scan::Examination& found = *question.examination;
      if (question.answer != Answer::kRead) continue;
      // A stamp from before the read can only be too old, which costs another read.
      const Proof proof{.path = files_[i].path,
                        .stamp = files_[i].stamp ? *files_[i].stamp : StampOf(found.info),
                        .proven_ms = prover_.schedule_.now_ms};
      const bool is_proven = AddProof(question, proof, slice_);
      has_advanced_ |= is_proven;
      if (is_proven || found.faults.empty()) continue;
      const std::scoped_lock lock(prover_.mutex_);
      prover_.refuted_.insert(question.key);
    }
  }

  void Finish(const scan::SliceResult& result) override {
    const findings::ManifestContents& contents = result.contents;
    const int64_t live = contents.stats.live_files();
    const int64_t wanted = prover_.scope_.depth == Depth::kMetadata ? 0 : live;
    if (is_replayable_ && !contents.failure && contents.examined == live &&
        std::cmp_equal(slice_.size(), wanted)) {
      slice_.result = result;
      has_advanced_ |= wanted == 0;
    }
    prover_.Keep(std::make_shared<ProvenSlice>(std::move(slice_)),
                 is_as_stored_ ? std::string_view(result.facts) : "");
    const std::scoped_lock lock(prover_.mutex_);
    prover_.backlog_.has_advanced |= has_advanced_;
  }

 private:
  struct File {
    uint64_t path;
    std::optional<uint64_t> stamp;
    const Place* proof;
  };

  /// Stamps the files that have a proof and that the listing did not show.
  void StatUnlisted(std::span<const Question> questions) {
    std::vector<FileRequest> requests;
    std::vector<File*> asked;
    for (size_t i = 0; i < questions.size(); ++i) {
      const std::string_view path = questions[i].file->path;
      if (files_[i].proof == nullptr || files_[i].stamp) continue;
      if (prover_.IsRemote(path) && !prover_.account_.Take({1})) break;
      requests.push_back({path});
      asked.push_back(&files_[i]);
    }
    if (requests.empty()) return;
    prover_.storage_.ReadTails(requests, [&](size_t i, const Result<FileTail>& tail) {
      if (tail.ok()) asked[i]->stamp = StampOf(tail->info);
    });
  }

  Status Decide(Question& question, const File& file) {
    const ProvenSlice* home = file.proof ? prover_.old_[file.proof->slice].get() : nullptr;
    if (home == nullptr || file.stamp != (*home)[file.proof->index].stamp) {
      if (Pay(question)) return {};
      question.answer = Answer::kLeave;
      const std::scoped_lock lock(prover_.mutex_);
      prover_.backlog_.has_unread = true;
      return {};
    }
    if (const int64_t proven_ms = (*home)[file.proof->index].proven_ms;
        prover_.IsDue(proven_ms, slice_.key)) {
      if (prover_.schedule_.refreshes && Pay(question)) return {};
      prover_.Postpone(proven_ms);
    }
    question.answer = Answer::kKnown;
    slice_.AddFrom(*home, file.proof->index);
    return Recall(*home, file.proof->index, question);
  }

  /// Whether the file is to be read.
  bool Pay(const Question& question) {
    const int64_t size = std::max<int64_t>(question.file->size_bytes, 0);
    const int64_t bytes =
        prover_.scope_.depth == Depth::kData ? size : std::min(size, question.tail_bytes);
    if (!prover_.schedule_.estimates) return prover_.account_.Take({1, bytes});
    const std::scoped_lock lock(prover_.mutex_);
    ++prover_.backlog_.files;
    prover_.backlog_.bytes = WrappingAdd(prover_.backlog_.bytes, bytes);
    return false;
  }

  Prover& prover_;
  ProvenSlice slice_;
  const bool is_replayable_;
  const bool is_as_stored_;
  bool has_advanced_ = false;
  std::vector<File> files_;  // Parallel to the questions at hand.
};

Status Prover::Load(Cache cache) {
  CAULK_ASSIGN(std::vector<ProvenSlice> slices, cache.TakeSlices());
  for (ProvenSlice& slice : slices) {
    old_by_key_[slice.key] = old_.size();
    old_.push_back(std::make_shared<ProvenSlice>(std::move(slice)));
  }
  refreshing_since_ms_ = cache.refreshing_since_ms;
  return {};
}

Status Prover::Survey(const iceberg::TableMetadata& table, const iceberg::Snapshot& head) {
  // A table that was copied can record a location where none of its files are.
  const auto store_of = [&](std::string_view path) {
    const std::string actual = storage::CanonicalPath(storage::ActualPath(path, map_prefix_));
    return IsRemote(path) ? actual.substr(0, actual.find('/', actual.find("://") + 3)) : "";
  };
  const std::string home = store_of(head.manifest_list);
  std::vector<std::string> folders;
  for (const std::string& folder : {table.location, table.DataFolder(), table.MetadataFolder()}) {
    const bool is_apart = !storage::LiesIn(folder, table.location);
    const auto holds_it = [&](const std::string& other) { return storage::LiesIn(folder, other); };
    if (!folder.empty() && (store_of(folder) == home || (is_apart && !home.empty())) &&
        std::ranges::none_of(folders, holds_it)) {
      folders.push_back(folder);
    }
  }
  // A local read gives the same stamp as a listing. In some stores it does not.
  if (scope_.depth == Depth::kMetadata || (old_.empty() && home.empty())) return {};
  int64_t files = 0;
  for (const Slice& slice : old_) files += static_cast<int64_t>(slice->size());
  files = std::max(files, ParseInt(head.Summary("total-data-files")).value_or(INT32_MAX));
  return stamps_.Gather(storage_, folders, files, account_);
}

Result<std::unique_ptr<scan::SliceMemo>> Prover::Begin(const Subject& slice) {
  const uint64_t key = KeyOf(slice);
  const std::string& path = slice.manifest.path;
  std::optional<uint64_t> stamp;
  if (slice.is_as_stored && !scope_.has_filter()) {
    stamp = stamps_.Find(Fact::HashOf(path));
    if (!stamp && !IsRemote(path)) {
      if (const Result<FileInfo> info = storage_.Stat(path); info.ok()) stamp = StampOf(*info);
    }
  }
  const auto found = old_by_key_.find(key);
  const Slice old = found == old_by_key_.end() ? nullptr : old_[found->second];
  // Findings of files that the scope leaves out are not wanted.
  const bool leaves_some = scope_.has_since() || scope_.sample_percent < 100;
  const bool fits = old && old->result && (old->result->records.empty() || !leaves_some);
  const std::optional<int64_t> oldest_ms =
      fits && stamp == old->stamp ? OldestIfUnchanged(*old) : std::nullopt;
  const bool is_due = oldest_ms && IsDue(*oldest_ms, key);
  if ((!oldest_ms || (is_due && schedule_.refreshes)) && account_.Take(CostOf(slice)))
    return std::unique_ptr<scan::SliceMemo>(
        std::make_unique<Reading>(*this, key, stamp, slice.is_as_stored));
  if (!oldest_ms) {
    const std::scoped_lock lock(mutex_);
    backlog_.has_unread = true;
    return Error{ErrorKind::kUnavailable, std::string(kOutOfBudget)};
  }
  if (is_due) Postpone(*oldest_ms);
  Keep(old, old->result->facts);
  return std::unique_ptr<scan::SliceMemo>(std::make_unique<Replay>(*old->result));
}

bool Prover::IsRemote(std::string_view path) const {
  return !storage::RemoteScheme(storage::ActualPath(path, map_prefix_)).empty();
}

const Prover::Place* Prover::Find(uint64_t key) {
  std::call_once(indexed_, [&] {
    for (uint32_t slice = 0; slice < old_.size(); ++slice) {
      for (uint32_t i = 0; i < old_[slice]->size(); ++i)
        index_.push_back({(*old_[slice])[i].key, slice, i});
    }
    std::ranges::sort(index_, {}, &Place::key);
  });
  const auto found = std::ranges::lower_bound(index_, key, {}, &Place::key);
  return found != index_.end() && found->key == key ? &*found : nullptr;
}

bool Prover::IsDue(int64_t proven_ms, uint64_t slice_key) const {
  if (proven_ms > schedule_.now_ms + kClockSkewMs) return true;
  if (proven_ms >= refreshing_since_ms_.value_or(schedule_.now_ms)) return false;
  // Each slice has its own age in the second half of the period, so that one night's proofs do not
  // all come due on one night.
  const double share = 0.5 + static_cast<double>(slice_key >> 32) / 0x1p33;
  return static_cast<double>(schedule_.now_ms - proven_ms) >=
         share * static_cast<double>(schedule_.refresh_ms);
}

std::optional<int64_t> Prover::OldestIfUnchanged(const ProvenSlice& slice) const {
  int64_t oldest_ms = slice.read_ms;
  for (size_t i = 0; i < slice.size(); ++i) {
    const Proof proof = slice[i];
    if (stamps_.Find(proof.path) != proof.stamp) return std::nullopt;
    oldest_ms = std::min(oldest_ms, int64_t{proof.proven_ms});
  }
  return oldest_ms;
}

void Prover::Postpone(int64_t proven_ms) {
  const std::scoped_lock lock(mutex_);
  backlog_.has_due = true;
  backlog_.has_overdue |= proven_ms <= schedule_.now_ms - schedule_.refresh_ms;
}

void Prover::Keep(Slice slice, std::string_view facts) {
  const std::scoped_lock lock(mutex_);
  for (const Fact fact : scan::FactsIn(facts)) {
    if (fact.role <= scan::Role::kDeleteFile) paths_.push_back(fact.path);
  }
  const uint64_t key = slice->key;
  kept_[key] = std::move(slice);
}

std::optional<Cache> Prover::Save(std::string context, bool is_whole) const {
  Cache cache{std::move(context), refreshing_since_ms_};
  if (schedule_.refreshes && backlog_.has_due) {
    cache.refreshing_since_ms = refreshing_since_ms_.value_or(schedule_.now_ms);
  } else if (is_whole && !backlog_.has_due) {
    cache.refreshing_since_ms.reset();
  }
  const auto is_kept = [&](const Slice& slice) {
    const auto kept = kept_.find(slice->key);
    return kept != kept_.end() && kept->second == slice;
  };
  const auto replayed = static_cast<size_t>(std::ranges::count_if(old_, is_kept));
  if (replayed == kept_.size() && (!is_whole || replayed == old_.size()) &&
      cache.refreshing_since_ms == refreshing_since_ms_) {
    return std::nullopt;
  }

  std::unordered_set<uint64_t> settled = refuted_;
  for (const auto& [key, slice] : kept_) {
    cache.Add(*slice);
    for (size_t i = 0; !is_whole && i < slice->size(); ++i) settled.insert((*slice)[i].key);
  }
  for (const Slice& slice : is_whole ? std::span<const Slice>() : old_) {
    ProvenSlice rest;
    for (size_t i = 0; i < slice->size(); ++i) {
      if (!settled.contains((*slice)[i].key)) rest.AddFrom(*slice, i);
    }
    if (rest.size() == slice->size() && !kept_.contains(slice->key)) {
      cache.Add(*slice);
    } else if (rest.size() > 0) {
      cache.Add(rest);
    }
  }
  cache.others.Close();
  return cache;
}

void Prover::Cover(Coverage& coverage) const {
  for (const auto& [key, slice] : kept_) {
    coverage.files_proven += static_cast<int64_t>(slice->size());
    for (size_t i = 0; i < slice->size(); ++i) {
      const int64_t proven_ms = (*slice)[i].proven_ms;
      coverage.oldest_proof_ms = std::min(coverage.oldest_proof_ms.value_or(proven_ms), proven_ms);
    }
  }
}

std::vector<uint64_t> Prover::TakePaths() {
  std::ranges::sort(paths_);
  paths_.erase(std::ranges::unique(paths_).begin(), paths_.end());
  paths_.shrink_to_fit();
  return std::move(paths_);
}

}  // namespace caulk::audit
