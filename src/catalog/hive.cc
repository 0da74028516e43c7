// A Hive metastore keeps the pointer among a table's parameters, and altering a table replaces its
// whole definition. Writers keep out of each other's way with the table's lock, or, where the table
// turns that off, by a condition that newer metastores check within the alteration.

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/text.h"
#include "catalog/backend.h"
#include "catalog/hive_client.h"
#include "catalog/hive_lock.h"
#include "catalog/hive_table.h"
#include "storage/settings.h"
#include "storage/wait.h"

namespace caulk::catalog {
namespace {

using thrift::Struct;
using thrift::Text;

constexpr const char* kAlter = "alter_table_with_environment_context";

/// The metastore keeps names in lower case, and compares those of locks as they are given.
Identifier Canonical(const Identifier& id) { return {ToLower(id.name_space), ToLower(id.table)}; }

/// What an exception from altering a table says of the outcome.
ErrorKind KindOfException(const ThriftReply& reply) {
  constexpr int kInvalidOperation = 1;
  const std::string message = ToLower(reply.message);
  const auto has = [&](const char* words) { return message.find(words) != std::string::npos; };
  if (has("the table has been modified")) return ErrorKind::kConflict;
  // The general exception is also what a failed commit of the metastore's own database gives.
  const bool is_refused = reply.exception == kInvalidOperation ||
                          reply.exception == ThriftReply::kUnknownMethod ||
                          has("permission denied") || has("accesscontrolexception");
  return is_refused ? ErrorKind::kCommitFailed : ErrorKind::kCommitUnknown;
}

class HiveCatalog final : public PointerCatalog {
 public:
  HiveCatalog(CatalogConfig config, HiveClient client, const HiveLockOptions& lock_options,
              size_t longest_text)
      : PointerCatalog(std::move(config)),
        client_(std::move(client)),
        lock_options_(lock_options),
        longest_text_(longest_text) {}

  Result<Pointer> Get(const Identifier& id) override {
    const std::scoped_lock guard(mutex_);
    // After a commit, an interrupt must not keep the run from learning what became of it.
    CAULK_ASSIGN(const ThriftValue table,
                 GetTable(id, has_altered_ ? nullptr : config().cancelled));
    Properties parameters = HiveParameters(table);
    return Pointer{parameters["metadata_location"], parameters["previous_metadata_location"]};
  }

  Status Swap(const Identifier& given, std::string_view expected, std::string_view next) override {
    const std::scoped_lock guard(mutex_);
    const Identifier id = Canonical(given);
    CAULK_ASSIGN(const auto metadata, ReadMetadata(next));
    // Java's library reads anything but "true" as false.
    if (!EqualsIgnoreCase(metadata->Property("engine.hive.lock-enabled", "true"), "true")) {
      CAULK_ASSIGN(const ThriftValue table, Prepare(id, expected, next, *metadata));
      return OutcomeOf(Alter(id, table, expected));
    }
    HiveLock lock(client_, id, lock_options_);
    CAULK_TRY(lock.Acquire(config().cancelled));
    CAULK_ASSIGN(const ThriftValue table, Prepare(id, expected, next, *metadata));
    CAULK_TRY(lock.Confirm());
    CAULK_TRY(AlterLocked(id, table, expected, lock));
    const Status held = lock.Confirm();
    if (!held.Is(ErrorKind::kConflict)) return {};
    return Fail(ErrorKind::kCommitUnknown, "the lock timed out during the commit: {}",
                held.error().message);
  }

  Status Insert(const Identifier& given, const LoadedTable& file) override {
    constexpr int kAlreadyExists = 1;
    constexpr int kInvalidObject = 2;
    const std::scoped_lock guard(mutex_);
    const Identifier id = Canonical(given);
    CAULK_TRY(EnsureDatabase(id.name_space));
    const ThriftValue table =
        NewHiveTable(id.name_space, id.table, client_.user(), file, longest_text_);
    has_altered_ = true;
    CAULK_ASSIGN(const ThriftReply reply, client_.CallOnce("create_table", Struct({{1, table}})));
    if (reply.exception == 0) return {};
    ErrorKind kind = KindOfException(reply);
    if (reply.exception == kAlreadyExists) kind = ErrorKind::kConflict;
    if (reply.exception == kInvalidObject) kind = ErrorKind::kCommitFailed;
    return client_.Refusal(kind, "create_table", reply);
  }

