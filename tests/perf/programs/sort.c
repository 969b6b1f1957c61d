/* Spends its time in its own functions, in the C library, in callbacks from there, and in the vdso.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { COUNT = 20000, ROUNDS = 12 };

static int compare(const void *a, const void *b) {
    int left = *(const int *)a, right = *(const int *)b;
    return (left > right) - (left < right);
}

__attribute__((noinline)) static void fill(int *values) {
    char text[16];
    for (int i = 0; i < COUNT; i++) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        snprintf(text, sizeof text, "%ld", now.tv_nsec * 7919 % 1000003);
        values[i] = atoi(text);
    }
}

__attribute__((noinline)) static long descend(const int *values, int count) {
    if (count < 2) return values[0];
    return descend(values, count / 2) ^ 3 * descend(values + count / 2, count - count / 2) / 4;
}

int main(void) {
    static int values[COUNT];
    long sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        fill(values);
        qsort(values, COUNT, sizeof *values, compare);
        for (int i = 0; i < 20; i++) sum += descend(values + i, COUNT - i);
    }
    return printf("%ld\n", sum) < 0;
}
