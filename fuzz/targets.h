#pragma once

#include <string_view>

namespace caulk::fuzz {

/// A parser under test. Its seeds, and the inputs that once broke it, are in fuzz/inputs/NAME.
struct Target {
  std::string_view name;
  /// Whether the parser accepted the input. Aborts if a promise about its output is broken.
  bool (*run)(std::string_view input);
};

// formats.cc
bool Avro(std::string_view input);
bool Checkpoint(std::string_view input);
bool Orc(std::string_view input);
bool Parquet(std::string_view input);
bool ParquetChunks(std::string_view input);
bool Puffin(std::string_view input);
bool TableMetadata(std::string_view input);

// metadata_rules.cc
bool MetadataRules(std::string_view input);

// records.cc
bool AuditState(std::string_view input);
bool Plan(std::string_view input);
bool Tasks(std::string_view input);

// replies.cc
bool CatalogReplies(std::string_view input);
bool HiveReplies(std::string_view input);
bool StoreReplies(std::string_view input);

// settings.cc
bool Settings(std::string_view input);

inline constexpr Target kTargets[] = {
    {"audit-state", AuditState},
    {"avro", Avro},
    {"catalog-replies", CatalogReplies},
    {"checkpoint", Checkpoint},
    {"hive-replies", HiveReplies},
    {"metadata-rules", MetadataRules},
    {"orc", Orc},
    {"parquet", Parquet},
    {"parquet-chunks", ParquetChunks},
    {"plan", Plan},
    {"puffin", Puffin},
    {"settings", Settings},
    {"store-replies", StoreReplies},
    {"table-metadata", TableMetadata},
    {"tasks", Tasks},
};

}  // namespace caulk::fuzz
