// What a command has to say, in a form that every renderer can print. Its text may come from anywhere:
// making it safe is the renderer's job.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace gpuscope {

enum class Tone { plain, muted, good, warning, bad };

struct Cell {
  Cell(std::string content = "", Tone colour = Tone::plain) : text(std::move(content)), tone(colour) {}
  Cell(const char* content) : text(content) {}

  std::string text;
  Tone tone = Tone::plain;
};

struct Column {
  enum class Fit {
    left,
    right,
    shrink,  // left, and cut short where the table is too wide
  };

  std::string title;
  Fit fit = Fit::left;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
};

struct Heading {
  std::string text;
};

// Names with their values.
using Facts = std::vector<std::pair<std::string, Cell>>;
using Paragraph = Cell;
using Block = std::variant<Heading, Paragraph, Facts, Table>;

struct Report {
  std::string title;
  bool simulated = false;
  std::vector<Block> blocks;
  // The same content as one table of raw values, for CSV.
  Table data;
};

}  // namespace gpuscope