  Result<Listing> List(std::string_view name_space) override {
    const std::scoped_lock guard(mutex_);
    CAULK_ASSIGN(const ThriftValue databases,
                 client_.Get("get_all_databases", Struct({}), config().cancelled));
    Listing listing;
    bool is_found = name_space.empty();
    for (const ThriftValue& database : databases.items) {
      if (!name_space.empty() && !EqualsIgnoreCase(database.text, name_space)) continue;
      is_found = true;
      CAULK_TRY(listing.Absorb(ListDatabase(database.text, listing), database.text));
    }
    if (is_found) return listing;
    return Fail(ErrorKind::kUsage, "there is no database {} in the catalog '{}'", name_space,
                config().name);
  }

 private:
  Result<ThriftValue> GetTable(const Identifier& id, const std::function<bool()>& cancelled) {
    constexpr int kNoSuchObject = 2;
    // Hive 4.0.1 has no get_table.
    CAULK_ASSIGN(
        const ThriftReply reply,
        client_.Call("get_table_req",
                     Struct({{1, Struct({{1, Text(id.name_space)}, {2, Text(id.table)}})}}),
                     cancelled));
    if (reply.exception == kNoSuchObject) {
      return Fail(ErrorKind::kUsage, "there is no table {} in the catalog '{}'", id.ToString(),
                  config().name);
    }
    if (reply.exception != 0) {
      return client_.Refusal(ErrorKind::kUnavailable, "get_table_req", reply);
    }
    if (reply.value[1].items.empty()) {
      return client_.Refusal(ErrorKind::kUnavailable, "get_table_req",
                             {.message = "its reply holds no table"});
    }
    if (IsIcebergTable(reply.value[1])) return reply.value[1];
    return Fail(ErrorKind::kUsage, "{} is not an Iceberg table", id.ToString());
  }

  Status EnsureDatabase(const std::string& name) {
    constexpr int kAbsent = 1;  // Of get_database.
    constexpr int kTaken = 1;   // Of create_database.
    CAULK_ASSIGN(const ThriftReply found, client_.Call("get_database", Struct({{1, Text(name)}})));
    if (found.exception != kAbsent) return {};
    CAULK_ASSIGN(const ThriftReply made,
                 client_.Call("create_database", Struct({{1, Struct({{1, Text(name)}})}})));
    if (made.exception == 0 || made.exception == kTaken) return {};
    return client_.Refusal(ErrorKind::kCommitFailed, "create_database", made);
  }

  Status ListDatabase(const std::string& database, Listing& listing) {
    constexpr ptrdiff_t kBatch = 50;
    CAULK_ASSIGN(const ThriftValue names,
                 client_.Get("get_all_tables", Struct({{1, Text(database)}}), config().cancelled));
    for (auto first = names.items.begin(); first != names.items.end();) {
      const auto last = first + std::min(kBatch, names.items.end() - first);
      const ThriftValue batch = thrift::List(ThriftValue::Type::kString, {first, last});
      // Without this capability, a batch that holds one of Hive's insert-only tables fails.
      const ThriftValue insert_only = thrift::List(ThriftValue::Type::kI32, {thrift::I32(2)});
      const ThriftValue request =
          Struct({{1, Text(database)}, {2, batch}, {3, Struct({{1, insert_only}})}});
      CAULK_ASSIGN(
          const ThriftValue found,
          client_.Get("get_table_objects_by_name_req", Struct({{1, request}}), config().cancelled));
      for (const ThriftValue& table : found[1].items) {
        if (IsIcebergTable(table)) listing.tables.push_back({database, table[1].text});
      }
      first = last;
    }
    return {};
  }

  Result<std::shared_ptr<const iceberg::TableMetadata>> ReadMetadata(std::string_view location) {
    if (!storage_) {
      CAULK_ASSIGN(storage_, OpenStorage(config().ForStorage()));
    }
    return iceberg::ReadTableMetadata(*storage_, location);
  }

