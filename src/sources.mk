# Which program each source file goes into. Paths are relative to the top of the tree.
sources = $(patsubst $(TOP)%,%,$(wildcard $(addprefix $(TOP)src/,$(1))))

# Plain C, for both the server and the device process. A request.c is the sender's half of a job.
ENGINE_SOURCES := $(call sources,common/*.c */engine/*.c */gpu/request.c index/page.c index/page_check.c \
	device/protocol.c)

# The device process: its own files, and each family's launch plan and self-check.
DEVICE_SOURCES := $(filter-out $(ENGINE_SOURCES),$(call sources,device/process/*.c */gpu/*.c))

SERVER_SOURCES := $(filter-out $(DEVICE_SOURCES) $(ENGINE_SOURCES),$(call sources,*/*.c */sql/*.c))
