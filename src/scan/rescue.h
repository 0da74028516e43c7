#pragma once

#include "scan/lane.h"

namespace caulk::scan {

/// Looks for copies of entries' lost files, and proves them by the entry rules. For one thread.
class Rescuer {
 public:
  Rescuer(const evidence::TableAccess& access, const findings::Scope& scope, Progress& progress);

  /// `examination` has a loss, whose fix becomes the best that there is.
  Status Rescue(const iceberg::ContentFile& file, const iceberg::BoundSpec* spec,
                bool is_comparable, Examination& examination);

 private:
  Status Prove(const iceberg::ContentFile& copy, const iceberg::BoundSpec* spec, bool is_comparable,
               const findings::Faults& alone);

  Storage& storage_;
  Progress& progress_;
  const findings::Scope scope_;
  Lane lane_;
  evidence::VectorReader vectors_;
  // Many vectors share one file.
  std::string last_path_;
  evidence::CopySearch last_search_;
};

}  // namespace caulk::scan
