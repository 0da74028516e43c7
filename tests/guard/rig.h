#pragma once

// A guard, and a table for it to judge.

#include "guard/guard.h"
#include "toy/table.h"

namespace caulk::guard {

struct Permit {
  toy::Entry entry;
  iceberg::Effect effect{};
  bool is_safe = false;
};

inline Permit Safe(toy::Entry entry, iceberg::Effect effect) {
  return {std::move(entry), effect, true};
}

inline Permit Unsafe(toy::Entry entry, iceberg::Effect effect) {
  return {std::move(entry), effect, false};
}

/// Data files that no test touches, so that the loss of a few others is no mass loss.
inline toy::Entries Bystanders() {
  toy::Entries entries;
  for (const char* name : {"w", "x", "y", "z"}) entries.push_back(toy::Data(name).In("far"));
  return entries;
}

/// The operation, the change in rows and the rows at stake.
using Outcome = std::tuple<std::string, int64_t, int64_t>;

inline Outcome OutcomeOf(const Difference& d) {
  const char* without_new_rows = d.rows_leave ? "delete" : "replace";
  return {d.rows_come_or_change ? "overwrite" : without_new_rows, d.row_change, d.rows_at_stake};
}

inline auto IsRefused(std::string_view reason = "the guard refuses") {
  return test::FailsWith(ErrorKind::kStalePlan, std::string(reason));
}

struct Rig {
  explicit Rig(int format_version = 2) : table(format_version) {}

  /// To replace all of the head's manifests but `kept` by `after`.
  Proposal Propose(toy::List kept, toy::Entries after, std::vector<Permit> permits = {}) const {
    EditedEntries edited = [after = std::move(after), permits = std::move(permits)](
                               iceberg::ManifestReader&, EntrySink& sink) {
      for (const toy::Entry& entry : after) sink.Add(entry.View());
      for (const Permit& permit : permits)
        sink.Permit(permit.entry.View().file, permit.effect, permit.is_safe);
      return Status::Ok();
    };
    return {table.Head().id, table.HeadList(), std::move(kept), {std::move(edited)}};
  }

  Declaration Declare(const Proposal& proposal, const Declaration* approved = nullptr) {
    return toy::Must(guard.Declare(table.Model(), proposal, approved, approved != nullptr));
  }

  /// What the guard says to a child of the head with this list.
  Status Enforce(const Declaration& declared, const toy::List& list) {
    return guard.Enforce(table.Model(), declared, table.Stage(list)).status();
  }

  toy::Table table;
  Progress progress{nullptr};
  Guard guard{table.storage(), progress, 2};
};

}  // namespace caulk::guard
