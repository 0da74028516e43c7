#include "rules/describe.h"

#include "formats/puffin/deletion_vector.h"
#include "iceberg/value.h"

namespace caulk::rules::test {
namespace {

using findings::EntryField;
using std::to_string;

// In the order of EntryField, of Effect's bits and of Remedy::Action.
constexpr const char* kFields[] = {"size",   "rows",   "bytes",   "values",    "nulls",   "nans",
                                   "lower",  "upper",  "offsets", "partition", "target",  "offset",
                                   "length", "row-id", "vector",  "",          "misfiled"};
constexpr const char* kEffects[] = {"recount", "drop-twin", "drop",     "add",     "move",
                                    "attach",  "detach",    "renumber", "rescope", "relocate",
                                    "prune",   "overwrite", "refile",   "adopt"};
constexpr const char* kActions[] = {"",          "commit",  "relist",     "rewrite",   "renumber",
                                    "drop",      "rebuild", "use-list",   "roll-back", "repoint",
                                    "write-off", "",        "write-hint", "restore"};

void Append(std::string& text, const char* glue, const std::string& part) {
  text += text.empty() ? part : glue + part;
}

std::string Wrap(const char* open, const std::string& text, const char* close) {
  return text.empty() ? "" : open + text + close;
}

std::string Show(const Finding& finding) {
  const bool states_rows = finding.fix == FixSafety::kUnsafe || finding.rows_at_stake != 0;
  return std::string(ToString(finding.severity)) + " " +
         std::string(caulk::Describe(finding.kind).name) + Wrap("(", finding.column, ")") + ": " +
         std::string(ToString(finding.fix)) +
         (states_rows ? Wrap("(", to_string(finding.rows_at_stake), ")") : "");
}

std::string ShowValue(const iceberg::TableModel& table, const findings::Edit& edit) {
  if (edit.field == EntryField::kLowerBound || edit.field == EntryField::kUpperBound) {
    const iceberg::Type& type = table.columns()[table.ColumnIndex(edit.field_id)].type;
    return iceberg::FormatValue(type, iceberg::DecodeValue(type, *edit.after));
  }
  if (edit.field == EntryField::kPartition) {
    iceberg::ContentFile file;
    SetField(file, edit);
    return table.FindSpec(file.spec_id)->Format(file.partition);
  }
  if (edit.field != EntryField::kVector) return *edit.after;
  formats::DeletionVector vector;
  if (formats::DeletionVector::Decode(*edit.after, vector) != formats::VectorState::kSound)
    return "damaged";
  std::string positions;
  for (int64_t position = 0; position <= vector.max_position(); ++position) {
    if (vector.Contains(position)) Append(positions, " ", to_string(position));
  }
  return positions;
}

std::string Show(const iceberg::TableModel& table, const findings::Edit& edit) {
  if (edit.field == EntryField::kEntry) return "drop";
  std::string name = kFields[static_cast<int>(edit.field)];
  if (edit.field_id != 0)
    name += Wrap("(", table.columns()[table.ColumnIndex(edit.field_id)].name, ")");
  if (!edit.after) return "-" + name;
  return edit.field == EntryField::kPartition ? "to " + ShowValue(table, edit)
                                              : name + "=" + ShowValue(table, edit);
}

std::string Show(const iceberg::TableModel& table, const findings::Fault& fault) {
  std::string edits;
  for (const findings::Edit& edit : fault.edits) Append(edits, ", ", Show(table, edit));
  std::string effects;
  for (size_t bit = 0; bit < std::size(kEffects); ++bit) {
    if (Has(fault.effect.value(), static_cast<iceberg::Effect>(1 << bit)))
      Append(effects, " ", kEffects[bit]);
  }
  return Show(fault.finding) + Wrap(" {", edits, "}") + Wrap(" [", effects, "]") +
         (fault.joint_key != 0 ? " jointly" : "");
}

std::string Show(const findings::Remedy& remedy) {
  std::string text = kActions[remedy.action] + Wrap(" ", remedy.source, "");
  const auto add = [&](const char* name, int64_t number) {
    if (number != 0) Append(text, " ", name + to_string(number));
  };
  for (const iceberg::MetadataEdit& edit : remedy.edits)
    Append(text, " ", edit.value ? edit.pointer + "=" + *edit.value : "-" + edit.pointer);
  add("sources=", std::ssize(remedy.salvage));
  add("first=", remedy.first_row_id);
  add("end=", remedy.end_row_id);
  add("files=", remedy.lost_data_files);
  add("deletes=", remedy.lost_delete_files);
  add("rows=", remedy.lost_rows);
  return text;
}

}  // namespace

std::string Describe(const iceberg::TableModel& table, std::span<const findings::Faults> entries) {
  std::string text;
  for (size_t i = 0; i < entries.size(); ++i) {
    const std::string number = entries.size() > 1 ? Wrap("#", to_string(i), " ") : "";
    for (const findings::Fault& fault : entries[i].all())
      Append(text, "; ", number + Show(table, fault));
  }
  return text.empty() ? "sound" : text;
}

std::string Describe(const findings::TableFaults& faults, bool numbered) {
  std::string text;
  for (const findings::TableFault& fault : faults) {
    const bool has_number = numbered && fault.manifest >= 0;
    Append(text, "; ",
           (has_number ? Wrap("#", to_string(fault.manifest), " ") : "") + Show(fault.finding) +
               Wrap(" {", Show(fault.remedy), "}") +
               (fault.obscures_files   ? " obscures"
                : fault.blocks_commits ? " blocks"
                                       : ""));
  }
  return text.empty() ? "sound" : text;
}

}  // namespace caulk::rules::test
