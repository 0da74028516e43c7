// What stores and catalogs answer. An input's first line says whom to ask for what, such as
// "s3 list", and the replies follow.

#include "base/error.h"
#include "base/module.h"
#include "base/text.h"
#include "catalog/backend.h"
#include "catalog/thrift.h"
#include "storage/blob_api.h"
#include "surroundings.h"
#include "targets.h"

namespace caulk::fuzz {
namespace {

/// No retries, since each would wait.
Properties Unhurried() {
  return {{"s3.access-key-id", "id"},
          {"s3.secret-access-key", "key"},
          {"s3.endpoint", "http://server.invalid"},
          {"s3.max-retries", "0"},
          {"glue.access-key-id", "id"},
          {"glue.secret-access-key", "key"},
          {"glue.endpoint", "http://server.invalid"},
          {"glue.max-retries", "0"},
          {"gcs.service.host", "http://server.invalid"},
          {"gcs.no-auth", "true"},
          {"hdfs.user", "user"},
          {"hdfs.max-retries", "0"},
          {"rest.client.max-retries", "0"},
          {"client.region", "region"}};
}

/// Counts the files of a walk, which must all lie in its folder.
Storage::WalkVisitor Counter(const std::string& folder, int& count) {
  return [&](const WalkedFile& file) {
    CAULK_ASSERT(file.path.starts_with(folder + "/"));
    ++count;
    return Status::Ok();
  };
}

template <typename T>
bool HasSome(const Result<T>& items) {
  return items.ok() && !items->empty();
}

/// Enough at once for S3 to be asked for a listing.
bool ReadTails(Storage& store, const std::string& file, int64_t tail_bytes) {
  const std::vector<FileRequest> requests(tail_bytes == 0 ? 16 : 1, {file, tail_bytes});
  std::vector<int> calls(requests.size());
  bool is_read = true;
  store.ReadTails(requests, [&](size_t i, const Result<FileTail>& tail) {
    ++calls[i];
    is_read &= tail.ok();
    if (!tail.ok()) return;
    CAULK_ASSERT(std::ssize(tail->bytes) == std::min(tail_bytes, tail->info.size_bytes));
  });
  CAULK_ASSERT(std::ranges::count(calls, 1) == std::ssize(calls));
  return is_read;
}

bool AskStore(const std::string& folder, std::string_view verb) {
  const std::shared_ptr<Storage> store = *OpenStorage({Unhurried()});
  const std::string file = folder + "/f";
  if (verb == "list") return HasSome(store->List(folder));
  if (verb == "versions") return HasSome(store->OldVersions(file));
  if (verb == "size") return ReadTails(*store, file, 0);
  if (verb == "tail") return ReadTails(*store, file, 4);
  if (verb == "write") return store->Write(file, "text", WriteMode::kCreate).ok();
  if (int count = 0; verb == "walk")
    return store->Walk(folder, Counter(folder, count)).ok() && count > 0;
  std::string bytes;
  const Result<FileInfo> info = store->ReadRange(file, 2, 4, bytes);
  if (!info.ok()) return false;
  CAULK_ASSERT(std::ssize(bytes) == std::clamp<int64_t>(info->size_bytes - 2, 0, 4));
  return true;
}

/// Arrow does the rest for these stores.
bool AskBlobStore(bool is_azure, std::string_view verb) {
  using storage::ObjectPath;
  const auto http = std::make_shared<storage::HttpClient>(
      storage::HttpOptions{.max_retries = 0}, std::make_shared<storage::Gate>(0, nullptr));
  const std::shared_ptr<storage::BlobApi> api =
      is_azure ? *OpenAzureApi({.name = "a", .blob_authority = "server.invalid", .sas = "s"}, http)
               : *OpenGcsApi(Unhurried(), http);
  const std::string folder = is_azure ? "abfs://b/t" : "gs://b/t";
  const std::string url = folder + "/f";
  const ObjectPath file = ObjectPath::Parse(url);
  if (verb == "list") return HasSome(api->Children(ObjectPath::Parse(folder), "t/"));
  if (verb == "versions") return HasSome(api->OldVersions(file));
  if (verb == "copy") return api->Copy(file, file, WriteMode::kCreate).ok();
  if (int count = 0; verb == "walk")
    return api->Walk({folder, Counter(folder, count), {}}).ok() && count > 0;
  const Result<FileInfo> info = api->Stat(file);
  if (!info.ok() || info->size_bytes < 6) return false;
  const Result<std::string> bytes = api->Read(file, *info, 2, 4);
  CAULK_ASSERT(!bytes.ok() || bytes->size() == 4);
  return bytes.ok();
}

bool AskCatalog(const Result<std::shared_ptr<catalog::Catalog>>& opened, std::string_view verb) {
  if (!opened.ok()) return false;
  const catalog::Identifier id{"db", "t"};
  if (verb == "list") {
    const Result<catalog::Listing> listing = (*opened)->List("");
    return listing.ok() && !listing->tables.empty();
  }
  if (auto* pointers = dynamic_cast<catalog::PointerCatalog*>(opened->get())) {
    if (verb != "swap") return pointers->Get(id).ok();
    // Hive reads the file, and would otherwise wait for a lock.
    const std::string next = FreshHome() + "/next";
    Put(next, R"({"format-version": 1, "location": "t", "last-updated-ms": 1, "last-column-id": 0,
                  "schema": {"type": "struct", "fields": []}, "partition-spec": [],
                  "properties": {"engine.hive.lock-enabled": "false"}})");
    return pointers->Swap(id, "old", next).ok();
  }
  const auto table = (*opened)->Open(id, /*detached=*/false);
  if (!table.ok()) return false;
  if (verb == "swap") return (*table)->Repoint("old", "new").ok();
  if (!(*table)->Load().ok()) return false;
  // With the keys or the signer that came with the table, as an executor gets them.
  const auto store = catalog::ReopenStorage((*table)->storage_options());
  return store.ok() && (*store)->Stat("s3://b/t/f").ok();
}

/// What was read must go back byte for byte, since altering a table replaces all of it.
bool Echo(std::string_view replies) {
  const auto connection = (*LoadModule<catalog::ThriftApi>("hive"))->connect({}, {}, {});
  const catalog::ThriftValue nothing = catalog::thrift::Struct({});
  const auto reply = (*connection)->Call("f", nothing, {});
  if (!reply.ok() || reply->value.type == catalog::ThriftValue::Type::kAbsent) return false;
  std::ignore = (*connection)->Call("f", reply->value, {});
  constexpr size_t kMessageHeadBytes = 13;
  constexpr size_t kFieldHeadBytes = 3;
  CAULK_ASSERT(replies.substr(kMessageHeadBytes + kFieldHeadBytes)
                   .starts_with(LastSent().substr(kMessageHeadBytes)));
  return true;
}

}  // namespace

