// A shared library that is loaded at run time.
#pragma once

#include <string>

#include "base/result.hpp"

namespace gpuscope::os {

// It is never unloaded: vendors' libraries leave threads behind, and the worker that holds one just exits.
class Library {
 public:
  static Result<Library> open(const std::string& name_or_path);
  // Null if the library lacks it.
  void* symbol(const char* name) const;

 private:
  explicit Library(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace gpuscope::os
