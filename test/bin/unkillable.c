/*
 * Preloaded into a server, this turns SIGKILL into SIGSTOP. The victim then does what a process
 * that is stuck in the driver does: it keeps its sockets open, answers nothing, and cannot be
 * reaped.
 */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

int
kill(pid_t pid, int signal)
{
	return (int) syscall(SYS_kill, pid, signal == SIGKILL ? SIGSTOP : signal);
}
