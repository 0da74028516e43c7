#pragma once

#include "base/error.h"
#include "base/suggest.h"
#include "caulk/caulk.h"
#include "options/request.h"

namespace caulk::options {

/// Adds the nearest names to the error for a table that the catalog lacks.
inline void SuggestTables(const TableOptions& options, Report& report) {
  if (!report.error || !report.error->message.starts_with("there is no table ")) return;
  const std::string_view table = report.table;
  Result<std::vector<std::string>> tables = ListTables(table.substr(0, table.rfind('.')), options);
  if (!tables.ok() || tables->empty()) tables = ListTables("", options);
  if (tables.ok()) report.error->message += DidYouMean(table, *tables);
}

/// Calls the library for one table. It is inline because later layers define those functions.
inline Report Run(Request request, Monitor& monitor) {
  request.Find<TableOptions>()->monitor = &monitor;
  struct Call {
    std::string_view target;
    std::string_view copy;
    Report operator()(const CheckOptions& options) const { return Check(target, options); }
    Report operator()(const RepairOptions& options) const { return Repair(target, options); }
    Report operator()(const ApplyOptions& options) const { return Apply(target, options); }
    Report operator()(const UndoOptions& options) const { return Undo(target, options); }
    Report operator()(const CompareOptions& options) const {
      return Compare(target, copy, options);
    }
    Report operator()(const RecoverOptions& options) const { return Recover(target, options); }
    Report operator()(const TableOptions& /*of_many_tables*/) const {
      AssertionFailed("a command on one table", __FILE__, __LINE__);
    }
  };
  Report report = std::visit(Call{request.target, request.copy}, request.library);
  // The table that is missing may be the copy, or the one that a plan names.
  if (request.command != Command::kCompare && request.command != Command::kApply)
    SuggestTables(*request.Find<TableOptions>(), report);
  return report;
}

}  // namespace caulk::options
