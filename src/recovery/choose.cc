// From the catalog's pointer and what the user named to one step.

#include "base/error.h"
#include "base/escape.h"
#include "base/system.h"
#include "base/text.h"
#include "catalog/backend.h"
#include "catalog/folder_head.h"
#include "evidence/lost_list.h"
#include "recovery/rebuild.h"
#include "recovery/replay.h"
#include "recovery/settle.h"
#include "rules/table/neighbours.h"
#include "scan/neighbours.h"
#include "scan/snapshot_check.h"
#include "storage/path.h"
#include "storage/same_place.h"
#include "storage/wait.h"

namespace caulk::recovery {
namespace {

using evidence::MetadataFile;
using evidence::MetadataFolder;
using evidence::Neighbour;
using evidence::Neighbours;
using storage::IsSamePlace;
using storage::JoinPath;
using Kin = Neighbour::Kin;
using Style = catalog::MetadataName::Style;

constexpr int kMaxReads = INT32_MAX;
constexpr int64_t kCommitUnderWayMs = 3000;

bool IsFork(const Neighbour& line) { return line.kin == Kin::kFork && line.is_chain; }

class Chooser {
 public:
  explicit Chooser(const Site& site)
      : site_(site), handle_(site.handle), storage_(*site.handle.storage()) {}

  Result<Recovery> Run() {
    if (scan::IsOneFile(handle_)) {
      return Fail(ErrorKind::kUsage,
                  "a metadata file has no pointer to move: name the table as namespace.table or by "
                  "its folder, and the file with --from");
    }
    CAULK_TRY(FindCurrent());
    const std::string& from = site_.options.from;
    if (from.ends_with(".json") || from.ends_with(".json.gz")) {
      CAULK_TRY(FromFile(from));
    } else if (!from.empty() || (is_absent() && site_.is_folder())) {
      CAULK_TRY(FromFolder(from.empty() ? handle_.description().table : from));
    } else if (is_absent()) {
      return Fail(ErrorKind::kUsage, "{}. To register it, name its folder with --from", absence_);
    } else {
      CAULK_TRY(GoForward());
      if (recovery_.step == Step::kNone && is_lost()) {
        recovery_.warnings.push_back(
            "no later file is proven to be this table's. To go back or to rebuild, name a metadata "
            "file or the table's folder with --from");
      }
    }
    if (recovery_.step != Step::kNone) CAULK_TRY(Finish());
    if (recovery_.step == Step::kNone && !from.empty()) NoteStaleHint();
    return std::move(recovery_);
  }

 private:
  bool is_absent() const { return current_.path.empty(); }
  bool is_lost() const { return !is_absent() && current_.metadata == nullptr; }

  Status FindCurrent() {
    const Result<catalog::Pointer> pointer = handle_.ReadPointer();
    if (pointer.Is(ErrorKind::kUsage)) {
      absence_ = pointer.error().message;
      if (!site_.is_folder()) return {};
      CAULK_TRY(OpenFolder(handle_.description().table));
      return folder_->files().empty() ? Status() : pointer.error();
    }
    CAULK_TRY(pointer);
    const Result<catalog::LoadedTable> table = handle_.Load();
    if (!IsLoss(table.status())) CAULK_TRY(table);
    current_ = table.ok() ? MetadataFile{table->metadata_location, table->metadata}
                          : MetadataFile{pointer->metadata_location};
    if (current_.path.empty())
      return Fail(ErrorKind::kUnsupported, "the catalog names no metadata file for {}",
                  handle_.name());
    previous_ = pointer->previous_location;
    recovery_.expected = current_.path;
    folder_.emplace(storage_, storage::Parent(current_.path), kMaxReads);
    return folder_->List("");
  }

  /// The folder of metadata files, given a table's folder or that folder itself.
  Result<std::string> MetadataFolderOf(std::string_view named) {
    std::string path = catalog::AbsolutePath(storage::WithoutFinalSlash(named));
    std::string below = JoinPath(path, "metadata");
    for (const char* prefix : {"snap-", "v", "0"}) {
      CAULK_ASSIGN(const std::vector<ListedFile> files, storage_.ListNamed(below, prefix));
      if (!files.empty()) return below;
    }
    return path;
  }

