/* One binder call and its reply, between two processes, for the guest's workload. */
#include <fcntl.h>
#include <linux/android/binder.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void die(const char *what) {
    perror(what);
    exit(1);
}

static int open_binder(void) {
    int fd = open("/dev/binder", O_RDWR);
    if (fd < 0 || mmap(NULL, 1 << 16, PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED) die("binder");
    return fd;
}

/* A transaction is empty, and goes to the context manager. */
static void send_command(int fd, uint32_t command) {
    uint8_t bytes[sizeof command + sizeof(struct binder_transaction_data)] = {0};
    memcpy(bytes, &command, sizeof command);
    struct binder_write_read request = {.write_buffer = (uintptr_t)bytes,
                                        .write_size = sizeof command + _IOC_SIZE(command)};
    if (ioctl(fd, BINDER_WRITE_READ, &request) < 0) die("write");
}

static void await(int fd, uint32_t awaited) {
    for (;;) {
        uint8_t bytes[256];
        struct binder_write_read request = {.read_buffer = (uintptr_t)bytes,
                                            .read_size = sizeof bytes};
        if (ioctl(fd, BINDER_WRITE_READ, &request) < 0) die("read");
        uint32_t command = 0;
        for (size_t at = 0; at < request.read_consumed; at += sizeof command + _IOC_SIZE(command)) {
            memcpy(&command, bytes + at, sizeof command);
            if (command == awaited) return;
        }
    }
}

int main(void) {
    alarm(60);
    int server = open_binder();
    if (ioctl(server, BINDER_SET_CONTEXT_MGR, 0) < 0) die("context manager");
    if (fork() == 0) {
        alarm(60);
        int client = open_binder();
        send_command(client, BC_TRANSACTION);
        await(client, BR_REPLY);
        return 0;
    }
    send_command(server, BC_ENTER_LOOPER);
    await(server, BR_TRANSACTION);
    send_command(server, BC_REPLY);
    wait(NULL);
    return 0;
}
