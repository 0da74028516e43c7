// A file that the table's log does not name is a stranger. Reading one accounts for every file in
// its own log, so a line costs one read however long it is. Versions only say what to read first:
// kinship rests on logs, and on snapshots where the files between have been pruned.

#include "evidence/neighbours.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "evidence/lost_metadata.h"
#include "storage/path.h"

namespace caulk::evidence {
namespace {

using catalog::MetadataName;
using iceberg::Snapshot;
using iceberg::TableMetadata;
using Kin = Neighbour::Kin;
using Style = MetadataName::Style;

constexpr int kMaxLines = 12;
constexpr int kMaxLoneSiblings = 3;
constexpr int64_t kPageOfVersions = 1000;  // A store lists so many names in one request.

bool Prunes(const TableMetadata& table) {
  return EqualsIgnoreCase(table.Property("write.metadata.delete-after-commit.enabled"), "true");
}

int64_t SettledVersion(const TableMetadata& table) {
  return ParseInt(table.Property(kSettledKey)).value_or(-1);
}

class Search {
 public:
  Search(Storage& storage, MetadataFolder& folder, Neighbours& found)
      : storage_(storage),
        folder_(folder),
        found_(found),
        own_(found.own),
        style_(own_.numbering().style),
        version_(own_.numbering().version),
        floor_(own_.metadata ? version_ : INT64_MAX) {
    ours_.insert(own_.name());
    if (own_.metadata != nullptr) TakeAsOurs(*own_.metadata);
    for (const auto& [name, numbering] : folder.files()) {
      if (numbering.style == style_) by_version_[numbering.version].push_back(name);
    }
  }

  Status Run() {
    int lone_siblings = 0;
    int looked = 0;
    for (const Stranger& stranger : Strangers()) {
      if (ours_.contains(stranger.name) || explained_.contains(stranger.name)) continue;
      if (stranger.rank == Rank::kLone && ++lone_siblings > kMaxLoneSiblings) break;
      if (stranger.rank == Rank::kRun)
        CAULK_TRY(LearnOursBelow(NumberingOf(stranger.name).version));
      if (ours_.contains(stranger.name)) continue;
      if (++looked > kMaxLines) break;
      CAULK_TRY(Look(stranger.name));
    }
    std::ranges::stable_sort(found_.lines, std::greater(),
                             [](const Neighbour& line) { return line.file.numbering().version; });
    return {};
  }

 private:
  enum class Rank { kLater, kOtherSeries, kRun, kFirst, kLone };

  struct Stranger {
    Rank rank;
    int64_t run;
    int64_t version;
    std::string name;
  };

  void TakeAsOurs(const TableMetadata& file) {
    for (const std::string& path : file.metadata_log) {
      ours_.emplace(storage::BaseName(path));
      const MetadataName numbering = NumberingOf(path);
      if (numbering.style == style_) floor_ = std::min(floor_, numbering.version);
    }
  }

  /// Below the log's reach, one file of each version is taken to be the table's.
  bool HasStranger(int64_t version) const {
    const auto found = by_version_.find(version);
    if (found == by_version_.end()) return false;
    if (version < floor_ && version <= version_) return found->second.size() > 1;
    return std::ranges::any_of(found->second, [&](const auto& n) { return !ours_.contains(n); });
  }

  std::vector<Stranger> Strangers() const {
    std::vector<Stranger> strangers;
    int64_t run = 0;
    for (const auto& [version, names] : by_version_) {
      run = HasStranger(version) ? (HasStranger(version - 1) ? run + 1 : 1) : 0;
      const bool is_before_gap = version + 1 < floor_ && !by_version_.contains(version + 1);
      std::optional<Rank> rank;
      if (run > 0 && version >= floor_) rank = Rank::kLone;
      if ((run > 0 && version <= 1) || is_before_gap) rank = Rank::kFirst;
      if (run > 1) rank = Rank::kRun;
      if (version > version_) rank = Rank::kLater;
      if (!rank) continue;
      for (const std::string& name : names)
        strangers.push_back({*rank, rank == Rank::kRun ? run : 0, version, name});
    }
    for (const Style style : {Style::kCatalog, Style::kFolder}) {
      const int64_t highest = style == style_ ? -1 : folder_.HighestVersion(style);
      for (const auto& [name, numbering] : folder_.files()) {
        if (numbering.style == style && numbering.version == highest)
          strangers.push_back({Rank::kOtherSeries, 0, highest, name});
      }
    }
    std::ranges::sort(strangers, [](const Stranger& a, const Stranger& b) {
      return std::tie(a.rank, b.run, b.version, a.name) <
             std::tie(b.rank, a.run, a.version, b.name);
    });
    return strangers;
  }