  Status OpenFolder(std::string_view named) {
    CAULK_ASSIGN(const std::string path, MetadataFolderOf(named));
    folder_.emplace(storage_, path, kMaxReads);
    return folder_->List("");
  }

  Result<Neighbours> Beside(const MetadataFile& file) {
    return FindNeighbours(storage_, *folder_, file, previous_);
  }

  /// Whether the lists and manifests of main, and of the branch, read to their ends.
  Result<bool> IsWhole(const MetadataFile& file) {
    const auto [known, is_new] = is_whole_.try_emplace(file.path, true);
    if (!is_new) return known->second;
    for (const iceberg::Snapshot* head :
         std::set{file.metadata->Head("main"), file.metadata->Head(site_.options.branch)}) {
      if (head == nullptr) continue;
      CAULK_ASSIGN(const auto list, evidence::ReadWhole(storage_, *site_.progress, *head));
      known->second &= list.has_value();
    }
    return known->second;
  }

  static Error NotWhole(const MetadataFile& file) {
    return Fail(ErrorKind::kUsage,
                "the manifest list of {} or one of its manifests is missing or damaged. Restore "
                "it, mend that file with repair --detached, or name another with --from",
                file.path);
  }

  /// Of the files with the highest version, the one that is whole. A commit that failed leaves one
  /// that is not, and then its parent stands. No file at all if that is `floor`.
  Result<MetadataFile> PickNewest(const std::vector<MetadataFile>& newest,
                                  const std::string& floor) {
    std::vector<std::string> whole;
    MetadataFile picked;
    for (const MetadataFile& file : newest) {
      CAULK_ASSIGN(const bool is_whole, IsWhole(file));
      if (is_whole) whole.push_back((picked = file).path);
    }
    if (whole.size() > 1) return NameOneOf("several files could be the newest", whole);
    if (whole.size() == 1) return picked;
    const std::string parent = newest[0].parent_name();
    recovery_.warnings.push_back(
        fmt::format("{} is passed over, since its manifest list or a manifest is missing or "
                    "damaged. A commit that failed leaves such a file",
                    newest[0].path));
    if (parent == floor && !floor.empty()) return MetadataFile();
    if (!folder_->files().contains(parent)) return NotWhole(newest[0]);
    picked.path = folder_->PathOf(parent);
    CAULK_ASSIGN(picked.metadata, folder_->Read(parent));
    if (picked.metadata == nullptr) return NotWhole(newest[0]);
    CAULK_ASSIGN(const bool is_whole, IsWhole(picked));
    if (!is_whole) return NotWhole(newest[0]);
    return picked;
  }

  Status GoForward() {
    CAULK_ASSIGN(const Neighbours found, Beside(current_));
    std::vector<MetadataFile> newest;
    for (const Neighbour& line : found.lines) {
      if (line.kin == Kin::kDescendant &&
          (newest.empty() || line.file.numbering().version == newest[0].numbering().version)) {
        newest.push_back(line.file);
      }
    }
    if (newest.empty()) return {};
    CAULK_ASSIGN(const bool has_moved, HasMoved(newest[0]));
    if (has_moved) return {};
    CAULK_ASSIGN(const MetadataFile target, PickNewest(newest, current_.name()));
    if (target.metadata == nullptr) return {};
    CAULK_ASSIGN(const Neighbours beside, Beside(target));
    std::vector<std::string> heads = {target.path};
    for (const Neighbour& line : beside.lines) {
      if (IsFork(line) &&
          evidence::NumberingOf(line.fork_name).version >= current_.numbering().version)
        heads.push_back(line.file.path);
    }
    if (heads.size() > 1) return NameOneOf("several lines descend from the catalog's file", heads);
    Forward(target);
    return {};
  }

  /// Pointing at the file of a commit that is under way would fail it, and its writer would then
  /// delete what the table needs. So a fresh file gets time to land.
  Result<bool> HasMoved(const MetadataFile& later) {
    const int64_t age_ms =
        NowMs() - std::clamp<int64_t>(later.metadata->last_updated_ms, 0, NowMs());
    if (!is_lost() && later.parent_name() == current_.name() && age_ms < kCommitUnderWayMs)
      storage::Sleep(kCommitUnderWayMs - age_ms, [&] { return site_.progress->Cancelled(); });
    CAULK_TRY(site_.progress->Advance(0));
    CAULK_ASSIGN(const catalog::Pointer now, handle_.ReadPointer());
    if (now.metadata_location == current_.path) return false;
    recovery_.warnings.emplace_back("another writer has committed meanwhile");
    return true;
  }

