// Whether a manifest has the form that the spec and its list record give it.

#include <fmt/core.h>

#include "rules/manifest/manifest.h"

namespace caulk::rules {

const FindingInfo kManifestNonconforming = {
    .kind = FindingKind::kManifestNonconforming,
    .code = "MAN006",
    .name = "manifest-nonconforming",
    .severity = Severity::kWarning,
    .summary = "a manifest or manifest list is not in the spec's form",
    .impact = "Some engines cannot plan a query.",
    .cause = "Its Avro library dropped the field-id attributes, or its name does not end in .avro.",
    .remedy = "With --fix-warnings, write it again in the spec's form."};

void JudgeManifestForm(const ManifestSubject& subject, TableFaults& faults) {
  const iceberg::ManifestFile& manifest = subject.manifest;
  const ManifestContents& contents = subject.contents;
  const auto add = [&](findings::Claim claim, TableFix fix) {
    faults.push_back(TableFault::Make(subject.place(), std::move(claim), std::move(fix)));
  };
  if (!contents.tuple_fits_a_spec && contents.stats.live_files() > 0) {
    add({manifest.holds_deletes ? kDeleteMisfiled : kPartitionValueWrong,
         fmt::format("its partition tuples do not have the fields of spec {}, or of any other",
                     manifest.spec_id)},
        TableFix::Manual("readers take the fields that are missing for null: add its files again "
                         "with an engine"));
  }
  if (!contents.has_all_field_ids || !manifest.path.ends_with(".avro")) {
    add({kManifestNonconforming, contents.has_all_field_ids ? "its name does not end in .avro"
                                                            : "its Avro schema lacks field ids"},
        TableFix::Safe({Remedy::kRewrite}));
  }
}

}  // namespace caulk::rules
