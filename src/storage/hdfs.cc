// Reading from HDFS. A range costs three requests: the name node gives the file's size and then a
// data node, which gives the bytes. Each kind goes out for many files at once.

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "storage/json_reply.h"
#include "storage/objects.h"
#include "storage/path.h"
#include "storage/settings.h"
#include "storage/webhdfs.h"

namespace caulk::storage {
namespace {

constexpr int kReadTries = 4;
constexpr size_t kFoldersAtOnce = 64;

/// Ranges of many files. One that fails at its data node starts over, in case the file changed.
class Reading {
 public:
  struct Range {
    std::string_view url;
    int64_t offset = -1;  ///< Negative for the file's last bytes.
    int64_t length = 0;
  };

  Reading(WebHdfs& cluster, std::span<const Range> ranges, const Storage::TailCallback& callback)
      : cluster_(cluster), ranges_(ranges), callback_(callback), reads_(ranges.size()) {}

  void Run() {
    std::vector<size_t> left(ranges_.size());
    std::iota(left.begin(), left.end(), 0);
    for (int tries = 0; tries < kReadTries && !left.empty(); ++tries) {
      left = Fetch(Locate(Measure(left), tries % 2 == 1));
    }
    for (const size_t i : left) Fail(i, *reads_[i].failure);
  }

 private:
  struct Read {
    FileInfo info;
    int64_t offset = 0;
    int64_t length = 0;
    std::string data_url;
    std::optional<Error> failure;
  };

  void Fail(size_t i, const Error& error) {
    callback_(i, error.While("cannot read", ranges_[i].url));
  }
  std::string File(size_t i) const { return HdfsPath::Parse(ranges_[i].url).file; }

  /// Returns those that have bytes to fetch.
  std::vector<size_t> Measure(const std::vector<size_t>& indexes) {
    std::vector<std::string> files;
    std::ranges::transform(indexes, std::back_inserter(files), [&](size_t i) { return File(i); });
    std::vector<size_t> left;
    cluster_.StatAll(files, [&](size_t k, const Result<HdfsStatus>& status) {
      const size_t i = indexes[k];
      if (!status.ok()) return Fail(i, status.error());
      if (status->file.is_folder) return Fail(i, {ErrorKind::kUnavailable, "it is not a file"});
      Read& read = reads_[i];
      read.info = status->file.info;
      const int64_t size = read.info.size_bytes;
      const int64_t length = std::clamp<int64_t>(ranges_[i].length, 0, size);
      read.offset = ranges_[i].offset < 0 ? size - length : std::min(ranges_[i].offset, size);
      read.length = std::min(length, size - read.offset);
      read.length == 0 ? callback_(i, FileTail{read.info}) : left.push_back(i);
    });
    return left;
  }

  std::vector<size_t> Locate(const std::vector<size_t>& indexes, bool elsewhere) {
    std::vector<HdfsCall> calls;
    for (const size_t i : indexes) {
      const Read& read = reads_[i];
      // With no length, a read to the end shows whether the file has grown.
      const bool is_to_end = read.offset + read.length == read.info.size_bytes;
      const bool avoids = elsewhere && !read.data_url.empty();
      calls.push_back({.file = File(i),
                       .query = fmt::format("op=OPEN&offset={}{}{}", read.offset,
                                            is_to_end ? "" : fmt::format("&length={}", read.length),
                                            avoids ? WebHdfs::Avoiding(read.data_url) : "")});
    }
    std::vector<size_t> left;
    cluster_.AskAll(calls, [&](size_t k, const Result<HttpReply>& reply) {
      Read& read = reads_[indexes[k]];
      if (!reply.ok()) return Fail(indexes[k], reply.error());
      const Result<std::string> url = WebHdfs::DataUrl(reply);
      read.data_url = url.ok() ? *url : "";
      if (!url.ok() && !read.failure) read.failure = url.error();
      if (WebHdfs::Exception(*reply) == "AccessControlException")
        return Fail(indexes[k], url.error());
      left.push_back(indexes[k]);
    });
    return left;
  }

