// The bases of Kiln's exceptions.
#pragma once

#include <stdexcept>

namespace kiln {

/// The base of everything that Kiln throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake in the calling program. The message names the cause and the remedy.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A fault in Kiln itself.
class InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace kiln
