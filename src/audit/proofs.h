#pragma once

// The cache of one table: what was proven of each file, kept by the slices of manifests in which it
// was last seen. It is dropped whole when its context changes, so its form may change with the
// code.

#include <cstring>
#include <map>
#include <optional>

#include "audit/pack.h"
#include "findings/stored_form.h"
#include "scan/inspect.h"
#include "scan/memo.h"

namespace caulk {
namespace scan {
inline auto Members(SliceResult& v) {
  return std::tie(v.contents, v.facts, v.partitions, v.needs_settling, v.records);
}
}  // namespace scan

namespace audit {

/// That an entry and its file were compared.
struct Proof {
  uint64_t key = 0;   ///< Of the entry.
  uint64_t path = 0;  ///< Its hash.
  uint64_t stamp = 0;
  int64_t proven_ms : 62 = 0;
  uint64_t has_unvouched_bound : 1 = 0;
  uint64_t has_blank_identity : 1 = 0;
};
static_assert(sizeof(Proof) == 32 && std::has_unique_object_representations_v<Proof>);

/// The rest of an examination, for the few entries that have more to them.
struct Detail {
  std::vector<findings::Fault> faults;
  int64_t size_bytes = 0;
  std::optional<int64_t> true_rows;
  std::vector<std::string> row_paths;
  bool all_row_paths = false;
};

struct ProvenSlice {
  uint64_t key = 0;    ///< Of its list record and its bounds; 0 for proofs that are of no slice.
  uint64_t stamp = 0;  ///< Of the manifest.
  int64_t read_ms = 0;
  std::string proof_bytes;
  std::map<uint64_t, std::string> details;  ///< Encoded, by their proofs' keys.
  /// Present if every file has a proof. It then need not be read.
  std::optional<scan::SliceResult> result;

  size_t size() const { return proof_bytes.size() / sizeof(Proof); }
  Proof operator[](size_t index) const {
    Proof proof;
    std::memcpy(&proof, proof_bytes.data() + index * sizeof proof, sizeof proof);
    return proof;
  }
  void Add(const Proof& proof) {
    proof_bytes.append(reinterpret_cast<const char*>(&proof), sizeof proof);
  }
  /// Takes over a proof with its detail.
  void AddFrom(const ProvenSlice& other, size_t index);
};

struct Cache {
  std::string context;
  /// When a refresh began that a budget has cut. What was proven since then waits for the rest.
  std::optional<int64_t> refreshing_since_ms;
  std::vector<std::string> plain;  ///< Encoded slices that are mostly hashes, not worth deflating.
  Pack<ProvenSlice> others;

  void Add(const ProvenSlice& slice);
  Result<std::vector<ProvenSlice>> TakeSlices();
};

inline auto Members(Detail& v) {
  return std::tie(v.faults, v.size_bytes, v.true_rows, v.row_paths, v.all_row_paths);
}
inline auto Members(ProvenSlice& v) {
  return std::tie(v.key, v.stamp, v.read_ms, v.proof_bytes, v.details, v.result);
}
inline auto Members(Cache& v) {
  return std::tie(v.context, v.refreshing_since_ms, v.plain, v.others);
}

/// Of the source of all code that judges a file.
const char* RulesDigest();

/// A digest of all that a proof rests on, beside its entry and its file.
std::string ContextOf(const iceberg::TableModel& table, const findings::Scope& scope,
                      std::string_view rules = RulesDigest());

/// Adds the proof of a file that was just read, unless it is lost or gave no answer: that can
/// change while its stamp does not. `proof` has its path, stamp and time.
bool AddProof(const scan::Question& read, Proof proof, ProvenSlice& slice);

/// The examination that a proof stands for.
Status Recall(const ProvenSlice& slice, size_t index, const scan::Question& question);

}  // namespace audit
}  // namespace caulk