  /// Where two files share a version that the log does not reach, the next file tells which is
  /// ours.
  Status LearnOursBelow(int64_t version) {
    if (version - 1 >= floor_ || own_.metadata == nullptr) return {};
    for (auto next = by_version_.upper_bound(version); next != by_version_.end(); ++next) {
      const auto ours = std::ranges::find_if(next->second, [&](const std::string& name) {
        return ours_.contains(name) || (next->first < floor_ && next->second.size() == 1);
      });
      if (ours == next->second.end()) continue;
      CAULK_ASSIGN(const Metadata file, folder_.Read(*ours));
      if (file == nullptr || file->uuid != found_.uuid) return {};
      for (const std::string& path : file->metadata_log) ours_.emplace(storage::BaseName(path));
      return {};
    }
    return {};
  }

  /// Its log, and the lone files that go on below it.
  void Explain(const MetadataFile& file) {
    int64_t lowest = file.numbering().version;
    for (const std::string& path : file.metadata->metadata_log) {
      explained_.emplace(storage::BaseName(path));
      if (NumberingOf(path).style == style_) lowest = std::min(lowest, NumberingOf(path).version);
    }
    if (file.numbering().style != style_ || file.metadata->metadata_log.empty()) return;
    for (int64_t version = lowest - 1; HasStranger(version); --version) {
      const std::vector<std::string>& names = by_version_.at(version);
      if (std::ssize(names) > (version > version_ ? 1 : 2)) break;
      explained_.insert(names.begin(), names.end());
    }
  }

  Status Look(const std::string& name) {
    CAULK_ASSIGN(Metadata metadata, folder_.Read(name));
    if (metadata == nullptr) return {};
    Neighbour line{.file = {folder_.PathOf(name), std::move(metadata)}};
    const TableMetadata& other = *line.file.metadata;
    const int64_t version = line.file.numbering().version;
    const bool is_other_table =
        !found_.uuid.empty() && !other.uuid.empty() && !EqualsIgnoreCase(other.uuid, found_.uuid);
    // A recovery that was stopped has left it, and running that again writes another.
    if (!is_other_table && version >= 0 && SettledVersion(other) == version) return {};
    Explain(line.file);
    if (is_other_table) {
      line.kin = Kin::kOtherTable;
      const auto is_same = [&](const Neighbour& n) { return n.file.metadata->uuid == other.uuid; };
      if (std::ranges::none_of(found_.lines, is_same)) found_.lines.push_back(std::move(line));
      return {};
    }
    const int64_t settled = own_.metadata != nullptr ? SettledVersion(*own_.metadata) : -1;
    if (version < settled && SettledVersion(other) != settled &&
        other.last_updated_ms <= own_.metadata->last_updated_ms) {
      return {};
    }
    CAULK_ASSIGN(const bool is_related, Relate(line));
    if (!is_related || IsPartOfKnownLine(line)) return {};
    if (const Snapshot* newest = NewestSnapshot(other); newest && !newest->manifest_list.empty()) {
      const Result<FileInfo> list = storage_.Stat(newest->manifest_list);
      line.has_list = !list.Is(ErrorKind::kNotFound);
      if (line.has_list) CAULK_TRY(list);
    }
    found_.lines.push_back(std::move(line));
    return {};
  }

  /// An older file of a line that is longer than a log, or what a commit that lost has left on it.
  bool IsPartOfKnownLine(const Neighbour& line) const {
    const Snapshot* newest = NewestSnapshot(*line.file.metadata);
    return std::ranges::any_of(found_.lines, [&](const Neighbour& known) {
      const int64_t lead = known.file.numbering().version - line.file.numbering().version;
      if (known.kin != line.kin || lead < (line.kin == Kin::kFork ? 0 : 1)) return false;
      const TableMetadata& later = *known.file.metadata;
      return line.is_chain &&
             (newest == nullptr || Remembers(later, newest->id) ||
              std::ranges::any_of(later.metadata_log, [&](const std::string& path) {
                return storage::BaseName(path) == line.file.parent_name();
              }));
    });
  }