  void Forward(const MetadataFile& target) {
    Choose(Step::kForward, target, "point the catalog at {}, which descends from its file.");
    if (target.parent_name() == current_.name()) {
      recovery_.details.emplace_back(
          "No later file proves that it was committed. If its writer failed and wrote the rows "
          "again, they will be there twice.");
    }
  }

  void Choose(Step step, const MetadataFile& source, fmt::format_string<std::string> sentence) {
    recovery_.step = step;
    recovery_.source = source;
    recovery_.details = {fmt::format(sentence, source.name())};
    recovery_.folder = folder_->path();
    recovery_.version =
        1 + std::max({folder_->HighestVersion(Style::kCatalog),
                      folder_->HighestVersion(Style::kFolder), current_.numbering().version});
  }

  Status FromFolder(const std::string& from) {
    if (!handle_.keeps_history()) {
      return Fail(ErrorKind::kUsage,
                  "Nessie's metadata files do not tell which is the newest, or of which branch. "
                  "Name one with --from, or bring the table back in Nessie's own history");
    }
    const std::string list = from.ends_with(".avro") ? catalog::AbsolutePath(from) : "";
    CAULK_ASSIGN(const std::string path,
                 list.empty() ? MetadataFolderOf(from) : std::string(storage::Parent(list)));
    if (!folder_) CAULK_TRY(OpenFolder(path));
    if (!IsSamePlace(path, folder_->path())) {
      return Fail(ErrorKind::kUsage,
                  "{} keeps its metadata in {}, and not in {}. To take a file from there, name it",
                  handle_.name(), folder_->path(), path);
    }
    if (!is_absent()) {
      CAULK_TRY(GoForward());
      if (recovery_.step != Step::kNone) return {};
    }
    if (current_.metadata != nullptr) return RequireOneHistory(current_, /*and_table=*/false);
    CAULK_ASSIGN(MetadataFile head, HeadOfFolder());
    if (head.metadata != nullptr && list.empty()) return Take(head);
    if (head.metadata != nullptr) {
      CAULK_TRY(is_absent() ? SpellAsRecorded(head) : RequireOwn(head, head.path == previous_));
    }

    std::string uuid;
    if (is_lost()) {
      CAULK_ASSIGN(uuid, UuidOfLost(storage_, *folder_, current_.path, previous_));
    }
    CAULK_ASSIGN(const Rebuilt rebuilt,
                 head.metadata != nullptr
                     ? Continue(site_, head, list, current_.path)
                     : Rebuild(site_, folder_->path(), list, current_.path, uuid));
    Choose(Step::kRebuild, rebuilt.file,
           "rebuild the metadata from {} and its manifests' headers.");
    recovery_.details.insert(recovery_.details.end(), rebuilt.details.begin(),
                             rebuilt.details.end());
    return {};
  }

  Status RequireOneHistory(const MetadataFile& head, bool and_table) {
    CAULK_ASSIGN(const Neighbours found, Beside(head));
    std::vector<std::string> tables = {head.path};
    std::vector<std::string> sides = {head.path};
    for (const Neighbour& line : found.lines) {
      if (line.kin == Kin::kOtherTable && and_table) tables.push_back(line.file.path);
      if (IsFork(line) || (line.kin == Kin::kDescendant && line.is_chain && and_table))
        sides.push_back(line.file.path);
    }
    if (tables.size() > 1) return NameOneOf(folder_->path() + " holds several tables", tables);
    if (sides.size() > 1) return NameOneOf("the table's history has forked", sides);
    return {};
  }

