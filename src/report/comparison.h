#pragma once

// The report of `compare`.

#include "report/json_writer.h"
#include "report/render.h"

namespace caulk::report {

void WriteComparisonText(const Report& report, const TextOptions& options, const Sink& sink);

/// All but the fields that every run has, such as `traffic`.
void WriteComparisonFields(const Report& report, JsonWriter& json);

}  // namespace caulk::report
