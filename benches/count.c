/* A QEMU plugin that prints how many instructions a program ran, over all its threads. */
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void *));
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void (*callback)(unsigned, void *), int flags, void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const void *block);

int qemu_plugin_version = 4;
static _Atomic uint64_t total;

static void executed(unsigned cpu, void *instructions) { total += (uintptr_t)instructions; }

static void translated(uint64_t id, void *block) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, executed, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void finished(uint64_t id, void *data) { fprintf(stderr, "instructions: %" PRIu64 "\n", (uint64_t)total); }

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    qemu_plugin_register_atexit_cb(id, finished, NULL);
    return 0;
}
