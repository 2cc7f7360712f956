// What each URL answers, from the monitor's last view.
#pragma once

#include <string>

#include "monitor/monitor.hpp"
#include "server/http.hpp"

namespace gpuscope {

// `loopback_only` refuses a request for any other host name, which is how a web page would reach the
// server through DNS rebinding.
HttpResponse answer(const HttpRequest& request, const Monitor& monitor, bool loopback_only);

// One message of the event stream.
std::string status_event(const MonitorView& view);

}  // namespace gpuscope
