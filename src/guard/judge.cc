#include "guard/judge.h"

#include <algorithm>
#include <set>

namespace caulk::guard {
namespace {

using iceberg::Effect;

constexpr size_t kMaxObjections = 1 << 20;

/// Where a vector is stored is left out: a new one's path is not known until it is written.
uint64_t Digest(const Tuple& t) {
  const auto bits = [](auto number) { return static_cast<uint64_t>(number); };
  return Mix({t.key, t.kind == Kind::kVector ? 0 : t.file, t.partition, t.scope, bits(t.rows),
              bits(t.sequence_number), bits(t.file_sequence_number), bits(t.first_row_id),
              bits(t.kind), bits(t.side), bits(t.is_misfiled)});
}

uint64_t Digest(const Applied& deletes, Side side) {
  return Mix({deletes.key, deletes.by_partition, static_cast<uint64_t>(side)});
}

int Distance(const Tuple& a, const Tuple& b) {
  return 8 * (a.file != b.file) + 4 * (a.first_row_id != b.first_row_id) +
         2 * (a.partition != b.partition) + (a.scope != b.scope) + (a.rows != b.rows);
}

}  // namespace

void PathJudge::Judge(std::span<const Tuple> path) {
  Cancel(path);
  if (copies_.empty()) return;
  const uint64_t key = copies_[0].key;
  const bool is_data = copies_[0].kind == Kind::kData;
  digest_ = 0;
  is_reshaped_ = is_rescoped_ = false;
  causes_.clear();
  JudgeCopies();
  if (is_reshaped_) {
    touched.keys.insert(key);
    causes_.push_back(key);
  }

  if (Has(permits_.any, Effect::kAdopt)) {
    touched.keys.insert(key);
    difference.files_added.push_back(copies_[0].stored_file());
    Require(copies_.size() == 1, "it would be adopted, but it has another entry");
  }
  if (Has(permits_.any, Effect::kOverwrite)) difference.rows_come_or_change = true;
  if (Has(permits_.any, Effect::kPrune)) {
    prunes_data_ |= is_data;
    if (!is_data || all_deletes_.ReachesByEquality(copies_[0]))
      (Has(permits_.any, Effect::kDetach) ? difference.rows_come_or_change
                                          : difference.rows_leave) = true;
  }
  if (is_data) {
    if (options_.sees_surroundings) JudgeDeletes();
  } else {
    for (const Tuple& copy : copies_) {
      if (options_.sees_surroundings) all_deletes_.Add(copy);
      if (is_reshaped_) touched.deletes.Add(copy);
    }
  }
  if (is_reshaped_ && !is_data) {
    if (options_.sees_surroundings) touched_sums_.Add(copies_);
    const bool was_broad = std::ranges::any_of(
        copies_, [](const Tuple& t) { return t.side == Side::kBefore && t.scope == 0; });
    const bool relocates = copies_[0].kind == Kind::kVector && Has(permits_.any, Effect::kRelocate);
    changed_deletes_[key] = {permits_,
                             copies_[0].kind == Kind::kPositions && (was_broad || is_rescoped_) &&
                                 Has(permits_.any, Effect::kRescope),
                             relocates && Count(Side::kBefore) == Count(Side::kAfter),
                             relocates && Count(Side::kBefore) > Count(Side::kAfter) &&
                                 Count(Side::kAfter) + Count(Side::kBoth) > 0};
  }

  if (digest_ == 0) return;
  if (!causes_.empty()) {
    digest_ = ShapeOf(digest_);
    difference.shapes.push_back(digest_);
    for (const uint64_t cause : causes_) {
      Require(IsApproved(digest_),
              "it would change other entries or deletes than it did when it was planned", cause);
    }
  }
  difference.digest += digest_;
  ++difference.paths;
}

/// Takes the permits out, and turns each entry that is alike before and after into one of both.
void PathJudge::Cancel(std::span<const Tuple> path) {
  copies_.clear();
  permits_ = {};
  for (const Tuple& tuple : path) {
    if (tuple.side >= Side::kSafePermit) {
      if (options_.mode == Mode::kAllowNothing) continue;
      permits_.any |= tuple.effect;
      if (tuple.side == Side::kUnsafePermit) permits_.unsafe |= tuple.effect;
      continue;
    }
    const Side other = tuple.side == Side::kBefore ? Side::kAfter : Side::kBefore;
    auto twin = copies_.rbegin();
    while (twin != copies_.rend() && twin->Fields() == tuple.Fields() && twin->side != other)
      ++twin;
    if (tuple.side != Side::kBoth && twin != copies_.rend() && twin->Fields() == tuple.Fields()) {
      twin->side = Side::kBoth;
    } else {
      copies_.push_back(tuple);
    }
  }
}

void PathJudge::JudgeCopies() {
  std::vector<const Tuple*> unpaired;
  for (const Tuple& copy : copies_) {
    if (copy.side == Side::kBoth) continue;
    digest_ += Digest(copy);
    if (copy.side == Side::kBefore) unpaired.push_back(&copy);
    if (copy.kind != Kind::kData) continue;
    difference.row_change = static_cast<int64_t>(
        Int128{difference.row_change} + (copy.side == Side::kAfter ? 1 : -1) * Int128{copy.rows});
  }
  const Tuple* added = nullptr;
  for (const Tuple& after : copies_) {
    if (after.side != Side::kAfter) continue;
    auto best = unpaired.end();
    for (auto before = unpaired.begin(); before != unpaired.end(); ++before) {
      if ((*before)->sequence_number == after.sequence_number &&
          (*before)->file_sequence_number == after.file_sequence_number &&
          (best == unpaired.end() || Distance(**before, after) < Distance(**best, after))) {
        best = before;
      }
    }
    if (best == unpaired.end()) {
      added = &after;
      continue;
    }
    JudgePair(**best, after);
    unpaired.erase(best);
  }
  if (added != nullptr && !unpaired.empty()) {
    is_reshaped_ = true;
    return Require(false, "its sequence number would change, and with it the deletes that apply");
  }
  for (const Tuple* before : unpaired) JudgeDropped(*before);
  if (added != nullptr) {
    is_reshaped_ = true;
    Require(Has(permits_.unsafe, Effect::kAdd), "an entry would be added");
    difference.rows_come_or_change |= added->kind == Kind::kData;
  }

  const bool was_live = Count(Side::kBefore) + Count(Side::kBoth) > 0;
  const bool is_live = Count(Side::kAfter) + Count(Side::kBoth) > 0;
  if (!was_live) difference.files_added.push_back(copies_[0].stored_file());
  if (copies_[0].kind != Kind::kData || was_live == is_live) return;
  difference.rows_at_stake =
      WrappingAdd(difference.rows_at_stake, std::max<int64_t>(copies_[0].rows, 0));
  difference.data_files_leaving += is_live ? 0 : std::ssize(copies_);
}

void PathJudge::JudgePair(const Tuple& before, const Tuple& after) {
  if (before.rows != after.rows)
    Require(Has(permits_.any, Effect::kRecount), "its record count would change");
  const bool got_ids = options_.mode == Mode::kAllowNothing && before.first_row_id == kNoNumber;
  if (before.first_row_id != after.first_row_id && !got_ids) {
    is_reshaped_ = difference.rows_come_or_change = true;
    Require(Has(permits_.unsafe, Effect::kRenumber), "its row ids would change");
  }
  if (before.partition != after.partition) {
    is_reshaped_ = true;
    difference.rows_come_or_change |=
        before.kind == Kind::kData && before.constants != after.constants;
    Require(Has(permits_.any, Effect::kMove), "it would move to another partition");
  }
  if (before.scope != after.scope || before.is_equality() != after.is_equality()) {
    is_reshaped_ = is_rescoped_ = true;
    Require(before.kind == Kind::kPositions && after.kind == Kind::kPositions &&
                Has(permits_.any, Effect::kRescope),
            "it would apply to other files or columns");
  }
  if (before.is_misfiled != after.is_misfiled) {
    is_reshaped_ = difference.rows_come_or_change = true;
    Require(Has(permits_.any, Effect::kRefile), "it would move to a manifest of the other content");
  }
  if (before.file != after.file) {
    is_reshaped_ = true;
    Require(before.kind == Kind::kVector && Has(permits_.any, Effect::kRelocate),
            "its path would change");
    difference.files_added.push_back(after.stored_file());
  }
}

void PathJudge::JudgeDropped(const Tuple& before) {
  is_reshaped_ = true;
  const bool is_data = before.kind == Kind::kData;
  difference.rows_leave |= is_data;
  // What the loss of a delete file does is judged at its data files.
  if (Has(is_data ? permits_.unsafe : permits_.any, Effect::kDrop)) return;
  if (!Has(permits_.any, Effect::kDropTwin)) return Require(false, "its entry would be dropped");
  const auto stays = [](const Tuple& t) { return t.side != Side::kBefore; };
  if (std::ranges::none_of(copies_, stays))
    return Require(false, "it would be dropped as a duplicate, but no other entry of it stays");
  Require(
      Has(permits_.any, Effect::kMove) ||
          std::ranges::any_of(
              copies_, [&](const Tuple& t) { return stays(t) && t.partition == before.partition; }),
      "the duplicate that stays is in another partition than the one that goes");
  Require(Has(permits_.any, Effect::kRescope) ||
              std::ranges::any_of(
                  copies_, [&](const Tuple& t) { return stays(t) && t.scope == before.scope; }),
          "the duplicate that stays applies to other files or columns than the one that goes");
}

/// A row shows if any copy shows it, and once for each copy that does. So deletes are compared for
/// the path as a whole, and where several copies remain, for each of them too.
void PathJudge::JudgeDeletes() {
  const size_t remaining = Count(Side::kAfter) + Count(Side::kBoth);
  if (remaining == 0) return;
  if (remaining == 1 && !is_reshaped_ && options_.sums_deletes && SumDeletes()) return;
  const DeleteIndex& index = is_reshaped_ ? all_deletes_ : touched.deletes;
  std::set<Applied> gained;
  std::set<Applied> lost;
  const auto compare = [&](std::span<const Tuple> copies) {
    const DeleteChanges changes = index.ChangesFor(copies);
    gained.insert(changes.gained.begin(), changes.gained.end());
    lost.insert(changes.lost.begin(), changes.lost.end());
  };
  if (Count(Side::kBefore) + Count(Side::kBoth) > 0) compare(copies_);
  const bool copies_come = Count(Side::kAfter) > Count(Side::kBefore);
  for (const Tuple& copy : copies_) {
    if (copy.side == Side::kBoth && remaining > 1) compare({&copy, 1});
    if (copy.side != Side::kAfter || !copies_come) continue;
    for (const Applied& deletes : index.ApplyingToAll({&copy, 1}, Side::kAfter))
      digest_ += Digest(deletes, Side::kAfter);
  }
  for (const Applied& deletes : gained) JudgeGained(deletes);
  for (const Applied& deletes : lost) JudgeLost(deletes);
  if (Has(permits_.any, Effect::kDropTwin) && permits_.unsafe == Effect::kNone) JudgeTwinsDeletes();
}

/// False, with nothing done, if there may be an objection: that needs each delete by itself.
bool PathJudge::SumDeletes() {
  const Tuple& data = copies_[0];
  const std::optional<Weight> sum =
      touched_sums_.Sum(data, touched.deletes.ConfinedTo(data),
                        [&](const Applied& deletes, Side side) { return WeightOf(deletes, side); });
  if (!sum || (sum->unpermitted > 0 && options_.mode != Mode::kAllowAll) ||
      (sum->changed > 0 && !IsApproved(ShapeOf(digest_ + sum->digest)))) {
    return false;
  }
  Add(*sum);
  if (sum->changed > 0) causes_.push_back(data.key);  // No objection will name it.
  return true;
}

/// A safe fix must not leave only an entry that has escaped the file's deletes, unless an upsert
/// landed again. What a delete of several files' positions names cannot be seen.
void PathJudge::JudgeTwinsDeletes() {
  int64_t oldest_staying = INT64_MAX;
  for (const Tuple& copy : copies_) {
    if (copy.side != Side::kBefore) oldest_staying = std::min(oldest_staying, copy.sequence_number);
  }
  bool escapes = false;
  bool is_upsert = false;
  for (const Tuple& copy : copies_) {
    if (copy.side != Side::kBefore) continue;
    all_deletes_.ForEachApplying(copy, [&](const Tuple& deletes) {
      if (deletes.side == Side::kAfter || (!deletes.is_equality() && deletes.scope == 0)) return;
      escapes |= deletes.is_equality() ? deletes.sequence_number <= oldest_staying
                                       : deletes.sequence_number < oldest_staying;
      is_upsert |= deletes.is_equality() && std::ranges::count(copies_, deletes.sequence_number,
                                                               &Tuple::sequence_number) > 0;
    });
  }
  Require(!escapes || is_upsert, "the duplicate that stays lacks deletes of the one that goes");
}

const PathJudge::ChangedDelete* PathJudge::Changed(const Applied& deletes) const {
  const auto found = changed_deletes_.find(deletes.key);
  return found == changed_deletes_.end() ? nullptr : &found->second;
}

/// Of a delete that applies on `side` alone, whatever the data file's own permits.
Weight PathJudge::WeightOf(const Applied& deletes, Side side) const {
  const ChangedDelete* changed = Changed(deletes);
  Weight weight{.digest = Digest(deletes, side), .changed = changed != nullptr ? 1 : 0};
  if (changed != nullptr && changed->is_only_relocated) return weight;
  if (side == Side::kAfter) {
    weight.hiding = 1;
    weight.unpermitted = changed != nullptr && Has(changed->permits.any, Effect::kAttach) ? 0 : 1;
    return weight;
  }
  const bool detaches = changed != nullptr && Has(changed->permits.unsafe, Effect::kDetach);
  if (changed != nullptr && !detaches && (changed->may_leave_files || changed->is_merged))
    return weight;
  weight.reviving = 1;
  weight.unpermitted = detaches ? 0 : 1;
  return weight;
}

void PathJudge::Add(const Weight& weight) {
  digest_ += weight.digest;
  difference.rows_leave |= weight.hiding > 0;
  if (weight.reviving > 0) difference.rows_come_or_change = difference.revives_rows = true;
}

void PathJudge::JudgeGained(const Applied& deletes) {
  const Weight weight = WeightOf(deletes, Side::kAfter);
  Add(weight);
  if (weight.changed > 0) causes_.push_back(deletes.key);
  if (weight.unpermitted == 0) return;
  // A position delete was meant for any file that it names. An equality delete names none.
  if (Has(deletes.by_equality ? permits_.unsafe : permits_.any, Effect::kAttach)) return;
  if (is_reshaped_) return Require(false, "deletes would hide rows of it that readers see now");
  Require(false, "it would hide rows that readers see now", deletes.key);
}

void PathJudge::JudgeLost(const Applied& deletes) {
  const Weight weight = WeightOf(deletes, Side::kBefore);
  Add(weight);
  if (weight.changed > 0) causes_.push_back(deletes.key);
  if (weight.unpermitted == 0 || Has(permits_.unsafe, Effect::kDetach)) return;
  if (weight.changed == 0)
    return Require(false, "it would lose a delete, and deleted rows would show");
  Require(false, "it would cease to apply to a live data file, and deleted rows would show",
          deletes.key);
}

uint64_t PathJudge::ShapeOf(uint64_t digest) const {
  return Mix({copies_[0].key, digest, Count(Side::kBoth)});
}

bool PathJudge::IsApproved(uint64_t shape) const {
  const std::vector<uint64_t>* approved = options_.approved_shapes;
  return approved == nullptr || std::ranges::binary_search(*approved, shape);
}

void PathJudge::Require(bool permitted, const char* reason, uint64_t key) {
  if (permitted || options_.mode == Mode::kAllowAll ||
      difference.objections.size() == kMaxObjections)
    return;
  difference.objections.push_back({key != 0 ? key : copies_[0].key, reason});
}

size_t PathJudge::Count(Side side) const { return std::ranges::count(copies_, side, &Tuple::side); }

}  // namespace caulk::guard
