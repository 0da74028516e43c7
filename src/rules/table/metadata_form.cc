// Values of the metadata file that are absent, or of the wrong JSON type.

#include "base/text.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kMetadataMalformed = {
    .kind = FindingKind::kMetadataMalformed,
    .code = "TAB001",
    .name = "metadata-malformed",
    .severity = Severity::kError,
    .summary = "the metadata file lacks a value, or has one of the wrong type",
    .impact = "Engines cannot load the table.",
    .cause =
        "A writer of an older format version, a tool that changed JSON types, or an edit by hand.",
    .remedy = "Write the value that was meant, where there is no doubt of it."};

namespace {

/// Whether the check of the manifests can do without the value.
bool IsBeside(const TableMetadata& table, const MetadataEdit& edit) {
  if (edit.value) return true;
  const std::string_view section = edit.section();
  if (section != "snapshots") {
    return !section.starts_with("schema") && !section.starts_with("partition-spec") &&
           section != "format-version" && section != "current-schema-id";
  }
  std::string_view rest = std::string_view(edit.pointer).substr(section.size() + 1);
  TakeUntil(rest, '/');
  const int64_t index = ParseInt(TakeUntil(rest, '/')).value_or(-1);
  if (rest.empty() || index >= std::ssize(table.snapshots)) return false;
  return std::ranges::none_of(table.refs, [&](const auto& ref) {
    return ref.second.snapshot_id == table.snapshots[index].id;
  });
}

void JudgeCompression(const TableSubject& subject, MetadataFaults& faults) {
  const std::string_view path = subject.metadata_location;
  const bool says_gzip = path.ends_with(".gz.metadata.json") || path.ends_with(".json.gz");
  if (subject.table.stated.is_gzip.value_or(says_gzip) == says_gzip) return;
  faults.Mend({kMetadataMalformed, says_gzip ? "its name says that it is gzipped, and it is not"
                                             : "it is gzipped, and its name does not say so"},
              Harm::kUnloadable, {}, "it is written again");
}

void JudgeUuid(std::string_view uuid, MetadataFaults& faults) {
  const std::string digits = ReplaceAll(ToLower(uuid), "-", "");
  if (uuid.empty() ||
      (digits.size() == 32 && digits.find_first_not_of("0123456789abcdef") == digits.npos))
    return;
  faults.Leave({kMetadataMalformed, "table-uuid is no UUID, so PyIceberg cannot load the table"},
               Harm::kWrong);
}

}  // namespace

bool JudgeMetadataForm(const TableSubject& subject, MetadataFaults& faults) {
  JudgeCompression(subject, faults);
  JudgeUuid(subject.table.uuid, faults);
  bool is_whole = true;
  for (const iceberg::Blemish& blemish : subject.table.blemishes) {
    const MetadataEdit& edit = blemish.edit;
    findings::Claim claim{kMetadataMalformed,
                          fmt::format("{} {}", blemish.pointer.substr(1), blemish.problem)};
    is_whole &= blemish.is_mendable;
    if (!blemish.is_mendable) {
      faults.Leave(std::move(claim),
                   IsBeside(subject.table, edit) ? Harm::kUnloadable : Harm::kObscuring);
    } else if (!edit.value) {
      faults.Mend(std::move(claim), Harm::kUnloadable, {edit},
                  fmt::format("{} is removed", edit.pointer.substr(1)));
    } else {
      faults.Mend(std::move(claim), Harm::kUnloadable, {edit},
                  edit.section() == "properties"
                      ? "it becomes a string"
                      : fmt::format("{} becomes {:.100}", edit.pointer.substr(1), *edit.value));
    }
  }
  return is_whole;
}

}  // namespace caulk::rules
