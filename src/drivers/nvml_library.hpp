// NVML, loaded at run time. Call it only in a worker.
#pragma once

#include <span>
#include <string>

#include "base/result.hpp"
#include "drivers/nvml_api.hpp"
#include "model/reading.hpp"

namespace gpuscope::nvml {

// A function that the driver lacks answers as NVML itself would.
template <class... Parameters>
struct Function {
  Status (*address)(Parameters...) = nullptr;

  Status operator()(Parameters... arguments) const {
    return address == nullptr ? error_function_not_found : address(arguments...);
  }
};

struct Library {
#define GPUSCOPE_NVML_MEMBER(name, ...) Function<__VA_ARGS__> name;
  GPUSCOPE_NVML_FUNCTIONS(GPUSCOPE_NVML_MEMBER)
#undef GPUSCOPE_NVML_MEMBER
};

// From the first of the names or paths that opens.
Result<Library> load(std::span<const std::string> candidates);

Reason reason_for(Status status);
// "the GPU has fallen off the bus (NVML error 15)".
std::string describe(Status status);
// A further sentence, for the errors that a container gets when its access is taken away.
std::string_view container_hint(Status status);

}  // namespace gpuscope::nvml
