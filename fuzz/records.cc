// What caulk stores or ships for itself. Each target adds the checksums, which no mutation would
// get past.

#include "audit/acceptances.h"
#include "audit/history.h"
#include "audit/ledger.h"
#include "audit/proofs.h"
#include "base/text.h"
#include "caulk/caulk.h"
#include "commit/rewrite.h"
#include "findings/blocks.h"
#include "findings/fields.h"
#include "plan/saved_plan.h"
#include "scan/settle.h"
#include "surroundings.h"
#include "targets.h"

namespace caulk::fuzz {
namespace {

/// Whether it holds a T. One that is written again must then read the same.
template <typename T>
bool Holds(std::string_view bytes) {
  const Result<T> value = archive::Decode<T>(bytes);
  if (!value.ok()) return false;
  const std::string written = archive::Encode(*value);
  const Result<T> again = archive::Decode<T>(written);
  CAULK_ASSERT(again.ok() && archive::Encode(*again) == written);
  return written != archive::Encode(T{});
}

/// As a report does. Each of these numbers is an index.
void Show(const Finding& finding) {
  CAULK_ASSERT(Describe(finding.kind).kind == finding.kind);
  CAULK_ASSERT(!ToString(finding.severity).empty() && !ToString(finding.fix).empty());
  CAULK_ASSERT(!finding.status || !ToString(*finding.status).empty());
}

/// An edit that applies has an inverse that does.
void Carry(const findings::Edit& edit) {
  iceberg::ContentFile file;
  const findings::Edit back = Change(file, edit.field, edit.field_id, std::nullopt);
  if (!SetField(file, edit)) return;
  const findings::Edit inverse = Change(file, edit.field, edit.field_id, back.before);
  CAULK_ASSERT(findings::FieldReader(file).StillStands({inverse}) && SetField(file, inverse));
  CAULK_ASSERT(findings::FieldReader(file).StillStands({back}));
}

std::string SummaryIn(std::string_view header) try {
  constexpr protozero::pbf_tag_type kText = 20;
  protozero::pbf_reader reader(header.data(), header.size());
  return reader.next(kText, protozero::pbf_wire_type::length_delimited) ? reader.get_bytes() : "";
} catch (const protozero::exception&) {
  return "";
}

/// The first part is the header, and each other one a block of records.
Status SavePlan(const std::string& folder, std::string_view input) {
  const std::string_view header = TakePart(input);
  const std::shared_ptr<Storage> storage = MakeLocalStorage();
  const auto store = checkpoint::MakePathStore(storage, folder);
  std::vector<checkpoint::Receipt> blocks;
  while (!input.empty()) {
    CAULK_ASSIGN(const auto writer, checkpoint::BlockWriter::Open({store}, std::ssize(blocks)));
    CAULK_TRY(writer->Append(TakePart(input), 1));
    CAULK_ASSIGN(blocks.emplace_back(), writer->Finish());
  }
  CAULK_ASSIGN(checkpoint::Seal seal, findings::SealBlocks(blocks));
  seal.metadata = "caulk-plan\n" + std::string(header);
  Put(folder + "/summary.txt", SummaryIn(header));
  return SaveSeal(seal, *storage, folder);
}

bool Ledger(const audit::State& state) {
  const auto ledger = audit::ReadLedger(state, "file");
  if (!ledger.ok()) return false;
  const audit::Pack<audit::Entry>& entries = (*ledger)->entries;
  const Status shown = entries.ForEach([](const audit::Entry& entry) { Show(entry.finding); });
  // A run that finds nothing, and sees all, leaves each entry either resolved or kept.
  const auto result = audit::Reconcile(
      entries, {},
      {.depth = Depth::kFooters, .is_whole = true, .has_seen = [](const auto&) { return true; }},
      {});
  CAULK_ASSERT(shown.ok() && result.ok() && result->reported.count == 0);
  return result->resolved.count > 0;
}

bool Cache(const audit::State& state) {
  auto cache = state.Read<audit::Cache>("file");
  if (!cache.ok()) return false;
  const auto slices = (*cache)->TakeSlices();
  if (!slices.ok()) return false;
  const iceberg::ContentFile file;
  scan::Examination examination;
  int recalled = 0;
  for (const audit::ProvenSlice& slice : *slices) {
    for (size_t i = 0; i < slice.size(); ++i)
      recalled += Recall(slice, i, {.file = &file, .examination = &examination}).ok() ? 1 : 0;
  }
  return recalled > 0;
}

/// Tasks are not run, since they would write wherever the input says.
template <typename Worker>
bool HoldsPartOf(std::string_view part, std::string_view bytes) {
  if (part == "input") return Holds<typename Worker::Input>(bytes);
  if (part == "task") return Holds<std::tuple<typename Worker::Task>>(bytes);
  return Holds<std::pair<std::optional<Error>, typename Worker::Output>>(bytes);
}

}  // namespace

bool Plan(std::string_view input) {
  const std::string folder = FreshHome();
  const Status saved = SavePlan(folder, input);
  CAULK_ASSERT(saved.ok());
  const Result<plan::SavedPlan> plan = plan::LoadPlan(folder, {});
  if (!plan.ok()) return false;
  for (const findings::TableFault& fault : plan->header.faults) Show(fault.finding);
  for (const checkpoint::Receipt& block : plan->records) {
    if (block.rows == 0) continue;
    const Status read = findings::ForEachRecord(block, plan->blocks, [](const auto& record) {
      for (const findings::Fault& fault : record.faults) {
        Show(fault.finding);
        for (const findings::Edit& edit : fault.edits) Carry(edit);
      }
      return Status::Ok();
    });
    CAULK_ASSERT(read.ok());
  }
  return true;
}

/// The first line names the kind of file.
bool AuditState(std::string_view input) {
  const std::string_view kind = TakeUntil(input, '\n');
  if (kind == "decision") return audit::ParseDecision(input).ok();
  if (kind == "history") return Holds<audit::History>(input);
  const std::string folder = FreshHome();
  Put(folder + "/version", TakeUntil(input, '\n'));
  Put(folder + "/file", audit::State::Seal(std::string(input)));
  const Result<audit::State> state = audit::State::Open(folder, {});
  return state.ok() && (kind == "ledger" ? Ledger(*state) : Cache(*state));
}

/// The first line is "job", or names a stage and a part of it, such as "inspect output".
bool Tasks(std::string_view input) {
  std::string_view part = TakeUntil(input, '\n');
  const std::string_view stage = TakeUntil(part, ' ');
  if (stage == "inspect") return HoldsPartOf<scan::Inspector>(part, input);
  if (stage == "sort") return HoldsPartOf<scan::Sorter>(part, input);
  if (stage == "join") return HoldsPartOf<scan::Joiner>(part, input);
  if (stage == "settle") return HoldsPartOf<scan::Settler>(part, input);
  if (stage == "rewrite") return HoldsPartOf<commit::Rewriter>(part, input);
  Serve("");
  return scan::Unship(archive::Encode(std::tuple(std::string(Version()))).append(input), {}).ok();
}

}  // namespace caulk::fuzz
