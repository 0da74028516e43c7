#include "findings/fault.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "base/escape.h"
#include "base/text.h"

namespace caulk::findings {

using iceberg::Effect;

Finding Claim::ToFinding() && {
  return {.kind = kind.kind,
          .severity = severity.value_or(kind.severity),
          .field_id = column.id,
          .column = std::string(column.name),
          .recorded = std::move(recorded),
          .actual = std::move(actual),
          .message = std::move(message)};
}

const Edit* Fault::Find(EntryField field) const {
  const auto found = std::ranges::find(edits, field, &Edit::field);
  return found == edits.end() ? nullptr : &*found;
}

Fix Fix::Manual(std::string advice) {
  Fix fix(FixSafety::kManual);
  fix.advice_ = std::move(advice);
  return fix;
}

Fix Fix::Safe(Edits edits, Effect effect) {
  Fix fix(FixSafety::kSafe);
  fix.edits_ = std::move(edits);
  fix.effect_ = effect;
  return fix;
}

Fix Fix::Unsafe(Edits edits, Effect effect, int64_t rows, std::string cost) {
  Fix fix(FixSafety::kUnsafe);
  fix.edits_ = std::move(edits);
  fix.effect_ = effect;
  fix.rows_ = std::max<int64_t>(rows, 0);
  fix.advice_ = std::move(cost);
  return fix;
}

Fix Fix::Drop(const iceberg::ContentFile& file, std::string_view remark) {
  const int64_t rows = std::max<int64_t>(file.record_count, 0);
  std::string cost;
  switch (file.content) {
    case iceberg::Content::kData:
      cost = fmt::format("dropping it loses {}", Plural(rows, "row"));
      break;
    case iceberg::Content::kPositionDeletes:
      cost = fmt::format("if it is dropped, up to {} come back", Plural(rows, "deleted row"));
      break;
    case iceberg::Content::kEqualityDeletes:
      cost = fmt::format("if it is dropped, the deleted rows that match its {} come back",
                         Plural(rows, "key"));
  }
  // Where another entry of a data file stays, its deletes are those that count from then on.
  const Effect deletes =
      file.content == iceberg::Content::kData ? Effect::kAttach : Effect::kDetach;
  return Unsafe({DropEntry(file)}, Effect::kDrop | deletes, rows, cost.append(remark));
}

Fix Fix::Restoring(Restore restore, std::string account) {
  Fix fix(FixSafety::kSafe);
  fix.restore_ = std::move(restore);
  fix.advice_ = std::move(account);
  return fix;
}

Fix Fix::Jointly(std::string_view group) && {
  joint_key_ = XXH3_64bits(group.data(), group.size()) | 1;
  return std::move(*this);
}

Faults Faults::Continuing(std::vector<Fault> earlier) {
  Faults faults;
  faults.faults_ = std::move(earlier);
  for (const Fault& fault : faults.faults_) faults.Note(fault.finding);
  faults.sees_peers_ = true;
  return faults;
}

Fault Faults::Make(Finding finding, Fix fix) const {
  finding.fix = fix.safety_;
  finding.advice = std::move(fix.advice_);
  finding.rows_at_stake = fix.rows_;
  if (fix.restore_) finding.source = WithoutSecrets(fix.restore_->source);
  return {std::move(finding), std::move(fix.edits_),
          fix.effect_,        sees_peers_ || Has(fix.effect_, Effect::kMove | Effect::kRescope),
          fix.joint_key_,     std::move(fix.restore_)};
}

void Faults::Add(Claim claim, Fix fix) {
  for (const FindingKind kind : claim.supersedes) {
    if (claim.column.id && !noted_.contains({*claim.column.id, kind})) continue;
    std::erase_if(faults_, [&](const Fault& fault) {
      return fault.finding.kind == kind &&
             (!claim.column.id || fault.finding.field_id == claim.column.id);
    });
  }
  const std::optional<int64_t> twin = claim.twin_snapshot_id;
  faults_.emplace_back(Make(std::move(claim).ToFinding(), std::move(fix))).twin_snapshot_id = twin;
  Note(faults_.back().finding);
}

void Faults::Note(const Finding& finding) {
  if (finding.field_id) noted_.emplace(*finding.field_id, finding.kind);
}

void Faults::Annotate(std::string_view writer,
                      const std::function<std::string(const Finding&)>& find_witness) {
  constexpr size_t kMaxWriterBytes = 200;
  for (Fault& fault : faults_) {
    fault.finding.origin.writer = writer.substr(0, kMaxWriterBytes);
    fault.finding.witness = find_witness(fault.finding);
  }
}

void Faults::Restate(const Fault& fault, Fix fix) {
  faults_.at(&fault - faults_.data()) = Make(fault.finding, std::move(fix));
}

const Fault* Faults::Find(FindingKind kind) const {
  const auto found =
      std::ranges::find_if(faults_, [&](const Fault& fault) { return fault.finding.kind == kind; });
  return found == faults_.end() ? nullptr : &*found;
}

const Fault* Faults::Find(FindingKind kind, int32_t field_id) const {
  if (!noted_.contains({field_id, kind})) return nullptr;
  const auto found = std::ranges::find_if(faults_, [&](const Fault& fault) {
    return fault.finding.kind == kind && fault.finding.field_id == field_id;
  });
  return found == faults_.end() ? nullptr : &*found;
}

const Edit* Faults::Find(EntryField field) const {
  for (const Fault& fault : faults_) {
    if (const Edit* edit = fault.Find(field)) return edit;
  }
  return nullptr;
}

}  // namespace caulk::findings
