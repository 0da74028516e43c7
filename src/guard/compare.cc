// List records that read alike cancel. The entries of the other manifests become tuples, which are
// grouped by path and judged. Only if an entry comes, goes, moves or changes its scope are the
// manifests that stay read too, for the tuples that bear on it, and the paths judged again.

#include "guard/compare.h"

#include <mutex>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "guard/judge.h"
#include "guard/spill.h"

namespace caulk::guard {

using iceberg::ManifestEntry;
using iceberg::ManifestFile;
using iceberg::ManifestReader;

struct Basis {
  std::vector<ManifestFile> gone;
  std::vector<ManifestFile> come;  ///< Without the numbers that each attempt gives them anew.
  bool has_deletes = false;
  std::optional<Touched> touched;  ///< Present if the manifests that stay were read.
  std::multiset<std::string> stayed;
};

namespace {

using Manifests = std::vector<const ManifestFile*>;

constexpr size_t kBatch = 1024;

/// What a reading found of a manifest's live entries.
struct Found {
  int64_t files = 0;
  int64_t rows = 0;
  int64_t min_sequence_number = INT64_MAX;
  int64_t size_bytes = 0;
  bool is_fit_to_add = true;  ///< All its entries are EXISTING.

  /// Whether the record has them right wherever it differs from `known`, or everywhere.
  bool Bears(const ManifestFile& record, const ManifestFile* known) const {
    const auto holds = [&](auto part, bool is_true) {
      return is_true ||
             (known != nullptr && std::invoke(part, *known) == std::invoke(part, record));
    };
    return holds(&ManifestFile::length_bytes, record.length_bytes == size_bytes) &&
           holds(&ManifestFile::live_files, record.live_files() == files) &&
           holds(&ManifestFile::live_rows, record.live_rows() == rows) &&
           holds(&ManifestFile::min_sequence_number,
                 record.min_sequence_number <= min_sequence_number);
  }
};

/// A manifest that is given up, but for some entries.
struct Loss {
  const ManifestFile* manifest;
  int64_t files_kept;
  int64_t rows_kept;
};

class Comparer {
 public:
  explicit Comparer(const Comparison& c) : c_(c), readers_(c.threads) {}

  Result<Difference> Run() {
    CancelRecords();
    CAULK_ASSIGN(const bool still_holds, EarlierHolds());
    if (still_holds) return *c_.earlier;

    CAULK_TRY(ReadRelisted());
    CAULK_TRY(ReadChanges());
    CAULK_ASSIGN(PathJudge judge, JudgePaths(/*sees_surroundings=*/false));
    if (judge.WantsSurroundings(basis_.has_deletes) || LostDataFiles() > 0) {
      basis_.touched = std::move(judge.touched);
      CAULK_TRY(ReadSurroundings());
      CAULK_ASSIGN(judge, JudgePaths(/*sees_surroundings=*/true));
    }
    Difference difference = std::move(judge.difference);
    AddLosses(difference);
    CAULK_TRY(NameFirstObjection(difference));
    std::ranges::sort(difference.shapes);
    std::ranges::sort(difference.files_added);
    difference.basis = std::make_shared<const Basis>(std::move(basis_));
    return difference;
  }

 private:
  /// Passes one task's tuples on, a batch at a time.
  class Sink final : public EntrySink {
   public:
    explicit Sink(Comparer& owner) : owner_(owner) {}

    void Add(const ManifestEntry& entry) override {
      Put(entry, entry.file.first_row_id, Side::kAfter);
    }

    void Permit(const iceberg::ContentFile& file, iceberg::Effect effect, bool is_safe) override {
      Push({.key = PathKey(file),
            .effect = effect,
            .kind = file.content == iceberg::Content::kData ? Kind::kData : Kind::kPositions,
            .side = is_safe ? Side::kSafePermit : Side::kUnsafePermit});
    }

    void Put(const ManifestEntry& entry, std::optional<int64_t> first_row_id, Side side) {
      const Tuple tuple = Tuple::Of(owner_.c_.table, entry, first_row_id, side);
      if (tuple.key == owner_.key_to_name_) name_ = entry.file.path;
      const bool is_data = tuple.kind == Kind::kData;
      data_files_ += is_data && side != Side::kBefore ? 1 : 0;
      if (side != Side::kBoth || !is_data || owner_.touched_->BearsOn(tuple)) Push(tuple);
    }

