// What --record writes.

#include "record/recording.h"

#include <protozero/varint.hpp>

#include "record/encoder.h"
#include "record/format.h"
#include "tests/fuzz/targets.h"
#include "tests/support/builders.h"

namespace bellows::fuzz {
namespace {

// Mends each frame's checksum, or no change to a frame would get past it.
std::string resealed(std::string frames) try {
  const char* const end = frames.data() + frames.size();
  for (const char* next = frames.data(); next != end;) {
    const std::uint64_t size = protozero::decode_varint(&next, end);
    const std::string_view rest(next, end);
    if (size > rest.size() || rest.size() - size < sizeof(std::uint32_t)) break;
    const std::uint32_t sum = record::checksum(rest.substr(0, size));
    std::memcpy(frames.data() + (next - frames.data()) + size, &sum, sizeof sum);
    next += size + sizeof sum;
  }
  return frames;
} catch (const protozero::exception&) {
  return frames;
}

bool recording(const std::string& input) {
  const std::string bytes =
      fmt::format("{}{}{}", record::kMagic, record::kVersionLine, resealed(input));
  auto opened = record::Recording::open(bytes);
  while (opened) {
    const auto entry = opened->next();
    if (!entry || !*entry) return entry.has_value();
  }
  return false;
}

std::string some_frames() {
  const PodShape shape = test::with_spread(test::make_shape("web"), kZoneLabel);
  record::Encoder encoder;
  std::string frames = encoder.frame(record::Started{});
  frames += encoder.frame(record::Observed{Change(test::make_node("n"))});
  frames += encoder.frame(record::Observed{Change(test::make_pod("p", shape))});
  frames += encoder.frame(record::Stepped{Instant(1h)});
  return frames + record::Encoder::last_frame(false);
}

}  // namespace

std::vector<Target> recording_targets() { return {{"recording", recording, {some_frames()}}}; }

}  // namespace bellows::fuzz
