#pragma once

#include <memory>
#include <stdexcept>
#include <utility>

namespace fuzz {

/// An object of any type, owned as a temporary is or borrowed as an lvalue is. It is never copied or moved,
/// so that a recording holds only the copies that its program asks for.
class Box {
 public:
  Box() = default;
  template <class T>
  explicit Box(T* owned) : object_(static_cast<void*>(owned)), destroy_(destroy<T>), is_owned_(true) {}
  Box(Box&& other) noexcept { *this = std::move(other); }
  Box& operator=(Box&& other) noexcept {
    std::swap(object_, other.object_);
    std::swap(destroy_, other.destroy_);
    std::swap(is_owned_, other.is_owned_);
    return *this;
  }
  ~Box() {
    if (is_owned_) destroy_(object_);
  }

  template <class T>
  static Box borrow(T& object) {
    return {static_cast<void*>(std::addressof(object)), destroy<T>};
  }

  [[nodiscard]] Box borrow() const { return {object_, destroy_}; }
  [[nodiscard]] bool is_owned() const { return is_owned_; }

  template <class T>
  [[nodiscard]] T& get() const {
    if (destroy_ != destroy<T>) throw std::logic_error("a result has another type than C++ gives it");
    return *static_cast<T*>(object_);
  }

 private:
  Box(void* object, void (*destroyer)(void*)) : object_(object), destroy_(destroyer) {}

  template <class T>
  static void destroy(void* object) {
    delete static_cast<T*>(object);
  }

  void* object_ = nullptr;
  void (*destroy_)(void*) = nullptr;  // Identifies the type too.
  bool is_owned_ = false;
};

}  // namespace fuzz
