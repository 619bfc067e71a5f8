#ifndef GPUGREP_MODULE_SETTINGS_H
#define GPUGREP_MODULE_SETTINGS_H

/* Defines every gpugrep.* setting. Their variables are declared where they are used. */
extern void settings_init(void);

#endif