  /// No file at all if none can be read.
  Result<MetadataFile> HeadOfFolder() {
    // A catalog's series follows a folder's, if there are both.
    std::map<std::pair<bool, int64_t>, std::vector<std::string>, std::greater<>> by_age;
    for (const auto& [name, numbering] : folder_->files())
      by_age[{numbering.style == Style::kCatalog, numbering.version}].push_back(name);
    std::string unreadable;
    for (const auto& [age, names] : by_age) {
      std::vector<MetadataFile> newest;
      for (const std::string& name : names) {
        Result<evidence::Metadata> file =
            iceberg::ReadTableMetadata(storage_, folder_->PathOf(name));
        if (!IsLoss(file.status())) CAULK_TRY(file);
        if (file.ok()) newest.push_back({folder_->PathOf(name), *file});
        if (!file.ok() && unreadable.empty() && name != current_.name()) unreadable = name;
      }
      if (newest.empty()) continue;
      if (!unreadable.empty()) {
        return NameOneOf(unreadable + " is damaged, so its commit would be lost", {newest[0].path});
      }
      CAULK_TRY(RequireOneHistory(newest[0], /*and_table=*/true));
      return PickNewest(newest, "");
    }
    return MetadataFile();
  }

  Status FromFile(const std::string& from) {
    MetadataFile file{catalog::AbsolutePath(from)};
    if (!folder_) {
      folder_.emplace(storage_, storage::Parent(file.path), kMaxReads);
      CAULK_TRY(folder_->List(""));
    }
    const bool is_inside =
        from == file.name() || IsSamePlace(storage::Parent(file.path), folder_->path());
    if (is_inside && folder_->files().contains(file.name()))
      file.path = folder_->PathOf(file.name());
    if (current_.metadata != nullptr &&
        current_.metadata->Property(evidence::kRecoveredFromKey) == file.name()) {
      recovery_.warnings.push_back(fmt::format(
          "the table has been recovered from {} already. To go back there again, name the file of "
          "version {}, which that recovery wrote",
          file.name(), current_.metadata->Property(evidence::kSettledKey)));
      return {};
    }
    const Result<evidence::Metadata> read = iceberg::ReadTableMetadata(storage_, file.path);
    if (IsLoss(read.status())) return Fail(ErrorKind::kUsage, "--from: {}", read.error().message);
    CAULK_ASSIGN(file.metadata, read);
    return Take(std::move(file));
  }

  Status RequireOwn(const MetadataFile& file, bool is_related) {
    std::string uuid = current_.metadata != nullptr ? current_.metadata->uuid : "";
    if (is_lost() && !is_related) {
      CAULK_ASSIGN(uuid, UuidOfLost(storage_, *folder_, current_.path, previous_));
    }
    if (uuid.empty() || file.metadata->uuid.empty()) {
      if (is_related) return {};
      return Fail(ErrorKind::kUsage,
                  "nothing proves that {} belongs to {}, and not to another table. To look at it, "
                  "register it under another name",
                  file.path, handle_.name());
    }
    if (EqualsIgnoreCase(uuid, file.metadata->uuid)) return {};
    return Fail(ErrorKind::kUsage, "{} is of the table with UUID {}, but {} has {}", file.path,
                file.metadata->uuid, handle_.name(), uuid);
  }

  /// Makes the table what `file` says, by whichever step that takes.
  Status Take(MetadataFile file) {
    const bool is_current = file.path == current_.path;
    bool descends = false;
    bool precedes = false;
    if (!is_absent()) {
      CAULK_ASSIGN(const auto its_past, folder_->Ancestors(file, current_.numbering().version));
      CAULK_ASSIGN(const auto our_past, folder_->Ancestors(current_, file.numbering().version));
      descends = its_past.contains(current_.name());
      precedes = our_past.contains(file.name()) || (is_lost() && file.path == previous_);
      CAULK_TRY(RequireOwn(file, is_current || descends || precedes));
      CAULK_ASSIGN(const Neighbours found, Beside(current_));
      descends |= std::ranges::any_of(found.lines, [&](const Neighbour& line) {
        return line.kin == Kin::kDescendant && line.file.path == file.path;
      });
    } else if (!site_.is_folder()) {
      CAULK_TRY(SpellAsRecorded(file));
    }
    CAULK_ASSIGN(const bool is_whole, IsWhole(file));
    if (!is_whole) return NotWhole(file);
    CAULK_ASSIGN(const Neighbours beside, Beside(file));
    const bool is_outdated = std::ranges::any_of(beside.lines, [](const Neighbour& line) {
      return line.is_chain && (line.kin == Kin::kDescendant || line.kin == Kin::kLater);
    });
    if (is_absent() && !is_outdated) {
      Choose(Step::kRegister, file, "register the table with {}.");
      return {};
    }
    if (descends && !is_outdated && IsSamePlace(storage::Parent(file.path), folder_->path())) {
      CAULK_ASSIGN(const bool has_moved, HasMoved(file));
      if (!has_moved) Forward(file);
      return {};
    }
    const bool may_replay = current_.metadata != nullptr && !precedes;
    return Leave(beside, may_replay, /*is_beside_current=*/may_replay && !is_current && !descends);
  }

