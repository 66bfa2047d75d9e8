#pragma once

namespace kiln::detail {

/// Call before the first use of a driver. A driver's threads do not survive `fork`, so from then on
/// a child would wait for them for ever.
void watch_for_forks();

[[nodiscard]] bool in_forked_child() noexcept;

/// Throws a `UsageError` in such a child.
void refuse_in_forked_child();

}  // namespace kiln::detail
