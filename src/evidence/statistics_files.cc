#include "evidence/statistics_files.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/file_format.h"
#include "formats/footer_reader.h"
#include "formats/puffin/file.h"

namespace caulk::evidence {
namespace {

using formats::FileFormat;
using iceberg::StatisticsFile;

constexpr int64_t kTailBytes = 16 << 10;

Status ExaminePuffin(Storage& storage, const StatisticsFile& file, const FileTail& tail) {
  constexpr int64_t kFramingBytes = 16;
  CAULK_TRY(formats::ReadPuffinFooter(storage, file.path, tail));
  const int64_t footer_bytes =
      kFramingBytes + LoadLittleEndian<uint32_t>(tail.bytes.data() + tail.bytes.size() - 12);
  if (footer_bytes == file.footer_bytes) return {};
  return Corrupt("its footer is recorded as {}, and stored as {}",
                 Plural(file.footer_bytes, "byte"), WithCommas(footer_bytes));
}

Status ExamineRows(Storage& storage, const StatisticsFile& file, const FileTail& tail,
                   formats::FooterReader& footers) {
  const std::optional<FileFormat> format = formats::FormatByEnding(file.path);
  return format ? footers.Read(*format, storage, file.path, tail, false).status() : Status();
}

}  // namespace

std::vector<Status> ExamineStatisticsFiles(Storage& storage, const iceberg::TableMetadata& table) {
  std::vector<const StatisticsFile*> files;
  std::vector<FileRequest> requests;
  for (const auto* list : {&table.statistics, &table.partition_statistics}) {
    for (const StatisticsFile& file : *list) {
      files.push_back(&file);
      requests.push_back({file.path, kTailBytes});
    }
  }
  std::vector<Status> found(files.size());
  if (files.empty()) return found;
  formats::FooterReader footers;
  const auto examine = [&](size_t i, const Result<FileTail>& tail) -> Status {
    CAULK_TRY(tail);
    if (table.has_encryption) return {};  // Ciphertext is longer, and does not parse.
    if (tail->info.size_bytes != files[i]->size_bytes) {
      return Corrupt("recorded as {}, stored as {}", Plural(files[i]->size_bytes, "byte"),
                     WithCommas(tail->info.size_bytes));
    }
    return i < table.statistics.size() ? ExaminePuffin(storage, *files[i], *tail)
                                       : ExamineRows(storage, *files[i], *tail, footers);
  };
  storage.ReadTails(requests,
                    [&](size_t i, const Result<FileTail>& tail) { found[i] = examine(i, tail); });
  return found;
}

}  // namespace caulk::evidence
