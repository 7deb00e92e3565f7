//go:build cgo && !race

// glibc's name lookups load shared libraries even in a static binary, and crash
// where those are of another version. These take their place for net and os/user.

#define _GNU_SOURCE
#include <errno.h>
#include <grp.h>
#include <netdb.h>
#include <pwd.h>
#include <stdio.h>

// With netdns=go, Go resolves names itself and calls neither of these.
int getaddrinfo(const char *node, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
	return EAI_FAIL;
}

void freeaddrinfo(struct addrinfo *found) {}

// The Postgres client asks for the current user, for its default role and ~/.pgpass.
int getpwuid_r(uid_t uid, struct passwd *entry, char *buf, size_t size, struct passwd **found) {
	*found = NULL;
#ifdef __GLIBC__
	FILE *file = fopen("/etc/passwd", "re");
	if (file == NULL) {
		return errno;
	}
	int err;
	while ((err = fgetpwent_r(file, entry, buf, size, found)) == 0 && entry->pw_uid != uid) {
	}
	fclose(file);
	return err;
#else
	return ENOENT;
#endif
}

// os/user links the rest, and nothing calls them.
int getpwnam_r(const char *name, struct passwd *entry, char *buf, size_t size, struct passwd **found) {
	return ENOSYS;
}

int getgrgid_r(gid_t gid, struct group *entry, char *buf, size_t size, struct group **found) {
	return ENOSYS;
}

int getgrnam_r(const char *name, struct group *entry, char *buf, size_t size, struct group **found) {
	return ENOSYS;
}

int getgrouplist(const char *user, gid_t group, gid_t *groups, int *count) {
	return -1;
}
