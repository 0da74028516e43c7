#include "storage/path.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "base/text.h"

namespace caulk::storage {
namespace {

/// A check calls this several times a file, and string_view::rfind goes byte by byte.
size_t LastSlash(std::string_view path) {
  const void* slash = path.empty() ? nullptr : memrchr(path.data(), '/', path.size());
  return slash == nullptr ? std::string_view::npos : static_cast<const char*>(slash) - path.data();
}

/// Whether it is absolute, and no segment is empty or ".".
bool IsPlainlyCanonical(std::string_view path) {
  if (!path.starts_with('/')) return false;
  for (size_t slash = 0; slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
    const std::string_view next = path.substr(slash + 1, 2);
    if (next.empty() || next[0] == '/' || next == "." || next == "./") return false;
  }
  return true;
}

std::string CanonicalLocalPath(std::string_view path) {
  if (IsPlainlyCanonical(path)) return std::string(path);
  std::string canonical = path.starts_with('/') ? "/" : "";
  canonical.reserve(path.size());
  while (!path.empty()) {
    const std::string_view segment = TakeUntil(path, '/');
    if (segment.empty() || segment == ".") continue;
    if (!canonical.empty() && canonical.back() != '/') canonical += '/';
    canonical += segment;
  }
  return canonical;
}

std::string ReplacePrefix(std::string_view path, std::span<const PrefixMapping> mappings,
                          std::string PrefixMapping::* from, std::string PrefixMapping::* to) {
  if (mappings.empty()) return std::string(path);
  const std::string canonical = CanonicalPath(path);
  const PrefixMapping* best = nullptr;
  std::string_view best_rest;
  for (const PrefixMapping& mapping : mappings) {
    const auto rest = AfterPrefix(canonical, CanonicalPath(mapping.*from));
    if (rest && (best == nullptr || rest->size() < best_rest.size())) {
      best = &mapping;
      best_rest = *rest;
    }
  }
  if (best == nullptr) return std::string(path);
  if (best_rest.starts_with('/')) best_rest.remove_prefix(1);
  return JoinPath(best->*to, best_rest);
}

}  // namespace

std::string JoinPath(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!path.empty() && !name.empty() && path.back() != '/') path += '/';
  return path.append(name);
}

std::string_view Parent(std::string_view path) {
  const size_t slash = LastSlash(path);
  if (slash == std::string_view::npos) return ".";
  return path.substr(0, std::max<size_t>(slash, 1));
}

std::string_view BaseName(std::string_view path) { return path.substr(LastSlash(path) + 1); }

std::string_view WithoutFinalSlash(std::string_view path) {
  while (path.size() > 1 && path.back() == '/') path.remove_suffix(1);
  return path;
}

std::string_view RemoteScheme(std::string_view path) {
  const auto end = std::ranges::find_if_not(
      path, [](unsigned char c) { return std::isalnum(c) != 0 || c == '+' || c == '-'; });
  const std::string_view scheme(path.begin(), end);
  if (!path.substr(scheme.size()).starts_with(":/") || EqualsIgnoreCase(scheme, "file")) return {};
  return scheme;
}

std::string_view LocalPath(std::string_view path) {
  if (path.starts_with('/') || !EqualsIgnoreCase(path.substr(0, 5), "file:")) return path;
  path.remove_prefix(5);
  if (path.starts_with("//localhost/")) return path.substr(11);
  return path.starts_with("//") ? path.substr(2) : path;
}

std::string CanonicalPath(std::string_view path) {
  std::string scheme = ToLower(RemoteScheme(path));
  if (scheme.empty()) return CanonicalLocalPath(LocalPath(path));
  path.remove_prefix(scheme.size());
  if (scheme.ends_with("hdfs")) {  // A file system, whose folders are real.
    const bool has_cluster = path.starts_with("://");
    path.remove_prefix(has_cluster ? 3 : 1);
    const std::string cluster = has_cluster ? ToLower(TakeUntil(path, '/')) : "";
    return scheme + "://" + cluster + CanonicalLocalPath("/" + std::string(path));
  }
  if (scheme == "s3a" || scheme == "s3n") scheme = "s3";
  return scheme.append(path);
}

std::optional<std::string_view> AfterPrefix(std::string_view path, std::string_view prefix) {
  if (prefix.empty()) {  // The working directory, which holds every relative path.
    if (path.starts_with('/') || !RemoteScheme(path).empty()) return std::nullopt;
    return path;
  }
  while (prefix.ends_with('/')) prefix.remove_suffix(1);
  if (!path.starts_with(prefix)) return std::nullopt;
  path.remove_prefix(prefix.size());
  if (!path.empty() && path.front() != '/') return std::nullopt;
  return path;
}

bool LiesIn(std::string_view path, std::string_view folder) {
  return AfterPrefix(CanonicalPath(path), CanonicalPath(folder)).has_value();
}

std::string ActualPath(std::string_view recorded, std::span<const PrefixMapping> mappings) {
  return ReplacePrefix(recorded, mappings, &PrefixMapping::recorded, &PrefixMapping::actual);
}

std::string RecordedPath(std::string_view actual, std::span<const PrefixMapping> mappings) {
  return ReplacePrefix(actual, mappings, &PrefixMapping::actual, &PrefixMapping::recorded);
}

}  // namespace caulk::storage
