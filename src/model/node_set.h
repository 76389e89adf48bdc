#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace bellows {

// A dense index. It is reused once its node has gone.
enum class NodeId : std::uint32_t {};

inline std::size_t index_of(NodeId id) { return static_cast<std::size_t>(id); }

// A bit for each node, in blocks that a search can rule out a word at a time.
class NodeSet {
 public:
  static constexpr std::size_t kBlockSize = 64;

  // The node of the lowest bit that is set.
  static NodeId first(std::size_t block, std::uint64_t bits) {
    return static_cast<NodeId>(block * kBlockSize + std::countr_zero(bits));
  }

  std::size_t block_count() const { return blocks_.size(); }
  std::uint64_t block(std::size_t index) const {
    return index < blocks_.size() ? blocks_[index] : 0;
  }
  bool contains(NodeId id) const { return (block(index_of(id) / kBlockSize) & bit(id)) != 0; }

  void set(NodeId id, bool member) {
    const std::size_t index = index_of(id) / kBlockSize;
    if (index >= blocks_.size()) blocks_.resize(index + 1);
    blocks_[index] = member ? blocks_[index] | bit(id) : blocks_[index] & ~bit(id);
  }

  // Ascending.
  std::vector<NodeId> ids() const {
    std::vector<NodeId> members;
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      for (std::uint64_t bits = blocks_[index]; bits != 0; bits &= bits - 1) {
        members.push_back(first(index, bits));
      }
    }
    return members;
  }

 private:
  static std::uint64_t bit(NodeId id) { return std::uint64_t{1} << index_of(id) % kBlockSize; }

  std::vector<std::uint64_t> blocks_;
};

}  // namespace bellows
