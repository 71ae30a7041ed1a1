#include "base/cpu.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int32_t smaller(int32_t a, int32_t b) { return a < b ? a : b; }

static int32_t affinity_count(void) {
    cpu_set_t allowed[8]; /* the kernel refuses a mask with fewer bits than it has CPUs */
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0) {
        return CPU_COUNT_S(sizeof allowed, allowed);
    }
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int32_t)online : 1;
}

/* The number in a file's first or second word. 0 when there is none, as for "max". */
static long long read_number(const char *folder, const char *name, bool second_word) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return 0;
    }
    char line[64];
    const char *word = fgets(line, sizeof line, file);
    (void)fclose(file);
    if (word != NULL && second_word) {
        word = strchr(word, ' ');
    }
    return word == NULL ? 0 : strtoll(word, NULL, 10);
}

static int32_t quota_of_group(const char *folder) {
    long long quota = read_number(folder, "cpu.max", false);
    long long period = read_number(folder, "cpu.max", true);
    if (period == 0) { /* version 1 of control groups */
        quota = read_number(folder, "cpu.cfs_quota_us", false);
        period = read_number(folder, "cpu.cfs_period_us", false);
    }
    if (quota <= 0 || period <= 0 || quota / period >= INT32_MAX) {
        return INT32_MAX;
    }
    return (int32_t)((quota - 1) / period + 1);
}

int32_t osw_cpu_quota(const char *mount, const char *path) {
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s", mount, path) >= (int)sizeof folder) {
        return INT32_MAX;
    }
    int32_t quota = quota_of_group(folder);
    const char *within = folder + strlen(mount);
    for (char *slash = strrchr(within, '/'); slash != NULL; slash = strrchr(within, '/')) {
        *slash = '\0';
        quota = smaller(quota, quota_of_group(folder));
    }
    return quota;
}

static int32_t quota_of_process(void) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file == NULL) {
        return INT32_MAX;
    }
    int32_t quota = INT32_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file) != NULL) { /* ID:CONTROLLERS:PATH */
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        if (path != NULL && strncmp(line, "0::", 3) == 0) {
            quota = smaller(quota, osw_cpu_quota("/sys/fs/cgroup", path));
        } else if (path != NULL && (strstr(line, ":cpu:") || strstr(line, ":cpu,"))) {
            quota = smaller(quota, osw_cpu_quota("/sys/fs/cgroup/cpu", path));
        }
    }
    (void)fclose(file);
    return quota;
}

int32_t osw_cpu_count(void) { return smaller(affinity_count(), quota_of_process()); }
