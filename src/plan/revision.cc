#include "plan/revision.h"

namespace caulk::plan {
namespace {

/// Readers pass over a manifest that its record calls empty, or puts in other partitions.
bool ChangesPruning(const iceberg::ManifestFile& listed, const Change& change) {
  const auto seems_empty = [](const iceberg::ManifestFile& record) {
    return record.added.files && record.live_files() == 0;
  };
  if (const auto& relisted = change.relisted)
    return seems_empty(listed) != seems_empty(*relisted) ||
           listed.partitions != relisted->partitions;
  return (seems_empty(listed) && change.recipe.live_files() > 0) ||
         std::ranges::any_of(change.manifest_fixes, [](const auto& fix) {
           return fix.first == FindingKind::kPartitionSummaryWrong;
         });
}

}  // namespace

std::vector<std::string> Revision::ReplacedManifests() const {
  std::vector<std::string> paths;
  for (const Change& change : changes) {
    if (change.position && !change.relisted) paths.push_back(manifests[*change.position].path);
  }
  return paths;
}

Workshop::Workshop(evidence::TableAccess table, scan::Runtime means)
    : access(std::move(table)),
      runtime(std::move(means)),
      guard(std::make_shared<guard::Guard>(*access.storage, *runtime.progress, runtime.threads)) {}

RowEffect Draft::effect() const {
  const guard::Difference& listed = declaration.difference;
  const RowEffect& unlisted = revision.unlisted;
  RowEffect effect{WrappingAdd(listed.row_change, unlisted.change),
                   WrappingAdd(listed.rows_at_stake, unlisted.at_stake),
                   listed.rows_leave || unlisted.leave,
                   listed.rows_come_or_change || unlisted.come_or_change};
  for (const Change& change : revision.changes) {
    if (!change.position) continue;
    const iceberg::ManifestFile& manifest = revision.manifests[*change.position];
    if (manifest.holds_deletes && ChangesPruning(manifest, change))
      (revision.check != nullptr ? effect.leave : effect.come_or_change) = true;
  }
  return effect;
}

Result<Draft> Declare(Revision revision, const Workshop& workshop,
                      const guard::Declaration* approved, bool same_edits) {
  guard::Proposal proposal{revision.parent_id, revision.manifests, {}, {}, revision.premises};
  std::vector<const iceberg::ManifestFile*> kept;
  kept.reserve(revision.manifests.size());
  for (const iceberg::ManifestFile& manifest : revision.manifests) kept.push_back(&manifest);
  for (const Change& change : revision.changes) {
    if (change.position) kept[*change.position] = change.relisted ? &*change.relisted : nullptr;
    if (change.relisted) continue;
    proposal.edited.emplace_back([&](iceberg::ManifestReader& reader, guard::EntrySink& sink) {
      const Mender mender{workshop.access,
                          workshop.runtime.blocks,
                          *workshop.runtime.progress,
                          reader,
                          revision.selection,
                          "a new vector",
                          &sink};
      return mender.Run(change.recipe, [&](const MendedEntry& mended) {
        sink.Add(mended.entry);
        return Status::Ok();
      });
    });
  }
  for (const iceberg::ManifestFile* manifest : kept) {
    if (manifest != nullptr) proposal.kept.push_back(*manifest);
  }
  CAULK_ASSIGN(guard::Declaration declaration,
               workshop.guard->Declare(*workshop.access.table, proposal, approved, same_edits));
  return Draft{std::move(revision), std::move(declaration)};
}

}  // namespace caulk::plan
