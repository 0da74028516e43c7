// Each schema by itself, and beside the earlier ones.

#include <unordered_map>
#include <unordered_set>

#include "base/text.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kSchemaInvalid = {
    .kind = FindingKind::kSchemaInvalid,
    .code = "TAB007",
    .name = "schema-invalid",
    .severity = Severity::kError,
    .summary = "a schema is not one that engines accept, or is named and not there",
    .impact = "Engines cannot load the table, or cannot travel to a snapshot.",
    .cause = "A writer's bug, or an edit by hand.",
    .remedy =
        "Name the table's only schema, or remove a snapshot's reference to a lost one. The rest is "
        "left to you."};

const FindingInfo kFieldIdReused = {
    .kind = FindingKind::kFieldIdReused,
    .code = "TAB003",
    .name = "field-id-reused",
    .severity = Severity::kWarning,
    .summary = "a dropped column's id was given to another column",
    .impact = "Files from before the drop show the old column's values in the new one.",
    .cause = "last-column-id was too low when the column was added.",
    .remedy = "Drop the new column and add it again, having copied the values that are its own."};

namespace {

using iceberg::Field;
using iceberg::Schema;

void JudgeFields(const Schema& schema, MetadataFaults& faults) {
  std::unordered_map<int32_t, const Field*> by_id;
  std::unordered_set<std::string_view> names;
  for (const Field& field : schema.fields) {
    if (const auto [first, is_new] = by_id.emplace(field.id, &field); !is_new) {
      faults.Leave({kIdRepeated, fmt::format("in schema {}, both {} and {} have the field id {}",
                                             schema.id, first->second->name, field.name, field.id)},
                   Harm::kObscuring);
    } else if (!names.insert(field.name).second) {
      faults.Leave(
          {kSchemaInvalid, fmt::format("schema {} has two fields named {}", schema.id, field.name)},
          Harm::kUnloadable);
    }
  }
}

const char* UnfitToIdentify(const Schema& schema, const Field* field) {
  if (field == nullptr) return "is no field of it";
  if (field->type.is_nested() || field->type.is_floating() || field->repeated)
    return "is nested, repeated or a floating-point number";
  for (int depth = field->depth; field != nullptr && depth >= 0; --depth) {
    if (!field->required) return "is optional, or lies in an optional struct";
    field = field->parent_id ? schema.Find(*field->parent_id) : nullptr;
  }
  return nullptr;
}

void JudgeIdentifiers(const Schema& schema, MetadataFaults& faults) {
  for (const int32_t id : schema.identifier_ids) {
    if (const char* problem = UnfitToIdentify(schema, schema.Find(id))) {
      faults.Leave({kSchemaInvalid,
                    fmt::format("the identifier field {} of schema {} {}", id, schema.id, problem)},
                   Harm::kUnloadable);
    }
  }
}

void JudgeCurrent(const TableMetadata& table, MetadataFaults& faults) {
  const std::optional<int64_t> stated = table.stated.current_schema_id;
  if (!table.stated.has_schema_list || stated == table.current_schema_id) return;
  findings::Claim claim{kSchemaInvalid,
                        stated ? fmt::format("current-schema-id {} names no schema", *stated)
                               : "current-schema-id is absent"};
  if (stated || table.schemas.size() > 1) return faults.Leave(std::move(claim), Harm::kObscuring);
  faults.Mend(std::move(claim), Harm::kUnloadable,
              {SetNumber("/current-schema-id", table.current_schema_id)},
              "it names the only schema");
}

void JudgeSnapshotsSchemas(const TableMetadata& table, MetadataFaults& faults) {
  std::unordered_set<int32_t> ids;
  for (const Schema& schema : table.schemas) ids.insert(schema.id);
  for (size_t i = 0; i < table.snapshots.size(); ++i) {
    const iceberg::Snapshot& snapshot = table.snapshots[i];
    if (!snapshot.schema_id || ids.contains(*snapshot.schema_id)) continue;
    faults.Mend({kSchemaInvalid, fmt::format("snapshot {} names schema {}, which is not listed",
                                             snapshot.id, *snapshot.schema_id)},
                Harm::kWrong, {{fmt::format("/snapshots/{}/schema-id", i)}},
                "it names none, and is read with the current one");
  }
}

/// Going back to an older schema brings ids back too, but under their own names.
void JudgeReuse(const TableMetadata& table, MetadataFaults& faults) {
  std::unordered_map<int32_t, std::pair<size_t, const Field*>> last_seen;
  for (size_t i = 0; i < table.schemas.size(); ++i) {
    for (const Field& field : table.schemas[i].fields) {
      const auto [seen_in, old] = std::exchange(last_seen[field.id], {i, &field});
      if (old == nullptr || seen_in + 1 >= i || table.current_schema().Find(field.id) == nullptr)
        continue;
      if (old->name == field.name && old->type.id == field.type.id) continue;
      faults.Leave({.kind = kFieldIdReused,
                    .message = fmt::format("its id {} was that of {} ({}), which was dropped",
                                           field.id, old->name, ToString(old->type)),
                    .column = field},
                   Harm::kUnwelcome);
    }
  }
}

}  // namespace

void JudgeSchemas(const TableMetadata& table, MetadataFaults& faults) {
  for (const Schema& schema : table.schemas) {
    JudgeFields(schema, faults);
    JudgeIdentifiers(schema, faults);
  }
  JudgeCurrent(table, faults);
  JudgeSnapshotsSchemas(table, faults);
  JudgeReuse(table, faults);
}

}  // namespace caulk::rules
