/* Preloaded: makes every folder look as if it were on NFS. */
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

int statfs(const char* path, struct statfs* status) {
  const int result = (int)syscall(SYS_statfs, path, status);
  status->f_type = NFS_SUPER_MAGIC;
  return result;
}
