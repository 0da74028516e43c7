#pragma once

#include "evidence/neighbours.h"
#include "findings/table_fault.h"

namespace caulk::rules {

struct NeighbourSubject {
  const evidence::Neighbours& found;
  std::string table;  ///< Its name, as a shell takes it. Empty if one metadata file names it.
};

/// What lies beside the table's metadata file.
void JudgeNeighbours(const NeighbourSubject& subject, findings::TableFaults& faults);

/// Whether a forked line holds a commit that was meant for the table and that it lacks.
bool HoldsLostCommits(const iceberg::TableMetadata& table, const evidence::Neighbour& line);

}  // namespace caulk::rules