    Status Flush() {
      const std::scoped_lock lock(owner_.mutex_);
      if (!name_.empty()) owner_.name_ = name_;
      if (owner_.key_to_name_ != 0) batch_.clear();
      owner_.data_files_ += std::exchange(data_files_, 0);
      owner_.tuples_ += std::ssize(batch_);
      for (const Tuple& tuple : batch_) {
        if (status_.ok())
          status_ = (tuple.kind == Kind::kData ? owner_.data_ : owner_.deletes_).Add(tuple);
      }
      batch_.clear();
      return status_;
    }

   private:
    void Push(const Tuple& tuple) {
      batch_.push_back(tuple);
      if (batch_.size() == kBatch) std::ignore = Flush();  // The last one reports any failure.
    }

    Comparer& owner_;
    std::vector<Tuple> batch_;
    int64_t data_files_ = 0;
    std::string name_;
    Status status_;
  };

  bool IsFresh(const ManifestFile& manifest) const {
    return c_.mode != Mode::kAllowNothing &&
           manifest.first_row_id >= c_.table.metadata().next_row_id.value_or(0);
  }

  bool ReadAlike(const ManifestFile& before, const ManifestFile& after) const {
    return before.spec_id == after.spec_id && before.holds_deletes == after.holds_deletes &&
           before.sequence_number == after.sequence_number &&
           (before.holds_deletes || before.first_row_id == after.first_row_id ||
            (!before.first_row_id && (c_.mode == Mode::kAllowNothing || IsFresh(after))));
  }

  void CancelRecords() {
    std::multimap<std::string_view, const ManifestFile*> unmatched;
    for (const ManifestFile& manifest : c_.after) unmatched.emplace(manifest.path, &manifest);
    for (const ManifestFile& manifest : c_.before) {
      basis_.has_deletes |= manifest.holds_deletes;
      auto [match, end] = unmatched.equal_range(manifest.path);
      while (match != end && !ReadAlike(manifest, *match->second)) ++match;
      if (match == end) {
        basis_.gone.push_back(manifest);
      } else {
        stay_.push_back(&manifest);
        if (manifest != *match->second) relisted_.emplace_back(&manifest, match->second);
        unmatched.erase(match);
      }
    }
    for (const auto& [path, manifest] : unmatched) {
      come_.push_back(manifest);
      ManifestFile& record = basis_.come.emplace_back(*manifest);
      record.sequence_number = std::min<int64_t>(record.sequence_number, 1);
      if (IsFresh(record)) record.first_row_id = kNoNumber;
    }
  }

  Result<bool> EarlierHolds() {
    if (c_.earlier == nullptr) return false;
    const Basis& then = *c_.earlier->basis;
    if (then.gone != basis_.gone || then.come != basis_.come) return false;
    if (!then.touched) return then.has_deletes || !basis_.has_deletes;
    std::multiset<std::string> unseen = then.stayed;
    Manifests newer;
    for (const ManifestFile* manifest : stay_) {
      if (unseen.extract(manifest->path).empty()) newer.push_back(manifest);
    }
    if (!unseen.empty()) return false;
    touched_ = &*then.touched;
    CAULK_TRY(ReadAll(newer, Side::kBoth));
    if (tuples_ == 0) return true;
    data_ = {};
    deletes_ = {};
    data_files_ = 0;
    return false;
  }

