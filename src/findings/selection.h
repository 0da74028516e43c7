#pragma once

#include <vector>

#include "findings/record.h"

namespace caulk::findings {

/// Which fixes to take. By default, none.
struct Selection {
  bool errors = false;
  bool warnings = false;
  bool notes = false;
  bool unsafe = false;
  std::vector<FindingKind> only;     ///< Empty for every kind.
  std::vector<FindingKind> refused;  ///< Their unsafe fixes are held back.
  bool restores = false;             ///< It takes the fixes that restore files; or else the others.

  bool Takes(const Finding& finding) const;

  bool TakesAny(const EntryRecord& record) const;

  /// Whether it takes a fix that drops the entry.
  bool Drops(const EntryRecord& record) const;

  /// Whether the entry has errors, and will be left with none.
  bool Repairs(const EntryRecord& record) const;
};

}  // namespace caulk::findings
