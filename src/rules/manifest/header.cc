// What a manifest's Avro header says of it. Keys that are absent are no fault.

#include <fmt/core.h>

#include "rules/manifest/manifest.h"

namespace caulk::rules {

const FindingInfo kManifestHeaderWrong = {
    .kind = FindingKind::kManifestHeaderWrong,
    .code = "MAN007",
    .name = "manifest-header-wrong",
    .severity = Severity::kError,
    .summary = "a manifest's header is malformed, or contradicts the manifest list",
    .impact =
        "Engines that read the header, such as ClickHouse and Sail, cannot plan a query. A "
        "contradiction is a warning.",
    .cause = "A writer's bug. PyIceberg 0.6 wrote the partition spec as an object.",
    .remedy = "Write the manifest again, with its entries as they are."};

void JudgeManifestHeader(const ManifestSubject& subject, TableFaults& faults) {
  if (!subject.contents.header) return;
  const findings::ManifestHeader& header = *subject.contents.header;
  const iceberg::ManifestFile& manifest = subject.manifest;
  const std::string_view listed = manifest.holds_deletes ? "deletes" : "data";
  const int version = subject.table.metadata().format_version;
  findings::Claim claim{.kind = kManifestHeaderWrong, .severity = Severity::kWarning};
  if (!header.malformed_key.empty()) {
    claim.message = fmt::format("the header's {} is not in the spec's form", header.malformed_key);
    claim.severity = Severity::kError;
  } else if (!header.content.empty() && header.content != listed &&
             !subject.contents.mixes_content) {
    claim.message = fmt::format("the header says {}, and the list {}", header.content, listed);
  } else if (header.spec_id.value_or(manifest.spec_id) != manifest.spec_id) {
    claim.message =
        fmt::format("the header says spec {}, and the list {}", *header.spec_id, manifest.spec_id);
  } else if (const int64_t own = header.format_version.value_or(1); own < 1 || own > version) {
    claim.message =
        fmt::format("the header says format version {}, and the table {}", own, version);
  } else {
    return;
  }
  faults.push_back(TableFault::Make(subject.place(), std::move(claim),
                                    subject.wholeness == Wholeness::kWhole
                                        ? TableFix::Safe({Remedy::kRewrite})
                                        : TableFix::None()));
}

}  // namespace caulk::rules
