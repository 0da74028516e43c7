#include "audit/ledger.h"

#include <xxhash.h>

#include "base/text.h"
#include "rules/known.h"
#include "rules/table/sharing.h"
#include "scan/facts.h"

namespace caulk::audit {
namespace {

bool IsOfAnEntry(const Finding& finding) {
  return !finding.file.empty() && !finding.manifest.empty();
}

/// What a check could not look at, by its own findings.
class BlindSpots {
 public:
  explicit BlindSpots(const Sight& sight) : sight_(sight) {}

  void Add(const Finding& finding) {
    using enum FindingKind;
    if (finding.kind == kFileUnchecked && !finding.file.empty()) {
      files_.insert(finding.file);
    } else if (finding.kind == kFileUnchecked || finding.kind == kManifestMissing ||
               finding.kind == kManifestUnreadable) {
      manifests_.insert(finding.manifest);
    }
  }

  bool Hide(const Finding& finding) const {
    if (const std::optional<std::string> other = rules::SharedWith(finding))
      return !manifests_.empty() || !sight_.has_seen(*other);
    if (!IsOfAnEntry(finding)) return manifests_.contains(finding.manifest);
    // Its entry may have moved into a manifest that is lost.
    return files_.contains(finding.file) ||
           (!manifests_.empty() &&
            !std::ranges::binary_search(sight_.paths, scan::Fact::HashOf(finding.file)));
  }

 private:
  const Sight& sight_;
  std::unordered_set<std::string> files_;
  std::unordered_set<std::string> manifests_;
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

Result<std::optional<Ledger>> ReadLedger(const State& state, std::string_view name) {
  CAULK_ASSIGN(std::optional<Ledger> ledger, state.Read<Ledger>(name));
  if (!ledger) return ledger;
  bool is_known = true;
  const Status read = ledger->entries.ForEach(
      [&](const Entry& entry) { is_known &= rules::IsKnown(entry.finding); });
  if (!read.ok()) return Corrupt("{} is damaged: {}", state.ShownPath(name), read.error().message);
  if (is_known) return ledger;
  return Fail(ErrorKind::kUnsupported, "{} holds a finding of a later release of caulk",
              state.ShownPath(name));
}

uint64_t Keys::Next(const Finding& finding) {
  using enum FindingKind;
  const bool is_loss = finding.kind == kManifestListMissing || finding.kind == kMetadataMissing;
  const auto lasting = [&](const std::string& path) {
    return !is_loss && std::ranges::count(passing_, path) > 0 ? "" : path;
  };
  std::pair values(finding.recorded, finding.actual);
  const std::optional<int64_t> recorded = ParseInt(finding.recorded.value_or(""));
  const std::optional<int64_t> actual = ParseInt(finding.actual.value_or(""));
  // Each commit adds to a total, and passes on what it is off by.
  if (finding.kind == kSummaryTotalWrong && recorded && actual)
    values = {std::to_string(static_cast<uint64_t>(*recorded) - static_cast<uint64_t>(*actual)),
              ""};
  // An entry moves among manifests. A message counts only where nothing else tells faults apart.
  const bool is_of_entry = IsOfAnEntry(finding);
  const bool is_told =
      finding.kind != kFileShared && (is_of_entry || values.first || values.second);
  const std::string bytes =
      archive::Encode(std::tuple(finding.kind, finding.severity, lasting(finding.file),
                                 is_of_entry ? "" : lasting(finding.manifest), finding.field_id,
                                 values, is_told ? "" : finding.message));
  const uint64_t key = XXH3_64bits(bytes.data(), bytes.size());
  return key + repeats_[key]++;
}

Result<Reconciled> Reconcile(const Pack<Entry>& before, const Pack<Entry>& found,
                             const Sight& sight, const std::unordered_set<uint64_t>& accepted) {
  const uint32_t depth = 1U << static_cast<int>(sight.depth);
  std::unordered_map<uint64_t, uint32_t> unseen;
  CAULK_TRY(before.ForEach([&](const Entry& entry) { unseen[entry.key] = entry.depths; }));
  Reconciled result;
  Pack<Entry> kept;
  bool has_changed = false;
  BlindSpots blind(sight);
  const auto report = [&](Entry& entry, bool is_known) {
    entry.finding.status = accepted.contains(entry.key) ? FindingStatus::kAccepted
                           : is_known                   ? FindingStatus::kKnown
                                                        : FindingStatus::kNew;
    result.reported.Add(entry);
  };
  CAULK_TRY(found.ForEach([&](Entry& entry) {
    const auto earlier = unseen.extract(entry.key);
    entry.depths = earlier.empty() ? 0 : earlier.mapped();
    has_changed |= (std::exchange(entry.depths, entry.depths | depth) & depth) == 0;
    kept.Add(entry);
    blind.Add(entry.finding);
    report(entry, !earlier.empty());
  }));
  CAULK_TRY(before.ForEach([&](Entry& entry) {
    if (!unseen.contains(entry.key)) return;
    const bool is_in_depth = (entry.depths & depth) != 0;
    if (!sight.is_whole || !is_in_depth || blind.Hide(entry.finding)) {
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
