#pragma once

// What S3's listings can tell. None of it ever shows a file to be missing: only "no such key" does.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/s3_client.h"

namespace caulk::storage {

Result<std::vector<ListedFile>> ListS3Folder(S3Client& client, std::string_view folder,
                                             std::string_view name_start);

/// A page gives a thousand sizes for the price of a dozen HEADs. Answers the requests at `indexes`
/// from listings for as long as each page pays, and returns the rest.
std::vector<size_t> ListS3Sizes(S3Client& client, std::span<const FileRequest> requests,
                                std::vector<size_t> indexes, const Storage::TailCallback& callback);

Status WalkS3Folder(S3Client& client, const ObjectWalk& walk);

Result<std::vector<OldVersion>> ListS3Versions(S3Client& client, std::string_view url);

/// The AWS command that copies a key's newest earlier version over it, if there is one.
Result<std::optional<std::string>> S3RestoreCommand(S3Client& client, std::string_view url);

}  // namespace caulk::storage
