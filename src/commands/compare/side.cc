#include "commands/compare/side.h"

#include "base/error.h"
#include "base/text.h"
#include "storage/azure_account.h"
#include "storage/objects.h"
#include "storage/path.h"
#include "storage/same_place.h"
#include "storage/settings.h"

namespace caulk::commands::compare {
namespace {

using storage::Parent;
using storage::WithoutFinalSlash;

}  // namespace

Result<Side> Side::Open(std::string_view name, TableOptions options) {
  Side side;
  side.given_mappings_ = std::exchange(options.map_prefix, {});
  CAULK_ASSIGN(side.handle_, catalog::OpenTable(name, options));
  return side;
}

Status Side::Load() {
  CAULK_ASSIGN(table_, handle_->Load());
  storage_ = handle_->storage();
  settings_ = handle_->storage_options().properties;
  const std::string recorded = metadata().MetadataFolder();
  const std::string actual(Parent(table_.metadata_location));
  is_moved_ = !table_.metadata_location.empty() && !IsSamePlace(recorded, *this, actual);
  mappings_ = given_mappings_;
  if (!is_moved_) return {};
  mappings_.push_back({recorded, actual});
  if (storage::BaseName(actual) == "metadata") {
    mappings_.push_back({metadata().location, std::string(Parent(actual))});
  }
  return {};
}

std::string Side::Locate(std::string_view recorded) const {
  return storage::ActualPath(recorded, mappings_);
}

bool Side::IsSamePlace(std::string_view path, const Side& other,
                       std::string_view other_path) const {
  const bool is_local = storage::RemoteScheme(path).empty();
  if (is_local != storage::RemoteScheme(other_path).empty()) return false;
  if (!is_local) return RemotePlace(path) == other.RemotePlace(other_path);
  return storage::IsSamePlace(path, other_path);
}

/// One spelling for each object. Replicas often have one bucket name on two servers.
std::string Side::RemotePlace(std::string_view path) const {
  const std::string scheme = ToLower(storage::RemoteScheme(path));
  const auto object = storage::ObjectPath::Parse(path);
  if (scheme.starts_with("s3") || scheme.starts_with('g')) {
    const std::string server =
        storage::Setting(settings_, {scheme[0] == 's' ? "s3.endpoint" : "gcs.service.host"});
    return fmt::format("{} {} {}/{}", scheme[0], WithoutFinalSlash(server), object.bucket,
                       object.key);
  }
  const auto account = storage::ReadAzureAccount(object.bucket, settings_);
  if (!account.ok()) return std::string(path);
  return fmt::format("{} {} {}/{}", account->blob_authority, account->name, account->container,
                     object.key);
}

Renaming::Renaming(std::string_view table_location, std::string_view copy_location) {
  // The prefix that was replaced may be any above the location. The widest serves for them all.
  std::string_view from = WithoutFinalSlash(table_location);
  std::string_view to = WithoutFinalSlash(copy_location);
  const auto has_parent = [](std::string_view path) {
    const size_t slash = path.rfind('/');
    return slash != std::string_view::npos && slash + 1 < path.size();
  };
  while (has_parent(from) && has_parent(to) && storage::BaseName(from) == storage::BaseName(to)) {
    from = from.substr(0, from.rfind('/'));
    to = to.substr(0, to.rfind('/'));
  }
  from_ = from;
  to_ = to;
}

std::string Renaming::operator()(std::string_view path) const {
  if (!path.starts_with(from_)) return std::string(path);
  const std::string_view rest = path.substr(from_.size());
  return rest.empty() || rest[0] == '/' ? to_ + std::string(rest) : std::string(path);
}

}  // namespace caulk::commands::compare
