// Takes out of a document what identifies a machine or its users.
#pragma once

#include "formats/json.hpp"

namespace gpuscope {

// Serials, UUIDs, host names, users, command lines and file names go, under their keys and inside any text.
// Each becomes "redacted-KIND-N", the same wherever it stood, so that GPUs can still be told apart.
void redact(Json& document);

}  // namespace gpuscope
