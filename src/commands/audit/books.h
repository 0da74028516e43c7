#pragma once

// An audit's bookkeeping: the ledgers, the acceptances and the history. It runs on the driver.

#include <mutex>

#include "audit/acceptances.h"
#include "commands/audit/examine.h"

namespace caulk::commands {

class Books {
 public:
  /// What cannot be read or saved goes to the warnings and failures of `audit`.
  Books(const audit::State& state, const AuditOptions& options, AuditReport& audit);

  /// Under a budget, the tables that have waited longest come first. Otherwise the biggest do.
  void Order(std::vector<catalog::Target>& targets, bool has_budget) const;

  /// Gives each table's report its findings, with their statuses. `saw_catalog` says that a table
  /// which the patterns would select, and which is not among these, is gone.
  void Reconcile(std::span<Examined> tables, bool saw_catalog);

  /// After Reconcile, once `audit` has its totals.
  void Close();

 private:
  audit::History ReadHistory(bool warns);
  audit::Standing StandingOf(const std::string& table) const;
  audit::Ledger ReadLedger(const Examined& table, bool& is_in_place);
  Status Reconcile(Examined& table, audit::Sight sight);
  void Warn(std::string warning);
  void Saved(const Status& status, std::string_view what);

  const audit::State& state_;
  const AuditOptions& options_;
  AuditReport& audit_;
  const std::string series_;
  audit::History history_;
  audit::Acceptances acceptances_;
  std::optional<std::set<std::string>> ledgers_;  // Those that exist, if that is known.
  std::map<std::string, std::string> names_by_cache_;

  std::mutex mutex_;
  std::map<std::string, audit::Standing> standings_;  // Of this run's tables.
  std::vector<std::string> gone_;
};

}  // namespace caulk::commands
