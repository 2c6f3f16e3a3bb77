"""What the C library and POSIX have, of the names that projects also define for themselves."""

HEADERS = frozenset(
    """assert complex ctype dirent dlfcn endian errno error fcntl features float getopt glob
    inttypes io limits link locale malloc math memory netdb poll process pthread regex sched search
    semaphore signal stdarg stdatomic stdbool stddef stdint stdio stdlib string strings syslog
    termios threads time unistd utime wchar windows""".split()  # noqa: SIM905
)
NAMES = frozenset(
    """abort abs accept4 asprintf assert atoi bool calloc close exit fclose fopen fprintf
    free getdelim getenv getline getopt gets gettimeofday inet_ntop inet_pton isinf isnan
    malloc max memchr memcmp memcpy memmem memmove memrchr memset min mkdtemp mkstemp
    offsetof open pread printf puts pwrite rand read realloc reallocarray round scanf
    setenv snprintf sprintf std strcasecmp strcat strchr strcmp strcpy strdup strlcat
    strlcpy strlen strncasecmp strncmp strncpy strndup strnlen strsep strtok system timegm
    vasprintf vsnprintf write""".split()  # noqa: SIM905
)
