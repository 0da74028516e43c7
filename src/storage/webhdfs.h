#pragma once

// HDFS, through the HTTP interface of its name nodes and data nodes.

#include <nlohmann/json_fwd.hpp>

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/http.h"

namespace caulk::storage {

/// `scheme://cluster/file`, or `scheme:/file`.
struct HdfsPath {
  std::string scheme;   ///< In lower case.
  std::string cluster;  ///< A host and perhaps its port, or a name service. May be empty.
  std::string file;     ///< Absolute. For an old version, where its snapshot has it.

  static HdfsPath Parse(std::string_view url);
};

/// One request to a name node.
struct HdfsCall {
  std::string_view method = "GET";
  std::string file;
  std::string query;
  bool at_most_once = false;  ///< Sent again only if it certainly had no effect.
};

/// What a name node knows of a file or a folder.
struct HdfsStatus {
  ListedFile file;
  std::string id;  ///< Follows the file through renames.
  bool has_snapshots = false;

  static std::optional<HdfsStatus> Parse(const nlohmann::json& status);
};

/// One cluster. Thread-safe.
class WebHdfs {
 public:
  /// Gets a reply, or the reason why no node gave one.
  using Done = std::function<void(size_t index, Result<HttpReply> reply)>;

  static Result<std::shared_ptr<WebHdfs>> Open(const HdfsPath& path, const Properties& properties,
                                               const std::shared_ptr<Gate>& gate);
  WebHdfs(std::vector<std::string> name_nodes, std::string login, const HttpOptions& options,
          const std::shared_ptr<Gate>& gate);

  /// Asks whichever name node is active.
  void AskAll(std::span<const HdfsCall> calls, const Done& done);

  /// Sets `doubtful` if some try may have had an effect that the reply does not tell of.
  Result<HttpReply> Ask(const HdfsCall& call, bool* doubtful = nullptr);

  /// Only a name node's word that there is no such file is kNotFound.
  void StatAll(std::span<const std::string> files,
               const std::function<void(size_t index, Result<HdfsStatus> status)>& done);
  Result<HdfsStatus> Stat(const std::string& file);

  /// The URL of the data node to which a name node's reply leads.
  static Result<std::string> DataUrl(const Result<HttpReply>& reply);
  HttpClient& data_nodes() { return data_nodes_; }

  /// Why a name node's reply is not the one wanted. It names the node.
  static Error Refusal(const HttpReply& reply);

  /// Likewise for the data node at `url`.
  static Error DataRefusal(std::string_view url, const HttpReply& reply);

  /// The name of the Java exception in a reply, if it holds one.
  static std::string Exception(const HttpReply& reply);

  /// The parameter that keeps a name node from choosing the data node at `url`.
  static std::string Avoiding(std::string_view url);

 private:
  void Send(std::span<const HdfsCall> calls, const Done& done, bool* doubtful);
  Error NoActiveNode() const;  ///< Needs the lock.

  const std::vector<std::string> name_nodes_;
  const std::string login_;  ///< A parameter, which may be secret.
  HttpClient http_;
  HttpClient data_nodes_;
  std::atomic<size_t> active_ = 0;

  std::mutex mutex_;
  std::vector<std::string> troubles_;  ///< The last of each name node.
};

std::shared_ptr<Storage> MakeHdfsStorage(std::shared_ptr<WebHdfs> cluster);

std::unique_ptr<FileWriter> CreateHdfsFile(std::shared_ptr<WebHdfs> cluster, std::string_view url,
                                           WriteMode mode);

}  // namespace caulk::storage
