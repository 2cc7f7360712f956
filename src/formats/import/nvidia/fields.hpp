// nvidia-smi's fields under their names in `-q`, in `-q -x` and in CSV.
#pragma once

#include <string>
#include <string_view>

#include "formats/import/smi/fields.hpp"

namespace gpuscope::smi {

enum class NvidiaLayout { text, xml, csv };

const Vocabulary& nvidia_vocabulary(NvidiaLayout layout);

// Decodes the values, and what follows from several of them together.
void decode_nvidia(const FieldValues& values, GpuRecord& record);

// Takes the name key and value of a field of the whole machine, such as the driver's version. False for
// others.
bool read_machine_field(std::string_view key, std::string_view text, Inventory& inventory);

}  // namespace gpuscope::smi
