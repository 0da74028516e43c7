#include "catalog/rest_request.h"

#include "catalog/json_access.h"

namespace caulk::catalog {
namespace {

using iceberg::TableMetadata;
using nlohmann::json;

class Request {
 public:
  explicit Request(const TableMetadata& base) : base_(base) {
    if (!base.uuid.empty())
      requirements_.push_back({{"type", "assert-table-uuid"}, {"uuid", base.uuid}});
  }

  void AddEdits(const TableMetadata& edited) {
    for (const auto& [name, ref] : base_.stated.refs) {
      if (edited.stated.refs.contains(name)) continue;
      AssertRef(name);
      updates_.push_back({{"action", "remove-snapshot-ref"}, {"ref-name", name}});
    }
    for (const auto& [name, ref] : edited.stated.refs) {
      const auto old = base_.stated.refs.find(name);
      if (old == base_.stated.refs.end() || ToJson(old->second) != ToJson(ref)) SetRef(name, ref);
    }
    AddProperties(edited.properties);
    for (const char* list : {"statistics", "partition-statistics"})
      AddStatistics(list, Member(*base_.document, list), Member(*edited.document, list));
  }

  void AddSnapshot(const TableMetadata& onto, const TableUpdate& update) {
    updates_.push_back({{"action", "add-snapshot"},
                        {"snapshot", iceberg::ToJson(*update.snapshot, onto.format_version)}});
    // The action replaces the whole ref, so its retention is sent again.
    const auto branch = onto.refs.find(update.branch);
    iceberg::SnapshotRef moved =
        branch == onto.refs.end() ? iceberg::SnapshotRef() : branch->second;
    moved.snapshot_id = update.snapshot->id;
    SetRef(update.branch, moved);
    if (update.tag) SetRef(update.tag->name, update.tag->ref);
  }

  std::string Dump() const {
    return DumpJson({{"requirements", requirements_}, {"updates", updates_}});
  }

 private:
  void AssertRef(const std::string& name) {
    const auto& refs = base_.refs.contains(name) ? base_.refs : base_.stated.refs;
    const auto old = refs.find(name);
    requirements_.push_back(
        {{"type", "assert-ref-snapshot-id"},
         {"ref", name},
         {"snapshot-id", old == refs.end() ? json() : json(old->second.snapshot_id)}});
  }

  void SetRef(const std::string& name, const iceberg::SnapshotRef& ref) {
    AssertRef(name);
    json& action = updates_.emplace_back(iceberg::ToJson(ref));
    action["action"] = "set-snapshot-ref";
    action["ref-name"] = name;
  }

  void AddProperties(const Properties& wanted) {
    const json& stored = Member(*base_.document, "properties");
    json removals = json::array();
    json changes = json::object();
    for (const auto& [key, value] : stored.items()) {
      if (!wanted.contains(key)) removals.push_back(key);
    }
    for (const auto& [key, value] : wanted) {
      if (Member(stored, key.c_str()) != value) changes[key] = value;
    }
    if (!removals.empty())
      updates_.push_back({{"action", "remove-properties"}, {"removals", removals}});
    if (!changes.empty()) updates_.push_back({{"action", "set-properties"}, {"updates", changes}});
  }

  void AddStatistics(const std::string& list, const json& stored, const json& wanted) {
    const auto lacks = [](const json& files, const json& file) {
      return std::find(files.begin(), files.end(), file) == files.end();
    };
    for (const json& file : stored) {
      if (!lacks(wanted, file)) continue;
      updates_.push_back(
          {{"action", "remove-" + list}, {"snapshot-id", Member(file, "snapshot-id")}});
    }
    for (const json& file : wanted) {
      if (!lacks(stored, file)) continue;
      updates_.push_back({{"action", "set-" + list}, {list, file}});
      if (list == "statistics") updates_.back()["snapshot-id"] = Member(file, "snapshot-id");
    }
  }

  const TableMetadata& base_;
  json requirements_ = json::array();
  json updates_ = json::array();
};

}  // namespace

bool RestCanEdit(std::string_view section) {
  return section == "refs" || section == "properties" || section.ends_with("statistics");
}

Result<std::string> CommitRequest(const TableMetadata& base, const TableUpdate& update) {
  Request request(base);
  if (update.edited) {
    for (const json& change : json::diff(*base.document, *update.edited->document)) {
      const iceberg::MetadataEdit edit{TextMember(change, "path")};
      if (RestCanEdit(edit.section())) continue;
      return Fail(ErrorKind::kUnsupported,
                  "a REST catalog cannot change {}. Pass --detached, and register the new file",
                  edit.section());
    }
    request.AddEdits(*update.edited);
  }
  if (update.snapshot) request.AddSnapshot(update.Onto(base), update);
  return request.Dump();
}

}  // namespace caulk::catalog