  /// A copy's metadata names the original's files, which two tables would then share.
  Status SpellAsRecorded(MetadataFile& file) {
    const std::string recorded = file.metadata->MetadataFolder();
    if (!IsSamePlace(recorded, folder_->path())) {
      return Fail(ErrorKind::kUsage,
                  "{} is a copy: the table records its metadata under {}. Put the files back "
                  "there, or rewrite their paths, before registering it",
                  file.path, recorded);
    }
    file.path = JoinPath(recorded, file.name());
    folder_.emplace(storage_, recorded, kMaxReads);
    return folder_->List("");
  }

  /// Leaves every line but that of `beside.own`.
  Status Leave(const Neighbours& beside, bool may_replay, bool is_beside_current) {
    const MetadataFile& file = beside.own;
    const bool is_current = file.path == current_.path;
    const bool has_fork = std::ranges::any_of(beside.lines, IsFork);
    std::vector<MetadataFile> given_up;
    std::vector<Neighbour> replayed;
    bool has_current = is_current || current_.metadata == nullptr;
    for (const Neighbour& line : beside.lines) {
      if (line.kin == Kin::kOtherTable || (!line.is_chain && !line.has_list)) continue;
      CAULK_ASSIGN(const auto past, folder_->Ancestors(line.file, current_.numbering().version));
      const bool is_ours = line.file.name() == current_.name() || past.contains(current_.name());
      has_current |= is_ours;
      if (line.kin == Kin::kFork && !is_ours && !rules::HoldsLostCommits(*file.metadata, line))
        continue;
      // A lone file may be a commit that failed, so it is replayed only where nothing else is
      // meant.
      if (line.kin == Kin::kFork && may_replay &&
          (line.is_chain || is_ours || (is_current && !has_fork))) {
        replayed.push_back(line);
      } else {
        given_up.push_back(line.file);
      }
    }
    if (!has_current && is_beside_current) {
      Neighbour ours{.file = current_};
      CAULK_TRY(TraceFork(*folder_, file, ours));
      has_current = !ours.fork_name.empty();
      if (has_current) replayed.push_back(std::move(ours));
    }
    if (!has_current && (!may_replay || is_beside_current)) given_up.push_back(current_);
    if (is_current && given_up.empty() && replayed.empty()) return {};
    if (is_current && !site_.options.unsafe_fixes && !site_.options.dry_run) {
      recovery_.warnings.emplace_back(
          "the table is at that file already. With --unsafe-fixes, the commits beside it are "
          "replayed or given up");
      return {};
    }

    if (!replayed.empty()) {
      Choose(Step::kPickSide, file, "keep the side of the fork that ends in {}.");
    } else {
      Choose(Step::kGoBack, file, "make the table what it was in {}.");
    }
    CAULK_TRY(Settle(site_, given_up, replayed, recovery_));
    if (is_lost()) {
      recovery_.details.push_back(
          fmt::format("Lost: the commit of {}, whose rows cannot be counted.", current_.name()));
    }
    return {};
  }

  /// A folder's hint is written after its commit, so a run that was stopped may not have got to it.
  void NoteStaleHint() {
    if (!site_.is_folder() || current_.metadata == nullptr ||
        current_.numbering().style != Style::kFolder ||
        current_.metadata->Property(evidence::kRecoveredFromKey).empty()) {
      return;
    }
    const std::string path = folder_->PathOf(catalog::kVersionHint);
    const Result<std::string> hint = storage_.ReadAll(path, 1024);
    if (hint.ok() ? ParseInt(Trim(*hint)) >= current_.numbering().version
                  : !hint.Is(ErrorKind::kNotFound)) {
      return;
    }
    recovery_.stale_hint = path;
    recovery_.version = current_.numbering().version;
  }

