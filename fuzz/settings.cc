// What people write by hand. An input's first line names its kind.

#include "storage/settings.h"

#include "base/escape.h"
#include "base/text.h"
#include "catalog/config.h"
#include "catalog/folder_head.h"
#include "catalog/sql_address.h"
#include "iceberg/table_model.h"
#include "one_file.h"
#include "options/parse.h"
#include "storage/aws.h"
#include "storage/azure_account.h"
#include "storage/objects.h"
#include "storage/path.h"
#include "surroundings.h"
#include "targets.h"

namespace caulk::fuzz {
namespace {

bool ConfigFile(std::string_view text) {
  Put(FreshHome() + "/.pyiceberg.yaml", text);
  const Result<catalog::CatalogConfig> config = catalog::ReadConfig({});
  return config.ok() && !config->properties.empty();
}

/// Asks for no keys, since a profile can name a program that gives them.
bool AwsProfile(std::string_view text) {
  Put(FreshHome() + "/.aws/config", text);
  return !storage::AwsCredentials({}, "s3", nullptr).region().empty();
}

/// Each line is a flag, a space and a value.
bool Options(std::string_view name, std::string_view text) {
  using options::FrontEnd;
  const auto commands = options::AllCommands();
  const auto command = std::ranges::find(commands, name, &options::CommandInfo::name);
  if (command == commands.end()) return false;
  const auto known = OptionsOf(command->command, FrontEnd::kCommandLine);
  std::vector<options::GivenOption> given;
  while (!text.empty()) {
    std::string_view value = TakeUntil(text, '\n');
    const auto option = std::ranges::find(known, TakeUntil(value, ' '), &options::Option::name);
    if (option == known.end()) return false;
    given.push_back({*option, {{std::string(value)}}});
  }
  return ParseRequest(command->command, "table", given, FrontEnd::kCommandLine).ok();
}

/// As every kind of address.
bool Url(std::string_view url) {
  CAULK_ASSERT(storage::UrlDecode(storage::UrlEncode(url)) == url);
  CAULK_ASSERT(IsUtf8(ForTerminal(WithoutSecrets(url))) && IsUtf8(ForHtml(url)));
  const std::string canonical = storage::CanonicalPath(url);
  CAULK_ASSERT(storage::LiesIn(url, url) || canonical.empty());
  storage::StorableUrl(url);
  if (!storage::RemoteScheme(url).empty()) storage::ObjectPath::Parse(url).Id();
  if (const auto server = catalog::ParseEndpoint(url, 1))
    CAULK_ASSERT(server->port > 0 && !server->host.empty());
  const std::string_view rest = url.substr(std::min(url.find("//"), url.size()));
  catalog::ParsePostgres(rest, {});
  std::vector<std::string> warnings;
  return storage::ReadAzureAccount("b", {{"adls.connection-string", std::string(url)}}).ok() ||
         catalog::ParseMysql(rest, {}, warnings).ok();
}

/// The first line is the version hint, and each other one names a file beside it.
bool Folder(std::string_view text) {
  struct Listed final : OneFile {
    using OneFile::OneFile;
    Result<std::vector<ListedFile>> List(std::string_view /*folder*/) override { return files; }
    std::vector<ListedFile> files;
  } folder(TakeUntil(text, '\n'));
  while (!text.empty()) {
    const std::string_view name = TakeUntil(text, '\n');
    if (name.find('/') == std::string_view::npos) folder.files.push_back({std::string(name)});
  }
  return catalog::FindHead(folder, "metadata").ok();
}

}  // namespace

bool Settings(std::string_view input) {
  const std::string_view kind = TakeUntil(input, '\n');
  if (kind == "config") return ConfigFile(input);
  if (kind == "aws") return AwsProfile(input);
  if (kind == "url") return Url(input);
  if (kind == "folder") return Folder(input);
  if (kind == "name-mapping") return iceberg::ParseNameMapping(input).has_value();
  return Options(kind, input);
}

}  // namespace caulk::fuzz
