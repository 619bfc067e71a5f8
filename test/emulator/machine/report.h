#pragma once

namespace emulator
{
/* From now on, a segmentation fault in a kernel or on device memory says so as it kills. */
void explain_segmentation_faults();
} // namespace emulator