  /// False if nothing shows how it stands to the table.
  Result<bool> Relate(Neighbour& line) {
    const TableMetadata& other = *line.file.metadata;
    const MetadataName numbering = line.file.numbering();
    const bool is_later = numbering.style == style_ && numbering.version > version_;
    const std::string parent = line.file.parent_name();
    line.is_chain =
        !ours_.contains(parent) && (!parent.empty() || numbering.version > version_ + 1);

    // With no rival at its version, every later file has come through ours: that spares the walk.
    const Snapshot* newest = own_.metadata ? NewestSnapshot(*own_.metadata) : nullptr;
    const bool has_our_commits = !found_.uuid.empty() && !other.uuid.empty() &&
                                 (newest == nullptr || Remembers(other, newest->id));
    const bool walks = is_later && (!has_our_commits || HasStranger(version_));
    CAULK_ASSIGN(const std::set<std::string> ancestors,
                 folder_.Ancestors(line.file, walks ? version_ : INT64_MAX));
    if (ancestors.contains(own_.name())) {
      line.kin = Kin::kDescendant;
      line.commits = line.is_chain ? std::max<int64_t>(numbering.version - version_, 2) : 1;
      return true;
    }
    if (found_.uuid.empty() || other.uuid.empty()) {
      line.kin = Kin::kUnknown;
      line.is_chain = false;
      return is_later && own_.metadata == nullptr;
    }

    // It is a fork if it has another file than ours at a version of which we know ours.
    std::set<int64_t> our_versions;
    for (const std::string& name : ours_) {
      if (NumberingOf(name).style == numbering.style)
        our_versions.insert(NumberingOf(name).version);
    }
    const auto is_rival = [&](const std::string& name) {
      if (ours_.contains(name)) return is_later;  // It has come from there, and not through ours.
      return NumberingOf(name).style == numbering.style &&
             our_versions.contains(NumberingOf(name).version);
    };
    const bool has_left =
        line.is_chain ? std::ranges::any_of(ancestors, is_rival) : ours_.contains(parent);
    if (has_left && own_.metadata != nullptr) {
      CAULK_TRY(TraceFork(folder_, own_, line));
      return true;
    }
    if (has_left || !is_later) return false;
    line.kin = has_our_commits ? Kin::kDescendant : Kin::kLater;
    line.commits = numbering.version - version_;
    line.is_chain = line.commits > 1;
    return true;
  }

