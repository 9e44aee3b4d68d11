// A disk that remembers what was synced, for LD_PRELOAD. kill -9 spares the page cache, so only
// this can show that a write was acknowledged too early.
//
// Each sync appends "SIZE PATH" to $FAULTY_DISK/synced, with the size from before it began. While
// $FAULTY_DISK/failing exists, syncs fail.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int fdatasync(int file) {
  char name[PATH_MAX], path[PATH_MAX] = "";
  struct stat before;
  snprintf(name, sizeof name, "%s/failing", getenv("FAULTY_DISK"));
  if (access(name, F_OK) == 0 || fstat(file, &before) != 0) {
    errno = EIO;
    return -1;
  }
  usleep(2000);  // time for an early reply to get out
  snprintf(name, sizeof name, "/proc/self/fd/%d", file);
  if (readlink(name, path, sizeof path - 1) < 0) return -1;
  snprintf(name, sizeof name, "%s/synced", getenv("FAULTY_DISK"));
  int record = open(name, O_WRONLY | O_APPEND | O_CREAT, 0600);
  dprintf(record, "%lld %s\n", (long long)before.st_size, path);
  return close(record);
}

int fsync(int file) { return fdatasync(file); }
