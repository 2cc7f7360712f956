// The report of `check`: the verdict and the actions first, then what a support desk asks for.
#pragma once

#include "model/checkup.hpp"
#include "model/report.hpp"

namespace gpuscope {

Report check_report(const Checkup& checkup);

// Its parts.
Tone tone_of(Status status);
Charts check_charts(const Checkup& checkup);
void add_checked_machine(const Checkup& checkup, Report& report);

}  // namespace gpuscope
