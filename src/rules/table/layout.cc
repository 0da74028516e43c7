// Partition specs and sort orders, beside the current schema.

#include <map>
#include <set>

#include "base/text.h"
#include "iceberg/transform.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kLayoutInvalid = {
    .kind = FindingKind::kLayoutInvalid,
    .code = "TAB008",
    .name = "layout-invalid",
    .severity = Severity::kError,
    .summary = "a partition spec or sort order does not fit the schema, or is named and not there",
    .impact = "Engines cannot load the table, or cannot plan a query.",
    .cause =
        "A writer dropped a column that the table is partitioned or sorted by, or numbered "
        "partition fields anew.",
    .remedy =
        "A default sort order that cannot hold gives way to none. A partition spec is left to "
        "you."};

namespace {

using iceberg::Field;
using iceberg::PartitionField;
using iceberg::PartitionSpec;
using iceberg::Transform;

/// Such as `bucket[0]`. A transform that is only unknown is legal.
bool HasBadWidth(std::string_view transform) {
  const std::string lower = ToLower(transform);
  std::string_view rest = lower;
  const std::string_view name = TakeUntil(rest, '[');
  return (name == "bucket" || name == "truncate") && rest.size() > 1 && rest.ends_with(']') &&
         rest.find_first_not_of("0123456789") == rest.size() - 1 &&
         Transform(transform, {}).kind() == Transform::Kind::kUnknown;
}

/// Empty if a transform can be bound to its source, or need not be.
std::string Unbindable(std::string_view name, int32_t source_id, const Field* source,
                       bool is_default) {
  const Transform transform(name, source ? source->type : iceberg::Type());
  if (HasBadWidth(name)) return fmt::format("has the transform {}", name);
  if (transform.kind() == Transform::Kind::kVoid ||
      (source_id == 0 && transform.kind() == Transform::Kind::kUnknown))
    return {};
  if (source == nullptr)
    return is_default ? fmt::format("is on column {}, which the schema lacks", source_id) : "";
  const bool is_only_nested = source->type.is_nested() && !is_default &&
                              (transform.kind() == Transform::Kind::kIdentity ||
                               transform.kind() == Transform::Kind::kUnknown);
  if (transform.SuitsSource() || is_only_nested) return {};
  return fmt::format("applies {} to {}, of type {}", name, source->name, ToString(source->type));
}

std::string FieldProblem(const iceberg::Schema& schema, const PartitionField& field,
                         bool is_default) {
  const Field* source = schema.Find(field.source_id);
  const auto namesake = std::ranges::find(schema.fields, field.name, &Field::name);
  if (field.name.empty()) return "has no name";
  if ((field.field_id >= 0 && field.field_id <= 4) ||
      (field.field_id >= 100 && field.field_id <= 145))
    return "has a field-id that manifests use for themselves";
  if (source != nullptr && namesake != schema.fields.end() && &*namesake != source)
    return "has the name of another column than its source";
  if (source != nullptr && source->repeated && is_default && field.transform != "void")
    return "is on a column inside a list or map";
  return Unbindable(field.transform, field.source_id, source, is_default);
}

void JudgeSpecFields(const TableMetadata& table, const PartitionSpec& spec,
                     MetadataFaults& faults) {
  const bool is_default = !table.stated.has_spec_list || spec.id == table.stated.default_spec_id;
  if (spec.lacks_some_ids) {
    faults.Leave({kLayoutInvalid, fmt::format("some fields of spec {} have no field-id", spec.id)},
                 Harm::kObscuring);
  }
  std::set<std::string_view> names;
  std::set<int32_t> ids;
  for (const PartitionField& field : spec.fields) {
    std::string problem = FieldProblem(table.current_schema(), field, is_default);
    if (!names.insert(field.name).second) problem = "has the name of another";
    if (!ids.insert(field.field_id).second) problem = "has the field-id of another";
    if (problem.empty()) continue;
    faults.Leave(
        {kLayoutInvalid, fmt::format("the field {} of spec {} {}", field.name, spec.id, problem)},
        Harm::kObscuring);
  }
}

/// A field that was dropped from a v1 spec keeps its id, with the transform void.
void JudgeSharedIds(const TableMetadata& table, MetadataFaults& faults) {
  std::map<int32_t, std::pair<int32_t, const PartitionField*>> first_use;
  for (const PartitionSpec& spec : table.specs) {
    for (const PartitionField& field : spec.fields) {
      auto& [spec_id, first] = first_use.try_emplace(field.field_id, spec.id, &field).first->second;
      const bool has_void = field.transform == "void" || first->transform == "void";
      if (spec_id == spec.id ||
          (first->source_id == field.source_id &&
           (has_void || EqualsIgnoreCase(first->transform, field.transform)))) {
        continue;
      }
      // Early v1 writers numbered each spec's fields afresh.
      faults.Leave(
          {kIdRepeated, fmt::format("the partition field id {} is {} in spec {}, and {} in spec {}",
                                    field.field_id, first->name, spec_id, field.name, spec.id)},
          table.format_version == 1 ? Harm::kUnwelcome : Harm::kWrong);
    }
  }
}

void JudgeDefaultSpec(const TableMetadata& table, MetadataFaults& faults) {
  const std::optional<int64_t> stated = table.stated.default_spec_id;
  if (!table.stated.has_spec_list || (stated && table.FindSpec(static_cast<int32_t>(*stated))))
    return;
  findings::Claim claim{kLayoutInvalid,
                        stated ? fmt::format("default-spec-id {} names no spec", *stated)
                               : "default-spec-id is absent"};
  if (stated || table.specs.size() > 1) return faults.Leave(std::move(claim), Harm::kUnloadable);
  faults.Mend(std::move(claim), Harm::kUnloadable,
              {SetNumber("/default-spec-id", table.specs[0].id)}, "it names the only spec");
}

/// Empty if there is none.
std::string DefaultOrderProblem(const TableMetadata& table) {
  const std::optional<int64_t> stated = table.stated.default_sort_order_id;
  if (!stated) return "default-sort-order-id is absent";
  const iceberg::SortOrder* order = table.default_sort_order();
  if (order == nullptr) return fmt::format("default-sort-order-id {} names no order", *stated);
  for (const iceberg::SortField& field : order->fields) {
    const Field* source = table.current_schema().Find(field.source_id);
    const std::string problem =
        Unbindable(source == nullptr && field.transform == "void" ? "identity" : field.transform,
                   field.source_id, source, true);
    if (!problem.empty()) return "the default sort order " + problem;
  }
  return {};
}

void JudgeSortOrders(const TableMetadata& table, MetadataFaults& faults) {
  if (!table.stated.has_order_list) return;
  for (const iceberg::SortOrder& order : table.sort_orders) {
    if ((order.id == 0) == order.fields.empty() &&
        std::ranges::none_of(order.fields, HasBadWidth, &iceberg::SortField::transform)) {
      continue;
    }
    return faults.Leave(
        {kLayoutInvalid, fmt::format("sort order {} {}", order.id,
                                     order.id == 0          ? "has fields, and 0 means unsorted"
                                     : order.fields.empty() ? "has no fields, which only 0 may"
                                                            : "has a transform of no valid width")},
        Harm::kUnloadable);
  }
  const std::string problem = DefaultOrderProblem(table);
  if (problem.empty()) return;
  std::vector<MetadataEdit> edits = {SetNumber("/default-sort-order-id", 0)};
  if (std::ranges::count(table.sort_orders, 0, &iceberg::SortOrder::id) == 0)
    edits.push_back({"/sort-orders/-", R"({"order-id":0,"fields":[]})"});
  faults.Mend({kLayoutInvalid, problem}, Harm::kUnloadable, std::move(edits),
              "new files are written unsorted, until you set an order again");
}

}  // namespace

void JudgeLayout(const TableMetadata& table, MetadataFaults& faults) {
  for (const PartitionSpec& spec : table.specs) JudgeSpecFields(table, spec, faults);
  JudgeSharedIds(table, faults);
  JudgeDefaultSpec(table, faults);
  JudgeSortOrders(table, faults);
}

}  // namespace caulk::rules
