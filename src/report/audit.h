#pragma once

// An AuditReport as text, JSON, one web page, or metrics.

#include "caulk/audit.h"
#include "report/render.h"

namespace caulk::report {

/// None of the failures, which belong on stderr. If `quiet`, only what needs someone's attention.
void WriteAuditText(const AuditReport& audit, const TextOptions& options, bool quiet,
                    const Sink& sink);

/// A line for each table, as WriteJson gives it, and then the totals.
Status WriteAuditJson(const AuditReport& audit, const Sink& sink);
std::string AuditTotalsJson(const AuditReport& audit);

/// It needs no script, and loads nothing.
Status WriteAuditHtml(const AuditReport& audit, const Echo& echo, const Sink& sink);

/// Prometheus's text format.
std::string AuditMetrics(const AuditReport& audit);

std::string AcceptanceJson(const Acceptance& acceptance);
std::string AcceptanceText(const Acceptance& acceptance, std::optional<int64_t> until_ms);

/// A line for each table.
std::string ListingJson(const TableListing& listing);

}  // namespace caulk::report
