#include "cli/output.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "os/terminal.hpp"
#include "render/render.hpp"

namespace gpuscope {
namespace {

struct Format {
  std::string_view name;
  std::array<std::string_view, 2> extensions;
  std::string (*render)(const Output&, const TextStyle&);
};

// clang-format off
constexpr auto formats = std::to_array<Format>({
    {"text", {"txt", "log"}, [](const Output& o, const TextStyle& style) { return render_text(o.report(), style); }},
    {"json", {"json"}, [](const Output& o, const TextStyle&) { return dump_json(o.document(), 2) + "\n"; }},
    {"csv", {"csv"}, [](const Output& o, const TextStyle&) { return render_csv(o.report()); }},
    {"markdown", {"md", "markdown"}, [](const Output& o, const TextStyle&) { return render_markdown(o.report()); }},
    {"html", {"html", "htm"}, [](const Output& o, const TextStyle&) { return render_html(o.report()); }},
    {"junit", {"xml"}, [](const Output& o, const TextStyle&) { return render_junit(o.report()); }},
});
// clang-format on

const Format* format_named(std::string_view name) {
  const auto* found = std::ranges::find(formats, name, &Format::name);
  return found == formats.end() ? nullptr : found;
}

const Format* format_of_file(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  const std::string extension = dot == std::string_view::npos ? "" : lowercase(path.substr(dot + 1));
  const auto* found = std::ranges::find_if(
      formats, [&](const Format& f) { return std::ranges::count(f.extensions, extension) > 0; });
  return extension.empty() || found == formats.end() ? nullptr : found;
}

std::string list_formats(std::string (*describe)(const Format&)) {
  std::vector<std::string> words;
  std::ranges::transform(formats, std::back_inserter(words), describe);
  return join(words, ", ");
}

TextStyle terminal_style() {
  const auto columns = os::terminal_columns();
  if (!columns) return {};
  return {.columns = *columns,
          .colour = os::environment("NO_COLOR").empty() && os::environment("TERM") != "dumb"};
}

}  // namespace

void OutputFlags::define(CLI::App& command) {
  const std::string names = list_formats([](const Format& f) { return std::string(f.name); });
  const std::string extensions =
      list_formats([](const Format& f) { return fmt::format(".{}", f.extensions[0]); });
  auto* as_json = command.add_flag("--json", json, "The same as --format json");
  command.add_option("--format", format, names)
      ->type_name("F")
      ->excludes(as_json)
      ->check([names](const std::string& name) {
        return format_named(name) != nullptr ? "" : fmt::format("'{}' is not one of {}", name, names);
      });
  command.add_option("-o,--output", files, "Also write the report, in the format of the extension")
      ->type_name("FILE")
      ->allow_extra_args(false)
      ->check([extensions](const std::string& path) {
        return format_of_file(path) != nullptr ? ""
                                               : fmt::format("'{}' must end in one of {}", path, extensions);
      });
}

Result<int> OutputFlags::write(const Output& output) const {
  // Files first, since a reader that closes the pipe ends the process. One that fails costs no other.
  std::optional<Error> failed;
  for (const std::string& path : files) {
    const auto written = os::write_file(path, format_of_file(path)->render(output, {}));
    if (!written) failed = bad_input(written.error().message);
  }
  const auto printed = print(format_named(json ? "json" : format)->render(output, terminal_style()));
  return failed ? *failed : printed;
}

Result<int> print(std::string_view text) {
  const auto written = os::write_output(text);
  return written ? Result<int>(0) : written.error();
}

}  // namespace gpuscope
