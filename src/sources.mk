# Which program each source file goes into. Paths are relative to the top of the tree.
sources = $(patsubst $(TOP)%,%,$(wildcard $(addprefix $(TOP)src/,$(1))))

# The device process: its own files, and each family's launch plan and self-check.
DEVICE_SOURCES := $(call sources,device/process/*.c */gpu_*.c)

# Plain C, for both the server and the device process.
ENGINE_SOURCES := $(filter-out $(DEVICE_SOURCES),$(call sources,common/*.c regex/*.c \
	align/*.c diff/*.c rules/*.c grep/*.c index/page*.c device/protocol.c))

SERVER_SOURCES := $(filter-out $(DEVICE_SOURCES) $(ENGINE_SOURCES),$(call sources,*/*.c))
