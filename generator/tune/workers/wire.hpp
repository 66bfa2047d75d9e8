// Turns messages into bytes and back, between processes of one build of Kiln.
#pragma once

#include <kiln/emit/generated.hpp>
#include <kiln/ir/error.hpp>

#include <cstring>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace kiln::detail::tuning {

/// Keeps the texts, mostly names of files, that the pointers of a decoded message point at.
using FileNames = std::set<std::string>;

/// A message is made of plain data, strings, vectors, and structs whose `fields()` ties their members.
class Wire {
 public:
  template <class Message>
  static std::string encode(const Message& message) {
    Wire wire;
    wire.pass(const_cast<Message&>(message));  // Encoding only reads.
    return std::move(wire.output_);
  }

  template <class Message>
  static Message decode(std::string_view bytes, FileNames* files = nullptr) {
    Wire wire;
    wire.input_ = bytes;
    wire.files_ = files;
    Message message{};
    wire.pass(message);
    return message;
  }

 private:
  void require(std::size_t size) const {
    if (input_ && input_->size() < size) throw InternalError("tune: a message between processes is damaged");
  }

  void pass_bytes(void* data, std::size_t size) {
    require(size);
    if (input_) {
      std::memcpy(data, input_->data(), size);
      input_->remove_prefix(size);
    } else {
      output_.append(static_cast<const char*>(data), size);
    }
  }

  void pass_size(auto& sequence) {
    std::size_t size = sequence.size();
    pass(size);
    require(size);
    if (input_) sequence.resize(size);
  }

  template <class T>
  void pass(T& value) {
    if constexpr (requires { value.fields(); }) {
      std::apply([this](auto&... field) { (this->pass(field), ...); }, value.fields());
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      pass_bytes(&value, sizeof(T));
    }
  }

  template <class T>
  void pass(std::vector<T>& items) {
    pass_size(items);
    for (T& item : items) pass(item);
  }

  void pass(std::string& text) {
    pass_size(text);
    pass_bytes(text.data(), text.size());
  }

  void pass(const char*& name) {
    std::string text = name != nullptr ? name : "";
    pass(text);
    if (files_ && !text.empty()) name = files_->insert(std::move(text)).first->c_str();
  }

  void pass(Origin& origin) { pass_all(origin.file, origin.line); }

  // These three bind every member, so that they stop compiling when one is added.
  void pass(FaultSite& site) {
    auto& [fault, text, origin] = site;
    pass_all(fault, text, origin);
  }

  void pass(SignatureSlot& slot) {
    auto& [name, type, kind, bytes] = slot;
    pass_all(name, type, kind, bytes);
  }

  void pass(Generated& generated) {
    // A launch does not read the parameters. A worker waits for each report, and has guard regions for
    // bounds.
    auto& [text, entry, local_size, local_bytes, features, fast_math, origins, measured, reports, sites,
           signature, parameters, reports_later, is_library, packs_numbers, needs, is_handwritten,
           source_files] = generated;
    pass_all(text, entry, local_size, local_bytes, features, fast_math, origins, measured, reports, sites,
             signature, packs_numbers, is_handwritten);
  }

  template <class... Values>
  void pass_all(Values&... values) {
    (pass(values), ...);
  }

  std::string output_;
  std::optional<std::string_view> input_;
  FileNames* files_ = nullptr;
};

}  // namespace kiln::detail::tuning
