// A file in HDFS shows while it is written, so it is written under a hidden name and then renamed.
// It goes up in one request, as appending cannot be repeated safely and erasure coding refuses it.

#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "storage/json_reply.h"
#include "storage/objects.h"
#include "storage/path.h"
#include "storage/posix.h"
#include "storage/settings.h"
#include "storage/webhdfs.h"

namespace caulk::storage {
namespace {

constexpr int kUploadTries = 4;

/// Bytes in memory, or in a temporary file once they are many.
class Spool {
 public:
  Status Append(std::string_view bytes) {
    constexpr size_t kMemoryBytes = 16 << 20;
    buffer_ += bytes;
    return buffer_.size() > kMemoryBytes ? Spill() : Status();
  }

  template <typename Use>
  std::invoke_result_t<Use, std::string_view> WithBytes(const Use& use) {
    if (!file_.valid()) return use(buffer_);
    CAULK_TRY(Spill());
    void* bytes = mmap(nullptr, file_bytes_, PROT_READ, MAP_SHARED, file_.get(), 0);
    if (bytes == MAP_FAILED) return SystemError(ErrorKind::kUnavailable, "map", name_);
    auto result = use({static_cast<const char*>(bytes), file_bytes_});
    munmap(bytes, file_bytes_);
    return result;
  }

 private:
  Status Spill() {
    if (!file_.valid()) {
      const std::string folder = Variable({"TMPDIR"});
      name_ = JoinPath(folder.empty() ? "/tmp" : folder, "caulk-XXXXXX");
      file_ = Descriptor(mkostemp(name_.data(), O_CLOEXEC));
      if (!file_.valid()) return SystemError(ErrorKind::kUnavailable, "create", name_);
      unlink(name_.c_str());
    }
    for (std::string_view left = buffer_; !left.empty();) {
      const ssize_t written = write(file_.get(), left.data(), left.size());
      if (written < 0 && errno != EINTR)
        return SystemError(ErrorKind::kUnavailable, "write", name_);
      left.remove_prefix(std::max<ssize_t>(written, 0));
    }
    file_bytes_ += buffer_.size();
    buffer_.clear();
    return {};
  }

  std::string buffer_;
  std::string name_;
  Descriptor file_;
  size_t file_bytes_ = 0;
};

class HdfsWriter final : public FileWriter {
 public:
  HdfsWriter(std::shared_ptr<WebHdfs> cluster, std::string_view url, WriteMode mode)
      : cluster_(std::move(cluster)), url_(url), file_(HdfsPath::Parse(url).file), mode_(mode) {}

  Status Append(std::string_view bytes) override {
    if (status_.ok()) status_ = spool_.Append(bytes);
    return status_;
  }

  Status Finish() override {
    CAULK_TRY(status_);
    const Result<HdfsStatus> uploaded =
        spool_.WithBytes([&](std::string_view bytes) { return Upload(bytes); });
    const Status published = uploaded.ok() ? Publish(*uploaded) : uploaded.status();
    if (published.Is(ErrorKind::kAlreadyExists)) return AlreadyThere(url_);
    return published.ok() ? published : published.error().While("cannot write", url_);
  }

 private:
  /// Each try has a name of its own, as a data node may still be writing the one before.
  Result<HdfsStatus> Upload(std::string_view bytes) {
    Error failure;
    std::string avoided;
    for (int tries = 0; tries < kUploadTries; ++tries) {
      hidden_ = ProbePath(file_);
      const Result<HttpReply> located = cluster_->Ask(
          {.method = "PUT", .file = hidden_, .query = "op=CREATE&overwrite=false" + avoided});
      const Result<std::string> url = WebHdfs::DataUrl(located);
      if (!url.ok() && std::exchange(avoided, "").empty()) return url.error();
      if (!url.ok()) continue;  // There is no other data node.
      HttpRequest request{
          .method = "PUT",
          .url = *url,
          .headers = {{"content-type", "application/octet-stream"}, {"x-xsrf-header", "caulk"}},
          .body = bytes,
          .at_most_once = true};
      CAULK_ASSIGN(const HttpReply reply,
                   cluster_->data_nodes().Send([&] { return request; },
                                               [](const HttpReply&) { return Retry::kNo; }));
      Result<HdfsStatus> status =
          reply.status == 201 ? cluster_->Stat(hidden_) : WebHdfs::DataRefusal(*url, reply);
      if (status.ok() && status->file.info.size_bytes == std::ssize(bytes)) return status;
      failure = {ErrorKind::kUnavailable,
                 status.ok() ? "the data node stored another length" : status.error().message};
      std::ignore = RemoveHidden();
      if (reply.status == 201 || WebHdfs::Exception(reply) == "AccessControlException") break;
      avoided = avoided.empty() ? WebHdfs::Avoiding(*url) : "";
    }
    return failure;
  }

  /// Without options, a rename onto a folder would move the file into it.
  Status Publish(const HdfsStatus& uploaded) {
    bool doubtful = false;
    const Result<HttpReply> reply = cluster_->Ask(
        {.method = "PUT",
         .file = hidden_,
         .query =
             fmt::format("op=RENAME&renameoptions={}&destination={}",
                         mode_ == WriteMode::kReplace ? "OVERWRITE" : "NONE", UrlEncode(file_)),
         // A version's name may be free again by then, because it was used and pruned.
         .at_most_once = mode_ == WriteMode::kExclusive},
        &doubtful);
    const auto is_ours = [&](const Result<HdfsStatus>& target) {
      return target.ok() && !uploaded.id.empty() && target->id == uploaded.id;
    };
    // Success has no body, so that any gateway's reply could pass for it.
    const bool seems_done = reply.ok() && reply->status == 200 && reply->body.empty();
    if (seems_done && is_ours(cluster_->Stat(file_))) return {};

    // Once the hidden file is removed, no rename that is still on its way can succeed.
    const bool was_removed = RemoveHidden();
    const Result<HdfsStatus> target = cluster_->Stat(file_);
    if (is_ours(target)) return {};
    const Error cause = reply.ok() ? WebHdfs::Refusal(*reply) : reply.error();
    const bool was_refused = !doubtful && (!reply.ok() || !WebHdfs::Exception(*reply).empty());
    if (!was_removed && !was_refused) return Error{ErrorKind::kCommitUnknown, cause.message};
    if (target.ok() && mode_ != WriteMode::kReplace) return AlreadyThere(url_);
    return cause;
  }

  /// Whether it was there, and now is not.
  bool RemoveHidden() {
    const Result<HttpReply> reply =
        cluster_->Ask({.method = "DELETE", .file = hidden_, .query = "op=DELETE&recursive=false"});
    return reply.ok() && IsTrue(*reply);
  }

  static bool IsTrue(const HttpReply& reply) {
    return reply.status == 200 && Member(ParseReply(reply.body), "boolean") == "true";
  }

  std::shared_ptr<WebHdfs> cluster_;
  const std::string url_;
  const std::string file_;
  WriteMode mode_;
  Spool spool_;
  Status status_;
  std::string hidden_;
};

}  // namespace

std::unique_ptr<FileWriter> CreateHdfsFile(std::shared_ptr<WebHdfs> cluster, std::string_view url,
                                           WriteMode mode) {
  return std::make_unique<HdfsWriter>(std::move(cluster), url, mode);
}

}  // namespace caulk::storage
