/* A library that compares two texts. pairs_peer.c times it. */
#ifndef GPUGREP_PAIRS_PEER_H
#define GPUGREP_PAIRS_PEER_H

#include "common/span.h"

extern void peer_start(void);
extern long peer_distance(Span old, Span new);

#endif
