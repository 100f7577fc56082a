#include <headrace/element.hpp>
#include <ostream>
#include <unordered_set>

#include "lib/base/text.hpp"
#include "lib/core/internals.hpp"
#include "lib/core/values.hpp"

namespace headrace {

void throw_name_taken(std::string_view name) {
  throw Error(fmt::format("two fields would be named {}. Rename one.", in_quotes(name)));
}

Names make_names(std::vector<std::string> names) {
  std::unordered_set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) throw_name_taken(name);
  }
  return std::make_shared<const std::vector<std::string>>(std::move(names));
}

void Internals::take_fields(Element& element, const Names& names) {
  element.tensors_.resize(names ? names->size() : 0);
  element.names_ = names;
}

Element::Element(std::initializer_list<std::pair<std::string, Tensor>> fields) {
  std::vector<std::string> names;
  for (const auto& [name, tensor] : fields) {
    names.push_back(name);
    tensors_.push_back(tensor);
  }
  names_ = make_names(std::move(names));
}

bool Element::contains(std::string_view name) const {
  return std::ranges::find(names(), name) != names().end();
}

Tensor& Element::set(std::string_view name, Tensor tensor) {
  if (contains(name)) return (*this)[name] = std::move(tensor);
  auto longer = std::make_shared<std::vector<std::string>>(names().begin(), names().end());
  longer->emplace_back(name);
  Tensor& added = tensors_.emplace_back(std::move(tensor));
  names_ = std::move(longer);
  return added;
}

void Element::erase(std::string_view name) {
  const auto position = static_cast<std::ptrdiff_t>(position_of(name));
  auto shorter = std::make_shared<std::vector<std::string>>(*names_);
  shorter->erase(shorter->begin() + position);
  tensors_.erase(tensors_.begin() + position);
  names_ = std::move(shorter);
}

void Element::clear() { Internals::recycle(*this, nullptr); }

std::size_t Element::position_of(std::string_view name) const {
  const auto found = std::ranges::find(names(), name);
  if (found == names().end()) throw_no_field(in_quotes(name));
  return found - names().begin();
}

void Element::throw_no_field(std::string_view name) const {
  throw Error(fmt::format("there is no field {}. The fields are {}.", name, quoted_list(names())));
}

void Element::throw_no_position(std::size_t position) const {
  throw_no_field(std::to_string(position));
}

bool operator==(const Element& a, const Element& b) {
  return std::ranges::equal(a.names(), b.names()) && a.tensors_ == b.tensors_;
}

std::ostream& operator<<(std::ostream& out, const Element& element) {
  for (std::size_t i = 0; i < element.size(); ++i) {
    out << (i == 0 ? "" : "\n") << printable(element.names()[i]) << ": " << element[i];
  }
  return out << (element.size() == 0 ? "(no fields)" : "");
}

}  // namespace headrace
