// Reads the sealed value of a partition, from wherever it can be had.
//
// The candidates are, in order: the sealed copies in the local store; whatever else that store
// holds for the partition, since it may have been restored there after the seal; the other sealed
// copies; whatever other stores hold. None is trusted for where it is listed. A copy is opened only
// if its index has the sealed checksum, and each frame must match that index, so the stream can
// change copies at any frame.

#include <openssl/evp.h>

#include <algorithm>
#include <deque>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "caulk/checkpoint.h"
#include "checkpoint/block.h"
#include "checkpoint/codec.h"
#include "checkpoint/one_frame.h"

namespace caulk::checkpoint {
namespace {

Result<CopyReader> OpenCopy(const Copy& copy, Stores& stores,
                            const std::optional<Checksum>& sealed) {
  CAULK_ASSIGN(auto store, stores.Open(copy.location));
  return CopyReader::Open(std::move(store), copy.block, stores.access().key, sealed);
}

class SealedStream final : public FrameStream {
 public:
  SealedStream(Receipt sealed, std::shared_ptr<Stores> stores, bool verify)
      : sealed_(std::move(sealed)), stores_(std::move(stores)), verify_(verify) {
    const std::shared_ptr<BlockStore>& local = stores_->access().local;
    for (const Copy& copy : sealed_.copies) {
      (local && copy.location == local->location() ? near_ : far_).push_back(copy);
    }
    // Without a checksum, nothing could vouch for a block that the seal does not name.
    list_local_ = local && (sealed_.checksum || !verify_);
    list_others_ = stores_->access().other_stores && sealed_.checksum;
  }

  Result<std::optional<Bytes>> Next() override {
    CAULK_ASSIGN(std::optional<StoredFrame> frame, NextStored());
    if (!frame) return std::nullopt;
    if (frame->entry.stored_bytes == frame->entry.raw_bytes) return std::move(frame->bytes);
    Result<Bytes> raw =
        Decompress(encoding().compression, frame->bytes.view, frame->entry.raw_bytes);
    if (raw.ok()) return *std::move(raw);
    Abandon(raw.error());
    --next_frame_;
    return Next();
  }

  Result<std::optional<StoredFrame>> NextStored() {
    while (true) {
      CAULK_TRY(Connect());
      if (next_frame_ == reader_->footer().frame_count) return std::nullopt;
      Result<StoredFrame> frame = reader_->ReadFrame(next_frame_);
      if (frame.ok()) {
        ++next_frame_;
        started_in_ = current_.block;
        return *std::move(frame);
      }
      Abandon(frame.error());
    }
  }

  /// Before the first read.
  void StartAt(int64_t frame) {
    next_frame_ = frame;
    if (!sealed_.copies.empty()) started_in_ = sealed_.copies.front().block;
  }

  /// Opens the first candidate that will do, unless one is open.
  Status Connect() {
    const std::optional<Checksum> required = verify_ ? sealed_.checksum : std::nullopt;
    while (!reader_) {
      if (!NextCandidate()) return NoGoodCopy();
      // Unchecked, only a copy of the same attempt can go on where another stopped.
      if (!required && next_frame_ > 0 && current_.block != started_in_) continue;
      Result<CopyReader> opened = OpenCopy(current_, *stores_, required);
      if (opened.ok()) {
        reader_ = *std::move(opened);
      } else {
        Abandon(opened.error());
      }
    }
    return {};
  }

  const Encoding& encoding() const { return reader_->footer().encoding; }

 private:
  bool NextCandidate() {
    if (near_.empty() && std::exchange(list_local_, false)) AddUnsealed(*stores_->access().local);
    if (near_.empty() && far_.empty() && std::exchange(list_others_, false)) {
      for (const std::string& location : stores_->access().other_stores()) {
        if (const auto store = stores_->Open(location); store.ok()) AddUnsealed(**store);
      }
    }
    std::deque<Copy>& candidates = near_.empty() ? far_ : near_;
    if (candidates.empty()) return false;
    current_ = std::move(candidates.front());
    candidates.pop_front();
    return true;
  }

  void AddUnsealed(BlockStore& store) {
    Result<std::vector<std::string>> blocks = store.List(sealed_.partition);
    if (!blocks.ok()) return;
    for (std::string& block : *blocks) {
      Copy copy{store.location(), std::move(block)};
      if (std::ranges::count(sealed_.copies, copy) == 0) near_.push_back(std::move(copy));
    }
  }

  void Abandon(const Error& error) {
    reader_.reset();
    // A copy that gave no answer may yet be good, which matters more than another's damage.
    const bool definite = kind_ == ErrorKind::kNotFound || kind_ == ErrorKind::kCorrupt;
    if (definite && error.kind != ErrorKind::kNotFound) kind_ = error.kind;
    failures_ += fmt::format("{} block {} in {}: {}", failures_.empty() ? ":" : ";", current_.block,
                             current_.location, error.message);
  }

