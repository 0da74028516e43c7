// Whether a footer's statistics hold for the rows.

#include <fmt/core.h>

#include "rules/entry/entry.h"

namespace caulk::rules {

const FindingInfo kFooterWrong = {
    .kind = FindingKind::kFooterWrong,
    .code = "DAT007",
    .name = "footer-wrong",
    .severity = Severity::kError,
    .summary = "a file's own statistics disagree with its rows",
    .impact = "Engines skip row groups on the footer's word, and miss rows.",
    .cause = "A bug in the library that wrote the file.",
    .remedy =
        "Rewrite the file with an engine, reading it without a filter. caulk never changes a data "
        "file."};

void JudgeFooter(const EntrySubject& subject, Faults& faults) {
  if (subject.seen.footer == nullptr) return;
  const formats::FileEvidence& footer = *subject.seen.footer;
  const formats::FileEvidence& rows = *subject.seen.contents;
  const auto differ = [](const auto& claimed, const auto& found) {
    return claimed && found && claimed != found;
  };
  const auto add = [&](std::string_view what, const formats::FileColumn* stored) {
    findings::Claim claim{kFooterWrong, fmt::format("the footer's {} not hold for the rows", what)};
    if (stored != nullptr) claim.column = {stored->field_id, stored->name};
    faults.Add(std::move(claim), Fix::Manual(""));
  };
  if (differ(footer.row_count, rows.row_count)) add("row count does", nullptr);
  for (size_t i = 0; i < std::min(footer.columns.size(), rows.columns.size()); ++i) {
    const formats::ColumnEvidence& claimed = footer.columns[i];
    const formats::ColumnEvidence& found = rows.columns[i];
    if (differ(claimed.null_count, found.null_count) ||
        differ(claimed.nan_count, found.nan_count)) {
      add("null or NaN count does", &rows.schema->columns[i]);
    } else if (Less(found.min.inner, claimed.min.outer) ||
               Less(claimed.max.outer, found.max.inner)) {
      add("minimum and maximum do", &rows.schema->columns[i]);
    }
  }
}

}  // namespace caulk::rules
