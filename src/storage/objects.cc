#include "storage/objects.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "base/error.h"
#include "base/system.h"
#include "storage/path.h"
#include "storage/settings.h"

namespace caulk::storage {
namespace {

// Plans store these.
constexpr std::string_view kVersionMark = "?caulk-version=";
constexpr std::string_view kDeletedMark = "?caulk-deleted=";
static_assert(kVersionMark.size() == kDeletedMark.size());

}  // namespace

ObjectPath ObjectPath::Parse(std::string_view path) {
  std::string_view rest = WithoutVersion(path);
  const std::string_view suffix = path.substr(rest.size());
  rest.remove_prefix(rest.find(':') + 1);
  for (int i = 0; i < 2 && rest.starts_with('/'); ++i) rest.remove_prefix(1);
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  return {path, bucket, rest.substr(std::min(rest.size(), bucket.size() + 1)),
          suffix.substr(std::min(suffix.size(), kVersionMark.size())),
          suffix.starts_with(kDeletedMark)};
}

std::string ObjectPath::Id() const { return UrlDecode(version); }

std::string VersionPath(std::string_view path, std::string_view id, bool is_soft_deleted) {
  return fmt::format("{}{}{}", path, is_soft_deleted ? kDeletedMark : kVersionMark, UrlEncode(id));
}

std::string_view WithoutVersion(std::string_view path) {
  if (path.find('?') == std::string_view::npos || RemoteScheme(path).empty()) return path;
  const std::string_view suffix = path.substr(path.rfind('?'));
  const bool is_marked = suffix.starts_with(kVersionMark) || suffix.starts_with(kDeletedMark);
  if (is_marked && suffix.size() > kVersionMark.size() && suffix.find('/') == std::string::npos) {
    path.remove_suffix(suffix.size());
  }
  return path;
}

std::string ProbePath(std::string_view path) {
  return JoinPath(Parent(path), ".caulk-" + RandomUuid() + ".tmp");
}

Error IgnoresConditions(std::string_view path, std::string_view which) {
  return Fail(ErrorKind::kUnsupported,
              "cannot create {} safely: the store does not honour conditional writes ({}), so two "
              "writers could overwrite each other{}",
              path, which,
              path.ends_with(".metadata.json") ? ". Use a catalog, or --detached" : "");
}

Error AlreadyThere(std::string_view path) {
  return Fail(ErrorKind::kAlreadyExists, "cannot create {}: it exists", path);
}

int64_t ParseTimeMs(const std::string& text) {
  // Month names must be English whatever the program's locale is.
  static const locale_t kPlain = newlocale(LC_ALL_MASK, "C", nullptr);
  tm parts{};
  const char* rest = strptime_l(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts, kPlain);
  if (rest == nullptr) rest = strptime_l(text.c_str(), "%a, %d %b %Y %H:%M:%S", &parts, kPlain);
  if (rest == nullptr) return 0;
  int64_t ms = timegm(&parts) * 1000;
  if (*rest++ != '.') return ms;
  for (int64_t unit = 100; unit > 0 && *rest >= '0' && *rest <= '9'; unit /= 10) {
    ms += (*rest++ - '0') * unit;
  }
  return ms;
}

Status ForEachPage(std::string_view path,
                   const std::function<Result<std::string>(const std::string& token)>& page) {
  for (std::string token;;) {
    CAULK_ASSIGN(std::string next, page(token));
    if (next.empty()) return {};
    if (next == token) return Fail(ErrorKind::kUnavailable, "the listing of {} repeats", path);
    token = std::move(next);
  }
}

ObjectWalk::ObjectWalk(std::string_view folder, const Storage::WalkVisitor& visit,
                       const Storage::WalkFilter& wanted)
    : folder_(ObjectPath::Parse(folder)), prefix_(folder_.key), visit_(visit), wanted_(wanted) {
  if (!prefix_.empty() && !prefix_.ends_with('/')) prefix_ += '/';
}

Status ObjectWalk::Offer(std::string_view key, int64_t size_bytes, int64_t modified_ms,
                         std::string_view etag) const {
  if (!key.starts_with(prefix_) || key.ends_with('/')) return {};
  key.remove_prefix(prefix_.size());
  if (key.empty() || key.starts_with('.') || key.find("/.") != std::string_view::npos) return {};
  const std::string path = JoinPath(folder_.url, key);
  return !wanted_ || wanted_(path) ? visit_({path, size_bytes, modified_ms, etag}) : Status();
}

}  // namespace caulk::storage
