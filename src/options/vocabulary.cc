#include "options/vocabulary.h"

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"

namespace caulk::options {

Result<const FindingInfo*> FindKind(std::string_view name_or_code, const Vocabulary& vocabulary) {
  if (const FindingInfo* info = vocabulary.find_kind(name_or_code)) return info;
  std::string alike;
  std::vector<std::string> names;
  for (const FindingInfo& info : vocabulary.all_kinds()) {
    names.emplace_back(info.name);
    names.emplace_back(info.code);
    if (name_or_code.size() > 2 &&
        info.name.find(ToLower(name_or_code)) != std::string_view::npos) {
      alike += fmt::format("{}{}", alike.empty() ? "" : ", ", info.name);
    }
  }
  if (const std::string near = DidYouMean(name_or_code, names); alike.empty() && !near.empty())
    return Fail(ErrorKind::kUsage, "no finding is called '{}'{}", name_or_code, near);
  return Fail(ErrorKind::kUsage, "no finding is called '{}'; {}", name_or_code,
              alike.empty() ? "'caulk explain' lists them all" : "similar names: " + alike);
}

}  // namespace caulk::options
