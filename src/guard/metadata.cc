#include "guard/metadata.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace caulk::guard {
namespace {

using iceberg::TableMetadata;

auto Snapshots(const TableMetadata& table) {
  std::set<std::tuple<int64_t, std::optional<int64_t>, int64_t, int64_t, std::string,
                      std::vector<std::string>, std::optional<int64_t>>>
      all;
  for (const iceberg::Snapshot& s : table.snapshots) {
    all.emplace(s.id, s.parent_id, s.sequence_number, s.timestamp_ms, s.manifest_list, s.manifests,
                s.first_row_id);
  }
  return all;
}

/// The fields of schemas and specs, and which of them are in force.
std::set<std::string> Layout(const TableMetadata& table) {
  std::set<std::string> all = {fmt::format("current {}", table.current_schema_id)};
  for (const iceberg::Schema& schema : table.schemas) {
    for (const iceberg::Field& f : schema.fields) {
      all.insert(fmt::format("{} {} {} {} {} {} {}", schema.id, f.id, f.parent_id.value_or(-1),
                             ToString(f.type), f.required, f.has_default, f.name));
    }
  }
  for (const iceberg::PartitionSpec& spec : table.specs) {
    if (spec.id == table.stated.default_spec_id.value_or(table.specs[0].id))
      all.insert(fmt::format("default {}", spec.id));
    for (size_t i = 0; i < spec.fields.size(); ++i) {
      const iceberg::PartitionField& f = spec.fields[i];
      all.insert(fmt::format("spec {} {} {} {} {} {}", spec.id, i, f.field_id, f.source_id,
                             f.transform, f.name));
    }
  }
  return all;
}

std::map<std::string, int64_t> Heads(const TableMetadata& table) {
  std::map<std::string, int64_t> heads;
  for (const auto& [name, ref] : table.refs) heads[name] = ref.snapshot_id;
  return heads;
}

bool LowersACounter(const TableMetadata& before, const TableMetadata& after) {
  return after.stated.last_column_id < before.stated.last_column_id ||
         after.stated.last_partition_id < before.stated.last_partition_id ||
         after.stated.last_sequence_number < before.stated.last_sequence_number ||
         after.next_row_id < before.next_row_id;
}

bool LeavesCommits(const TableMetadata& before, const TableMetadata& after) {
  const std::vector<const iceberg::Snapshot*> line = after.Ancestry(after.Head("main"));
  const auto is_left = [&](std::optional<int64_t> id) {
    return id && after.FindSnapshot(*id) != nullptr &&
           std::ranges::count(line, *id, &iceberg::Snapshot::id) == 0;
  };
  const auto main = before.stated.refs.find("main");
  return is_left(before.stated.current_snapshot_id) ||
         (main != before.stated.refs.end() && is_left(main->second.snapshot_id));
}

const char* Objection(const TableMetadata& before, const TableMetadata& after,
                      const EditPermits& permits) {
  const auto properties = [&](Properties all) {
    all.erase(std::string(permits.own_property));
    return all;
  };
  if (std::tie(before.uuid, before.location, before.format_version) !=
      std::tie(after.uuid, after.location, after.format_version)) {
    return "the table's UUID, location or format version would change";
  }
  if (Snapshots(before) != Snapshots(after)) return "a snapshot would come, go or change";
  if (Layout(before) != Layout(after)) return "a schema or partition spec would change";
  if (Heads(before) != Heads(after)) return "a branch or tag would come, go or move";
  if (properties(before.properties) != properties(after.properties))
    return "a property would change";
  if (permits.restores) return nullptr;
  if (!after.blemishes.empty()) return "the new file would be malformed";
  if (LowersACounter(before, after)) return "a counter would fall";
  return !permits.leaves_commits && LeavesCommits(before, after) ? "main would leave commits behind"
                                                                 : nullptr;
}

}  // namespace

Status ClearEdits(const TableMetadata& before, const TableMetadata& after,
                  const EditPermits& permits) {
  const char* objection = Objection(before, after, permits);
  if (objection == nullptr) return {};
  return Fail(ErrorKind::kStalePlan, "the guard refuses this commit: {}", objection);
}

}  // namespace caulk::guard
