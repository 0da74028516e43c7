#pragma once

// The wording of origins and of the summary by writer. Results still need escaping.

#include <span>
#include <string>

#include "findings/origin.h"
#include "report/json_writer.h"

namespace caulk::report {

using findings::MergeWriters;

/// Such as "Flink 1.19.1"; empty if the engine is.
std::string EngineName(std::string_view engine, std::string_view version);

/// Such as "append 8417 of 2026-03-14 09:30:00 UTC by Flink 1.19.1, job 5a1f"; empty without a
/// snapshot.
std::string CommitPhrase(const Origin& origin);

/// Such as "from append 8417 of ...; written with parquet-mr 1.13.1"; empty if nothing is known.
std::string OriginPhrase(const Finding& finding);

/// Such as "all 212 came from Flink 1.19.1 since 3 March 2026"; empty if no engine is named.
std::string WritersPhrase(std::span<const WriterSummary> writers);

/// That phrase as a paragraph, escaped for a terminal; empty if it is.
std::string WritersParagraph(std::span<const WriterSummary> writers);

/// The field `writers` of a JSON object.
void WriteWriters(std::span<const WriterSummary> writers, JsonWriter& json);

}  // namespace caulk::report
