// An executor's way in. It is here since it must know every stage, the rewrite included.

#include "commands/audit/spread.h"
#include "commit/rewrite.h"
#include "scan/settle.h"

namespace caulk {

Result<std::vector<std::string>> RunTasks(std::string_view job, std::span<const std::string> tasks,
                                          const TaskBlocks& blocks) {
  if (commands::IsAuditJob(job)) return commands::RunAuditTasks(job, tasks);
  CAULK_ASSIGN(const scan::Delivery delivery, scan::Unship(job, blocks));
  switch (delivery.stage) {
    case scan::StageId::kInspect:
      return scan::RunShipped<scan::Inspector>(delivery, tasks);
    case scan::StageId::kSort:
      return scan::RunShipped<scan::Sorter>(delivery, tasks);
    case scan::StageId::kAddLoads:
      return scan::RunShipped<scan::LoadAdder>(delivery, tasks);
    case scan::StageId::kJoin:
      return scan::RunShipped<scan::Joiner>(delivery, tasks);
    case scan::StageId::kSettle:
      return scan::RunShipped<scan::Settler>(delivery, tasks);
    case scan::StageId::kRewrite:
      return scan::RunShipped<commit::Rewriter>(delivery, tasks);
  }
  return Corrupt("the job names no stage");
}

}  // namespace caulk
