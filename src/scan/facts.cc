#include "scan/facts.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <tuple>

#include "storage/path.h"

namespace caulk::scan {
namespace {

constexpr size_t kMaxVectorsToMerge = 16;
constexpr size_t kTwinsFromEachEnd = 8;
constexpr size_t kFewFacts = 8;
constexpr size_t kSlotsPerFact = 8;

uint64_t Hash(std::string_view bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

/// The facts about one path, by role and then oldest first.
class PathFacts {
 public:
  PathFacts(std::span<const Fact> facts, std::vector<Link>& links) : facts_(facts), links_(links) {}

  void Judge(bool name_is_live) {
    const std::span<const Fact> data = With(Role::kDataFile);
    LinkTwins(data);
    LinkTwins(With(Role::kDeleteFile));
    LinkVectors(With(Role::kVector));
    for (const Fact& fact : facts_) {
      if (fact.role < Role::kVector) continue;
      for (const Fact& copy : data) {
        if (copy.wants_deletes || data.size() > 1) Add(copy, Relation::kNamedBy, fact);
      }
      if (data.empty()) {
        Add(fact, name_is_live ? Relation::kMisspelled : Relation::kUnreached, fact);
      } else if (fact.role != Role::kBound &&
                 fact.sequence_number >= data.front().sequence_number) {
        LinkPartition(fact, data);
      } else if (fact.role == Role::kVector) {
        Add(fact, Relation::kPredates, fact);
      }
    }
  }

 private:
  std::span<const Fact> With(Role role) const {
    return std::ranges::equal_range(facts_, role, {}, [](const Fact& fact) { return fact.role; });
  }

  void Add(const Fact& fact, Relation relation, const Fact& peer) {
    links_.push_back({fact.ref, relation, fact.role, fact.names, peer.ref});
  }

  /// Each hears of the same oldest and newest, so that all choose the same one to stay.
  void LinkTwins(std::span<const Fact> copies) {
    std::vector<const Fact*> shown;
    for (size_t i = 0; i < copies.size(); ++i) {
      if (i < kTwinsFromEachEnd || i + kTwinsFromEachEnd >= copies.size())
        shown.push_back(&copies[i]);
    }
    for (const Fact& copy : copies) {
      const bool is_shown = std::ranges::count(shown, &copy) > 0;
      for (const Fact* other : shown) {
        if (other != &copy) Add(copy, is_shown ? Relation::kTwin : Relation::kOutrankedBy, *other);
      }
    }
  }

  /// Each hears of all the others, so that all come to the same decision.
  void LinkVectors(std::span<const Fact> vectors) {
    for (const Fact& vector : vectors) {
      if (vectors.size() > kMaxVectorsToMerge) {
        Add(vector, Relation::kTooManyVectors, vector);
        continue;
      }
      for (const Fact& other : vectors) {
        if (&other != &vector) Add(vector, Relation::kSharesDataFile, other);
      }
    }
  }

  void LinkPartition(const Fact& deletes, std::span<const Fact> data) {
    const std::span<const Fact> moves = With(Role::kMovedTo);
    if (!moves.empty()) {
      if (deletes.partition != moves.front().partition)
        Add(deletes, Relation::kElsewhere, moves.front());
    } else if (std::ranges::count(data, deletes.partition, &Fact::partition) == 0) {
      Add(deletes, Relation::kElsewhere, data.front());
    }
  }

  std::span<const Fact> facts_;
  std::vector<Link>& links_;
};

/// Takes from the front of `facts` those that agree with the first on a member.
template <typename T>
std::span<const Fact> TakeRun(std::span<const Fact>& facts, T Fact::* member) {
  size_t size = 1;
  while (size < facts.size() && facts[size].*member == facts[0].*member) ++size;
  return std::exchange(facts, facts.subspan(size)).first(size);
}

/// Most facts are of a data file that nothing else names. It leaves out most of those, in much less
/// time than sorting them would take.
std::span<Fact> WithoutLoneFiles(std::span<Fact> facts) {
  if (facts.size() < kFewFacts) return facts;
  const size_t mask = std::bit_ceil(facts.size() * kSlotsPerFact) - 1;
  std::vector<bool> is_taken(mask + 1);
  std::vector<bool> is_wanted(mask + 1);
  for (const Fact& fact : facts) {
    const size_t slot = fact.key & mask;
    if (is_taken[slot] || fact.role != Role::kDataFile) is_wanted[slot] = true;
    is_taken[slot] = true;
  }
  const auto rest =
      std::ranges::remove_if(facts, [&](const Fact& fact) { return !is_wanted[fact.key & mask]; });
  return facts.first(facts.size() - rest.size());
}

}  // namespace

uint32_t Fact::KeyOf(std::string_view path) {
  return static_cast<uint32_t>(Hash(storage::BaseName(path)));
}

uint64_t Fact::HashOf(std::string_view path) { return Hash(storage::CanonicalPath(path)); }

Fact Fact::About(std::string_view path, Role role, const iceberg::ManifestEntry& entry,
                 EntryRef ref, uint64_t partition) {
  const uint64_t seed = role == Role::kDeleteFile ? entry.file.content_offset.value_or(0) : 0;
  Fact fact;
  fact.key = static_cast<uint32_t>(Hash(storage::BaseName(path), seed));
  fact.role = role;
  fact.path = Hash(storage::CanonicalPath(path), seed);
  fact.partition = partition;
  fact.sequence_number = entry.sequence_number.value_or(0);
  fact.ref = ref;
  return fact;
}

std::vector<Link> Join(std::span<Fact> facts) {
  facts = WithoutLoneFiles(facts);
  std::ranges::sort(facts, [](const Fact& a, const Fact& b) {
    if (a.key != b.key) return a.key < b.key;
    return std::tuple(a.path, a.role, a.sequence_number, a.ref) <
           std::tuple(b.path, b.role, b.sequence_number, b.ref);
  });
  std::vector<Link> links;
  for (std::span<const Fact> rest = facts; !rest.empty();) {
    std::span<const Fact> named = TakeRun(rest, &Fact::key);
    if (named.size() == 1 && named[0].role == Role::kDataFile) continue;
    const bool name_is_live =
        std::ranges::any_of(named, [](const Fact& fact) { return fact.role == Role::kDataFile; });
    while (!named.empty()) PathFacts(TakeRun(named, &Fact::path), links).Judge(name_is_live);
  }
  return links;
}

}  // namespace caulk::scan
