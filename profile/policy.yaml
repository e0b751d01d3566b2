# What the shell and the file tools may touch, besides the workspace. The kernel enforces it.
# To change it, copy this file to your config folder. The config and the store stay hidden whatever it says.
version: 1
filesystem_policy:
  read_only:
    - /bin
    - /sbin
    - /usr
    - /lib
    - /lib64
    # Only parts of /etc: the rest holds other programs' credentials.
    - /etc/alternatives
    - /etc/gitconfig
    - /etc/group
    - /etc/ld.so.cache
    - /etc/localtime
    - /etc/magic
    - /etc/mime.types
    - /etc/nsswitch.conf
    - /etc/os-release
    - /etc/passwd
    - /etc/perl
    - /etc/python3
    - /etc/ssl/certs
    - /etc/ssl/openssl.cnf
    - /dev/random
    - /dev/urandom
    - /dev/zero
    # Only parts of /proc: the rest shows other processes.
    - /proc/cpuinfo
    - /proc/loadavg
    - /proc/meminfo
    - /proc/uptime
    - /sys/devices/system/cpu
  read_write:
    - /dev/null
landlock:
  # hard_requirement: on a kernel without Landlock these tools are off. best_effort: they run without it.
  compatibility: hard_requirement
