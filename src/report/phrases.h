#pragma once

// Wording and layout that the text and the HTML share. Results still need escaping.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "caulk/report.h"

namespace caulk::report {

std::string_view ToString(Command command);

/// Such as "2026-03-14 09:30:00 UTC".
std::string UtcTime(int64_t timestamp_ms);

/// Such as "80,150 of 7,204,113 rows (1.1%)".
std::string RowsOfTotal(int64_t rows, int64_t total_rows);

/// `path` within the table's folder, or all of it if it lies elsewhere.
std::string_view ShortPath(std::string_view path, const Report& report);

int64_t CountFindings(const Report& report, Severity severity);
int64_t CountFindings(const Report& report, Severity severity, FixSafety fix);

/// The table, its catalog and format, the branch and the snapshot.
std::string TableSentence(const Report& report);

/// Such as "2 errors, 1 with a safe fix; 3 warnings".
std::string TallySentence(const Report& report);

/// "failed" for a table that has no verdict.
std::string_view OutcomeOf(const Report& table);

/// Such as "a, b and c".
std::string JoinWithAnd(std::span<const std::string> phrases);

/// Such as "a 5% sample (3 of 60 files)"; empty for a whole check.
std::string RestsOnPhrase(const Report& report);

/// What was read, how long it took and what it cost.
std::string CheckedSentence(const Report& report);

/// What the plan commits, then what that means for readers; nothing if there is no plan.
std::vector<std::string> PlanSentences(const Report& report);

/// Colour only repeats what the words say.
enum class Ink { kBold, kDim, kRed, kYellow, kGreen, kCyan };
Ink InkFor(Severity severity);
Ink InkFor(Verdict verdict);
std::string Paint(std::string_view text, Ink ink, bool color);

/// In capitals, and in its colour.
std::string Shout(Verdict verdict, bool color);

/// A table's line in a run over many, escaped for a terminal: its outcome, `name` and `text`.
std::string OutcomeLine(const Report& table, std::string_view name, std::string_view text,
                        bool color);

/// `lead` and then `text`, escaped for a terminal and broken at spaces into lines that start under
/// its first word.
std::string Paragraph(std::string_view lead, std::string_view text);

}  // namespace caulk::report