  Result<Found> Read(const ManifestFile& manifest, Side side, ManifestReader& reader, Sink* sink,
                     const StandIn* only = nullptr) {
    CAULK_TRY(reader.Open(c_.storage, manifest));
    for (Found found{.size_bytes = reader.size_bytes()};;) {
      CAULK_TRY(c_.progress.Advance(0));
      CAULK_ASSIGN(const std::span<ManifestEntry> batch, reader.Next(64));
      if (batch.empty()) return found;
      for (const ManifestEntry& entry : batch) {
        // Snapshot expiry erases files on the word of ADDED and DELETED entries.
        found.is_fit_to_add &= entry.status == iceberg::EntryStatus::kExisting;
        if (!entry.is_live() ||
            (only && !std::ranges::binary_search(only->positions, entry.position)))
          continue;
        ++found.files;
        found.rows = WrappingAdd(found.rows, entry.file.record_count);
        found.min_sequence_number =
            std::min(found.min_sequence_number, entry.sequence_number.value_or(INT64_MAX));
        const bool is_fresh = side == Side::kAfter && !entry.file.first_row_id && IsFresh(manifest);
        if (only != nullptr && only->is_adopted && c_.mode == Mode::kAllowPermitted)
          sink->Permit(entry.file, iceberg::Effect::kAdopt, false);
        if (sink != nullptr)
          sink->Put(entry, is_fresh ? std::nullopt : iceberg::FirstRowId(manifest, entry), side);
      }
    }
  }

  Status ReadListed(const ManifestFile& manifest, Side side, ManifestReader& reader, Sink& sink) {
    const auto lost = c_.premises.lost.find(manifest.path);
    if (side == Side::kBefore && lost != c_.premises.lost.end())
      return ReadLost(manifest, lost->second, reader, sink);
    const Result<Found> found = Read(manifest, side, reader, &sink);
    if (found.Is(ErrorKind::kCorrupt)) return found.error().While("reading", manifest.path);
    CAULK_TRY(found);
    if (side != Side::kAfter || c_.mode == Mode::kAllowNothing) return {};
    if (!found->is_fit_to_add) Object(manifest.path, "it has an entry that is not EXISTING");
    if (!found->Bears(manifest, nullptr)) Object(manifest.path, "the new list misstates it");
    return {};
  }

  Status ReadLost(const ManifestFile& manifest, const Premises::LostManifest& lost,
                  ManifestReader& reader, Sink& sink) {
    int64_t taken = 0;
    int64_t rows = 0;
    for (const StandIn& other : lost.stand_ins) {
      CAULK_ASSIGN(const Found found, Read(other.manifest, Side::kBefore, reader, &sink, &other));
      taken += found.files;
      rows = WrappingAdd(rows, found.rows);
    }
    const Result<Found> left = Read(manifest, Side::kBefore, reader, nullptr);
    if (!IsLoss(left.status())) CAULK_TRY(left);
    // One that was cut where a block ends can be read, and its stand-ins then have more.
    if (left.ok() && ((lost.may_lose_files && taken == 0) ||
                      left->size_bytes >= manifest.length_bytes || left->files > taken))
      Object(manifest.path, "it would be given up as lost, but its entries can be read");
    const bool has_others =
        lost.may_lose_files
            ? taken > 0 && (taken > manifest.live_files() || rows > manifest.live_rows())
            : taken != manifest.live_files() || rows != manifest.live_rows();
    if (has_others)
      Object(manifest.path, "it would be rebuilt with other files than the list counts for it");
    const std::scoped_lock lock(mutex_);
    if (lost.may_lose_files) lost_.push_back({&manifest, taken, rows});
    return {};
  }

  /// What a repair changes in the record of a manifest that stays must be true.
  Status ReadRelisted() {
    if (c_.mode != Mode::kAllowPermitted || c_.premises.restores) return {};
    return ParallelFor(relisted_.size(), c_.threads, [&](size_t i, int worker) -> Status {
      const auto& [before, after] = relisted_[i];
      CAULK_ASSIGN(const Found found, Read(*before, Side::kBoth, readers_[worker], nullptr));
      if (!found.Bears(*after, before)) Object(after->path, "the new list misstates it");
      return {};
    });
  }

  Status ReadAll(const Manifests& manifests, Side side) {
    return ParallelFor(manifests.size(), c_.threads, [&](size_t i, int worker) -> Status {
      Sink sink(*this);
      CAULK_TRY(ReadListed(*manifests[i], side, readers_[worker], sink));
      return sink.Flush();
    });
  }

