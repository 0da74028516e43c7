#include <sqlite3.h>

#include "base/error.h"
#include "catalog/sql.h"

namespace caulk::catalog {
namespace {

constexpr int kBusyTimeoutMs = 30'000;
constexpr int kBusyStepMs = 10;

class Sqlite final : public Database {
 public:
  Sqlite(std::string path, std::function<bool()> cancelled)
      : path_(std::move(path)), cancelled_(std::move(cancelled)) {}
  ~Sqlite() override { sqlite3_close(database_); }

  Status Open() {
    if (sqlite3_open_v2(path_.c_str(), &database_, SQLITE_OPEN_READWRITE, nullptr) != SQLITE_OK) {
      return Fail(ErrorKind::kConfig,
                  "cannot open the SQLite catalog {}: {}. After `sqlite:`, three slashes start a "
                  "relative path and four an absolute one",
                  path_, sqlite3_errmsg(database_));
    }
    sqlite3_busy_handler(database_, WaitForLock, this);
    return {};
  }

  Result<SqlResult> Run(const std::string& sql, const std::vector<std::string>& values) override {
    sqlite3_stmt* raw = nullptr;
    if (sqlite3_prepare_v2(database_, sql.c_str(), -1, &raw, nullptr) != SQLITE_OK) {
      return LastError();
    }
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(raw, sqlite3_finalize);
    for (size_t i = 0; i < values.size(); ++i) {
      const int index = sqlite3_bind_parameter_index(raw, fmt::format("${}", i + 1).c_str());
      sqlite3_bind_text64(raw, index, values[i].data(), values[i].size(), nullptr, SQLITE_UTF8);
    }
    SqlResult result;
    const int width = sqlite3_column_count(raw);
    for (int i = 0; i < width; ++i) result.columns.emplace_back(sqlite3_column_name(raw, i));
    int step = 0;
    while ((step = sqlite3_step(raw)) == SQLITE_ROW) {
      std::vector<std::string>& row = result.rows.emplace_back();
      for (int i = 0; i < width; ++i) {
        const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(raw, i));
        row.emplace_back(text == nullptr ? "" : text);
      }
    }
    if (step != SQLITE_DONE) return LastError();
    result.changed_rows = sqlite3_changes(database_);
    return result;
  }

  bool IsReadOnly() override { return sqlite3_db_readonly(database_, "main") == 1; }

 private:
  bool IsCancelled() const { return cancelled_ && cancelled_(); }

  static int WaitForLock(void* self, int waits) {
    if (waits >= kBusyTimeoutMs / kBusyStepMs || static_cast<Sqlite*>(self)->IsCancelled())
      return 0;
    sqlite3_sleep(kBusyStepMs);
    return 1;
  }

  Error LastError() const {
    const int code = sqlite3_errcode(database_);
    if (code == SQLITE_BUSY && IsCancelled()) return Fail(ErrorKind::kInterrupted, "interrupted");
    ErrorKind kind = ErrorKind::kUnavailable;
    if (code == SQLITE_ERROR || code == SQLITE_NOTADB) kind = ErrorKind::kConfig;
    if (code == SQLITE_IOERR) kind = ErrorKind::kCommitUnknown;
    return Fail(kind, "the SQLite catalog {}: {}", path_, sqlite3_errmsg(database_));
  }

  std::string path_;
  std::function<bool()> cancelled_;
  sqlite3* database_ = nullptr;
};

}  // namespace

Result<std::unique_ptr<Database>> OpenSqlite(const std::string& path,
                                             std::function<bool()> cancelled) {
  auto database = std::make_unique<Sqlite>(path, std::move(cancelled));
  CAULK_TRY(database->Open());
  return database;
}

}  // namespace caulk::catalog
