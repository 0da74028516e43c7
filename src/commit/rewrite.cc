// Streams a recipe twice: once into new manifests, and once beside what they read back as. One old
// manifest gives one new one, unless a fix moves entries to another partition spec or content.

#include "commit/rewrite.h"

#include "base/system.h"
#include "base/text.h"
#include "iceberg/manifest_writer.h"
#include "plan/plan.h"

namespace caulk::commit {
namespace {

using iceberg::ManifestEntry;
using iceberg::ManifestFile;
using plan::MendedEntry;
using plan::Mender;

constexpr int64_t kProgressStep = 256;

/// One attempt at one task.
class Attempt {
 public:
  Attempt(Mender mender, const plan::Recipe& recipe, const Destination& destination)
      : mender_(std::move(mender)),
        access_(mender_.access),
        recipe_(recipe),
        destination_(destination) {
    mender_.vector_prefix = fmt::format("{}/{}", destination.vector_folder, name_);
  }

  Status Write() {
    CAULK_TRY(mender_.Run(recipe_, [&](const MendedEntry& mended) { return Append(mended); }));
    for (auto& [key, part] : parts_) {
      CAULK_ASSIGN(part.listed, part.writer->Finish());
      // Summaries that still cover the entries are kept: they are what readers have been trusting.
      const ManifestFile* source = recipe_.own ? &recipe_.own->manifest : nullptr;
      if (key.keeps_layout && key.spec_id == source->spec_id &&
          !part.writer->stats().FirstUncovered(*source, *access_.table->FindSpec(key.spec_id))) {
        part.listed.partitions = source->partitions;
      }
      output_.manifests.push_back(part.listed);
      output_.totals.Add(part.writer->stats().totals);
    }
    return mender_.progress.Advance(appended_ % kProgressStep);
  }

  Status ReadBack() {
    for (auto& [key, part] : parts_) {
      // As under any new snapshot: with 0, absent sequence numbers would read as 0.
      part.listed.sequence_number = access_.table->metadata().format_version > 1 ? INT64_MAX : 0;
      CAULK_TRY(part.reader.Open(*access_.storage, part.listed));
      if (part.reader.size_bytes() != part.listed.length_bytes) return Differs(part.listed.path);
    }
    CAULK_TRY(mender_.Run(recipe_, [&](const MendedEntry& mended) { return Compare(mended); }));
    for (auto& [key, part] : parts_) {
      CAULK_ASSIGN(const std::span<ManifestEntry> rest, part.reader.Next(1));
      if (!rest.empty()) return Differs(part.listed.path);
    }
    return {};
  }

  Rewriter::Output& output() { return output_; }

 private:
  struct Key {
    int32_t spec_id;
    bool holds_deletes;
    bool keeps_layout;

    explicit Key(const MendedEntry& mended)
        : spec_id(mended.entry.file.spec_id),
          holds_deletes((mended.entry.file.content != iceberg::Content::kData) !=
                        mended.entry.file.is_misfiled),
          keeps_layout(mended.layout != nullptr) {}
    auto operator<=>(const Key&) const = default;
  };

  struct Part {
    std::unique_ptr<iceberg::ManifestWriter> writer;
    ManifestFile listed;
    iceberg::ManifestReader reader;
  };

  static Error Differs(std::string_view path) {
    return Fail(ErrorKind::kCommitFailed, "{} does not read back as it was written", path);
  }

  Status Append(const MendedEntry& mended) {
    const Key key(mended);
    Part& part = parts_[key];
    if (part.writer == nullptr) {
      CAULK_ASSIGN(const iceberg::BoundSpec* spec, plan::WritableSpec(*access_.table, key.spec_id));
      output_.files.push_back(fmt::format("{}/{}{}-m{}.avro", destination_.manifest_folder,
                                          destination_.uuid_start, name_, parts_.size() - 1));
      CAULK_ASSIGN(part.writer, iceberg::ManifestWriter::Open(
                                    *access_.storage, output_.files.back(), *access_.table, *spec,
                                    key.holds_deletes, mended.layout));
    }
    if (!mended.new_file.empty()) {
      CAULK_TRY(access_.storage->Write(output_.files.emplace_back(mended.entry.file.path),
                                       mended.new_file, WriteMode::kCreate));
    }
    if (++appended_ % kProgressStep == 0) CAULK_TRY(mender_.progress.Advance(kProgressStep));
    return part.writer->Append(mended.entry);
  }

  Status Compare(const MendedEntry& mended) {
    const ManifestEntry& meant = mended.entry;
    const auto part = parts_.find(Key(mended));
    if (part == parts_.end()) return Differs(meant.file.path);
    CAULK_ASSIGN(const std::span<ManifestEntry> found, part->second.reader.Next(1));
    const auto fields = [](const ManifestEntry& e) {
      return std::tie(e.status, e.snapshot_id, e.sequence_number, e.file_sequence_number, e.file);
    };
    if (found.empty() || fields(found[0]) != fields(meant))
      return Differs("the new entry of " + std::string(meant.file.path));
    if (mended.new_file.empty()) return {};
    CAULK_ASSIGN(const std::string stored,
                 access_.storage->ReadAll(meant.file.path, meant.file.size_bytes));
    return stored == mended.new_file ? Status() : Differs(meant.file.path);
  }

  Mender mender_;
  const evidence::TableAccess& access_;
  const plan::Recipe& recipe_;
  const Destination& destination_;
  const std::string name_ = ToHex(RandomBytes(6));  // An engine may run a task twice at once.
  std::map<Key, Part> parts_;
  int64_t appended_ = 0;
  Rewriter::Output output_;
};

}  // namespace

Result<Rewriter::Output> Rewriter::Run(const plan::Recipe& recipe) {
  Attempt attempt({access_, runtime_.blocks, *runtime_.progress, reader_, input_.selection}, recipe,
                  input_.destination);
  Status status = attempt.Write();
  if (status.ok()) status = attempt.ReadBack();
  if (status.ok()) return std::move(attempt.output());
  for (const std::string& path : attempt.output().files)
    std::ignore = access_.storage->Delete(path);
  return WithoutDoubt(status.error());
}

Error WithoutDoubt(Error error) {
  if (error.kind == ErrorKind::kCommitUnknown) error.kind = ErrorKind::kUnavailable;
  return error;
}

}  // namespace caulk::commit