  Error NoGoodCopy() const {
    return Fail(kind_, "partition {} has no good copy{}", sealed_.partition, failures_);
  }

  const Receipt sealed_;
  const std::shared_ptr<Stores> stores_;
  const bool verify_;
  std::deque<Copy> near_;
  std::deque<Copy> far_;
  bool list_local_ = false;
  bool list_others_ = false;
  Copy current_;
  std::optional<CopyReader> reader_;
  int64_t next_frame_ = 0;
  std::string started_in_;
  ErrorKind kind_ = ErrorKind::kNotFound;
  std::string failures_;
};

class Sha256 {
 public:
  Sha256() { CAULK_ASSERT(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1); }

  void AddNumber(int64_t number) { Update(&number, sizeof number); }

  void AddBytes(std::string_view bytes) {
    AddNumber(std::ssize(bytes));
    Update(bytes.data(), bytes.size());
  }

  std::string Hex() {
    std::array<char, 32> digest{};
    auto* out = reinterpret_cast<uint8_t*>(digest.data());
    CAULK_ASSERT(EVP_DigestFinal_ex(context_.get(), out, nullptr) == 1);
    return ToHex({digest.data(), digest.size()});
  }

 private:
  void Update(const void* bytes, size_t count) {
    CAULK_ASSERT(EVP_DigestUpdate(context_.get(), bytes, count) == 1);
  }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

}  // namespace

std::unique_ptr<FrameStream> OpenPartition(Receipt sealed, std::shared_ptr<Stores> stores,
                                           bool verify) {
  return std::make_unique<SealedStream>(std::move(sealed), std::move(stores), verify);
}

Result<Bytes> ReadOneFrame(Receipt sealed, std::shared_ptr<Stores> stores, int64_t frame) {
  SealedStream stream(std::move(sealed), std::move(stores), /*verify=*/true);
  stream.StartAt(frame);
  CAULK_ASSIGN(std::optional<Bytes> bytes, stream.Next());
  if (!bytes) return Corrupt("the block has no frame {}", frame);
  return *std::move(bytes);
}

Result<std::unique_ptr<FrameStream>> Reader::Open(int64_t partition) const {
  if (partition < 0 || partition >= std::ssize(seal_.partitions)) {
    return Fail(ErrorKind::kUsage, "there is no partition {} in a checkpoint of {}", partition,
                seal_.partitions.size());
  }
  return OpenPartition(seal_.partitions[partition], stores_, seal_.verify);
}

Status Reader::ForEachFrame(int64_t partition,
                            const std::function<Status(std::string_view)>& callback) const {
  CAULK_ASSIGN(const auto stream, Open(partition));
  while (true) {
    CAULK_ASSIGN(const std::optional<Bytes> frame, stream->Next());
    if (!frame) return {};
    CAULK_TRY(callback(frame->view));
  }
}

Result<std::string> Reader::Digest() const {
  constexpr int64_t kEndOfPartition = -1;
  Sha256 hash;
  hash.AddBytes(seal_.metadata);
  for (int64_t partition = 0; partition < std::ssize(seal_.partitions); ++partition) {
    CAULK_TRY(ForEachFrame(partition, [&](std::string_view frame) {
      hash.AddBytes(frame);
      return Status::Ok();
    }));
    hash.AddNumber(kEndOfPartition);
    hash.AddNumber(seal_.partitions[partition].rows);
  }
  return hash.Hex();
}

Status VerifyCopy(const Receipt& sealed, const Copy& copy, Stores& stores) {
  const Result<CopyReader> reader = OpenCopy(copy, stores, sealed.checksum);
  const Status read = reader.ok() ? reader->ReadAllFrames() : reader.status();
  if (read.ok()) return {};
  return read.error().While(fmt::format("partition {}, block {} in", sealed.partition, copy.block),
                            copy.location);
}

Result<Receipt> Restore(const Receipt& sealed, std::shared_ptr<Stores> stores,
                        std::shared_ptr<BlockStore> target, const Settings& settings) {
  std::string key = stores->access().key;
  SealedStream source(sealed, std::move(stores), /*verify=*/true);
  CAULK_TRY(source.Connect());
  // A new name, so that neither a damaged copy there nor its late eviction gets in the way.
  CAULK_ASSIGN(CopyWriter writer,
               CopyWriter::Open({std::move(target)}, sealed.partition,
                                NewBlockName(sealed.partition), source.encoding(), std::move(key)));
  while (true) {
    CAULK_ASSIGN(const std::optional<StoredFrame> frame, source.NextStored());
    if (!frame) return writer.Finish(settings.recompute_on_replication ? 0 : kMaxCopies);
    CAULK_TRY(writer.Append(frame->entry, frame->bytes.view));
  }
}

}  // namespace caulk::checkpoint
