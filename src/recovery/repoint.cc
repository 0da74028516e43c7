#include "recovery/repoint.h"

#include "base/error.h"
#include "evidence/lost_metadata.h"

namespace caulk::recovery {

Result<std::string> Repoint(catalog::TableHandle& handle, std::string_view lost,
                            std::string_view earlier) {
  const Result<catalog::LoadedTable> now = handle.Load();
  if (now.ok())
    return Fail(ErrorKind::kConflict, "{} loads again, so it is left as it is", handle.name());
  if (!IsLoss(now.status())) return now.error();
  CAULK_ASSIGN(const catalog::Pointer pointer, handle.ReadPointer());
  CAULK_ASSIGN(const bool is_own, evidence::IsEarlierMetadata(*handle.storage(), pointer, earlier));
  if (!is_own) {
    return Fail(ErrorKind::kStalePlan,
                "nothing proves that {} belongs to {}, and not to another table in its folder",
                earlier, handle.name());
  }
  return handle.Repoint(lost, earlier);
}

}  // namespace caulk::recovery
