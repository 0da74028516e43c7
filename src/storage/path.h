#pragma once

// Paths and URLs as tables spell them. Nothing here percent-decodes or touches a file.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "caulk/storage.h"

namespace caulk::storage {

/// Joins with exactly one slash.
std::string JoinPath(std::string_view folder, std::string_view name);

/// What comes before the last slash: "/" for "/x", and "." if there is no slash.
std::string_view Parent(std::string_view path);

/// What comes after the last slash.
std::string_view BaseName(std::string_view path);

std::string_view WithoutFinalSlash(std::string_view path);

/// "s3" for "s3://bucket/key"; empty for a local path, `file:` URLs included.
std::string_view RemoteScheme(std::string_view path);

/// A local path without its `file:` or `file://`.
std::string_view LocalPath(std::string_view path);

/// One spelling for all names of a file: `file:/x`, `file:///x` and `//./x` become `/x`, and `s3a`
/// and `s3n` become `s3`. Keys of object stores are left as they are.
std::string CanonicalPath(std::string_view path);

/// What follows `prefix` in `path`, empty or from its slash on, if whole segments match.
std::optional<std::string_view> AfterPrefix(std::string_view path, std::string_view prefix);

/// Whether `path` is `folder` or below it, however each is spelled.
bool LiesIn(std::string_view path, std::string_view folder);

/// Where a recorded path is now, by the longest prefix that matches.
std::string ActualPath(std::string_view recorded, std::span<const PrefixMapping> mappings);

/// The inverse of ActualPath.
std::string RecordedPath(std::string_view actual, std::span<const PrefixMapping> mappings);

}  // namespace caulk::storage
