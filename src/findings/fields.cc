#include "findings/fields.h"

#include "base/text.h"

namespace caulk::findings {
namespace {

using iceberg::ContentFile;
using iceberg::IdMap;

/// So few cost less than an index.
constexpr size_t kFewEdits = 16;

template <typename V>
std::unordered_map<int32_t, size_t> LastPlaces(const IdMap<V>& map) {
  std::unordered_map<int32_t, size_t> places(map.items.size());
  for (size_t i = 0; i < map.items.size(); ++i) places[map.items[i].first] = i;
  return places;
}

std::string Text(int64_t number) { return std::to_string(number); }
std::string Text(std::string_view bytes) { return std::string(bytes); }

template <typename V>
std::optional<V> Parse(std::string_view text) {
  if constexpr (std::is_same_v<V, int64_t>) {
    return ParseInt(text);
  } else {
    return text;
  }
}

/// Items that are removed stay in their places until the end.
template <typename V>
bool SetAll(IdMap<V>& map, std::span<const Edit* const> edits) {
  std::unordered_map<int32_t, size_t> places = LastPlaces(map);
  std::unordered_map<int32_t, size_t> removed_before;
  for (const Edit* edit : edits) {
    if (!edit->after) {
      places.erase(edit->field_id);
      removed_before[edit->field_id] = map.items.size();
      continue;
    }
    const std::optional<V> value = Parse<V>(*edit->after);
    if (!value) return false;
    const auto [place, is_new] = places.try_emplace(edit->field_id, map.items.size());
    if (is_new) map.items.emplace_back();
    map.items[place->second] = {edit->field_id, *value};
  }
  size_t kept = 0;
  for (size_t i = 0; i < map.items.size(); ++i) {
    const auto removed = removed_before.find(map.items[i].first);
    if (removed == removed_before.end() || i >= removed->second) map.items[kept++] = map.items[i];
  }
  map.items.resize(kept);
  map.present = kept > 0;
  return true;
}

}  // namespace

std::optional<std::string> FieldReader::Get(EntryField field, int32_t field_id) {
  if (!IsStatistic(field) || ++lookups_ <= kFewEdits) return GetField(file_, field, field_id);
  auto& places = places_[static_cast<int>(field) - static_cast<int>(EntryField::kColumnSize)];
  return WithStatistic(file_, field, [&](const auto& map) -> std::optional<std::string> {
    if (places.empty()) places = LastPlaces(map);
    const auto place = places.find(field_id);
    if (place == places.end()) return std::nullopt;
    return Text(map.items[place->second].second);
  });
}

bool FieldReader::StillStands(const Edits& edits) {
  return std::ranges::all_of(
      edits, [&](const Edit& edit) { return Get(edit.field, edit.field_id) == edit.before; });
}

bool FieldReader::HasApplied(const Edits& edits) {
  return std::ranges::all_of(
      edits, [&](const Edit& edit) { return Get(edit.field, edit.field_id) == edit.after; });
}

bool SetStatistics(ContentFile& file, std::span<const Edit* const> edits) {
  if (edits.size() <= kFewEdits)
    return std::ranges::all_of(edits, [&](const Edit* edit) { return SetField(file, *edit); });
  std::unordered_map<EntryField, std::vector<const Edit*>> by_field;
  for (const Edit* edit : edits) by_field[edit->field].push_back(edit);
  return std::ranges::all_of(by_field, [&](const auto& group) {
    return WithStatistic(file, group.first, [&](auto& map) { return SetAll(map, group.second); });
  });
}

}  // namespace caulk::findings
