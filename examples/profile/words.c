/* The program that perf.data, beside this file, is a profile of. It makes up words, sorts them and
 * counts the distinct ones. It runs no start-up code of the C library, so `words` alone has every
 * symbol of the profile.
 *
 *   cc -O0 -static -nostartfiles words.c -o words
 *   perf record -e cpu-clock:u -F 1000 -g ./words */
#include <unistd.h>

enum { WORDS = 400000, LETTERS = 6 };

static char words[WORDS][LETTERS];

static unsigned next_random(void) {
    static unsigned long state;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return state >> 33;
}

static void make_words(void) {
    for (int i = 0; i < WORDS; i++)
        for (int k = 0; k < LETTERS; k++) words[i][k] = (char)('a' + next_random() % 9);
}

static int compare(int a, int b) {
    int k = 0;
    while (k < LETTERS - 1 && words[a][k] == words[b][k]) k++;
    return words[a][k] - words[b][k];
}

static void swap(int a, int b) {
    for (int k = 0; k < LETTERS; k++) {
        char held = words[a][k];
        words[a][k] = words[b][k];
        words[b][k] = held;
    }
}

static void sift_down(int at, int end) {
    for (int child; (child = 2 * at + 1) < end; at = child) {
        if (child + 1 < end && compare(child, child + 1) < 0) child++;
        if (compare(at, child) >= 0) return;
        swap(at, child);
    }
}

static void sort_words(void) {
    for (int i = WORDS / 2; i >= 0; i--) sift_down(i, WORDS);
    for (int end = WORDS - 1; end > 0; end--) {
        swap(0, end);
        sift_down(0, end);
    }
}

static int count_distinct(void) {
    int count = 1;
    for (int i = 1; i < WORDS; i++) count += compare(i - 1, i) != 0;
    return count;
}

int main(void) {
    make_words();
    sort_words();
    return count_distinct() == 0;
}

__attribute__((optimize("omit-frame-pointer"))) void _start(void) { _exit(main()); }
