#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

void TwoVectors(PathScene& p, size_t own) {
  p.entry.Vector();
  p.Sibling({1, 2, 5});
  p.Sibling({2, 3});
  p.group.own_vector = own;
}

constexpr const char* kByHand = "error deletion-vector-duplicate: manual";

const Cases<PathScene> kCases(
    "SiblingVectors",
    {
        {"alone", [](auto& p) { p.entry.Vector(); }, "sound"},
        {"the newest takes the positions of all", [](auto& p) { TwoVectors(p, 1); },
         "error deletion-vector-duplicate: unsafe(2) {vector=1 2 3 5} [recount attach relocate] "
         "jointly"},
        {"the older goes", [](auto& p) { TwoVectors(p, 0); },
         "error deletion-vector-duplicate: unsafe(0) {drop} [drop attach relocate] jointly"},
        {"one cannot be read",
         [](auto& p) {
           TwoVectors(p, 0);
           p.group.vectors[1].positions = kCorrupt;
         },
         kByHand},
        {"one may be filtered out",
         [](auto& p) {
           TwoVectors(p, 0);
           p.group.is_filtered = true;
         },
         kByHand},
        {"too many",
         [](auto& p) {
           p.entry.Vector();
           p.group.has_too_many_vectors = true;
         },
         kByHand},
    });

}  // namespace
}  // namespace caulk::rules::test
