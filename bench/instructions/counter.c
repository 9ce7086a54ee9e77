/* A QEMU plugin for single-threaded aarch64 programs. Each getppid() of the guest stores how many
 * instructions have run since the last one, as a uint64, in the file named by `report=PATH`.
 *
 * Debian ships no plugin header, so the few calls that this needs are declared here. */

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

typedef uint64_t plugin_id;
struct block;

size_t qemu_plugin_tb_n_insns(const struct block *);
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, void (*)(plugin_id, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_syscall_cb(plugin_id, void (*)(plugin_id, unsigned, int64_t));

/* QEMU 9 dropped version 1, though not these calls. */
int qemu_plugin_version = QEMU_MAJOR < 9 ? 1 : 2;

enum { READS_NO_REGISTERS = 0, GETPPID = 173 };

static uint64_t executed;
static int report;

static void block_ran(unsigned cpu, void *length) { executed += (uintptr_t)length; }

static void block_translated(plugin_id id, struct block *block) {
    void *length = (void *)qemu_plugin_tb_n_insns(block);
    qemu_plugin_register_vcpu_tb_exec_cb(block, block_ran, READS_NO_REGISTERS, length);
}

static void system_called(plugin_id id, unsigned cpu, int64_t number) {
    if (number != GETPPID) return;
    if (pwrite(report, &executed, sizeof executed, 0) != sizeof executed) _exit(1);
    executed = 0;
}

int qemu_plugin_install(plugin_id id, const void *info, int argc, char **argv) {
    if (argc != 1 || strncmp(argv[0], "report=", 7) != 0) return 1;
    report = open(argv[0] + 7, O_WRONLY | O_CREAT, 0600);
    qemu_plugin_register_vcpu_tb_trans_cb(id, block_translated);
    qemu_plugin_register_vcpu_syscall_cb(id, system_called);
    return report < 0;
}
