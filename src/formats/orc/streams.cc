#include "formats/orc/streams.h"

#include <algorithm>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "formats/limits.h"

namespace caulk::formats {
namespace {

using Run = std::vector<uint64_t>;  // Sums wrap, as they do in the library.

constexpr int kWideWidths[] = {26, 28, 30, 32, 40, 48, 56, 64};
constexpr size_t kLengthsPerBatch = 1024;
constexpr uint64_t kMaxScale = 255;

int WidthNumbered(int code) { return code < 24 ? code + 1 : kWideWidths[code - 24]; }

/// Appends `count` big-endian values of `width` bits.
void Unpack(ByteReader& in, size_t count, int width, Run& out) {
  unsigned __int128 bits = 0;
  for (int held = 0; count > 0; --count) {
    for (; held < width; held += 8) bits = bits << 8 | in.Byte();
    held -= width;
    out.push_back(static_cast<uint64_t>(bits >> held) & (UINT64_MAX >> (64 - width)));
  }
}

uint64_t Decoded(uint64_t stored, bool is_signed) {
  return is_signed ? (stored >> 1) ^ (0 - (stored & 1)) : stored;
}

void ReadVersion1(ByteReader& in, bool is_signed, Run& run) {
  const int head = in.Byte();
  if (head >= 128) {
    for (int left = 256 - head; left > 0; --left) run.push_back(Decoded(in.Varint(), is_signed));
    return;
  }
  const auto step = static_cast<int8_t>(in.Byte());
  run.push_back(Decoded(in.Varint(), is_signed));
  while (std::ssize(run) < head + 3) run.push_back(run.back() + step);
}

void ReadPatched(ByteReader& in, size_t count, int width, Run& run) {
  const uint8_t third = in.Byte();
  const uint8_t fourth = in.Byte();
  const int base_bits = ((third >> 5) + 1) * 8;
  const int patch_bits = WidthNumbered(third & 31);
  const int pair_bits = patch_bits + (fourth >> 5) + 1;
  if (pair_bits > 64 || width == 64) return in.Fail();
  Run extra;  // The base, then pairs of a gap and a patch.
  Unpack(in, 1, base_bits, extra);
  Unpack(in, count, width, run);
  Unpack(in, fourth & 31,
         pair_bits <= 24 ? pair_bits : *std::ranges::lower_bound(kWideWidths, pair_bits), extra);
  for (size_t i = 1, at = 0; i < extra.size(); ++i) {
    at += extra[i] >> patch_bits;
    if (at < count) run[at] |= (extra[i] & ((uint64_t{1} << patch_bits) - 1)) << width;
  }
  const uint64_t sign = uint64_t{1} << (base_bits - 1);
  for (uint64_t& value : run) value += (extra[0] & sign) != 0 ? sign - extra[0] : extra[0];
}

void ReadDeltas(ByteReader& in, size_t count, int width_code, bool is_signed, Run& run) {
  run.push_back(Decoded(in.Varint(), is_signed));
  const int64_t step = in.ZigZag();
  while (run.size() < (width_code == 0 ? count : 2)) run.push_back(run.back() + step);
  if (run.size() >= count) return;
  Unpack(in, count - 2, WidthNumbered(width_code), run);
  for (size_t i = 2; i < count; ++i) run[i] = step < 0 ? run[i - 1] - run[i] : run[i - 1] + run[i];
}

void ReadVersion2(ByteReader& in, bool is_signed, Run& run) {
  enum Kind { kRepeat, kDirect, kPatched, kDeltas };
  const uint8_t head = in.Byte();
  if (head >> 6 == kRepeat) {
    Unpack(in, 1, ((head >> 3) + 1) * 8, run);
    return run.resize((head & 7) + 3, Decoded(run[0], is_signed));
  }
  const int width_code = head >> 1 & 31;
  const size_t count = ((head & 1) << 8 | in.Byte()) + 1;
  if (head >> 6 == kDirect) {
    Unpack(in, count, WidthNumbered(width_code), run);
    for (uint64_t& value : run) value = Decoded(value, is_signed);
  }
  if (head >> 6 == kPatched) ReadPatched(in, count, WidthNumbered(width_code), run);
  if (head >> 6 == kDeltas) ReadDeltas(in, count, width_code, is_signed, run);
}

template <typename Check>
Status CheckEach(std::string_view stream, bool version_2, bool is_signed, Check check) {
  Run run;
  for (ByteReader in(stream); in.remaining() > 0; run.clear()) {
    version_2 ? ReadVersion2(in, is_signed, run) : ReadVersion1(in, is_signed, run);
    for (const uint64_t value : run) CAULK_TRY(check(value));
  }
  return Status::Ok();
}

}  // namespace

Result<OrcEncoding> OrcEncoding::Of(uint64_t kind, uint64_t dictionary_size) {
  constexpr uint64_t kMaxEntries = kMaxPageMemoryBytes / sizeof(int64_t);
  if (dictionary_size > kMaxEntries)
    return Fail(ErrorKind::kLimit, "a dictionary has more than {} entries", kMaxEntries);
  enum Kind : uint32_t { kDirect, kDictionary, kDirectV2, kDictionaryV2 };
  const auto is = [&](Kind known) { return static_cast<uint32_t>(kind) == known; };
  return OrcEncoding{is(kDictionary) || is(kDictionaryV2), is(kDirectV2) || is(kDictionaryV2)};
}

Status CheckOrcLengths(std::string_view stream, OrcEncoding encoding) {
  size_t seen = 0;
  int64_t batch_total = 0;
  return CheckEach(stream, encoding.version_2, /*is_signed=*/false, [&](uint64_t length) -> Status {
    if (length > INT32_MAX)
      return Corrupt("a value claims the length {}", static_cast<int64_t>(length));
    // A dictionary is loaded whole.
    if (seen++ % kLengthsPerBatch == 0 && !encoding.has_dictionary) batch_total = 0;
    batch_total += static_cast<int64_t>(length);
    if (batch_total <= kMaxPageMemoryBytes) return Status::Ok();
    return Fail(ErrorKind::kLimit,
                "values that are read together claim lengths of more than {} in all",
                kMaxPageMemoryBytes);
  });
}

Status CheckOrcScales(std::string_view stream, OrcEncoding encoding) {
  return CheckEach(stream, encoding.version_2, /*is_signed=*/true, [](uint64_t scale) -> Status {
    if (scale <= kMaxScale) return Status::Ok();
    return Fail(ErrorKind::kLimit, "a decimal has the scale {}, outside 0 to {}",
                static_cast<int64_t>(scale), kMaxScale);
  });
}

}  // namespace caulk::formats
