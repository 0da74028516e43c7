#include "saboteurs.h"

#include "commit/rewrite.h"
#include "scan/settle.h"

namespace caulk::commands {
namespace {

using checkpoint::Receipt;
using findings::EntryRecord;
using iceberg::ManifestFile;
using toy::Must;

/// For a table whose manifests are all one unit.
Receipt Misjudged(const Sabotage& sabotage, Storage& storage, const toy::List& manifests,
                  const Receipt& honest, const TaskBlocks& blocks) {
  findings::RecordStream records(honest, blocks);
  findings::BlockSink sink(blocks, honest.partition);
  iceberg::ManifestReader reader;
  for (uint32_t i = 0; i < manifests.size(); ++i) {
    Must(reader.Open(storage, manifests[i]));
    Must(reader.ForEachLive([&](const iceberg::ManifestEntry& entry) {
      const EntryRecord* found = Must(records.Seek(i, entry.position));
      EntryRecord record =
          found ? *found : EntryRecord::Blank(entry, {0, i, entry.position}, nullptr);
      sabotage.judge(entry, record.faults);
      if (!record.faults.empty()) sink.Add(record);
      return Status::Ok();
    }));
  }
  return Must(sink.Finish());
}

/// Writes the manifest anew at `path`, and says whether the sabotage bears on it.
bool Miswrite(const Sabotage& sabotage, const toy::Table& table, ManifestFile& manifest,
              const std::string& path) {
  ManifestFile listed = manifest;
  listed.first_row_id = manifest.first_row_id.value_or(0);  // Or the entries' own are discarded.
  const toy::Entries honest = table.Read({listed});
  toy::Entries entries = honest;
  sabotage.miswrite(entries);
  manifest = table.Forge(manifest, entries, path);
  return entries != honest;
}

template <typename T, typename Alter>
void AlterEach(std::vector<std::string>& encoded, Alter alter) {
  for (std::string& bytes : encoded) {
    T value = Must(archive::Decode<T>(bytes));
    alter(value);
    bytes = archive::Encode(value);
  }
}

template <typename Worker>
using Answer = std::pair<std::optional<Error>, typename Worker::Output>;

class SwappingStorage final : public Storage {
 public:
  SwappingStorage(std::shared_ptr<Storage> real, const Interference& interference)
      : real_(std::move(real)), interference_(interference) {}

  Result<FileInfo> ReadRange(std::string_view path, int64_t offset, int64_t length,
                             std::string& out) override {
    const std::scoped_lock lock(mutex_);
    auto& [times, actual] = opened_[std::string(path)];
    if (offset == 0) actual = interference_.swap(path, ++times);
    return real_->ReadRange(actual.empty() ? path : actual, offset, length, out);
  }
  void ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) override {
    real_->ReadTails(requests, callback);
  }
  Result<std::unique_ptr<FileWriter>> Create(std::string_view path, WriteMode mode) override {
    return real_->Create(path, mode);
  }
  Status Delete(std::string_view path) override { return real_->Delete(path); }
  Result<std::vector<ListedFile>> List(std::string_view folder) override {
    return real_->List(folder);
  }

 private:
  std::shared_ptr<Storage> real_;
  const Interference& interference_;
  std::mutex mutex_;
  std::map<std::string, std::pair<int, std::string>> opened_;
};

class InterferingHandle final : public catalog::TableHandle {
 public:
  InterferingHandle(std::unique_ptr<TableHandle> real, Interference interference)
      : real_(std::move(real)),
        interference_(std::move(interference)),
        storage_(std::make_shared<SwappingStorage>(real_->storage(), interference_)) {}

