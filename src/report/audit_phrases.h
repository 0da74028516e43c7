#pragma once

// What the forms of an audit's report share. Results still need escaping.

#include "caulk/audit.h"

namespace caulk::report {

/// Of the gravest table; nothing if the run did not get to the tables.
std::optional<Verdict> VerdictOf(const AuditReport& audit);

/// Lost rows first, then other errors, failures, warnings, gaps, and what is accepted.
std::vector<const Report*> ByHarm(const AuditReport& audit);

/// The new errors and warnings of one kind.
struct News {
  int64_t count = 0;
  Finding first;
};

Result<std::vector<News>> NewsOf(const Report& table);

std::vector<WriterSummary> WritersOf(const AuditReport& audit);

/// Each once, the run's own first.
std::vector<std::string> WarningsOf(const AuditReport& audit);

/// Each once.
std::vector<std::string> RestsOn(const AuditReport& audit);

/// Such as "2 errors, 1 with a safe fix (1 new, 1 accepted)", with what the verdict rests on.
std::string TableTally(const Report& table);

/// Such as "3 of 40 tables damaged, 1 failed; 12 errors and 2 warnings (5 new); 3 resolved."
std::string FleetTally(const AuditReport& audit);

/// What was opened, what was taken on earlier proof, and what that cost.
std::string WorkSentence(const AuditReport& audit);

}  // namespace caulk::report
