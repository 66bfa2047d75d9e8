// `recursive`, a device function that calls itself.
#pragma once

#include <string_view>
#include <utility>

#include <kiln/lang/functions/invocation.hpp>

namespace kiln {

template <class Signature, class Body>
class Recursive;

/// A function that calls itself until the data ends it, from `recursive`.
/// OpenCL C has no recursion, so each level is a function of its own that calls the next.
template <class Result, class... Params, class Body>
class Recursive<Result(Params...), Body> {
  using Invocation = detail::Invocation<Params...>;
  using Kind = detail::Function::Kind;
  static constexpr int depth_limit = 256;

 public:
  /// What the body calls in place of itself.
  class Self {
   public:
    /// For Kiln's own layers.
    constexpr explicit Self(detail::Id next) : next_(next) {}

    /// Records the recursive call, as in `self(k, n - 1)`.
    constexpr Result operator()(detail::Caller&& caller, const Params&... arguments) const {
      return Invocation(detail::Access::recorder(caller.k), arguments...)
          .template call<Result>(caller, next_);
    }

   private:
    detail::Id next_;
  };

  /// For Kiln's own layers; users call `recursive`.
  constexpr Recursive(std::string_view name, detail::GivenNames parameter_names, int depth, Body body)
      : names_(name, parameter_names), depth_(depth), body_(std::move(body)) {
    if (depth < 1 || depth > depth_limit)
      detail::refuse("a recursive function's depth must be from 1 to 256", name);
  }

  /// Records the outermost call, as in `f(k, n)`.
  constexpr Result operator()(detail::Caller&& caller, const Params&... arguments) const {
    Invocation invocation(detail::Access::recorder(caller.k), arguments...);
    detail::Id level = invocation.define(Kind::recursive, names_,
                                         [&](Builder& inner, const Params&...) { return report(inner); });
    for (int i = 0; i < depth_; ++i) {
      level = invocation.define(Kind::recursive, names_, [&](Builder& inner, Params... parameters) -> Result {
        return body_(inner, Self(level), std::move(parameters)...);
      });
    }
    return invocation.template call<Result>(caller, level);
  }

 private:
  // The level past the last reports that it was reached, and returns zero.
  constexpr Result report(Builder& k) const {
    using detail::Op;
    detail::Recorder& recorder = detail::Access::recorder(k);
    const detail::CheckBuilder checks(recorder);
    const detail::Id depth = checks.number(static_cast<unsigned>(depth_));
    const detail::Id never = recorder.add({Op::constant, detail::type_of<bool>});
    const detail::Id subject = checks.subject(recorder.function().name);
    const detail::Id check = checks.check(Fault::too_deep, never, subject, depth, depth);
    if constexpr (std::is_void_v<Result>) {
      recorder.add({Op::discard}, {check});
    } else {
      // A report inside the value is no side effect, so a `select` can still guard calls of the function.
      const detail::Type type = detail::type_of<typename Result::value_type>;
      const detail::Id zero = recorder.add({Op::constant, type});
      return {detail::Raw{}, recorder, recorder.add({Op::select, type}, {check, zero, zero})};
    }
  }

  detail::FunctionNames<sizeof...(Params)> names_;
  int depth_;
  Body body_;
};

/// Makes a recursive device function. At most `depth` calls, from 1 to 256, can be open at once, or the
/// launch throws. The body takes a `Builder&`, then what it calls in place of itself, then its parameters.
template <class Signature, class Body>
constexpr auto recursive(std::string_view name, detail::GivenNames parameter_names, int depth, Body body) {
  return Recursive<Signature, Body>(name, parameter_names, depth, std::move(body));
}
template <class Signature, class Body>
constexpr auto recursive(std::string_view name, int depth, Body body) {
  return recursive<Signature>(name, {}, depth, std::move(body));
}

}  // namespace kiln
