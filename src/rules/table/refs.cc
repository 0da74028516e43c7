// Branches and tags, beside the snapshots and current-snapshot-id.

#include "base/text.h"
#include "rules/table/table.h"

namespace caulk::rules {

const FindingInfo kRefWrong = {
    .kind = FindingKind::kRefWrong,
    .code = "TAB005",
    .name = "ref-wrong",
    .severity = Severity::kError,
    .summary = "a branch or tag names no snapshot, or main is not the current snapshot",
    .impact = "Java cannot load the table. Other engines can show older rows, or none.",
    .cause = "A writer that does not know refs expired or committed a snapshot.",
    .remedy =
        "Drop a ref whose snapshot is gone. Align main and current-snapshot-id with the snapshot "
        "log; where that leaves commits behind or the log does not tell, it needs --unsafe-fixes."};

namespace {

using iceberg::Snapshot;
using iceberg::SnapshotRef;

std::string PointerOf(std::string_view name) { return "/refs" + iceberg::PointerStep(name); }

void JudgeRetention(const std::string& name, const SnapshotRef& ref, bool is_branch,
                    MetadataFaults& faults) {
  const std::tuple<const char*, std::optional<int64_t>, bool> settings[] = {
      {"min-snapshots-to-keep", ref.min_snapshots_to_keep, is_branch},
      {"max-snapshot-age-ms", ref.max_snapshot_age_ms, is_branch},
      {"max-ref-age-ms", ref.max_ref_age_ms, true}};
  for (const auto& [key, value, is_allowed] : settings) {
    if (!value || (is_allowed && *value > 0)) continue;
    faults.Mend({kRefWrong, fmt::format("{} has {} {}, which {}", name, key, *value,
                                        is_allowed ? "is not positive" : "a tag cannot have")},
                Harm::kUnloadable, {{PointerOf(name) + iceberg::PointerStep(key)}},
                "the setting is removed");
  }
}

std::string Show(const TableMetadata& table, std::optional<int64_t> id) {
  if (!id) return "absent";
  return fmt::format("{}{}", *id, table.FindSnapshot(*id) ? "" : " (not listed)");
}

/// Whether `head` is what the writer last meant, and has all of `other`.
bool Supersedes(const TableMetadata& table, const Snapshot& head, std::optional<int64_t> other) {
  if (!other) return true;
  const auto& log = table.snapshot_log;
  if (!log.empty() && log.back().snapshot_id == *other) return false;
  if (table.FindSnapshot(*other) == nullptr)
    return !log.empty() && log.back().snapshot_id == head.id;
  return std::ranges::count(table.Ancestry(&head), *other, &Snapshot::id) > 0;
}

void JudgeMain(const TableMetadata& table, MetadataFaults& faults) {
  const std::optional<int64_t> current = table.stated.current_snapshot_id;
  const auto ref = table.stated.refs.find("main");
  const std::optional<int64_t> main =
      ref == table.stated.refs.end() ? std::nullopt : std::optional(ref->second.snapshot_id);
  const Snapshot* head = table.Head("main");
  if (!current && !main) return;
  if (head != nullptr && current == head->id && main.value_or(head->id) == head->id) return;

  findings::Claim claim{kRefWrong, fmt::format("current-snapshot-id is {}, and main is {}",
                                               Show(table, current), Show(table, main))};
  if (head == nullptr) return faults.Leave(std::move(claim), Harm::kUnloadable);
  claim.actual = std::to_string(head->id);
  Remedy remedy{.action = Remedy::kEdit, .edits = {SetNumber("/current-snapshot-id", head->id)}};
  if (main) remedy.edits.push_back(SetNumber("/refs/main/snapshot-id", head->id));
  const std::optional<int64_t> other = current == head->id ? main : current;
  if (Supersedes(table, *head, other)) {
    return faults.Add(std::move(claim), Harm::kUnloadable,
                      TableFix::Safe(std::move(remedy), fmt::format("both become {}", head->id)));
  }
  const auto rows = [](const Snapshot* snapshot) {
    return Int128{snapshot ? ParseInt(snapshot->Summary("total-records")).value_or(0) : 0};
  };
  const Snapshot* rival = table.FindSnapshot(*other);
  const Int128 gap = rival ? rows(rival) - rows(head) : 0;
  faults.Add(std::move(claim), Harm::kUnloadable,
             TableFix::Unsafe(std::move(remedy), static_cast<int64_t>(gap < 0 ? -gap : gap),
                              fmt::format("both become {}, which leaves behind whatever only "
                                          "snapshot {} has",
                                          head->id, *other)));
}

}  // namespace

void JudgeRefs(const TableMetadata& table, MetadataFaults& faults) {
  JudgeMain(table, faults);
  for (const auto& [name, ref] : table.stated.refs) {
    const bool is_main = name == "main";
    if (!is_main && !table.refs.contains(name)) {
      faults.Mend({kRefWrong, fmt::format("the {} {} names snapshot {}, which is not listed",
                                          ref.is_branch ? "branch" : "tag", name, ref.snapshot_id)},
                  Harm::kUnloadable, {{PointerOf(name)}}, "it is dropped");
      continue;
    }
    if (is_main && !ref.is_branch) {
      faults.Mend({kRefWrong, "main is a tag, so it takes no commits"}, Harm::kUnloadable,
                  {{"/refs/main/type", R"("branch")"}}, "it becomes a branch");
    }
    JudgeRetention(name, ref, is_main || ref.is_branch, faults);
  }
}

}  // namespace caulk::rules
