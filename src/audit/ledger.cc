#include "audit/ledger.h"

#include <xxhash.h>

#include "audit/state.h"
#include "rules/table/sharing.h"

namespace caulk::audit {
namespace {

bool IsOfAnEntry(const Finding& finding) {
  return !finding.file.empty() && !finding.manifest.empty();
}

/// What a check could not look at, by its own findings.
class BlindSpots {
 public:
  void Add(const Finding& finding) {
    using enum FindingKind;
    const FindingKind kind = finding.kind;
    if (kind == kFileUnchecked && !finding.file.empty()) {
      files_.insert(finding.file);
    } else {
      has_lost_entries_ |= kind == kFileUnchecked || kind == kManifestMissing ||
                           kind == kManifestUnreadable || kind == kManifestListMissing ||
                           kind == kMetadataMissing;
    }
  }

  bool Hide(const Finding& finding) const {
    return files_.contains(finding.file) || (has_lost_entries_ && IsOfAnEntry(finding));
  }

 private:
  std::unordered_set<std::string> files_;
  bool has_lost_entries_ = false;
};

class PackedFindings final : public FindingList {
 public:
  explicit PackedFindings(Pack<Entry> entries) : entries_(std::move(entries)) {}

  Status ForEach(const std::function<void(const Finding&)>& visit) const override {
    return entries_.ForEach([&](const Entry& entry) { visit(entry.finding); });
  }

 private:
  Pack<Entry> entries_;
};

}  // namespace

std::string LedgerName(std::string_view table, std::string_view branch) {
  return fmt::format("{}/{}", kLedgerFolder, NameFor({table, branch}));
}

uint64_t Keys::Next(const Finding& finding) {
  const auto lasting = [&](const std::string& path) {
    return std::ranges::count(passing_, path) > 0 ? "" : path;
  };
  // An entry moves among manifests. A message counts only where nothing else tells faults apart.
  const bool is_of_entry = IsOfAnEntry(finding);
  const bool has_values = is_of_entry || finding.recorded || finding.actual;
  const std::string bytes = archive::Encode(std::tuple(
      finding.kind, finding.severity, rules::SharedWith(finding) ? "" : lasting(finding.file),
      is_of_entry ? "" : lasting(finding.manifest), finding.field_id, finding.recorded,
      finding.actual, has_values ? "" : finding.message));
  const uint64_t key = XXH3_64bits(bytes.data(), bytes.size());
  return key + repeats_[key]++;
}

Result<Reconciled> Reconcile(const Pack<Entry>& before, const Pack<Entry>& found,
                             const Sight& sight, const std::unordered_set<uint64_t>& accepted) {
  std::unordered_map<uint64_t, Depth> unseen;
  CAULK_TRY(before.ForEach([&](const Entry& entry) { unseen[entry.key] = entry.depth; }));
  Reconciled result;
  Pack<Entry> kept;
  bool has_changed = false;
  BlindSpots blind;
  const auto report = [&](Entry& entry, bool is_known) {
    entry.finding.status = accepted.contains(entry.key) ? FindingStatus::kAccepted
                           : is_known                   ? FindingStatus::kKnown
                                                        : FindingStatus::kNew;
    result.reported.Add(entry);
  };
  CAULK_TRY(found.ForEach([&](Entry& entry) {
    const auto earlier = unseen.extract(entry.key);
    has_changed |= earlier.empty() || sight.depth < earlier.mapped();
    entry.depth = earlier.empty() ? sight.depth : std::min(sight.depth, earlier.mapped());
    kept.Add(entry);
    blind.Add(entry.finding);
    report(entry, !earlier.empty());
  }));
  CAULK_TRY(before.ForEach([&](Entry& entry) {
    if (!unseen.contains(entry.key)) return;
    const std::optional<std::string> other = rules::SharedWith(entry.finding);
    const bool is_in_depth = entry.depth <= sight.depth;
    if (!sight.is_whole || !is_in_depth || blind.Hide(entry.finding) ||
        (other && !sight.has_seen(*other))) {
      kept.Add(entry);
      if (sight.is_cut && is_in_depth) report(entry, true);
      return;
    }
    has_changed = true;
    result.resolved.Add(entry);
    if (accepted.contains(entry.key)) result.ended.push_back(entry.key);
  }));
  kept.Close();
  if (has_changed) result.kept = std::move(kept);
  return result;
}

std::shared_ptr<const FindingList> ListOf(Pack<Entry> entries) {
  entries.Close();
  return std::make_shared<PackedFindings>(std::move(entries));
}

}  // namespace caulk::audit
