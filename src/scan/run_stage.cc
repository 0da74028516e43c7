#include "scan/run_stage.h"

#include "catalog/catalog.h"
#include "caulk/caulk.h"
#include "formats/json.h"

namespace caulk::scan {
namespace {

struct Shipment {
  std::string version;
  StageId stage{};
  std::string metadata_json;
  Properties storage_properties;
  std::vector<PrefixMapping> map_prefix;
  double max_rate = 0;
  std::string witness;
  std::string input;
  storage::Overlay::Layers layers;
};

auto Members(Shipment& s) {
  return std::tie(s.version, s.stage, s.metadata_json, s.storage_properties, s.map_prefix,
                  s.max_rate, s.witness, s.input, s.layers.sources, s.layers.held);
}

}  // namespace

std::string Ship(const evidence::TableAccess& access, const Runtime& runtime, StageId stage,
                 std::string input) {
  formats::Json metadata = *access.metadata().reading;
  // Tasks need no history, and it is most of the document.
  for (const char* key :
       {"snapshots", "refs", "current-snapshot-id", "snapshot-log", "metadata-log"})
    metadata.erase(key);
  const StorageOptions& storage = access.storage_options;
  return archive::Encode(Shipment{std::string(Version()), stage, metadata.dump(),
                                  storage.properties, storage.map_prefix, storage.max_rate,
                                  runtime.witness, std::move(input), access.storage->layers()});
}

Result<Delivery> Unship(std::string_view bytes, const TaskBlocks& blocks) {
  CAULK_ASSIGN(const auto version, archive::Decode<std::tuple<std::string>>(bytes));
  if (std::get<0>(version) != Version()) {
    return Fail(ErrorKind::kConfig, "the driver has caulk {}, but this executor has {}",
                std::get<0>(version), Version());
  }
  CAULK_ASSIGN(Shipment shipment, archive::Decode<Shipment>(bytes));
  formats::Json document;
  CAULK_TRY(
      formats::ParseJson(shipment.metadata_json, "the table's metadata", document, INT64_MAX));
  CAULK_ASSIGN(auto metadata, iceberg::ParseTableMetadata(std::move(document)));
  evidence::TableAccess access{
      .table = std::make_shared<iceberg::TableModel>(std::move(metadata)),
      .storage_options = {std::move(shipment.storage_properties), std::move(shipment.map_prefix),
                          shipment.max_rate}};
  CAULK_ASSIGN(std::shared_ptr<Storage> base, catalog::ReopenStorage(access.storage_options));
  access.storage = std::make_shared<storage::Overlay>(std::move(base), std::move(shipment.layers));
  // An executor without the driver's view of storage would call everything missing.
  const Status seen =
      shipment.witness.empty() ? Status() : access.storage->Stat(shipment.witness).status();
  if (seen.Is(ErrorKind::kNotFound))
    return Fail(ErrorKind::kConfig, "this executor does not see the table's files: {}",
                shipment.witness);
  CAULK_TRY(seen);
  return Delivery{std::move(access),
                  {blocks, std::make_shared<Progress>(nullptr)},
                  shipment.stage,
                  std::move(shipment.input)};
}

}  // namespace caulk::scan
