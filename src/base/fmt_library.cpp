// Compiles fmt once from its headers. Distributions ship it only as a shared library, which the binary
// must not need. Other files include <fmt/core.h> and call fmt::format.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace {

// Taking an inline function's address makes the compiler emit it for the other files to link against.
[[gnu::used]] std::string (*const emitted_vformat)(fmt::string_view, fmt::format_args) = &fmt::vformat;

}  // namespace
