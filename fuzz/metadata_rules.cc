// The rules for the metadata file, which meet whatever its parser lets pass.

#include "one_file.h"
#include "rules/table/table.h"
#include "surroundings.h"
#include "targets.h"

namespace caulk::fuzz {

/// The first part is the metadata file, and the rest is each of its statistics files.
bool MetadataRules(std::string_view input) {
  constexpr int64_t kNowMs = 1'800'000'000'000;
  OneFile file(TakePart(input));
  const auto table = iceberg::ReadTableMetadata(file, "file");
  if (!table.ok()) return false;
  OneFile statistics(input);
  findings::TableFaults faults;
  rules::JudgeMetadata(
      {**table, "file", kNowMs, evidence::ExamineStatisticsFiles(statistics, **table)}, faults);

  std::vector<iceberg::MetadataEdit> edits;
  for (const findings::TableFault& fault : faults)
    edits.insert(edits.end(), fault.remedy.edits.begin(), fault.remedy.edits.end());
  if (edits.empty()) return true;
  const auto edited = iceberg::Edited(**table, edits);
  CAULK_ASSERT(edited.ok());
  rules::JudgeMetadata({**edited, "file", kNowMs}, faults);
  return true;
}

}  // namespace caulk::fuzz
