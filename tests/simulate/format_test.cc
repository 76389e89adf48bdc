#include "record/format.h"

#include <gtest/gtest.h>

#include "net/file.h"
#include "record/encoder.h"
#include "record/recording.h"
#include "record/stored.h"
#include "sim/random.h"

namespace bellows::record {
namespace {

const std::string kHeader = fmt::format("{}{}", kMagic, kVersionLine);
const std::vector<std::string> kWords{"", "a", "b", "größe", std::string("x\0\n", 3)};

// Gives every field a value, whatever fields there are.
template <typename T>
void scramble(T& value, sim::Random& random) {
  const auto some = [&]<typename Item>(std::type_identity<Item>) {
    Item item{};
    scramble(item, random);
    return item;
  };
  if constexpr (std::same_as<T, GroupSettings>) {
    value = {.utilization_threshold = 1.0 / 3, .unneeded_time = 1234567ns, .hourly_price = 0.1};
  } else if constexpr (std::same_as<T, Priorities>) {
    value = *Priorities::make({{-1, {"a", "b.*"}}, {7, {"c"}}});
  } else if constexpr (HasStoredForm<T>) {
    value = *Stored<T>::load(some(std::type_identity<decltype(Stored<T>::save(value))>()));
  } else if constexpr (NamedEnum<T>) {
    do {
      value = static_cast<T>(random.below(kEnumNames<T>.size()));
    } while (!kEnumNames<T>[std::to_underlying(value)].starts_with('k'));
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    value = static_cast<T>(random.one_of<std::int64_t>({0, 1, -1, 300, INT64_MAX, INT64_MIN}));
  } else if constexpr (Text<T>) {
    value = T(random.pick(kWords));
  } else if constexpr (kIs<T, Interned> || kIs<T, std::optional>) {
    using Held = std::remove_cvref_t<decltype(*value)>;
    value = random.chance(0.2) ? T() : T(some(std::type_identity<Held>()));
  } else if constexpr (kIs<T, std::expected>) {
    if constexpr (!std::is_void_v<typename T::value_type>) scramble(*value, random);
    if (random.chance(0.5)) value = std::unexpected(some(std::type_identity<Error>()));
  } else if constexpr (kIs<T, std::variant>) {
    [&]<typename... Held>(std::variant<Held...>&) {
      std::size_t place = random.below(sizeof...(Held));
      ((place-- == 0 ? void(value = some(std::type_identity<Held>())) : void()), ...);
    }(value);
  } else if constexpr (kIs<T, std::pair>) {
    scramble(value.first, random);
    scramble(value.second, random);
  } else if constexpr (kIs<T, std::map>) {
    using Item = std::pair<typename T::key_type, typename T::mapped_type>;
    for (int left = random.between(0, 2); left > 0; --left)
      value.insert(some(std::type_identity<Item>()));
  } else if constexpr (std::ranges::range<T>) {
    for (int left = random.between(0, 2); left > 0; --left) {
      value.insert(value.end(), some(std::type_identity<typename T::value_type>()));
    }
  } else {
    each_field(value, [&](std::string_view, auto& field) { scramble(field, random); });
  }
}

// The words come in the open first, so that none is withheld.
std::vector<Entry> scrambled_entries(std::uint64_t seed, int count) {
  sim::Random random(seed);
  Started started;
  scramble(started, random);
  started.options.forecast.status_taints = kWords;
  std::vector<Entry> entries{started};
  for (int i = 0; i < count; ++i) {
    Change change;
    scramble(change, random);
    entries.emplace_back(Observed{change});
    Observed observed;
    scramble(observed, random);
    entries.emplace_back(observed);
    if (i % 4 == 0) scramble(entries.emplace_back(), random);
  }
  return entries;
}

std::string encode(const std::vector<Entry>& entries) {
  Encoder encoder;
  std::string bytes = kHeader;
  for (const Entry& entry : entries) bytes += encoder.frame(entry);
  return bytes + Encoder::last_frame(false);
}

std::vector<Entry> decode(Recording& recording) {
  std::vector<Entry> entries{recording.started()};
  while (const std::optional<Entry> entry = recording.next().value()) entries.push_back(*entry);
  return entries;
}

TEST(Format, GivesBackEveryField) {
  const std::vector<Entry> given = scrambled_entries(1, 200);
  const std::string bytes = encode(given);
  Recording recording = Recording::open(bytes).value();
  const std::vector<Entry> read = decode(recording);
  ASSERT_EQ(read.size(), given.size());
  EXPECT_EQ(recording.end(), Recording::End::kClosed);
  EXPECT_TRUE(encode(read) == bytes);
  EXPECT_TRUE(recording.started().options.group_defaults ==
              std::get<Started>(given.front()).options.group_defaults);

  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!std::holds_alternative<Observed>(given[i])) continue;
    std::visit(
        [&]<typename Held>(const Held& input) {
          const Held& back = std::get<Held>(std::get<Observed>(read[i]).input);
          if constexpr (std::equality_comparable<Held>) EXPECT_TRUE(back == input) << "entry " << i;
        },
        std::get<Observed>(given[i]).input);
  }
}

