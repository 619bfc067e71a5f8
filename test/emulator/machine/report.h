#pragma once

namespace emulator
{
/* From now on, a kernel's faults open device memory, and a real one says why as it kills. */
void handle_segmentation_faults();
} // namespace emulator