  /// Returns those to try again.
  std::vector<size_t> Fetch(const std::vector<size_t>& located) {
    constexpr int64_t kRoomForErrors = 64 << 10;
    std::vector<size_t> indexes;
    std::vector<size_t> left;
    for (const size_t i : located) (reads_[i].data_url.empty() ? left : indexes).push_back(i);
    const auto make = [&](size_t k) -> Result<HttpRequest> {
      const Read& read = reads_[indexes[k]];
      return HttpRequest{.url = read.data_url,
                         .max_reply_bytes = std::max(read.length, kRoomForErrors)};
    };
    const auto judge = [](size_t, const HttpReply& reply) {
      return RetryIfPassing(reply) == Retry::kThrottled ? Retry::kThrottled : Retry::kNo;
    };
    const auto done = [&](size_t k, const Result<HttpReply>& reply) {
      const size_t i = indexes[k];
      Read& read = reads_[i];
      if (!reply.ok()) return Fail(i, reply.error());
      if (reply->status == 200 && std::ssize(reply->body) == read.length) {
        return callback_(i, FileTail{read.info, reply->body});
      }
      const bool differs = reply->status == 200 || reply->failure == HttpReply::Failure::kTooLong;
      read.failure = differs
                         ? Error{ErrorKind::kUnavailable,
                                 "its length is not what the name node says. Is it being written?"}
                         : WebHdfs::DataRefusal(read.data_url, *reply);
      left.push_back(i);
    };
    cluster_.data_nodes().SendAll(
        {.count = indexes.size(), .make = make, .judge = judge, .done = done});
    return left;
  }

  WebHdfs& cluster_;
  std::span<const Range> ranges_;
  const Storage::TailCallback& callback_;
  std::vector<Read> reads_;
};

/// A folder that is being listed.
struct Listing {
  std::string url;
  std::string last_name;  ///< Of the page before, if there was one.
};

/// Adds a page to `files`, and returns whether another follows.
Result<bool> ReadPage(const Result<HttpReply>& reply, Listing& listing,
                      std::vector<ListedFile>& files) {
  using Pointer = nlohmann::json::json_pointer;
  CAULK_TRY(reply);
  const bool is_absent =
      reply->status == 404 && WebHdfs::Exception(*reply) == "FileNotFoundException";
  if (is_absent && listing.last_name.empty()) return false;
  const nlohmann::json body = ParseReply(reply->body);
  const Pointer entries("/DirectoryListing/partialListing/FileStatuses/FileStatus");
  if (reply->status != 200 || !body.contains(entries) || !body[entries].is_array()) {
    return WebHdfs::Refusal(*reply);
  }
  const std::string before = listing.last_name;
  for (const nlohmann::json& entry : body[entries]) {
    const std::optional<HdfsStatus> status = HdfsStatus::Parse(entry);
    if (!status) return WebHdfs::Refusal(*reply);
    if (status->file.name.empty()) continue;  // The listing of a file is that file.
    listing.last_name = files.emplace_back(status->file).name;
  }
  if (Member(body["DirectoryListing"], "remainingEntries") == "0") return false;
  if (listing.last_name == before) return Error{ErrorKind::kUnavailable, "the listing repeats"};
  return true;
}

class HdfsStorage final : public Storage {
 public:
  explicit HdfsStorage(std::shared_ptr<WebHdfs> cluster) : cluster_(std::move(cluster)) {}

  void ReadTails(std::span<const FileRequest> requests, const TailCallback& callback) override {
    std::vector<Reading::Range> ranges;
    ranges.reserve(requests.size());
    for (const FileRequest& each : requests) {
      ranges.push_back({.url = each.path, .length = each.tail_bytes});
    }
    Reading(*cluster_, ranges, callback).Run();
  }

  Result<FileInfo> ReadRange(std::string_view url, int64_t offset, int64_t length,
                             std::string& out) override {
    if (offset < 0 || length < 0) return Corrupt("a negative range of {} was asked for", url);
    const Reading::Range range{url, offset, length};
    Result<FileInfo> info = FileInfo();
    const TailCallback keep = [&](size_t, const Result<FileTail>& read) {
      out = read.ok() ? read->bytes : "";
      info = read.ok() ? Result<FileInfo>(read->info) : read.error();
    };
    Reading(*cluster_, {&range, 1}, keep).Run();
    return info;
  }

  Result<std::unique_ptr<FileWriter>> Create(std::string_view url, WriteMode mode) override {
    return CreateHdfsFile(cluster_, url, mode);
  }

  Status Delete(std::string_view url) override {
    const Result<HttpReply> reply = cluster_->Ask({.method = "DELETE",
                                                   .file = HdfsPath::Parse(url).file,
                                                   .query = "op=DELETE&recursive=false"});
    if (reply.ok() && reply->status == 200 && ParseReply(reply->body).contains("boolean"))
      return {};
    return (reply.ok() ? WebHdfs::Refusal(*reply) : reply.error()).While("cannot delete", url);
  }

  Result<std::vector<ListedFile>> List(std::string_view folder) override {
    std::vector<ListedFile> files;
    for (std::vector<Listing> left = {{std::string(folder)}}; !left.empty();) {
      CAULK_TRY(ListSome(left, [&](const std::string&, const ListedFile& file) {
        files.push_back(file);
        return Status();
      }));
    }
    return files;
  }

