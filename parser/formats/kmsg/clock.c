/* What a time leaves unsaid follows from the record before it. */
#include "parser/formats/kmsg/clock.h"

#include "parser/base/limits.h"
#include "parser/base/vec.h"

static const int64_t second = 1000000000;
static const int64_t day = 24 * INT64_C(3600) * 1000000000;

static int64_t within_limits(int64_t ts) { return TL_MIN(TL_MAX(ts, 0), TL_MAX_TS); }

/* CPUs may log slightly out of order, but a step back of over a second is a new boot. */
static int64_t after_boot(tl_kmsg_clock *clock, tl_kmsg_time time) {
    if (time.ns < clock->last.ns - second) {
        clock->base = clock->ts;
        clock->reboots++;
    }
    return clock->base + time.ns;
}

/* A date lies in whichever year brings it nearest to the one before. The first lies in 1971, which
 * leaves room for rotated logs that were joined newest first. */
static int64_t in_year(tl_kmsg_clock *clock, tl_kmsg_time time) {
    int months = time.month - clock->last.month;
    if (!clock->last.kind) {
        clock->base = 365 * day;
    } else if (months < -6) {
        clock->base = within_limits(clock->base + (365 + clock->is_leap_year) * day);
        clock->is_leap_year = false;
    } else if (months > 6) {
        clock->base = within_limits(clock->base - 365 * day);
        clock->is_leap_year = false;
    }
    if (time.is_leap_day) clock->is_leap_year = true;
    if (clock->is_leap_year && time.month > 2) return clock->base + time.ns + day;
    return clock->base + time.ns;
}

int64_t tl_kmsg_clock_next(tl_kmsg_clock *clock, tl_kmsg_time time) {
    if (clock->last.kind && clock->last.kind != time.kind) {
        clock->misfits++;
        return clock->ts;
    }
    int64_t ts = time.ns;
    if (time.kind == TL_KMSG_UPTIME) ts = after_boot(clock, time);
    if (time.kind == TL_KMSG_YEARLESS) ts = in_year(clock, time);
    clock->last = time;
    clock->ts = within_limits(ts);
    return clock->ts;
}
