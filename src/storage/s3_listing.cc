#include "storage/s3_listing.h"

#include <algorithm>

#include "base/error.h"
#include "base/escape.h"
#include "base/text.h"
#include "storage/path.h"
#include "storage/settings.h"
#include "storage/xml.h"

namespace caulk::storage {
namespace {

/// A page of a listing costs as much as 12.5 reads.
constexpr size_t kSizesWorthAPage = 16;

struct Page {
  std::vector<ListedFile> files;     ///< Named by their whole keys, in order; then folders.
  std::string next;                  ///< The token for the next page, if there is one.
  std::vector<int64_t> modified_ms;  ///< Of each file.
};

/// A key or prefix of a listing, which is form-encoded if the store did as it was asked.
std::string ListedKey(std::string_view element, std::string_view name, bool is_encoded) {
  std::string key = XmlText(element, name);
  if (!is_encoded) return key;
  std::ranges::replace(key, '+', ' ');
  return UrlDecode(key);
}

std::string_view UpToAscii(std::string_view text) {
  while (!text.empty() && (text.back() & 0x80) != 0) text.remove_suffix(1);
  return text;
}

Result<Page> ListPage(S3Client& client, const S3Path& path, std::string_view prefix,
                      std::string_view query) {
  const S3Call call{
      .query = fmt::format("list-type=2&encoding-type=url&prefix={}&{}", UrlEncode(prefix), query),
      .on_bucket = true};
  CAULK_ASSIGN(const HttpReply reply, client.Send(path, call));
  if (!reply.succeeded() || reply.body.find("</ListBucketResult>") == std::string::npos) {
    return Error{ErrorKind::kUnavailable, client.ErrorOf("list", path, reply).message};
  }
  const bool is_encoded = XmlText(reply.body, "EncodingType") == "url";
  Page page{.next = XmlText(reply.body, "NextContinuationToken")};
  for (const std::string_view file : XmlElements(reply.body, "Contents")) {
    const std::optional<int64_t> size = ParseInt(XmlText(file, "Size"));
    if (size < 0) continue;
    page.files.push_back({.name = ListedKey(file, "Key", is_encoded),
                          .info = {.size_bytes = *size, .etag = XmlText(file, "ETag")}});
    page.modified_ms.push_back(ParseTimeMs(XmlText(file, "LastModified")));
  }
  for (const std::string_view folder : XmlElements(reply.body, "CommonPrefixes")) {
    page.files.push_back({.name = ListedKey(folder, "Prefix", is_encoded), .is_folder = true});
  }
  return page;
}

}  // namespace

Result<std::vector<ListedFile>> ListS3Folder(S3Client& client, std::string_view folder,
                                             std::string_view name_start) {
  const S3Path path = S3Path::Parse(WithoutFinalSlash(folder));
  const std::string prefix = path.key.empty() ? "" : std::string(path.key) + "/";
  std::vector<ListedFile> files;
  for (std::string token;;) {
    CAULK_ASSIGN(Page page,
                 ListPage(client, path, prefix + std::string(name_start),
                          token.empty() ? "delimiter=%2F"
                                        : "delimiter=%2F&continuation-token=" + UrlEncode(token)));
    for (ListedFile& file : page.files) {
      file.name.erase(0, prefix.size());
      if (file.name.ends_with('/')) file.name.pop_back();
      if (!file.name.empty()) files.push_back(std::move(file));
    }
    if (page.next.empty()) return files;
    if (page.next == token)
      return Fail(ErrorKind::kUnavailable, "the listing of {} repeats", folder);
    token = std::move(page.next);
  }
}

std::vector<size_t> ListS3Sizes(S3Client& client, std::span<const FileRequest> requests,
                                std::vector<size_t> indexes,
                                const Storage::TailCallback& callback) {
  if (indexes.size() < kSizesWorthAPage) return indexes;
  const auto path = [&](size_t i) { return S3Path::Parse(requests[i].path); };
  const auto old = std::ranges::partition(indexes, [&](size_t i) { return !path(i).is_old(); });
  std::vector<size_t> unanswered(old.begin(), old.end());
  indexes.erase(old.begin(), old.end());
  std::ranges::sort(indexes, {}, [&](size_t i) { return path(i).key; });
  std::span<const size_t> rest = indexes;
  for (size_t found = kSizesWorthAPage;
       found >= kSizesWorthAPage && rest.size() >= kSizesWorthAPage;) {
    const S3Path first = path(rest.front());
    // Both end at an ASCII character, so as to split no other.
    const auto shared = std::ranges::mismatch(first.key, path(rest.back()).key).in1;
    const std::string_view prefix = UpToAscii({first.key.begin(), shared});
    const std::string_view before = UpToAscii(first.key.substr(0, first.key.size() - 1));
    const Result<Page> page = ListPage(client, first, prefix, "start-after=" + UrlEncode(before));
    if (!page.ok() || page->files.empty()) break;
    for (found = 0; !rest.empty() && path(rest[0]).key <= page->files.back().name;
         rest = rest.subspan(1)) {
      const S3Path wanted = path(rest[0]);
      const auto file = std::ranges::lower_bound(page->files, wanted.key, {}, &ListedFile::name);
      if (file != page->files.end() && file->name == wanted.key && wanted.bucket == first.bucket) {
        ++found;
        callback(rest[0], FileTail{file->info});
      } else {
        unanswered.push_back(rest[0]);
      }
    }
  }
  unanswered.insert(unanswered.end(), rest.begin(), rest.end());
  return unanswered;
}

Status WalkS3Folder(S3Client& client, const ObjectWalk& walk) {
  return ForEachPage(walk.folder().url, [&](const std::string& token) -> Result<std::string> {
    CAULK_ASSIGN(
        const Page page,
        ListPage(client, walk.folder(), walk.prefix(),
                 token.empty() ? "max-keys=1000" : "continuation-token=" + UrlEncode(token)));
    for (size_t i = 0; i < page.modified_ms.size(); ++i) {
      CAULK_TRY(walk.Offer(page.files[i].name, page.files[i].info.size_bytes, page.modified_ms[i],
                           page.files[i].info.etag));
    }
    return page.next;
  });
}

Result<std::vector<OldVersion>> ListS3Versions(S3Client& client, std::string_view url) {
  const S3Path path = S3Path::Parse(url);
  std::vector<OldVersion> versions;
  if (!client.MayKeepVersions(path)) return versions;
  CAULK_TRY(ForEachPage(url, [&](const std::string& markers) -> Result<std::string> {
    const S3Call call{
        .query = "encoding-type=url&versions=&prefix=" + UrlEncode(path.key) + markers,
        .on_bucket = true};
    CAULK_ASSIGN(const HttpReply reply, client.Send(path, call));
    if (reply.status == 501 && markers.empty()) return "";
    if (!reply.succeeded() || reply.body.find("</ListVersionsResult>") == std::string::npos) {
      return Error{ErrorKind::kUnavailable,
                   client.ErrorOf("list the versions of", path, reply).message};
    }
    const bool is_encoded = XmlText(reply.body, "EncodingType") == "url";
    bool is_past_key = false;
    for (const std::string_view version : XmlElements(reply.body, "Version")) {  // Newest first.
      const std::string key = ListedKey(version, "Key", is_encoded);
      is_past_key |= key > path.key;
      if (key != path.key || XmlText(version, "IsLatest") == "true") continue;
      const std::string id = XmlText(version, "VersionId");
      versions.push_back({.path = VersionPath(url, id),
                          .info = {.size_bytes = ParseInt(XmlText(version, "Size")).value_or(0),
                                   .etag = XmlText(version, "ETag")},
                          .description = "version " + id});
    }
    if (is_past_key || XmlText(reply.body, "IsTruncated") != "true") return "";
    const std::string id = XmlText(reply.body, "NextVersionIdMarker");
    return "&key-marker=" + UrlEncode(ListedKey(reply.body, "NextKeyMarker", is_encoded)) +
           (id.empty() ? "" : "&version-id-marker=" + UrlEncode(id));
  }));
  return versions;
}

Result<std::optional<std::string>> S3RestoreCommand(S3Client& client, std::string_view url) {
  CAULK_ASSIGN(const std::vector<OldVersion> versions, ListS3Versions(client, url));
  if (versions.empty()) return std::nullopt;
  const S3Path path = S3Path::Parse(versions.front().path);
  const std::string source = fmt::format("{}/{}?versionId={}", path.bucket, path.key, path.Id());
  const std::string& endpoint = client.endpoint();
  return fmt::format("aws s3api copy-object --bucket {} --key {} --copy-source {}{}",
                     ForShell(path.bucket), ForShell(path.key), ForShell(source),
                     endpoint.empty() ? "" : " --endpoint-url " + ForShell(StorableUrl(endpoint)));
}

}  // namespace caulk::storage
