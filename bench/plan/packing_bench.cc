// Packs instances of vector bin packing whose optima are known. docs/expanders.md has the method.

#include <filesystem>
#include <numeric>

#include "bench/common/program.h"
#include "bench/plan/table.h"
#include "tests/plan/market.h"

namespace bellows::test {
namespace {

using playground::give_up;
using Vector = std::vector<int>;

constexpr const char* kHeading =
    "| Resources | Instances | bellows | First-fit-decreasing | Item-centric | Bin-centric "
    "| Pairing | Worst-fit | Best of those four |\n|---|---|---|---|---|---|---|---|---|\n";

struct Instance {
  Vector bin;
  std::vector<Vector> items;
};

Instance read_instance(const std::filesystem::path& path) {
  std::ifstream file(path);
  const auto number = [&] {
    int value = 0;
    if (!(file >> value) || value < 0) give_up("{} is no instance", path.string());
    return value;
  };
  const auto vector = [&](std::size_t size) {
    Vector values(size);
    std::ranges::generate(values, number);
    return values;
  };
  Instance instance{.bin = vector(number())};
  for (int kinds = number(); kinds > 0; --kinds) {
    const Vector item = vector(instance.bin.size());
    instance.items.insert(instance.items.end(), number(), item);
  }
  return instance;
}

// By the sum of an item's sizes.
int first_fit_decreasing(Instance instance) {
  std::ranges::stable_sort(instance.items, std::greater(), [](const Vector& item) {
    return std::accumulate(item.begin(), item.end(), 0);
  });
  std::vector<Vector> bins;
  for (const Vector& item : instance.items) {
    const auto first = std::ranges::find_if(bins, [&](const Vector& free) {
      return std::ranges::equal(item, free, std::less_equal());
    });
    Vector& free = first != bins.end() ? *first : bins.emplace_back(instance.bin);
    std::ranges::transform(free, item, free.begin(), std::minus());
  }
  return static_cast<int>(bins.size());
}

// The first two sizes are CPU and memory, and the rest are extended resources.
Resources resources_of(const Vector& sizes, int pods) {
  Resources resources{
      .cpu = sizes.at(0) * std::int64_t{100}, .memory = sizes.at(1) * kGiB, .pods = pods};
  for (std::size_t index = 2; index < sizes.size(); ++index) {
    resources.set(Symbol(fmt::format("example.com/r{}", index)), sizes[index]);
  }
  return resources;
}

int nodes_bought(const Instance& instance) {
  Market market;
  Node& node = market.sell("bin", 1, 1).next[0].node;
  node.capacity = node.allocatable = resources_of(instance.bin, 1000);
  for (const Vector& item : instance.items) {
    market.want({.requests = resources_of(item, 1)}, 1);
  }
  const Purchase purchase = market.plan();
  for (const Purchase::Outcome& outcome : purchase.outcomes) {
    if (outcome.bought.size() != 1) give_up("an item was left out");
  }
  return purchase.orders.at(0).nodes;
}

void run(std::span<char*> arguments) {
  if (arguments.size() != 2) give_up("usage: packing_bench SUMMARY.csv FOLDER_OF_INSTANCES");
  std::map<std::string, std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(arguments[1])) {
    files[entry.path().stem()] = entry.path();
  }

  struct Sums {
    int instances = 0;
    std::array<double, 7> excess{};
  };
  std::map<std::size_t, Sums> by_resources;
  for (const Row& row : read_table(arguments[0], '\t')) {
    const auto column = [&](std::size_t index) { return std::stoi(row.at(index)); };
    const int optimum = column(2);
    if (optimum <= 0) continue;
    if (!files.contains(row[0])) give_up("there is no {}.vbp in {}", row[0], arguments[1]);
    const Instance instance = read_instance(files[row[0]]);
    const std::array bins = {nodes_bought(instance),
                             first_fit_decreasing(instance),
                             column(4),
                             column(5),
                             column(6),
                             column(7),
                             column(3)};
    if (bins[0] < optimum) give_up("{} was packed into fewer bins than is possible", row[0]);
    Sums& sums = by_resources[instance.bin.size()];
    ++sums.instances;
    for (std::size_t i = 0; i < bins.size(); ++i) sums.excess[i] += 1.0 * bins[i] / optimum - 1;
  }

  fmt::print("{}", kHeading);
  for (const auto& [resources, sums] : by_resources) {
    fmt::print("| {} | {} |", resources, sums.instances);
    for (const double sum : sums.excess) fmt::print(" {:.1f}% |", 100 * sum / sums.instances);
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace bellows::test

int main(int argc, char** argv) { return bellows::bench::run_main(bellows::test::run, argc, argv); }