  Result<int64_t> RowsOf(const evidence::Metadata& table) const {
    const iceberg::Snapshot* head = table ? table->Head(site_.options.branch) : nullptr;
    if (head == nullptr) return 0;
    if (const std::optional<int64_t> rows = ParseInt(head->Summary("total-records"))) return *rows;
    const Result<iceberg::ManifestList> list = iceberg::ReadManifestsOf(storage_, *head);
    if (IsLoss(list.status())) return 0;
    CAULK_TRY(list);
    return evidence::ListedRows(list->manifests);
  }

  /// Expiry on another line may have deleted files that this one needs.
  Status NameMissingFiles() {
    const evidence::Metadata& table = recovery_.source.metadata;
    CAULK_ASSIGN(const scan::SnapshotCheck check,
                 scan::CheckSnapshot(
                     handle_, {table, recovery_.source.path}, table->Head(site_.options.branch),
                     {{.depth = Depth::kSizes}, site_.progress, site_.options.threads}));
    int64_t missing = 0;
    for (const findings::ManifestContents& contents : check.contents) missing += contents.missing;
    if (missing > 0) {
      recovery_.details.push_back(fmt::format(
          "Storage lacks {} of it: reads will fail until you restore or drop what is missing.",
          Plural(missing, "file")));
    }
    return {};
  }

  Status Finish() {
    const evidence::Metadata& target = recovery_.source.metadata;
    const std::string& branch = site_.options.branch;
    if (branch != "main" && (target->Head(branch) == nullptr || !target->refs.at(branch).is_branch))
      return Fail(ErrorKind::kUsage, "{} has no branch named {}", recovery_.source.path, branch);
    if (is_absent()) {
      CAULK_TRY(handle_.CheckRegistrable({target, recovery_.source.path}));
    } else {
      CAULK_TRY(handle_.CheckWritable({target, current_.path}));
      if (!recovery_.keeps_current()) CAULK_TRY(handle_.CheckRepointable());
    }
    if (recovery_.is_unsafe()) CAULK_TRY(NameMissingFiles());

    CAULK_ASSIGN(const int64_t before, RowsOf(current_.metadata));
    CAULK_ASSIGN(int64_t after, RowsOf(target));
    if (recovery_.replay != nullptr) after = WrappingAdd(after, recovery_.replay->rows);
    recovery_.row_change = WrappingAdd(after, -std::max<int64_t>(before, 0));
    if (recovery_.is_unsafe() && current_.metadata != nullptr)
      recovery_.rows_at_stake = std::max(recovery_.rows_at_stake, std::abs(recovery_.row_change));
    if (current_.metadata != nullptr) {
      const auto id = [&](const evidence::Metadata& table) {
        return table->Head(branch) != nullptr ? table->Head(branch)->id : 0;
      };
      recovery_.changes_rows =
          id(target) != id(current_.metadata) || (recovery_.replay && recovery_.replay->files > 0);
    }
    recovery_.details.insert(
        recovery_.details.begin() + 1,
        fmt::format("{} then has {} before deletes{}.", branch, Plural(after, "row"),
                    current_.metadata != nullptr ? ", and now has " + WithCommas(before) : ""));
    if (!is_absent()) {
      recovery_.details.emplace_back(
          "Pause writers and cleanup until it is done, then reload consumers that keep a copy of "
          "the table. No file is deleted.");
    }
    return {};
  }

  const Site& site_;
  catalog::TableHandle& handle_;
  Storage& storage_;
  MetadataFile current_;  // Without a path if the catalog lacks the table.
  std::string previous_;
  std::string absence_;
  std::optional<MetadataFolder> folder_;
  std::map<std::string, bool> is_whole_;
  Recovery recovery_;
};

}  // namespace

Result<Recovery> PlanRecovery(const Site& site) { return Chooser(site).Run(); }

}  // namespace caulk::recovery
