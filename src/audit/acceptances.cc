#include "audit/acceptances.h"

#include <charconv>

#include "base/system.h"
#include "formats/json.h"

namespace caulk::audit {
namespace {

using formats::Json;
using formats::Member;
using formats::TextOf;

constexpr std::string_view kFolder = "accepted";

std::string Identity(std::string_view table, std::string_view uuid, std::string_view branch) {
  return NameFor({uuid.empty() ? table : "", uuid, branch});
}

}  // namespace

Result<std::string> Record(const State& state, const Decision& decision) {
  const int64_t now_ms = NowMs();
  Json json = {{"version", State::kVersion},
               {"action", decision.ends ? "end" : "accept"},
               {"table", decision.table},
               {"table_uuid", decision.uuid},
               {"branch", decision.branch},
               {"timestamp_ms", now_ms},
               {"kinds", decision.kinds},
               {"reason", decision.reason},
               {"until_ms", decision.until_ms ? Json(*decision.until_ms) : Json()}};
  for (const uint64_t key : decision.keys) json["with_keys"].push_back(fmt::format("{:016x}", key));
  // Names sort by time, in which decisions apply.
  std::string name = fmt::format("{}/{:014}-{}.json", kFolder, now_ms, ToHex(RandomBytes(6)));
  CAULK_TRY(state.storage().Write(state.PathOf(name),
                                  json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n",
                                  WriteMode::kCreate));
  return name;
}

Result<Decision> ParseDecision(std::string_view text) {
  Json json;
  CAULK_TRY(formats::ParseJson(text, "it", json));
  const std::string_view action = TextOf(Member(json, "action"));
  const Json& until = Member(json, "until_ms");
  if (Member(json, "version") != State::kVersion) return Corrupt("its version is not 1");
  if (action != "accept" && action != "end") return Corrupt("its action is not accept or end");
  if (!until.is_null() && !until.is_number_integer()) return Corrupt("its until_ms is no integer");
  for (const char* key : {"table", "table_uuid", "branch"}) {
    if (!Member(json, key).is_string()) return Corrupt("it has no {}", key);
  }
  if (!Member(json, "with_keys").is_array()) return Corrupt("it has no list with_keys");
  Decision decision{.table = json["table"],
                    .uuid = json["table_uuid"],
                    .branch = json["branch"],
                    .ends = action == "end",
                    .until_ms = formats::IntegerOf(until)};
  for (const Json& item : json["with_keys"]) {
    const std::string_view digits = TextOf(item);
    const auto [end, error] =
        std::from_chars(digits.begin(), digits.end(), decision.keys.emplace_back(), 16);
    if (error != std::errc() || end != digits.end()) return Corrupt("a key is not hexadecimal");
  }
  return decision;
}

Acceptances Acceptances::Read(const State& state, int64_t now_ms,
                              std::vector<std::string>& warnings) {
  Acceptances all;
  const Result<std::vector<std::string>> names = state.Names(kFolder);
  if (!names.ok()) {
    warnings.push_back("nothing counts as accepted: " + names.error().message);
    return all;
  }
  for (const std::string& name : *names) {
    if (!name.ends_with(".json")) continue;
    const Result<std::string> text =
        state.storage().ReadAll(state.PathOf(name), formats::kMaxJsonBytes);
    const Result<Decision> decision = text.ok() ? ParseDecision(*text) : text.error();
    if (!decision.ok()) {
      warnings.push_back(fmt::format("{} is damaged, and is ignored: {}", state.ShownPath(name),
                                     decision.error().message));
      continue;
    }
    auto& keys = all.by_table_[Identity(decision->table, decision->uuid, decision->branch)];
    if (decision->ends) {
      for (const uint64_t key : decision->keys) keys.erase(key);
    } else if (now_ms < decision->until_ms.value_or(INT64_MAX)) {
      keys.insert(decision->keys.begin(), decision->keys.end());
    }
  }
  return all;
}

const std::unordered_set<uint64_t>& Acceptances::Of(std::string_view table, std::string_view uuid,
                                                    std::string_view branch) const {
  static const std::unordered_set<uint64_t> kNone;
  const auto found = by_table_.find(Identity(table, uuid, branch));
  return found == by_table_.end() ? kNone : found->second;
}

}  // namespace caulk::audit
