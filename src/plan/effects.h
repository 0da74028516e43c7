#pragma once

// The effects of fixes that no rule has declared one for.

#include "findings/record.h"

namespace caulk::plan {

/// The fault's own; for one from a plan of format 1, the one that its kind and its edits imply.
iceberg::Effect EffectOf(const findings::EntryRecord& record, const findings::Fault& fault);

/// Of edits that take a fix back.
iceberg::Effect EffectOfUndoing(iceberg::Content content, const findings::Edits& edits);

}  // namespace caulk::plan
