// Faults by name, each as the symptoms that a real machine shows.
#pragma once

#include <string>

#include "tool/description.hpp"

namespace gpuscope::sim {

// "NAME" or "NAME@GPU". Without a GPU, a fault of one GPU strikes the first.
Result<> inject(std::string_view fault, Description& description);
std::string fault_list();

}  // namespace gpuscope::sim