  Status ReadChanges() {
    Manifests gone;
    for (const ManifestFile& manifest : basis_.gone) gone.push_back(&manifest);
    CAULK_TRY(ReadAll(gone, Side::kBefore));
    CAULK_TRY(ReadAll(come_, Side::kAfter));
    return ParallelFor(c_.edited.size(), c_.threads, [&](size_t i, int worker) -> Status {
      Sink sink(*this);
      CAULK_TRY(c_.edited[i](readers_[worker], sink));
      return sink.Flush();
    });
  }

  Status ReadSurroundings() {
    touched_ = &*basis_.touched;
    for (const ManifestFile* manifest : stay_) basis_.stayed.insert(manifest->path);
    return ReadAll(stay_, Side::kBoth);
  }

  Result<PathJudge> JudgePaths(bool sees_surroundings) const {
    PathJudge judge(
        {c_.mode, sees_surroundings, c_.approved != nullptr ? &c_.approved->shapes : nullptr});
    for (const Spill* spill : {&deletes_, &data_})
      CAULK_TRY(spill->ForEachKey([&](std::span<const Tuple> path) { judge.Judge(path); }));
    return judge;
  }

  int64_t LostDataFiles() const {
    int64_t files = c_.premises.written_off_data_files;
    for (const auto& [manifest, files_kept, rows_kept] : lost_) {
      if (manifest->holds_deletes) continue;
      // A manifest is not empty if the list has no counts for it, or counts rows but no files.
      const int64_t least = !manifest->added.files || manifest->live_rows() > 0 ? 1 : 0;
      files += std::clamp<int64_t>(manifest->live_files(), least, INT32_MAX) - files_kept;
    }
    return files;
  }

  void AddLosses(Difference& d) {
    int64_t rows = c_.premises.written_off_rows;
    d.rows_come_or_change |= c_.premises.written_off_delete_files > 0;
    for (const auto& [manifest, files_kept, rows_kept] : lost_) {
      (manifest->holds_deletes ? d.rows_come_or_change : d.rows_leave) = true;
      if (!manifest->holds_deletes)
        rows = WrappingAdd(rows, std::max<int64_t>(manifest->live_rows(), 0) - rows_kept);
    }
    d.row_change = static_cast<int64_t>(Int128{d.row_change} - rows);
    d.rows_at_stake = WrappingAdd(d.rows_at_stake, rows);
    d.data_files_leaving = WrappingAdd(d.data_files_leaving, LostDataFiles());
    d.data_files_remaining = data_files_;
    d.rows_leave |= d.data_files_leaving > 0 || rows > 0;
    const int64_t all = WrappingAdd(d.data_files_leaving, data_files_);
    d.is_mass_loss = !c_.premises.files_are_named && IsMassLoss(d.data_files_leaving, all);
    if (d.is_mass_loss) {
      Object("", fmt::format("{} of {} would leave the table, and --file names none of them",
                             WithCommas(d.data_files_leaving), Plural(all, "data file")));
    }
    d.objections.insert(d.objections.begin(), objections_.begin(), objections_.end());
  }

  Status NameFirstObjection(Difference& difference) {
    if (difference.objections.empty() || difference.objections[0].path_key == 0) return {};
    key_to_name_ = difference.objections[0].path_key;
    CAULK_TRY(ReadChanges());
    difference.objections[0].path = name_;
    return {};
  }

  void Object(std::string path, std::string reason) {
    const std::scoped_lock lock(mutex_);
    if (objections_.empty()) objections_.push_back({0, std::move(reason), std::move(path)});
  }

  const Comparison& c_;
  std::vector<ManifestReader> readers_;
  Basis basis_;
  Manifests come_;
  Manifests stay_;
  std::vector<std::pair<const ManifestFile*, const ManifestFile*>> relisted_;
  const Touched* touched_ = nullptr;
  uint64_t key_to_name_ = 0;  // While it is set, tuples are only searched for its path.

  std::mutex mutex_;
  Spill data_;
  Spill deletes_;
  int64_t tuples_ = 0;
  int64_t data_files_ = 0;
  std::vector<Loss> lost_;
  std::vector<Objection> objections_;
  std::string name_;
};

}  // namespace

Result<Difference> Compare(const Comparison& comparison) { return Comparer(comparison).Run(); }

}  // namespace caulk::guard
