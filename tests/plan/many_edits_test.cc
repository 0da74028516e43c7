// The functions for many edits against those for one, on lists in which ids repeat.

#include <random>

#include "findings/fields.h"
#include "support/testing.h"

namespace caulk::findings {
namespace {

TEST(ManyEdits, DoWhatEachDoesInTurn) {
  for (int seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    iceberg::ContentFile file;
    for (auto* map :
         {&file.column_sizes, &file.value_counts, &file.null_counts, &file.nan_counts}) {
      map->present = below(4) > 0;
      for (int i = map->present ? below(12) : 0; i > 0; --i) map->items.emplace_back(below(6), i);
    }
    for (auto* map : {&file.lower_bounds, &file.upper_bounds}) {
      map->present = true;
      for (int i = below(12); i > 0; --i) map->items.emplace_back(below(6), &"abcdefghijkl"[i]);
    }
    Edits edits(10 + below(90));
    std::vector<const Edit*> all;
    FieldReader reader(file);
    iceberg::ContentFile expected = file;
    for (Edit& edit : edits) {
      edit = {static_cast<EntryField>(2 + below(6)), below(7)};
      if (below(3) <= seed % 2) edit.after = std::to_string(below(100));
      ASSERT_EQ(reader.Get(edit.field, edit.field_id), GetField(file, edit.field, edit.field_id));
      ASSERT_TRUE(SetField(expected, edit));
      all.push_back(&edit);
    }
    ASSERT_TRUE(SetStatistics(file, all));
    ASSERT_TRUE(file == expected) << "seed " << seed;
    edits.back() = {EntryField::kNullCount, 1, std::nullopt, "many"};
    ASSERT_FALSE(SetStatistics(file, all));
  }
}

}  // namespace
}  // namespace caulk::findings