  Status Walk(std::string_view folder, const WalkVisitor& visit,
              const WalkFilter& wanted) override {
    for (std::vector<Listing> left = {{std::string(folder)}}; !left.empty();) {
      CAULK_TRY(ListSome(left, [&](const std::string& parent, const ListedFile& file) -> Status {
        if (file.name.starts_with('.')) return {};
        const std::string path = JoinPath(parent, file.name);
        if (file.is_folder) left.push_back({path});
        if (file.is_folder || (wanted && !wanted(path))) return {};
        return visit({path, file.info.size_bytes, file.info.modified_ns / 1'000'000});
      }));
    }
    return {};
  }

  Result<std::vector<OldVersion>> OldVersions(std::string_view url) override {
    Result<std::vector<OldVersion>> versions = InSnapshots(url);
    return versions.ok() ? versions
                         : versions.error().While("cannot search the snapshots for", url);
  }

 private:
  /// Takes the next page of some of the folders, and puts back those that have more.
  Status ListSome(
      std::vector<Listing>& left,
      const std::function<Status(const std::string& folder, const ListedFile&)>& visit) {
    std::vector<Listing> listings;
    std::vector<HdfsCall> calls;
    for (; !left.empty() && listings.size() < kFoldersAtOnce; left.pop_back()) {
      const Listing& listing = listings.emplace_back(std::move(left.back()));
      const std::string after = UrlEncode(listing.last_name);
      calls.push_back(
          {.file = HdfsPath::Parse(listing.url).file,
           .query = "op=LISTSTATUS_BATCH" + (after.empty() ? "" : "&startAfter=" + after)});
    }
    std::vector<Result<HttpReply>> replies(calls.size(), HttpReply());
    cluster_->AskAll(calls,
                     [&](size_t i, Result<HttpReply> reply) { replies[i] = std::move(reply); });
    for (size_t i = 0; i < listings.size(); ++i) {
      std::vector<ListedFile> files;
      const Result<bool> has_more = ReadPage(replies[i], listings[i], files);
      if (!has_more.ok()) return has_more.error().While("cannot list", listings[i].url);
      for (const ListedFile& file : files) CAULK_TRY(visit(listings[i].url, file));
      if (*has_more) left.push_back(std::move(listings[i]));
    }
    return {};
  }

  /// The status of each file that is there.
  Result<std::map<size_t, HdfsStatus>> StatPresent(std::span<const std::string> files) {
    std::map<size_t, HdfsStatus> found;
    Status failure;
    cluster_->StatAll(files, [&](size_t i, const Result<HdfsStatus>& status) {
      if (status.ok()) {
        found.emplace(i, *status);
      } else if (!status.Is(ErrorKind::kNotFound)) {
        failure = status.error();
      }
    });
    CAULK_TRY(failure);
    return found;
  }

  Result<std::vector<OldVersion>> InSnapshots(std::string_view url) {
    const HdfsPath path = HdfsPath::Parse(url);
    std::vector<std::string> lineage = {path.file};
    while (lineage.back() != "/") lineage.push_back(std::string(Parent(lineage.back())));
    CAULK_ASSIGN(const auto present, StatPresent(lineage));
    std::vector<OldVersion> candidates;
    std::vector<std::string> files;
    for (const auto& [depth, status] : present) {
      if (!status.has_snapshots) continue;
      const std::string folder = JoinPath(lineage[depth], ".snapshot");
      CAULK_ASSIGN(const auto snapshots, List("hdfs://" + folder));
      for (const ListedFile& snapshot : snapshots) {
        candidates.push_back({.path = VersionPath(url, JoinPath(folder, snapshot.name)),
                              .description = "snapshot " + snapshot.name});
        files.push_back(HdfsPath::Parse(candidates.back().path).file);
      }
    }
    CAULK_ASSIGN(const auto kept, StatPresent(files));
    std::vector<OldVersion> versions;
    for (const auto& [i, status] : kept) {
      const FileInfo& info = candidates[i].info = status.file.info;
      const bool is_current = present.contains(0) && present.at(0).file.info == info;
      if (status.file.is_folder || is_current) continue;
      if (std::ranges::count(versions, info, &OldVersion::info) == 0)
        versions.push_back(candidates[i]);
    }
    std::ranges::sort(versions, std::greater(),
                      [](const auto& each) { return each.info.modified_ns; });
    return versions;
  }

  std::shared_ptr<WebHdfs> cluster_;
};

}  // namespace

std::shared_ptr<Storage> MakeHdfsStorage(std::shared_ptr<WebHdfs> cluster) {
  return std::make_shared<HdfsStorage>(std::move(cluster));
}

}  // namespace caulk::storage
