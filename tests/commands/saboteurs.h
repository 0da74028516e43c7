#pragma once

// Stand-ins for a rule or a writer with a bug, at the seams that the commands have anyway.

#include "commands/session.h"
#include "findings/blocks.h"
#include "toy/table.h"

namespace caulk::commands {

/// One bug, as each culprit would have it. By default none.
struct Sabotage {
  std::string name;
  /// What a rule makes of an entry's faults.
  std::function<void(const iceberg::ManifestEntry&, std::vector<findings::Fault>&)> judge =
      [](const auto&, auto&) {};
  /// How the check misreads a list record. No edit of a rule's can name a sequence number.
  std::function<void(iceberg::ManifestFile&)> misread = [](auto&) {};
  /// What a writer makes of the entries of a manifest.
  std::function<void(toy::Entries&)> miswrite = [](auto&) {};
};

/// Puts the sabotaged rule's findings in place of the check's own.
void Misjudge(const Sabotage& sabotage, scan::SnapshotCheck& check);

/// Copies a list to `folder`, with the last manifest that the sabotage bears on miswritten. If it
/// bears on none the first is copied, which shows that copying does no harm. Gives the list's path.
std::string ForgeList(const Sabotage& sabotage, const toy::Table& table, std::string_view path,
                      const test::TempFolder& folder);

/// Runs tasks in this process, with the sabotaged rule or the sabotaged writer.
class CrookedEngine final : public Engine {
 public:
  explicit CrookedEngine(const toy::Table& table) : table_(table) {}

  Result<std::vector<std::string>> Run(std::string_view job,
                                       std::span<const std::string> tasks) override;
  std::shared_ptr<checkpoint::Stores> stores() override { return blocks_.stores; }

  Sabotage rule;
  Sabotage writer;
  int stages_run = 0;

 private:
  const toy::Table& table_;
  const TaskBlocks blocks_ = findings::MakeScratchBlocks();
};

struct Interference {
  /// The file to read in place of `path`, which is being opened for the nth time, from 1.
  std::function<std::string(std::string_view path, int nth)> swap;
  std::function<void()> before_commit;
};

/// Wraps the session's open table.
void Interfere(Session& session, Interference interference);

}  // namespace caulk::commands
