#include "formats/parquet/nesting.h"

#include <parquet/schema.h>

#include <algorithm>

namespace caulk::formats {

NestingCheck::NestingCheck(const parquet::ColumnDescriptor& column)
    : max_definition_(column.max_definition_level()) {
  int16_t level = max_definition_;
  for (const auto* node = column.schema_node().get(); node->parent() != nullptr;
       node = node->parent()) {
    if (node->is_repeated()) lists_.push_back({node, level});
    if (!node->is_required()) --level;
  }
  std::ranges::reverse(lists_);
}

bool NestingCheck::Add(std::span<const int16_t> repetitions, std::span<const int16_t> definitions) {
  constexpr uint64_t kPrime = 0x100000001b3;
  for (size_t i = 0; i < repetitions.size(); ++i) {
    const auto repetition = static_cast<uint16_t>(repetitions[i]);
    const int16_t definition = definitions[i];
    if (repetition > lists_.size() || definition < 0 || definition > max_definition_) return false;
    if (repetition > 0 &&
        std::min(definition, last_definition_) < lists_[repetition - 1].element_level)
      return false;
    last_definition_ = definition;
    for (size_t depth = std::max<size_t>(repetition, 1); depth <= lists_.size(); ++depth) {
      List& list = lists_[depth - 1];
      list.shape =
          (list.shape + 2 * repetition + (definition >= list.element_level ? 2 : 1)) * kPrime;
    }
  }
  return true;
}

bool NestingCheck::AgreesWith(ListShapes& shapes) const {
  return std::ranges::all_of(lists_, [&](const List& list) {
    return shapes.try_emplace(list.node, list.shape).first->second == list.shape;
  });
}

}  // namespace caulk::formats
