#include "audit/acceptances.h"
#include "base/suggest.h"
#include "base/text.h"
#include "commands/audit/spread.h"
#include "storage/path.h"

namespace caulk {
namespace {

bool Names(std::string_view wanted, const Finding& finding) {
  const findings::Scope scope{.files = {storage::CanonicalPath(wanted)}};
  return scope.Names(finding.file.empty() ? finding.manifest : finding.file, {});
}

std::string Hint(const audit::State& state, const std::string& table) {
  std::vector<std::string> audited;
  if (const auto history = state.Read<audit::History>(audit::History::kName);
      history.ok() && *history) {
    for (const auto& [key, standing] : (*history)->tables) audited.push_back(key.first);
  }
  if (std::ranges::count(audited, table) > 0) return {};
  const std::string nearest = DidYouMean(table, audited);
  return nearest.empty() ? ". Run an audit first" : nearest;
}

Status Validate(const AcceptOptions& options) {
  if (options.kinds.empty())
    return Fail(ErrorKind::kUsage, "name the finding to accept, such as file-missing or DAT001");
  if (Trim(options.reason).empty())
    return Fail(ErrorKind::kUsage, "--reason is required: say why, for whoever reads it later");
  return {};
}

}  // namespace

Result<Acceptance> Accept(std::string_view table, const AcceptOptions& options) {
  CAULK_TRY(Validate(options));
  CAULK_ASSIGN(const audit::State state, commands::OpenState(options.state, options));
  const std::string name = catalog::TargetName(table);
  CAULK_ASSIGN(const std::optional<audit::Ledger> ledger,
               audit::ReadLedger(state, audit::LedgerName(name, options.branch)));
  if (!ledger) {
    return Fail(ErrorKind::kUsage, "the state {} holds no findings of {}{}", state.ShownPath(""),
                name, Hint(state, name));
  }
  audit::Decision decision{.table = name,
                           .uuid = ledger->uuid,
                           .branch = options.branch,
                           .reason = options.reason,
                           .until_ms = options.until_ms};
  std::set<std::string> unmatched(options.files.begin(), options.files.end());
  std::set<std::string_view> held;
  CAULK_TRY(ledger->entries.ForEach([&](const audit::Entry& entry) {
    held.insert(Describe(entry.finding.kind).name);
    if (std::ranges::count(options.kinds, entry.finding.kind) == 0) return;
    bool is_named = options.files.empty();
    for (const std::string& file : options.files) {
      if (!Names(file, entry.finding)) continue;
      is_named = true;
      unmatched.erase(file);
    }
    if (is_named) decision.keys.push_back(entry.key);
  }));
  for (const FindingKind kind : options.kinds) {
    const std::string_view wanted = decision.kinds.emplace_back(Describe(kind).name);
    if (held.contains(wanted)) continue;
    std::string others;
    for (const std::string_view other : held)
      others += fmt::format("{}{}", others.empty() ? "" : ", ", other);
    return Fail(ErrorKind::kUsage, "the last audit of {} found no {}; it found {}", name, wanted,
                others);
  }
  if (!unmatched.empty()) {
    return Fail(ErrorKind::kUsage, "--file: no {} finding of {} is about {}", decision.kinds[0],
                name, *unmatched.begin());
  }
  CAULK_ASSIGN(const std::string file, audit::Record(state, decision));
  return Acceptance{name, std::ssize(decision.keys), state.ShownPath(file)};
}

}  // namespace caulk
