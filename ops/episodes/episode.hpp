#pragma once

#include <cstddef>
#include <cstdint>
#include <headrace/element.hpp>
#include <map>
#include <vector>

namespace headrace {

/// The fields of one episode, by their positions, wherever they lie. One thread at a time may call
/// it.
class Episode {
 public:
  virtual ~Episode() = default;

  virtual void read_whole(std::size_t field, Tensor& out) = 0;

  /// The field's rows from `first` to before `end`.
  virtual void read_rows(std::size_t field, std::int64_t first, std::int64_t end, Tensor& out) = 0;

  virtual std::int64_t count_rows(std::size_t field) = 0;

  /// Of a field of row lengths: the sum of those before `row`, which may be one past the last.
  virtual std::int64_t offset_of(std::size_t field, std::int64_t row) = 0;
};

class EpisodeInMemory final : public Episode {
 public:
  /// The element must outlast this.
  explicit EpisodeInMemory(const Element& fields) : fields_(fields) {}

  void read_whole(std::size_t field, Tensor& out) override { out = fields_[field]; }
  void read_rows(std::size_t field, std::int64_t first, std::int64_t end, Tensor& out) override;

  std::int64_t count_rows(std::size_t field) override;
  std::int64_t offset_of(std::size_t field, std::int64_t row) override;

 private:
  const Element& fields_;
  std::map<std::size_t, std::vector<std::int64_t>> offsets_;
};

}  // namespace headrace