  Storage& storage_;
  MetadataFolder& folder_;
  Neighbours& found_;
  const MetadataFile& own_;
  const Style style_;
  const int64_t version_;
  int64_t floor_;  // The lowest version that the table's log names.
  std::map<int64_t, std::vector<std::string>> by_version_;
  std::set<std::string> ours_;
  std::set<std::string> explained_;
};

}  // namespace

Status TraceFork(MetadataFolder& folder, const MetadataFile& own, Neighbour& line) {
  line.kin = Kin::kFork;
  // The logs at hand nearly always hold it.
  for (const int64_t reach : {INT64_MAX, int64_t{0}}) {
    if (!line.fork_name.empty()) break;
    CAULK_ASSIGN(const std::set<std::string> theirs, folder.Ancestors(line.file, reach));
    CAULK_ASSIGN(const std::set<std::string> ours, folder.Ancestors(own, reach));
    for (const std::string& name : theirs) {
      if (ours.contains(name) && NumberingOf(name).version >= NumberingOf(line.fork_name).version)
        line.fork_name = name;
    }
  }
  line.commits = line.is_chain ? 2 : 1;
  if (line.fork_name.empty()) return {};
  if (line.is_chain) {
    line.commits =
        std::max<int64_t>(line.file.numbering().version - NumberingOf(line.fork_name).version, 2);
  }
  CAULK_ASSIGN(line.fork_point, folder.Read(line.fork_name));
  return {};
}

const Snapshot* NewestSnapshot(const TableMetadata& table) {
  const auto newest = std::ranges::max_element(table.snapshots, {}, [](const Snapshot& snapshot) {
    return std::pair(snapshot.sequence_number, snapshot.timestamp_ms);
  });
  return newest == table.snapshots.end() ? nullptr : &*newest;
}

bool Remembers(const TableMetadata& table, int64_t snapshot_id) {
  return std::ranges::any_of(table.snapshots, [&](const Snapshot& snapshot) {
    return snapshot.id == snapshot_id || snapshot.parent_id == snapshot_id;
  });
}

std::vector<const Snapshot*> SnapshotsLacking(const TableMetadata& table, const Neighbour& line) {
  std::set<int64_t> shared;
  for (const TableMetadata* side : {&table, line.fork_point.get()}) {
    if (side == nullptr) continue;
    for (const Snapshot& snapshot : side->snapshots) {
      shared.insert(snapshot.id);
      if (snapshot.parent_id) shared.insert(*snapshot.parent_id);
    }
  }
  // Without the file of the fork, what the table has expired looks the same as what it never had.
  // So only that counts which is newer than something shared.
  const TableMetadata& other = *line.file.metadata;
  const auto age = [](const Snapshot* s) { return std::pair(s->sequence_number, s->timestamp_ms); };
  const Snapshot* last_shared = nullptr;
  for (const Snapshot& snapshot : other.snapshots) {
    const bool is_shared = shared.contains(snapshot.id);
    if (is_shared && (last_shared == nullptr || age(&snapshot) > age(last_shared)))
      last_shared = &snapshot;
  }
  std::vector<const Snapshot*> lacking;
  for (const Snapshot& snapshot : other.snapshots) {
    const bool is_after =
        line.fork_point != nullptr ||
        (last_shared != nullptr ? age(&snapshot) > age(last_shared)
                                : shared.contains(snapshot.parent_id.value_or(0)));
    if (shared.contains(snapshot.id) || !is_after) continue;
    lacking.push_back(&snapshot);
    if (last_shared == nullptr) last_shared = &snapshot;
  }
  std::ranges::stable_sort(lacking, {}, age);
  return lacking;
}

Status ListNear(MetadataFolder& folder, const MetadataFile& own, bool is_head_of_folder) {
  if (own.metadata == nullptr) return folder.List("");
  const auto [style, version] = own.numbering();
  // Opening a folder has found its highest version.
  if (style != Style::kFolder || !is_head_of_folder) CAULK_TRY(folder.List("v"));
  if (style != Style::kCatalog) return folder.List("0");
  // One digit also takes a sixteenth of the manifests, and ten pages of a table that never prunes.
  const bool is_few = version < kPageOfVersions || Prunes(*own.metadata) ||
                      storage::RemoteScheme(folder.path()).empty();
  const auto log = std::ssize(own.metadata->metadata_log);
  for (const int64_t near : {std::max<int64_t>(version - log, 0), version, version + 2}) {
    const std::string digits = fmt::format("{:05}", near);
    CAULK_TRY(folder.List(digits.substr(0, digits.size() - (is_few ? 4 : 3))));
  }
  return folder.List("00000");
}

bool HasLaterFiles(const MetadataFolder& folder, const MetadataFile& own) {
  const auto [style, version] = own.numbering();
  // A table that is registered by a folder's file goes on from version 0 in the other style.
  return folder.HighestVersion(style) > version ||
         (style != Style::kCatalog && folder.HighestVersion(Style::kCatalog) >= 0);
}

Result<std::string> UuidOfLost(Storage& storage, MetadataFolder& folder, const std::string& lost,
                               const std::string& previous) {
  constexpr size_t kMaxTried = 4;
  const MetadataName numbering = NumberingOf(lost);
  std::multimap<int64_t, std::string> later;
  for (const auto& [name, other] : folder.files()) {
    if (other.style == numbering.style && other.version > numbering.version)
      later.emplace(other.version, name);
  }
  size_t tried = 0;
  for (const auto& [version, name] : later) {
    if (++tried > kMaxTried) break;
    CAULK_ASSIGN(const Metadata file, folder.Read(name));
    if (file != nullptr && std::ranges::any_of(file->metadata_log, [&](const std::string& path) {
          return storage::BaseName(path) == storage::BaseName(lost);
        })) {
      return file->uuid;
    }
  }
  return UuidOfLostMetadata(storage, {lost, previous});
}

Result<Neighbours> FindNeighbours(Storage& storage, MetadataFolder& folder, MetadataFile own,
                                  const std::string& previous) {
  Neighbours found{std::move(own)};
  const int64_t version = found.own.numbering().version;
  // A second later version may be the first of thousands.
  if (folder.HighestVersion(found.own.numbering().style) > version + 1) CAULK_TRY(folder.List(""));
  if (found.own.metadata != nullptr) {
    found.uuid = found.own.metadata->uuid;
  } else {
    CAULK_ASSIGN(found.uuid, UuidOfLost(storage, folder, found.own.path, previous));
  }
  CAULK_TRY(Search(storage, folder, found).Run());
  return found;
}

}  // namespace caulk::evidence
