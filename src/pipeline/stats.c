/*
 * A parallel worker may run kernels in any expression, with no plan node of ours to report
 * through. So each backend has a mailbox for its workers' counts, in one segment for the server.
 */
#include "compat.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "storage/proc.h"
#include "storage/shmem.h"
#include "storage/spin.h"

#include "pipeline/stats.h"

typedef struct Mailbox
{
	slock_t lock;
	int owner; /* a process id, since a later backend takes over the same box */
	Tally tallies[FAMILIES];
} Mailbox;

Tally process_tallies[FAMILIES];

void
tally_move(Tally *from, Tally *to)
{
	for (int device = 0; device < DEVICES; device++)
		for (int counter = 0; counter < COUNTERS; counter++)
			to->of[device][counter] += from->of[device][counter];
	*from = (Tally){0};
}

static dsm_segment *
create_mailboxes(void)
{
	dsm_segment *segment = dsm_create(MaxBackends * sizeof(Mailbox), 0);
	Mailbox *mailboxes = dsm_segment_address(segment);

	for (int i = 0; i < MaxBackends; i++)
	{
		mailboxes[i].owner = InvalidPid;
		SpinLockInit(&mailboxes[i].lock);
	}
	dsm_pin_segment(segment);
	return segment;
}

static dsm_segment *
attach_mailboxes(void)
{
	bool found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);

	dsm_handle *handle = ShmemInitStruct("gpugrep stats", sizeof(dsm_handle), &found);

	if (!found)
		*handle = DSM_HANDLE_INVALID;

	dsm_segment *segment = *handle == DSM_HANDLE_INVALID ? create_mailboxes() : dsm_attach(*handle);

	*handle = dsm_segment_handle(segment);
	LWLockRelease(AddinShmemInitLock);
	return segment;
}

static void
visit_mailbox(const PGPROC *owner, bool deposit)
{
	dsm_segment *segment = attach_mailboxes();
	Mailbox *mailbox = (Mailbox *) dsm_segment_address(segment) + (owner - ProcGlobal->allProcs);

	SpinLockAcquire(&mailbox->lock);
	if (mailbox->owner != owner->pid)
		memset(mailbox->tallies, 0, sizeof(mailbox->tallies));
	mailbox->owner = owner->pid;
	for (int family = 0; family < FAMILIES; family++)
		if (deposit)
			tally_move(&process_tallies[family], &mailbox->tallies[family]);
		else
			tally_move(&mailbox->tallies[family], &process_tallies[family]);
	SpinLockRelease(&mailbox->lock);
	dsm_detach(segment);
}

static void
on_transaction_event(XactEvent event, void *unused)
{
	if (event != XACT_EVENT_PARALLEL_PRE_COMMIT || !IsParallelWorker())
		return;
	for (int family = 0; family < FAMILIES; family++)
		for (int device = 0; device < DEVICES; device++)
			if (process_tallies[family].of[device][COUNT_BATCHES] > 0)
				visit_mailbox(MyProc->lockGroupLeader, true);
}

void
stats_init(void)
{
	RegisterXactCallback(on_transaction_event, NULL);
}

void
stats_collect(void)
{
	visit_mailbox(MyProc, false);
}
