#pragma once

#include <cstdint>

namespace caulk::iceberg {

/// What a change to an entry may do to readers. A fix declares it, and the guard holds the commit
/// to it. Saved plans hold these bits.
enum class Effect : uint16_t {
  kNone = 0,
  kRecount = 1 << 0,     ///< Its record count changes.
  kDropTwin = 1 << 1,    ///< It goes, and another entry of its file stays.
  kDrop = 1 << 2,        ///< It goes.
  kAdd = 1 << 3,         ///< It comes.
  kMove = 1 << 4,        ///< Its partition changes.
  kAttach = 1 << 5,      ///< Deletes begin to apply.
  kDetach = 1 << 6,      ///< Deletes cease to apply.
  kRenumber = 1 << 7,    ///< Its row ids change.
  kRescope = 1 << 8,     ///< A position delete leaves data files that its rows do not name.
  kRelocate = 1 << 9,    ///< A vector is stored in another place.
  kPrune = 1 << 10,      ///< Statistics change by which readers pass deletes over.
  kOverwrite = 1 << 11,  ///< Other content than it described is accepted.
  kRefile = 1 << 12,     ///< It goes from a manifest of data to one of deletes, or back.
  kAdopt = 1 << 13,      ///< Nothing named its file, which is taken for that of a lost entry.
};

constexpr Effect operator|(Effect a, Effect b) {
  return static_cast<Effect>(static_cast<uint16_t>(a) | static_cast<uint16_t>(b));
}

constexpr Effect& operator|=(Effect& a, Effect b) { return a = a | b; }

/// Whether it has any of `wanted`.
constexpr bool Has(Effect effect, Effect wanted) {
  return (static_cast<uint16_t>(effect) & static_cast<uint16_t>(wanted)) != 0;
}

}  // namespace caulk::iceberg
