#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/parallel.h"
#include "caulk/caulk.h"
#include "commands/compare/documents.h"
#include "commands/compare/tree.h"
#include "commands/fill_report.h"
#include "commands/session.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk {
namespace commands {
namespace {

using compare::Side;

constexpr int kMaxTries = 5;

TableOptions OptionsOfCopy(const CompareOptions& options) {
  TableOptions copy = static_cast<const TableOptions&>(options);
  // The table's credentials must not go to another catalog.
  if (!options.copy_catalog.empty() || !options.copy_uri.empty()) {
    copy = {.catalog = options.copy_catalog,
            .uri = options.copy_uri,
            .max_rate = options.max_rate,
            .monitor = options.monitor};
  }
  storage::Override(copy.properties, options.copy_properties);
  copy.map_prefix = options.copy_map_prefix;
  return copy;
}

int ThreadsFor(const CompareOptions& options, const Side& table, const Side& copy) {
  if (options.threads > 0) return std::min(options.threads, 1024);
  const auto is_remote = [](const Side& side) {
    return !storage::RemoteScheme(side.Locate(side.metadata().location)).empty();
  };
  return std::max(AvailableCores(), is_remote(table) || is_remote(copy) ? 16 : 1);
}

Result<bool> HasExpiredSnapshots(Side& table) {
  const auto before = table.table().metadata;
  CAULK_TRY(table.Load());
  return std::ranges::any_of(before->snapshots, [&](const iceberg::Snapshot& snapshot) {
    return table.metadata().FindSnapshot(snapshot.id) == nullptr;
  });
}

Status CompareSides(Side& table, Side& copy, const CompareOptions& options, Progress& progress,
                    Comparison& out) {
  CAULK_TRY(table.Load());
  const Status loaded = copy.Load();
  if (IsLoss(loaded)) {
    out.metadata.push_back("the copy does not load: " + loaded.error().message);
    return {};
  }
  CAULK_TRY(loaded);
  const std::string& location = out.copy_metadata_location = copy.table().metadata_location;
  if (!location.empty() && table.IsSamePlace(storage::Parent(table.table().metadata_location), copy,
                                             storage::Parent(location))) {
    return Fail(ErrorKind::kUsage, "{} is no copy: its metadata is in the table's own folder, {}",
                WithoutSecrets(copy.handle().name()), storage::Parent(location));
  }
  if (table.metadata().uuid != copy.metadata().uuid) {
    out.metadata.push_back(fmt::format("the copy is of another table: its UUID is {} and not {}",
                                       copy.metadata().uuid, table.metadata().uuid));
    return {};
  }
  for (int tries = 0; tries < kMaxTries; ++tries) {
    out = {.copy = out.copy, .copy_metadata_location = out.copy_metadata_location};
    const compare::Sides sides{table, copy, {table.metadata().location, copy.metadata().location}};
    CompareMetadata(sides, out);
    progress.Begin("comparing files", 0);
    compare::FileComparer files(sides, progress, out);
    CAULK_TRY(CompareTree(sides, options.depth, ThreadsFor(options, table, copy), files));
    if (!files.table_lacks_files()) return {};
    CAULK_ASSIGN(const bool has_expired, HasExpiredSnapshots(table));
    if (!has_expired) return {};
  }
  return Fail(ErrorKind::kUnavailable, "snapshots of {} expire faster than they can be compared",
              table.handle().name());
}

Status RunCompare(Session& session, std::string_view table_name, std::string_view copy_name,
                  const CompareOptions& options) {
  Comparison found{.copy = std::string(copy_name)};
  FillRequest(options.depth, /*dry_run=*/false, session.report);
  FillComparison(found, /*finished=*/false, {}, session.report);
  CAULK_ASSIGN(Side table, Side::Open(table_name, options));
  CAULK_ASSIGN(Side copy, Side::Open(copy_name, OptionsOfCopy(options)));
  const Status status = CompareSides(table, copy, options, *session.progress, found);
  if (table.table().metadata) FillLoaded(table.table(), session.report);
  Traffic traffic;
  for (const Side* side : {&table, &copy}) {
    if (const auto storage = side->handle().storage()) {
      traffic.requests += storage->traffic().requests;
      traffic.bytes_read += storage->traffic().bytes_read;
    }
  }
  if (copy.is_moved() && status.ok()) {
    AddWarning(
        fmt::format("the copy records its place as {}, where engines would look for its files",
                    copy.metadata().location),
        session.report);
  }
  FillComparison(std::move(found), status.ok(), traffic, session.report);
  return status;
}

}  // namespace
}  // namespace commands

Report Compare(std::string_view table, std::string_view copy, const CompareOptions& options) {
  return commands::Session::Run(Command::kCompare, table, options, [&](commands::Session& session) {
    return commands::RunCompare(session, table, copy, options);
  });
}

}  // namespace caulk
