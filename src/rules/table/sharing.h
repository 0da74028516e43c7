#pragma once

// What only a look at many tables shows.

#include "findings/table_fault.h"

namespace caulk::rules {

/// What a table has in common with one other.
struct Sharing {
  std::string other;  ///< Its name.
  std::string location;
  std::string other_location;
  bool locations_overlap = false;  ///< They are one, or one lies in the other.
  int64_t files = 0;               ///< Live in both.
  std::string first_file;
};

void JudgeSharing(const Sharing& sharing, findings::TableFaults& faults);

/// The other table, if the finding is one of those.
std::optional<std::string> SharedWith(const Finding& finding);

}  // namespace caulk::rules
