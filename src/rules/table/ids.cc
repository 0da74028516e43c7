// Snapshots, schemas, specs and sort orders that share an id, and parents that form a loop.

#include <unordered_map>

#include "base/text.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kIdRepeated = {
    .kind = FindingKind::kIdRepeated,
    .code = "TAB002",
    .name = "id-repeated",
    .severity = Severity::kError,
    .summary = "two snapshots, schemas, fields, specs or sort orders have one id",
    .impact = "Engines cannot load the table, or take one for the other.",
    .cause = "A commit was applied twice, or a counter was too low when an id was given out.",
    .remedy = "Of two that are alike in everything, drop the second. Any others are left to you."};

namespace {

template <typename Item>
void JudgeList(const TableMetadata& table, const char* list, const std::vector<Item>& items,
               Harm harm, MetadataFaults& faults) {
  std::unordered_map<int64_t, size_t> first;
  for (size_t i = 0; i < items.size(); ++i) first.emplace(items[i].id, i);
  for (size_t i = items.size(); i-- > 0;) {
    if (first[items[i].id] == i) continue;
    findings::Claim claim{kIdRepeated, fmt::format("{} has the id {} twice", list, items[i].id)};
    if (!table.AreAlike(list, first[items[i].id], i)) {
      faults.Leave(std::move(claim), harm);
    } else {
      faults.Mend(std::move(claim), Harm::kUnloadable, {{fmt::format("/{}/{}", list, i)}},
                  "the two are alike, and the second is dropped");
    }
  }
}

void JudgeParents(const TableMetadata& table, MetadataFaults& faults) {
  struct Node {
    std::optional<int64_t> parent_id;
    const iceberg::Snapshot* reached_from = nullptr;
  };
  std::unordered_map<int64_t, Node> nodes;
  for (const iceberg::Snapshot& snapshot : table.snapshots)
    nodes[snapshot.id] = {snapshot.parent_id};
  for (const iceberg::Snapshot& start : table.snapshots) {
    auto node = nodes.find(start.id);
    while (node != nodes.end() && node->second.reached_from == nullptr) {
      node->second.reached_from = &start;
      node = node->second.parent_id ? nodes.find(*node->second.parent_id) : nodes.end();
    }
    if (node == nodes.end() || node->second.reached_from != &start) continue;
    faults.Leave({kIdRepeated, fmt::format("snapshot {} is its own ancestor", node->first)},
                 Harm::kUnloadable);
  }
}

}  // namespace

void JudgeIds(const TableMetadata& table, MetadataFaults& faults) {
  JudgeList(table, "snapshots", table.snapshots, Harm::kUnloadable, faults);
  JudgeList(table, "schemas", table.schemas, Harm::kObscuring, faults);
  JudgeList(table, "partition-specs", table.specs, Harm::kObscuring, faults);
  JudgeList(table, "sort-orders", table.sort_orders, Harm::kUnloadable, faults);
  JudgeParents(table, faults);
}

}  // namespace caulk::rules
