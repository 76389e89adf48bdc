#include "model/resources.h"

#include <algorithm>
#include <array>

namespace bellows {
namespace {

using Amount = std::pair<Symbol, std::int64_t>;

struct Field {
  std::string_view name;
  std::int64_t Resources::* amount;
};

constexpr std::array<Field, 4> kFields{{{"cpu", &Resources::cpu},
                                        {"memory", &Resources::memory},
                                        {"ephemeral-storage", &Resources::ephemeral_storage},
                                        {"pods", &Resources::pods}}};

constexpr std::array<std::string_view, 5> kGpuNames{"nvidia.com/gpu", "amd.com/gpu",
                                                    "habana.ai/gaudi", "gpu.intel.com/xe",
                                                    "microsoft.com/directx"};

// a + sign * b.
std::int64_t combined(std::int64_t a, int sign, std::int64_t b) {
  const __int128 exact = a + sign * static_cast<__int128>(b);
  return static_cast<std::int64_t>(std::clamp<__int128>(exact, -INT64_MAX, INT64_MAX));
}

std::int64_t extended_amount(const Resources& resources, const Symbol& name) {
  const auto found = std::ranges::find(resources.extended, name, &Amount::first);
  return found == resources.extended.end() ? 0 : found->second;
}

void set_extended(Resources& resources, const Symbol& name, std::int64_t amount) {
  const auto place = std::ranges::lower_bound(resources.extended, name, {}, &Amount::first);
  if (place == resources.extended.end() || place->first != name) {
    if (amount != 0) resources.extended.emplace(place, name, amount);
  } else if (amount == 0) {
    resources.extended.erase(place);
  } else {
    place->second = amount;
  }
}

Resources& combine(Resources& total, int sign, const Resources& part) {
  for (const Field& field : kFields) {
    total.*field.amount = combined(total.*field.amount, sign, part.*field.amount);
  }
  // Backwards, because `part` may be `total` and lose the entry.
  for (std::size_t i = part.extended.size(); i-- > 0;) {
    const auto [name, amount] = part.extended[i];
    set_extended(total, name, combined(extended_amount(total, name), sign, amount));
  }
  return total;
}

}  // namespace

std::int64_t Resources::get(const Symbol& name) const {
  const auto field = std::ranges::find(kFields, name.str(), &Field::name);
  return field != kFields.end() ? this->*field->amount : extended_amount(*this, name);
}

void Resources::set(const Symbol& name, std::int64_t amount) {
  const auto field = std::ranges::find(kFields, name.str(), &Field::name);
  if (field != kFields.end()) {
    this->*field->amount = amount;
  } else {
    set_extended(*this, name, amount);
  }
}

void Resources::set(const Symbol& name, Quantity quantity) {
  set(name, name == "cpu" ? quantity.milli() : quantity.units());
}

std::vector<Amount> Resources::non_zero() const {
  std::vector<Amount> amounts;
  for (const Field& field : kFields) {
    if (this->*field.amount != 0) amounts.emplace_back(field.name, this->*field.amount);
  }
  amounts.insert(amounts.end(), extended.begin(), extended.end());
  return amounts;
}

bool Resources::covers(const Resources& wanted) const {
  for (const Field& field : kFields) {
    if (wanted.*field.amount > 0 && wanted.*field.amount > this->*field.amount) return false;
  }
  return std::ranges::all_of(wanted.extended, [&](const Amount& each) {
    return each.second <= 0 || each.second <= extended_amount(*this, each.first);
  });
}

bool Resources::is_saturated() const {
  return std::max({cpu, memory, ephemeral_storage, pods}) == INT64_MAX ||
         std::ranges::count(extended, INT64_MAX, &Amount::second) > 0;
}

Resources& Resources::operator+=(const Resources& other) { return combine(*this, 1, other); }
Resources& Resources::operator-=(const Resources& other) { return combine(*this, -1, other); }

Symbol gpu_resource(const Resources& resources) {
  for (const auto& [name, amount] : resources.extended) {
    if (std::ranges::find(kGpuNames, name.str()) != kGpuNames.end()) return name;
  }
  return {};
}

std::int64_t gpu_count(const Resources& resources) {
  return extended_amount(resources, gpu_resource(resources));
}

}  // namespace bellows
