#pragma once

// What Arrow's file systems lack for GCS and Azure, through the stores' REST APIs: old versions,
// copies, conditional writes, listings that stream, and doing without access to the bucket's root.

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/azure_account.h"
#include "storage/http.h"
#include "storage/objects.h"

namespace caulk::storage {

/// Takes a file's bytes in pieces of kPieceBytes, and a last one of up to as many.
class BlobUpload {
 public:
  static constexpr size_t kPieceBytes = 16 << 20;

  virtual ~BlobUpload() = default;
  virtual Status Add(std::string_view piece) = 0;
  virtual Status Finish(std::string_view last_piece) = 0;
};

/// Thread-safe.
class BlobApi {
 public:
  virtual ~BlobApi() = default;

  /// False for an emulator or a gateway, whose conditional writes must be tried before use.
  virtual bool is_vendors() const = 0;

  virtual Result<FileInfo> Stat(const ObjectPath& path) = 0;

  /// A range that is not empty, of the state that Stat described.
  virtual Result<std::string> Read(const ObjectPath& path, const FileInfo& info, int64_t offset,
                                   int64_t length) = 0;

  virtual std::unique_ptr<BlobUpload> Upload(std::string_view path, WriteMode mode) = 0;
  virtual Result<std::vector<OldVersion>> OldVersions(const ObjectPath& path) = 0;
  virtual Status Walk(const ObjectWalk& walk) = 0;

  /// The files, and the folders up to the next '/', whose keys start with `prefix`; by their keys.
  virtual Result<std::vector<ListedFile>> Children(const ObjectPath& folder,
                                                   std::string_view prefix) = 0;

  /// Succeeds also if there is no such object.
  virtual Status Delete(const ObjectPath& path) = 0;

  /// False, with nothing done, if the store will not copy by itself.
  virtual Result<bool> Copy(const ObjectPath& from, const ObjectPath& to, WriteMode mode) = 0;

  /// Returns the path that is then left to be copied to `to`, or an empty one.
  virtual Result<std::string> Undelete(const ObjectPath& from, const ObjectPath& to,
                                       WriteMode mode) = 0;
};

/// kUnsupported for credentials that only Arrow can use.
using OpenedBlobApi = Result<std::shared_ptr<BlobApi>>;
OpenedBlobApi OpenGcsApi(const Properties& properties, std::shared_ptr<HttpClient> http);
OpenedBlobApi OpenAzureApi(const AzureAccount& account, std::shared_ptr<HttpClient> http);

/// `arrow` reads current objects, and does what else it can without an `api`.
std::shared_ptr<Storage> MakeBlobStorage(std::shared_ptr<Storage> arrow, OpenedBlobApi api);

struct BlobReply : HttpReply {
  bool may_have_acted = false;  ///< In any of its tries.

  /// The kind of error, for the request that was to make a file appear.
  ErrorKind KindOfFailedWrite(bool says_taken) const {
    if (may_have_acted) return ErrorKind::kCommitUnknown;
    return says_taken ? ErrorKind::kAlreadyExists : ErrorKind::kUnavailable;
  }
};

/// Sends a request, which `authorize` completes anew for each try.
Result<BlobReply> SendToBlobStore(HttpClient& http, const HttpRequest& request,
                                  const std::function<Status(HttpRequest&)>& authorize);

/// The body of a reply that must be exactly that range.
Result<std::string> TakeRange(HttpReply reply, const ObjectPath& path, const FileInfo& info,
                              int64_t offset, int64_t length);

}  // namespace caulk::storage
