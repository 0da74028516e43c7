#pragma once

// What lets entries of different manifests meet. Inspection emits small facts, keyed by file name;
// the join finds what is amiss among the facts of one key, and tells the entries by links.

#include <cstdint>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "findings/record.h"

namespace caulk::scan {

using findings::EntryRef;

/// Why an entry mentions a path.
enum class Role : uint8_t {
  kDataFile,
  kDeleteFile,  ///< A delete file's own path, with a vector's offset.
  kMovedTo,     ///< A data file again, with the partition that its fix gives it.
  kVector,      ///< The data file of a deletion vector.
  kTarget,      ///< The one data file that a position delete's entry names.
  kBound,       ///< One of its path bounds, where they differ.
  kRow,         ///< A data file in its rows, which were all read.
  kSomeRow,     ///< A data file in its rows, which were not.
};

struct Fact {
  uint32_t key = 0;  ///< Of the file's name alone, so that all spellings of a path meet.
  Role role : 7 = Role::kDataFile;
  bool wants_deletes : 1 = false;  ///< Tell this data file which deletes name it.
  uint32_t names : 24 = 1;         ///< How many facts of this role the entry has.
  uint64_t path = 0;               ///< Of the whole path.
  uint64_t partition = 0;
  int64_t sequence_number = 0;
  EntryRef ref;

  /// The `key` and the `path` of a data file.
  static uint32_t KeyOf(std::string_view path);
  static uint64_t HashOf(std::string_view path);

  static Fact About(std::string_view path, Role role, const iceberg::ManifestEntry& entry,
                    EntryRef ref, uint64_t partition);
};
static_assert(sizeof(Fact) == 48 && std::is_trivially_copyable_v<Fact>);

/// The facts that lie one after the other in `bytes`, as values.
inline auto FactsIn(std::string_view bytes) {
  return std::views::iota(size_t{0}, bytes.size() / sizeof(Fact)) |
         std::views::transform([bytes](size_t index) {
           return LoadLittleEndian<Fact>(bytes.data() + index * sizeof(Fact));
         });
}

enum class Relation {
  kTwin,            ///< The peer is another entry of the same file.
  kOutrankedBy,     ///< The same, among so many that this one is not shown to the peer.
  kSharesDataFile,  ///< The peer is another vector of the same data file.
  kTooManyVectors,
  kNamedBy,     ///< The peer is a delete that names this data file.
  kUnreached,   ///< No live data file has the name.
  kMisspelled,  ///< One has the name, but not the path.
  kPredates,    ///< It is a vector that is older than every entry of its data file.
  kElsewhere,   ///< The peer is the data file, and is or will be in another partition.
};

struct Link {
  EntryRef ref;
  Relation relation{};
  Role role{};
  uint32_t names = 0;
  EntryRef peer;
};

/// Judges all the facts of some keys, which it leaves in no useful state.
std::vector<Link> Join(std::span<Fact> facts);

}  // namespace caulk::scan
