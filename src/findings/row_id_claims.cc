#include "findings/row_id_claims.h"

#include <cstring>
#include <queue>

#include "base/error.h"
#include "findings/blocks.h"

namespace caulk::findings {
namespace {

constexpr size_t kClaimsPerFrame = 512;  // The merge holds a frame of every run.

std::pair<int64_t, int64_t> OrderOf(const RowIdClaim& claim) {
  return {claim.first, claim.sequence_number};
}

struct Run {
  std::unique_ptr<checkpoint::FrameStream> frames;
  checkpoint::Bytes rest;
  RowIdClaim claim;

  /// Moves `claim` on. False at the end.
  Result<bool> Next() {
    if (rest.view.empty()) {
      CAULK_ASSIGN(std::optional<checkpoint::Bytes> frame, frames->Next());
      if (!frame) return false;
      rest = *std::move(frame);
    }
    std::memcpy(&claim, rest.view.data(), sizeof claim);
    rest.view.remove_prefix(sizeof claim);
    return true;
  }
};

}  // namespace

Status RowIdClaims::Add(size_t index, const iceberg::ManifestFile& manifest,
                        const RowIdRanges& slice) {
  if (!manifest.first_row_id) return {};
  if (index != open_.index) {
    CAULK_TRY(Claim(0));
    open_.row_ids = {};
  }
  open_.index = index;
  open_.first_row_id = *manifest.first_row_id;
  open_.sequence_number = manifest.sequence_number;
  open_.row_ids.Append(slice);
  return Claim(1);
}

Status RowIdClaims::Claim(size_t kept) {
  std::vector<RowIdRange>& ranges = open_.row_ids.ranges;
  auto next = ranges.begin();
  for (; std::cmp_greater(ranges.end() - next, kept); ++next) {
    if (held_.size() >= max_held_) CAULK_TRY(StoreRun());
    const RowIdRange range = next->From(open_.first_row_id);
    held_.push_back(
        {range.first, range.end, range.recorded_end, open_.sequence_number, open_.index});
  }
  ranges.erase(ranges.begin(), next);
  return {};
}

Status RowIdClaims::StoreRun() {
  if (runs_.empty()) blocks_ = MakeScratchBlocks(/*memory_bytes=*/0);
  std::ranges::stable_sort(held_, {}, OrderOf);
  CAULK_ASSIGN(const auto writer,
               checkpoint::BlockWriter::Open(blocks_.outputs, std::ssize(runs_), blocks_.settings));
  for (size_t done = 0; done < held_.size(); done += kClaimsPerFrame) {
    const size_t count = std::min(kClaimsPerFrame, held_.size() - done);
    CAULK_TRY(writer->Append(
        {reinterpret_cast<const char*>(&held_[done]), count * sizeof(RowIdClaim)}, 1));
  }
  held_.clear();
  CAULK_ASSIGN(runs_.emplace_back(), writer->Finish());
  return {};
}

Status RowIdClaims::ForEach(const std::function<void(const RowIdClaim&)>& visit) {
  CAULK_TRY(Claim(0));
  if (!runs_.empty()) {
    CAULK_TRY(StoreRun());
    return MergeRuns(visit);
  }
  std::ranges::stable_sort(held_, {}, OrderOf);
  for (const RowIdClaim& claim : held_) visit(claim);
  return {};
}

Status RowIdClaims::MergeRuns(const std::function<void(const RowIdClaim&)>& visit) const {
  using Head = std::pair<std::pair<int64_t, int64_t>, size_t>;  // The earlier run wins a tie.
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  std::vector<Run> runs;
  const auto advance = [&](size_t run) -> Status {
    CAULK_ASSIGN(const bool has_more, runs[run].Next());
    if (has_more) heads.emplace(OrderOf(runs[run].claim), run);
    return {};
  };
  for (const checkpoint::Receipt& block : runs_) {
    runs.push_back({checkpoint::OpenPartition(block, blocks_.stores)});
    CAULK_TRY(advance(runs.size() - 1));
  }
  while (!heads.empty()) {
    const size_t run = heads.top().second;
    heads.pop();
    visit(runs[run].claim);
    CAULK_TRY(advance(run));
  }
  return {};
}

}  // namespace caulk::findings
