// The worker's side of sampling.
#pragma once

namespace gpuscope {

// Answers the parent's requests until it goes away.
void serve_source();

}  // namespace gpuscope
