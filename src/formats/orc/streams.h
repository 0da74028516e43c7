#pragma once

// Vets the numbers that the ORC library takes on trust. Each stream is decompressed. One that is
// cut short passes, since the library notices that itself.

#include <cstdint>
#include <string_view>

#include "caulk/result.h"

namespace caulk::formats {

/// How one stripe stores one column.
struct OrcEncoding {
  /// From the fields of a ColumnEncoding. A dictionary that is too large to load is kLimit.
  static Result<OrcEncoding> Of(uint64_t kind, uint64_t dictionary_size);

  bool has_dictionary = false;
  bool version_2 = false;  ///< Of the run-length encoding.
};

/// The library allocates whatever a LENGTH stream says, and crashes if it cannot.
Status CheckOrcLengths(std::string_view stream, OrcEncoding encoding);

/// It rescales each decimal 18 digits at a time, from whatever scale the SECONDARY stream gives.
Status CheckOrcScales(std::string_view stream, OrcEncoding encoding);

}  // namespace caulk::formats
