#include <stdio.h>
#include <stdlib.h>

#include "device/process/driver.h"
#include "tap.h"

void
open_gpu(void)
{
	Report report = driver_open(0);

	if (report.kind != REPORT_READY)
	{
		printf("Bail out! %s\n", report.reason);
		exit(EXIT_FAILURE);
	}
	printf("# %s\n", report.info.name);
}