  const std::string& name() const override { return real_->name(); }
  const catalog::TableDescription& description() const override { return real_->description(); }
  std::shared_ptr<Storage> storage() const override { return storage_; }
  Result<catalog::LoadedTable> Load() override { return real_->Load(); }
  Result<catalog::Pointer> ReadPointer() override { return real_->ReadPointer(); }
  Status CheckWritable(const catalog::LoadedTable& head) override {
    return real_->CheckWritable(head);
  }
  Result<std::string> Repoint(std::string_view from, std::string_view to) override {
    return real_->Repoint(from, to);
  }
  Result<std::string> Register(const catalog::LoadedTable& file) override {
    return real_->Register(file);
  }
  catalog::Attempt TryCommit(const catalog::LoadedTable& base,
                             const catalog::TableUpdate& update) override {
    interference_.before_commit();
    return real_->TryCommit(base, update);
  }

 private:
  std::unique_ptr<TableHandle> real_;
  Interference interference_;
  std::shared_ptr<Storage> storage_;
};

}  // namespace

void Misjudge(const Sabotage& sabotage, scan::SnapshotCheck& check) {
  CAULK_ASSERT(check.records.size() == 1);
  check.records[0] = Misjudged(sabotage, *check.access.storage, check.manifests, check.records[0],
                               check.runtime.blocks);
  for (ManifestFile& manifest : check.manifests) sabotage.misread(manifest);
}

std::string ForgeList(const Sabotage& sabotage, const toy::Table& table, std::string_view path,
                      const test::TempFolder& folder) {
  toy::List list = Must(iceberg::ReadManifestList(table.storage(), path)).manifests;
  const auto forge = [&](ManifestFile& manifest, bool regardless) {
    ManifestFile forged = manifest;
    const bool takes = Miswrite(sabotage, table, forged, folder / "manifest.avro") || regardless;
    if (takes) manifest = std::move(forged);
    return takes;
  };
  // Where there is nothing to spoil, a manifest of this commit is copied as it is.
  if (std::none_of(list.rbegin(), list.rend(), [&](auto& item) { return forge(item, false); }))
    forge(*std::ranges::max_element(list, {}, &ManifestFile::sequence_number), true);
  const iceberg::Snapshot snapshot{.manifest_list = folder / "list.avro"};
  Must(iceberg::WriteManifestList(table.storage(), snapshot,
                                  table.Model().metadata().format_version, list,
                                  WriteMode::kReplace));
  return snapshot.manifest_list;
}

Result<std::vector<std::string>> CrookedEngine::Run(std::string_view job,
                                                    std::span<const std::string> given) {
  ++stages_run;
  CAULK_ASSIGN(const scan::Delivery delivery, scan::Unship(job, blocks_));
  std::vector<std::string> tasks(given.begin(), given.end());
  if (delivery.stage == scan::StageId::kRewrite) {
    AlterEach<std::tuple<plan::Recipe>>(
        tasks, [&](auto& task) { rule.misread(std::get<0>(task).own->manifest); });
  }
  CAULK_ASSIGN(std::vector<std::string> results, RunTasks(job, tasks, blocks_));
  if (delivery.stage == scan::StageId::kSettle) {
    CAULK_ASSIGN(const auto input, archive::Decode<scan::Settler::Input>(delivery.input));
    CAULK_ASSERT(input.scan.units == 1);
    AlterEach<Answer<scan::Settler>>(results, [&](auto& answer) {
      CAULK_ASSERT(answer.second.size() == 1);
      Receipt& records = answer.second[0].records;
      records = Misjudged(rule, table_.storage(), input.scan.manifests, records, blocks_);
    });
  } else if (delivery.stage == scan::StageId::kRewrite) {
    AlterEach<Answer<commit::Rewriter>>(results, [&](auto& answer) {
      for (ManifestFile& manifest : answer.second.manifests)
        Miswrite(writer, table_, manifest, manifest.path);
    });
  }
  return results;
}

void Interfere(Session& session, Interference interference) {
  session.handle =
      std::make_unique<InterferingHandle>(std::move(session.handle), std::move(interference));
}

}  // namespace caulk::commands
