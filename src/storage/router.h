#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "caulk/storage.h"

namespace caulk::storage {

class RemoteSigner;

/// Settings, credentials mostly, for the paths that start with a prefix.
struct Grant {
  std::string prefix;
  Properties properties;
  std::shared_ptr<RemoteSigner> signer;  ///< If not null, it stands in for S3's keys.

  bool operator==(const Grant&) const = default;
};

/// Gives the grants of the moment: the same pointer for as long as they stay the same.
/// `after_failure` says that a request got no answer, perhaps because they expired. Thread-safe.
using Vendor = std::function<std::shared_ptr<const std::vector<Grant>>(bool after_failure)>;

/// As OpenStorage, with the longest matching grant laid over the options' properties.
std::shared_ptr<Storage> OpenVendedStorage(const StorageOptions& options, Vendor vendor);

/// The properties with which such a Storage would reach `path`.
Properties GrantedFor(std::string_view path, Properties properties,
                      const std::vector<Grant>& grants);

/// Whether WriteMode::kExclusive can work for paths like this one. A store or a kind of credential
/// may still refuse it.
bool MayWriteExclusively(std::string_view path);

/// A view of `inner` in which recorded paths lead to where the files are now.
std::shared_ptr<Storage> MapPrefixes(std::shared_ptr<Storage> inner,
                                     std::vector<PrefixMapping> mappings);

}  // namespace caulk::storage
