#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/archive.h"
#include "formats/codec.h"

namespace caulk::audit {

/// Any number of records, in deflated frames.
template <typename T>
struct Pack {
  static constexpr size_t kFrameBytes = 256 << 10;
  static constexpr size_t kMaxFrameBytes = size_t{1} << 31;

  std::vector<std::string> frames;
  std::string open;  ///< The last frame, until Close.
  int64_t count = 0;

  void Add(const T& record) {
    protozero::pbf_writer writer(open);
    archive::Put(writer, 1, record);
    ++count;
    if (open.size() >= kFrameBytes) Close();
  }

  void Close() {
    if (!open.empty()) frames.emplace_back(formats::Deflater().Deflate(std::exchange(open, {})));
  }

  Status ForEach(const std::function<void(T&)>& visit) const {
    formats::Decompressor inflater;
    const auto visit_frame = [&](std::string_view frame, formats::Codec codec) -> Status {
      CAULK_ASSIGN(const std::string_view bytes, inflater.Decompress(codec, frame, kMaxFrameBytes));
      CAULK_ASSIGN(auto records, archive::Decode<std::tuple<std::vector<T>>>(bytes));
      for (T& record : std::get<0>(records)) visit(record);
      return {};
    };
    for (const std::string& frame : frames) CAULK_TRY(visit_frame(frame, formats::Codec::kDeflate));
    return open.empty() ? Status() : visit_frame(open, formats::Codec::kNone);
  }
};

template <typename T>
auto Members(Pack<T>& v) {
  return std::tie(v.frames, v.open, v.count);
}

}  // namespace caulk::audit
