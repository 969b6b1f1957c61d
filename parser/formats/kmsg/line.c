/* Reading a line's prefixes. A `take` of a whole prefix leaves the text as it was if it fails. */
#include "parser/formats/kmsg/line.h"

#include "parser/base/utf8.h"
#include "parser/base/vec.h"
#include "parser/base/words.h"

enum {
    MOST_INDENT = 8, /* of a pasted log; the tools indent a continued line by more */
    LAST_YEAR = 2100,
    DAY = 24 * 3600,
};

static const int64_t second = 1000000000;

static inline bool take_number(tl_str *text, int most, int *out) {
    tl_str rest = *text;
    uint64_t value;
    if (!tl_take_digits(&rest, 10, &value) || value > (uint64_t)most) return false;
    *text = rest;
    *out = (int)value;
    return true;
}

/* The place of the name that the text starts with, or -1. */
static int take_name(tl_str *text, const char *names, size_t width) {
    for (size_t at = 0; text->len >= width && names[at]; at += width)
        if (names[at] == *text->at && tl_take(text, (tl_str){names + at, width}))
            return (int)(at / width);
    return -1;
}

static int take_month(tl_str *text) {
    return take_name(text, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ", 4) + 1;
}

/* HH:MM:SS, and perhaps a fraction. */
static bool take_time_of_day(tl_str *text, int64_t *ns) {
    int hours, minutes, seconds;
    if (!take_number(text, 23, &hours) || !tl_take(text, TL_STR(":")) ||
        !take_number(text, 59, &minutes) || !tl_take(text, TL_STR(":")) ||
        !take_number(text, 60, &seconds))
        return false;
    *ns = ((hours * 60 + minutes) * 60 + seconds) * second;
    if (!tl_take(text, TL_STR(".")) && !tl_take(text, TL_STR(","))) return true;
    for (int64_t unit = second / 10; text->len && tl_is_digit(*text->at); unit /= 10) {
        *ns += (*text->at - '0') * unit;
        tl_advance(text, 1);
    }
    return true;
}

static int64_t day_of_year(int month, int day) {
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    return before[month - 1] + day - 1;
}

/* Every fourth year is a leap year, from 1970 until LAST_YEAR's February. */
static bool set_date(tl_kmsg_time *time, int year, int month, int day, int64_t ns) {
    if (year < 1970 || year >= LAST_YEAR || month < 1 || day < 1) return false;
    int leap_days = (year - 1969) / 4 + (year % 4 == 0 && month > 2);
    int64_t days = (year - 1970) * INT64_C(365) + leap_days + day_of_year(month, day);
    *time = (tl_kmsg_time){TL_KMSG_DATED, TL_MAX(days * DAY * second + ns, 0)};
    return true;
}

/* `Mar  9 14:02:22`. */
static bool take_yearless(tl_str *text, tl_kmsg_time *time, int *day, int64_t *ns) {
    tl_str rest = *text;
    int month = take_month(&rest);
    tl_skip_blanks(&rest);
    if (!month || !take_number(&rest, 31, day) || !*day || !tl_take(&rest, TL_STR(" ")) ||
        !take_time_of_day(&rest, ns))
        return false;
    *time = (tl_kmsg_time){TL_KMSG_YEARLESS, day_of_year(month, *day) * DAY * second + *ns, month,
                           month == 2 && *day == 29};
    *text = rest;
    return true;
}

/* `[Tue Dec 29 04:33:24 2026]`, of dmesg -T. */
static bool take_ctime(tl_str *text, tl_kmsg_time *time) {
    tl_str rest = *text;
    int day, year;
    int64_t ns;
    if (!tl_take(&rest, TL_STR("[")) || take_name(&rest, "Mon Tue Wed Thu Fri Sat Sun ", 4) < 0 ||
        !take_yearless(&rest, time, &day, &ns) || !tl_take(&rest, TL_STR(" ")) ||
        !take_number(&rest, LAST_YEAR, &year) || !tl_take(&rest, TL_STR("]")) ||
        !set_date(time, year, time->month, day, ns))
        return false;
    *text = rest;
    return true;
}

/* `Z`, `+01:00`, `+0100` or nothing, as the nanoseconds by which it is ahead of UTC. */
static int64_t take_zone(tl_str *text) {
    bool behind = tl_take(text, TL_STR("-"));
    int hours = 0, minutes = 0;
    if (!behind && !tl_take(text, TL_STR("+"))) {
        tl_take(text, TL_STR("Z"));
        return 0;
    }
    take_number(text, 2359, &hours);
    if (tl_take(text, TL_STR(":"))) {
        take_number(text, 59, &minutes);
    } else {
        minutes = hours % 100;
        hours /= 100;
    }
    int64_t ns = (hours * INT64_C(60) + minutes) * 60 * second;
    return behind ? -ns : ns;
}

/* `2026-03-09T14:02:22.868102+01:00`. Only dmesg writes a comma for the dot. */
static bool take_iso(tl_str *text, tl_kmsg_time *time, bool *is_dmesg) {
    tl_str rest = *text;
    int year, month, day;
    int64_t ns;
    if (!take_number(&rest, LAST_YEAR, &year) || !tl_take(&rest, TL_STR("-")) ||
        !take_number(&rest, 12, &month) || !tl_take(&rest, TL_STR("-")) ||
        !take_number(&rest, 31, &day) || !tl_take(&rest, TL_STR("T")))
        return false;
    *is_dmesg = rest.len > strlen("HH:MM:SS") && rest.at[strlen("HH:MM:SS")] == ',';
    if (!take_time_of_day(&rest, &ns) || !set_date(time, year, month, day, ns - take_zone(&rest)))
        return false;
    *text = rest;
    return true;
}

/* `[   17.868102]`, in which dmesg -d adds `<    0.000123>`. Some kernels then print the caller, as
 * `[  T118]` or `[    C0]`. */
static bool take_uptime(tl_str *text, int64_t *ns) {
    tl_str rest = *text;
    if (!tl_take(&rest, TL_STR("["))) return false;
    tl_skip_blanks(&rest);
    const char *start = rest.at;
    if (!tl_take_seconds(&rest, ns) || rest.at - start < 8 || rest.at[-7] != '.') return false;
    if (tl_take(&rest, TL_STR(" <")) && !tl_take_through(&rest, TL_STR(">"))) return false;
    if (!tl_take(&rest, TL_STR("]"))) return false;
    *text = rest;

    uint64_t caller;
    tl_take(&rest, TL_STR(" "));
    if (!tl_take(&rest, TL_STR("["))) return true;
    tl_skip_blanks(&rest);
    if ((tl_take(&rest, TL_STR("T")) || tl_take(&rest, TL_STR("C"))) &&
        tl_take_digits(&rest, 10, &caller) && tl_take(&rest, TL_STR("]")))
        *text = rest;
    return true;
}

/* `<4>` of dmesg -r, or `kern  :warn  : ` of dmesg -x. -1 if there is neither. */
static int take_level(tl_str *text) {
    enum { FACILITY_WIDTH = 6, MOST_PRIORITY = 191 };
    tl_str rest = *text;
    int level;
    if (tl_take(&rest, TL_STR("<"))) {
        if (!take_number(&rest, MOST_PRIORITY, &level) || !tl_take(&rest, TL_STR(">"))) return -1;
        *text = rest;
        return level % 8;
    }
    if (rest.len <= FACILITY_WIDTH || rest.at[FACILITY_WIDTH] != ':') return -1;
    tl_advance(&rest, FACILITY_WIDTH + 1);
    level = take_name(&rest, "emerg : alert : crit  : err   : warn  : notice: info  : debug : ", 8);
    if (level >= 0) *text = rest;
    return level;
}

/* The rest of a syslog's line: `HOST TAG: MESSAGE`. BusyBox puts `kern.warn` before the tag, and
 * journalctl --no-hostname has no host. */
static tl_kmsg_kind read_tagged(tl_str text, tl_kmsg_line *line) {
    if (!tl_str_starts(text, TL_STR("kernel:"))) line->host = tl_str_cut(&text, ' ');
    if (tl_str_starts(text, TL_STR("kern."))) tl_str_cut(&text, ' ');
    line->message = text;
    if (!tl_take(&text, TL_STR("kernel:"))) return TL_KMSG_PROGRAM;
    int64_t uptime;
    tl_take(&text, TL_STR(" "));
    if (take_uptime(&text, &uptime)) tl_take(&text, TL_STR(" "));
    line->message = text;
    return TL_KMSG_RECORD;
}

/* journalctl -o short-monotonic has a host and a tag after the uptime. */
static void take_host(tl_kmsg_line *line) {
    tl_str rest = line->message;
    tl_str host = tl_str_cut(&rest, ' ');
    if (!host.len || host.at[host.len - 1] == ':' || !tl_take(&rest, TL_STR("kernel: "))) return;
    line->host = host;
    line->message = rest;
}

static tl_kmsg_kind read_prefixes(tl_str text, tl_kmsg_line *line) {
    line->level = take_level(&text);
    bool is_dmesg = true;
    int day;
    int64_t ns;
    if (take_uptime(&text, &ns))
        line->time = (tl_kmsg_time){TL_KMSG_UPTIME, ns};
    else if (take_yearless(&text, &line->time, &day, &ns))
        is_dmesg = false;
    else if (!take_ctime(&text, &line->time) && !take_iso(&text, &line->time, &is_dmesg))
        return TL_KMSG_OTHER;
    if (text.len && !tl_take(&text, TL_STR(" "))) return TL_KMSG_OTHER;
    if (!is_dmesg) return read_tagged(text, line);
    line->message = text;
    if (line->time.kind == TL_KMSG_UPTIME) take_host(line);
    return TL_KMSG_RECORD;
}

tl_kmsg_kind tl_kmsg_line_read(tl_str text, tl_kmsg_line *line) {
    text = tl_utf8_without_bom(text);
    while (text.len && *text.at == '\0') tl_advance(&text, 1);
    while (text.len && (text.at[text.len - 1] == '\r' || tl_is_blank(text.at[text.len - 1])))
        text.len--;
    size_t len = text.len;
    tl_skip_blanks(&text);
    size_t indent = len - text.len;

    line->host = (tl_str){0};
    tl_kmsg_kind kind = indent > MOST_INDENT ? TL_KMSG_OTHER : read_prefixes(text, line);
    if (kind != TL_KMSG_OTHER) return kind;
    line->message = text;
    return indent ? TL_KMSG_CONTINUED : TL_KMSG_OTHER;
}
