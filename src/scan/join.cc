// There are as many sorters as ranges, and both grow as the square root of the facts. So does a
// task's memory, while what one sorter has for one range stays worth a read of its own.

#include "scan/join.h"

#include <malloc.h>

#include <cmath>

#include "base/bytes.h"
#include "findings/blocks.h"

namespace caulk::scan {
namespace {

using checkpoint::Receipt;

constexpr int64_t kMaxUnsortedFacts = 1 << 16;
constexpr double kFactsPerShare = 1 << 11;

int64_t CountFacts(std::span<const Receipt> blocks) {
  int64_t facts = 0;
  for (const Receipt& block : blocks) facts += block.rows;
  return facts;
}

Result<Shuffle> SortFacts(const evidence::TableAccess& access, const Runtime& runtime,
                          std::span<const Receipt> blocks, bool keeps_facts) {
  const int64_t facts = CountFacts(blocks);
  const auto ranges = static_cast<uint32_t>(std::sqrt(static_cast<double>(facts) / kFactsPerShare));
  std::vector<Sorter::Task> tasks;
  int64_t dealt = 0;
  for (const Receipt& block : blocks) {
    if (dealt * ranges >= std::ssize(tasks) * facts) tasks.push_back({std::ssize(tasks)});
    tasks.back().facts.push_back(block);
    dealt += block.rows;
  }
  Shuffle sorted(tasks.size(), ranges);
  CAULK_TRY(RunStage<Sorter>(access, runtime, {ranges}, tasks, [&](size_t task, Sent& sent) {
    if (!keeps_facts) DropBlocks(runtime.blocks, tasks[task].facts);
#ifdef __GLIBC__
    // The holes that the units' small blocks leave are of no use to the sorted frames.
    malloc_trim(0);
#endif
    return sorted.Accept(task, sent);
  }));
  return sorted;
}

}  // namespace

Result<Sent> Sorter::Run(const Task& task) {
  std::vector<std::string> parts(input_.ranges);
  const size_t mean_bytes = CountFacts(task.facts) * sizeof(Fact) / parts.size();
  for (std::string& part : parts) part.reserve(mean_bytes + mean_bytes / 8);
  for (const Receipt& block : task.facts) {
    CAULK_TRY(runtime_.progress->Advance(0));
    CAULK_TRY(findings::ForEachFrame(block, runtime_.blocks, [&](std::string_view frame) {
      for (const Fact fact : FactsIn(frame))
        AppendLittleEndian(parts[(uint64_t{fact.key} * parts.size()) >> 32], fact);
      return Status::Ok();
    }));
  }
  return Send(runtime_.blocks, task.partition, std::move(parts));
}

Result<Sent> Joiner::Run(const Task& task) {
  facts_.clear();
  const auto take = [&](std::string_view frame) {
    for (const Fact fact : FactsIn(frame)) {
      if (!std::ranges::binary_search(input_.failed_manifests, fact.ref.manifest))
        facts_.push_back(fact);
    }
    return runtime_.progress->Advance(0);
  };
  if (task.shares) {
    CAULK_TRY(Receive(runtime_.blocks, input_.facts, *task.shares, take));
  } else {
    for (const Receipt& block : input_.facts)
      CAULK_TRY(findings::ForEachFrame(block, runtime_.blocks, take));
  }
  std::vector<std::string> parts(input_.groups);
  for (const Link& link : Join(facts_)) {
    protozero::pbf_writer writer(parts[link.ref.unit % parts.size()]);
    archive::Put(writer, 1, link);
  }
  return Send(runtime_.blocks, task.partition, std::move(parts));
}

Result<Shuffle> JoinFacts(const evidence::TableAccess& access, Runtime runtime, Joiner::Input input,
                          bool keeps_facts) {
  // These tasks hardly wait, so further threads would only take memory.
  if (runtime.threads > 1) runtime.threads = std::min(runtime.threads, AvailableCores());
  std::vector<Joiner::Task> tasks;
  const int64_t facts = CountFacts(input.facts);
  if (facts > kMaxUnsortedFacts) {
    CAULK_ASSIGN(Shuffle sorted, SortFacts(access, runtime, input.facts, keeps_facts));
    input.facts = std::move(sorted.blocks);
    keeps_facts = false;
    for (auto& shares : sorted.shares) tasks.push_back({std::ssize(tasks), std::move(shares)});
  } else if (facts > 0) {
    tasks.emplace_back();
  }
  Shuffle links(tasks.size(), input.groups);
  CAULK_TRY(RunStage<Joiner>(access, runtime, input, tasks,
                             [&](size_t task, Sent& sent) { return links.Accept(task, sent); }));
  if (!keeps_facts) DropBlocks(runtime.blocks, input.facts);
  return links;
}

Result<std::vector<Link>> ReceiveLinks(const TaskBlocks& blocks, std::span<const Receipt> sent,
                                       std::span<const Share> shares) {
  std::vector<Link> links;
  CAULK_TRY(Receive(blocks, sent, shares, [&](std::string_view frame) -> Status {
    CAULK_ASSIGN(const auto more, archive::Decode<std::tuple<std::vector<Link>>>(frame));
    links.insert(links.end(), std::get<0>(more).begin(), std::get<0>(more).end());
    return {};
  }));
  std::ranges::sort(links, {}, [](const Link& link) {
    return std::tie(link.ref, link.relation, link.role, link.peer, link.names);
  });
  return links;
}

}  // namespace caulk::scan