// The file is never written again. A new one goes beside it when the format gains a version.
TEST(Format, KnowsEveryNameThatVersion1Has) {
  const std::string path = BELLOWS_SOURCE_DIR "/tests/simulate/every-field-v1.rec";
  const std::string bytes = read_bytes(path).value();
  Recording recording = Recording::open(bytes).value();
  EXPECT_EQ(decode(recording).size(), 204);
  EXPECT_EQ(recording.unknown(), std::set<std::string>());
  EXPECT_EQ(recording.started().options.group_defaults.unneeded_time, 1234567ns);
}

// What a later release might write, by a change of spelling in the table of texts.
TEST(Format, PassesOverNamesThatItLacksAndListsThem) {
  Encoder encoder;
  std::string bytes = kHeader + encoder.frame(Started{});
  for (const Entry& entry : {Entry(Observed{GroupGone{GroupId("web")}}), Entry(Stepped{kNever}),
                             Entry(Observed{Change(Node{.name = NodeName("n"), .ready = true})})}) {
    std::string frame = encoder.frame(entry);
    for (const std::string_view name : {"GroupGone", "ready"}) {
      if (const auto at = frame.find(name); at != std::string::npos) frame[at] = 'X';
    }
    const std::size_t start = frame[0] < 0 ? 2 : 1;
    const std::uint32_t sum = checksum(frame.substr(start, frame.size() - start - 4));
    for (int i = 0; i < 4; ++i) frame[frame.size() - 4 + i] = static_cast<char>(sum >> 8 * i);
    bytes += frame;
  }
  Recording recording = Recording::open(bytes).value();
  const std::vector<Entry> read = decode(recording);
  ASSERT_EQ(read.size(), 3);
  EXPECT_TRUE(std::get<Change>(std::get<Observed>(read[2]).input) ==
              Change(Node{.name = NodeName("n")}));
  EXPECT_EQ(recording.unknown(), (std::set<std::string>{"Node.Xeady", "XroupGone"}));
}

TEST(Format, IsReadAsFarAsItIsWhole) {
  const std::vector<Entry> given{Started{}, Stepped{Instant(1s)}, Observed{GroupGone{GroupId("a")}},
                                 Stepped{Instant(2s)}};
  Encoder encoder;
  std::string bytes = kHeader;
  std::vector<std::size_t> ends;
  ends.reserve(given.size());
  for (const Entry& entry : given) ends.push_back((bytes += encoder.frame(entry)).size());

  for (std::size_t size = ends.front() - 3; size < bytes.size(); ++size) {
    const auto whole = std::ranges::upper_bound(ends, size) - ends.begin();
    std::string damaged = bytes;
    damaged[size] ^= 0x10;
    for (const std::string& text : {bytes.substr(0, size), damaged}) {
      Result<Recording> recording = Recording::open(text);
      ASSERT_EQ(recording ? std::ssize(decode(*recording)) : 0, whole) << "at byte " << size;
      EXPECT_TRUE(!recording || recording->end() == Recording::End::kCutShort);
    }
  }
}

TEST(Format, NamesWhyAFileCannotBeRead) {
  EXPECT_TRUE(Recording::open("bellows recording 2\n").error().message.contains("later format"));
  EXPECT_TRUE(Recording::open("bellows recording 1\r\n").error().message.contains("line endings"));
  EXPECT_TRUE(Recording::open("bellows recording 1\n").error().message.contains("first entry"));
}

TEST(Format, WithholdsOutsideTextUntilItComesInTheOpen) {
  const Error error{ErrorKind::kForbidden, "Bearer secret-1 was refused", "Denied"};
  const Group group{
      .id = GroupId("web"),
      .why_unselected = "secret-2",
      .instances = {{.failure = error}},
      .node_template = {.guessed_labels = {{"token", "secret-3"},
                                           {"team", "blue"},
                                           {"os", "linux"}}},
      .tags = {{"token", "secret-3"}, {"team", "blue"}, {"Max", "7"}, {"opt/price", "0.25"}},
      .hold_reason = "secret-4",
      .problems = {"secret-5"}};
  const std::string bytes = encode({
      Started{.traits = {.min_tag = "min", .max_tag = "max", .option_prefix = "opt/"}},
      Observed{group},
      Observed{RulesChanged{{{.tags = {{"token", "secret-3"}}}}}},
      Observed{GroupsListed{std::unexpected(error)}},
      Observed{Memory{.groups = {{GroupId("web"), {.backoff = Backoff{.message = "secret-6"}}}}}},
      Observed{Change(Node{.labels = {{"team", "blue"}}, .conditions = {{.message = "secret-7"}}})},
      Finished{.outcome = std::unexpected(error)},
  });
  EXPECT_FALSE(bytes.contains("secret"));

  Recording recording = Recording::open(bytes).value();
  const std::vector<Entry> read = decode(recording);
  const auto& back = std::get<Group>(std::get<Observed>(read[1]).input);
  EXPECT_EQ(back.tags.at("Max"), "7");
  EXPECT_EQ(back.tags.at("opt/price"), "0.25");
  EXPECT_EQ(back.instances[0].failure->code, "Denied");
  EXPECT_EQ(back.node_template.guessed_labels.get(Symbol("os")).str(), "linux");
  EXPECT_EQ(back.node_template.guessed_labels.get(Symbol("team")).str(), "blue");
  EXPECT_TRUE(std::get<RulesChanged>(std::get<Observed>(read[2]).input).rules[0].selects(back));
}

}  // namespace
}  // namespace bellows::record
