// Table properties that engines parse in order to read or to commit.

#include "base/text.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kPropertyInvalid = {
    .kind = FindingKind::kPropertyInvalid,
    .code = "TAB009",
    .name = "property-invalid",
    .severity = Severity::kError,
    .summary = "a table property that engines need does not parse",
    .impact = "Scans or commits fail.",
    .cause = "Engines store whatever text a property is set to.",
    .remedy = "Set the property again with an engine, or unset it."};

void JudgeProperties(const TableMetadata& table, MetadataFaults& faults) {
  constexpr std::pair<const char*, int64_t> kLeastOfNumbers[] = {
      {"read.split.target-size", 1},
      {"read.split.planning-lookback", 1},
      {"read.split.open-file-cost", 0},
      {"write.target-file-size-bytes", INT64_MIN},
      {"write.metadata.previous-versions-max", INT64_MIN},
      {"commit.manifest.target-size-bytes", INT64_MIN},
      {"commit.manifest.min-count-to-merge", INT64_MIN}};
  for (const auto& [key, least] : kLeastOfNumbers) {
    std::string_view text = table.Property(key, "1");
    if (text.starts_with('+')) text.remove_prefix(1);
    if (ParseInt(text) >= least) continue;
    faults.Leave(
        {kPropertyInvalid, fmt::format("{} is '{:.60}', which is not a number that Java takes", key,
                                       table.Property(key))},
        Harm::kWrong);
  }
  const auto mapping = table.properties.find(iceberg::kNameMappingKey);
  if (mapping != table.properties.end() && !iceberg::ParseNameMapping(mapping->second)) {
    faults.Leave({kPropertyInvalid, fmt::format("{} is no name mapping", mapping->first)},
                 Harm::kWrong);
  }
}

}  // namespace caulk::rules
