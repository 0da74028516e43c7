#pragma once

#include <functional>
#include <memory>

#include "evidence/vectors.h"
#include "findings/scope.h"
#include "formats/footer_reader.h"
#include "formats/row_scan.h"

namespace caulk::evidence {

/// Reads as much of entries' files as the scope asks for. For one thread.
class Examiner {
 public:
  Examiner(const iceberg::TableModel& table, const findings::Scope& scope, Storage& storage,
           std::function<bool()> cancelled)
      : table_(table),
        scope_(scope),
        storage_(storage),
        cancelled_(std::move(cancelled)),
        binder_(table),
        vectors_(storage) {}

  /// How much of the file's end Examine wants.
  int64_t TailBytes(const iceberg::ContentFile& file) const;

  /// `tail` is null if the file is not to be touched, and `spec` if the partition is not to be
  /// judged. A file that cannot be read is evidence too: the only error is an interruption.
  Status Examine(const iceberg::ContentFile& file, const iceberg::BoundSpec* spec,
                 const Result<FileTail>* tail, EntryEvidence& out);

 private:
  Status ReadFile(const iceberg::ContentFile& file, const iceberg::BoundSpec* spec,
                  const FileTail& tail, EntryEvidence& out);
  Status ReadRows(const iceberg::ContentFile& file, const iceberg::BoundSpec* spec,
                  EntryEvidence& out);

  const iceberg::TableModel& table_;
  const findings::Scope& scope_;
  Storage& storage_;
  std::function<bool()> cancelled_;
  formats::FooterReader footers_;
  Binder binder_;
  VectorReader vectors_;

  // What the last evidence points into.
  std::shared_ptr<const Binding> binding_;
  std::unique_ptr<formats::ScannedFile> scanned_;
  std::vector<RowPartitions> row_partitions_;
};

}  // namespace caulk::evidence