  /// The definition to send, if the pointer is still at `expected`.
  Result<ThriftValue> Prepare(const Identifier& id, std::string_view expected,
                              std::string_view next, const iceberg::TableMetadata& metadata) {
    Result<ThriftValue> table = GetTable(id, config().cancelled);
    if (table.Is(ErrorKind::kUsage)) return Error{ErrorKind::kConflict, table.error().message};
    CAULK_TRY(table);
    Properties parameters = HiveParameters(*table);
    if (parameters["metadata_location"] != expected) {
      return Fail(ErrorKind::kConflict, "another writer changed {}", id.ToString());
    }
    if (parameters.contains("metadata_hash")) {
      return Fail(ErrorKind::kUnsupported,
                  "{} is encrypted, and readers would refuse any metadata file but the one whose "
                  "hash the metastore holds",
                  id.ToString());
    }
    return Repointed(*std::move(table), next, metadata, longest_text_);
  }

  /// With no condition if `expected` is empty.
  Result<ThriftReply> Alter(const Identifier& id, const ThriftValue& table,
                            std::string_view expected) {
    Properties context = {{"DO_NOT_UPDATE_STATS", "true"}};
    if (!expected.empty()) {
      context["expected_parameter_key"] = "metadata_location";
      context["expected_parameter_value"] = expected;
    }
    has_altered_ = true;
    return client_.CallOnce(kAlter, Struct({{1, Text(id.name_space)},
                                            {2, Text(id.table)},
                                            {3, table},
                                            {4, Struct({{1, ToThrift(context)}})}}));
  }

  Status OutcomeOf(const Result<ThriftReply>& reply) const {
    CAULK_TRY(reply);
    if (reply->exception == 0) return {};
    return client_.Refusal(KindOfException(*reply), kAlter, *reply);
  }

  /// Java sends no condition under the lock. With one, a request that outlives its lock cannot
  /// overwrite the next writer's commit, and nor can we overwrite a writer that takes no lock.
  Status AlterLocked(const Identifier& id, const ThriftValue& table, std::string_view expected,
                     HiveLock& lock) {
    // Some metastores paste the old and the new location into SQL as they are.
    const std::string both = HiveParameters(table)["metadata_location"].append(expected);
    const bool is_conditional = takes_condition_ && both.find_first_of("'\\") == std::string::npos;
    const Result<ThriftReply> reply = Alter(id, table, is_conditional ? expected : "");
    Status outcome = OutcomeOf(reply);
    if (!outcome.Is(ErrorKind::kCommitUnknown)) return outcome;
    if (!reply.ok()) {
      // The request may still be on its way, and is best waited for under the lock.
      for (int look = 0; look < 3 && IsAt(id, expected); ++look) storage::Sleep(250 << look, {});
    } else if (is_conditional && IsAt(id, expected) && lock.Confirm().ok()) {
      // Not every database behind a metastore can run the condition. Derby behind Hive 4.0 cannot.
      takes_condition_ = !OutcomeOf(Alter(id, table, "")).ok();
      if (!takes_condition_) return {};
    }
    return outcome;
  }

  bool IsAt(const Identifier& id, std::string_view location) {
    const Result<ThriftValue> table = GetTable(id, {});
    return table.ok() && HiveParameters(*table)["metadata_location"] == location;
  }

  std::mutex mutex_;
  HiveClient client_;
  HiveLockOptions lock_options_;
  size_t longest_text_;
  std::shared_ptr<Storage> storage_;
  bool has_altered_ = false;
  bool takes_condition_ = true;
};

}  // namespace

Result<std::shared_ptr<Catalog>> OpenHiveCatalog(CatalogConfig config) {
  CAULK_ASSIGN(const HiveLockOptions lock_options, HiveLockOptions::Read(config.properties));
  CAULK_ASSIGN(
      const double longest_text,
      storage::NumberSetting(config.properties, "iceberg.hive.table-property-max-size", 32'672));
  CAULK_ASSIGN(HiveClient client, HiveClient::Make(config.properties));
  return std::make_shared<HiveCatalog>(std::move(config), std::move(client), lock_options,
                                       static_cast<size_t>(longest_text));
}

}  // namespace caulk::catalog