bool StoreReplies(std::string_view input) {
  std::string_view verb = TakeUntil(input, '\n');
  const std::string_view store = TakeUntil(verb, ' ');
  Serve(input);
  if (store == "s3") return AskStore("s3://b/t", verb);
  if (store == "hdfs") return AskStore("webhdfs://server.invalid/t", verb);
  return AskBlobStore(store == "azure", verb);
}

bool CatalogReplies(std::string_view input) {
  std::string_view verb = TakeUntil(input, '\n');
  const std::string_view kind = TakeUntil(verb, ' ');
  Serve(input);
  catalog::CatalogConfig config{.properties = Unhurried()};
  if (kind == "glue") return AskCatalog(catalog::OpenGlueCatalog(config), verb);
  config.properties["uri"] = "http://server.invalid";
  if (kind == "oauth") config.properties["credential"] = "client:secret";
  for (const char* key : {"s3.access-key-id", "s3.secret-access-key"}) config.properties.erase(key);
  return AskCatalog(catalog::OpenRestCatalog(config), verb);
}

bool HiveReplies(std::string_view input) {
  const std::string_view verb = TakeUntil(input, '\n');
  Serve(input);
  if (verb == "echo") return Echo(input);
  return AskCatalog(catalog::OpenHiveCatalog({.properties = {{"uri", "thrift://server.invalid"}}}),
                    verb);
}

}  // namespace caulk::fuzz
