// Names and listings in a REST catalog.

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "catalog/json_access.h"
#include "catalog/rest_table.h"
#include "storage/settings.h"

namespace caulk::catalog {
namespace {

using nlohmann::json;
using storage::HttpReply;
using storage::Setting;
using storage::UrlEncode;

/// The encoded levels of a namespace, joined as the server wants them.
std::string NamespacePath(const RestClient& client, const std::vector<std::string>& levels) {
  const std::string separator = Setting(client.properties(), {"namespace-separator"});
  std::string path;
  for (const std::string& level : levels) {
    if (!path.empty()) path += separator.empty() ? "%1F" : UrlEncode(separator, "%");
    path += UrlEncode(level);
  }
  return path;
}

std::vector<std::string> Levels(std::string_view name_space) {
  std::vector<std::string> levels;
  while (!name_space.empty()) levels.emplace_back(TakeUntil(name_space, '.'));
  return levels;
}

class RestCatalog final : public Catalog {
 public:
  RestCatalog(CatalogConfig config, std::shared_ptr<RestClient> client)
      : config_(std::move(config)), client_(std::move(client)) {}

  Result<std::unique_ptr<TableHandle>> Open(const Identifier& id, bool detached) override {
    CAULK_TRY(OpenStorage(config_.ForStorage()));  // Refuses bad settings.
    std::string path =
        fmt::format("namespaces/{}/tables/{}", NamespacePath(*client_, Levels(id.name_space)),
                    UrlEncode(id.table));
    return MakeRestTable(client_, config_, id, std::move(path), detached);
  }

  Result<Listing> List(std::string_view name_space) override {
    Listing listing;
    std::vector<std::vector<std::string>> pending = {Levels(name_space)};
    // Servers without nested namespaces answer every `parent` with the top level.
    std::set<std::vector<std::string>> seen;
    while (!pending.empty()) {
      const std::vector<std::string> levels = std::move(pending.back());
      pending.pop_back();
      if (!seen.insert(levels).second) continue;
      std::string name;
      for (const std::string& level : levels) name += (name.empty() ? "" : ".") + level;
      const Status tables = levels.empty() ? Status() : AddTables(levels, name, listing);
      const bool is_named = seen.size() == 1;
      if (is_named && tables.Is(ErrorKind::kUsage))
        return tables.error().While("looking in", name + ".*");
      // A namespace that is closed to us may have others below it that are open.
      const Status children = AddChildren(levels, pending);
      if (levels.empty()) CAULK_TRY(children);
      CAULK_TRY(listing.Absorb(tables.ok() ? children : tables, name));
    }
    return listing;
  }

  const CatalogConfig& config() const override { return config_; }

 private:
  Status AddTables(const std::vector<std::string>& levels, const std::string& name,
                   Listing& listing) {
    const std::string path = fmt::format("namespaces/{}/tables?", NamespacePath(*client_, levels));
    return ForEach(path, "identifiers", [&](const json& identifier) {
      listing.tables.push_back({name, TextMember(identifier, "name")});
    });
  }

  Status AddChildren(const std::vector<std::string>& parent,
                     std::vector<std::vector<std::string>>& pending) {
    const std::string query =
        parent.empty() ? "" : "parent=" + NamespacePath(*client_, parent) + "&";
    const Status listed = ForEach("namespaces?" + query, "namespaces", [&](const json& child) {
      std::vector<std::string> levels;
      for (const json& level : child) {
        if (level.is_string()) levels.push_back(level.get<std::string>());
      }
      if (levels.size() > parent.size() &&
          std::equal(parent.begin(), parent.end(), levels.begin())) {
        pending.push_back(std::move(levels));
      }
    });
    // Others refuse the question.
    return listed.Is(ErrorKind::kUsage) && !parent.empty() ? Status() : listed;
  }

  /// Visits the items of every page. `path` ends in '?' or '&'. kUsage for a 400 or a 404.
  Status ForEach(const std::string& path, const char* key,
                 const std::function<void(const json&)>& visit) {
    const std::string size = Setting(client_->properties(), {"rest-page-size"});
    std::set<std::string> tokens;
    for (std::string token; tokens.insert(token).second;) {
      std::string query = path;
      if (!size.empty()) query += "pageSize=" + UrlEncode(size) + "&";
      if (!size.empty() || !token.empty()) query += "pageToken=" + UrlEncode(token) + "&";
      query.pop_back();
      CAULK_ASSIGN(const HttpReply reply, client_->Get(query));
      const json page = ParseJson(reply.body);
      if (!reply.succeeded() || !page.is_object()) {
        Error error = client_->ErrorOf("list the catalog", reply);
        if (reply.status == 400 || reply.status == 404) error.kind = ErrorKind::kUsage;
        return error;
      }
      for (const json& item : Member(page, key)) visit(item);
      token = TextMember(page, "next-page-token");
      if (token.empty()) return {};
    }
    return Fail(ErrorKind::kUnavailable, "cannot list the catalog: its pages repeat");
  }

  CatalogConfig config_;
  std::shared_ptr<RestClient> client_;
};

}  // namespace

Result<std::shared_ptr<Catalog>> OpenRestCatalog(CatalogConfig config) {
  CAULK_ASSIGN(auto client, RestClient::Connect(config));
  return std::make_shared<RestCatalog>(std::move(config), std::move(client));
}

}  // namespace caulk::catalog
