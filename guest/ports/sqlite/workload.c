/* Four threads, each with its own connection, change one database. The result does not depend on their order. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "sqlite3.h"

enum { THREADS = 4, BATCHES = 25, ROWS = 1000 };

#ifdef __PROSPERO__
#include <errno.h>
#include <unistd.h>

/* SQLite refers to these, and a title's files have neither links nor owners. */
ssize_t readlink(const char *path, char *target, size_t size) { return errno = EINVAL, -1; }
int fchown(int fd, uid_t user, gid_t group) { return errno = EPERM, -1; }
#endif

static char path[1024];

static int print_row(void *unused, int count, char **values, char **names) {
    for (int i = 0; i < count; i++) printf("%s|", values[i] ? values[i] : "");
    return putchar('\n') == EOF;
}

static void execute(sqlite3 *database, const char *sql) {
    if (sqlite3_exec(database, sql, print_row, NULL, NULL) == SQLITE_OK) return;
    fprintf(stderr, "%s: %s\n", sql, sqlite3_errmsg(database));
    exit(1);
}

static int wait_briefly(void *unused, int attempts) { return nanosleep(&(struct timespec){0, 500000}, NULL), 1; }

static sqlite3 *open_database(void) {
    sqlite3 *database;
    sqlite3_open(path, &database);
    sqlite3_busy_handler(database, wait_briefly, NULL);
    /* The disk's own speed is not what is compared. */
    execute(database, "PRAGMA synchronous = OFF");
    return database;
}

static void *work(void *number) {
    sqlite3 *database = open_database();
    for (int batch = 0; batch < BATCHES; batch++) {
        int first = (batch * THREADS + (int)(long)number) * ROWS;
        char *sql = sqlite3_mprintf(
            "BEGIN IMMEDIATE;"
            "WITH RECURSIVE n(i) AS (SELECT %d UNION ALL SELECT i + 1 FROM n WHERE i < %d)"
            "  INSERT INTO item SELECT i, printf('%%x-%%d', i * 2654435761 %% 4294967296, i %% 97), i %% 1009 / 8.0 FROM n;"
            "DELETE FROM item WHERE id BETWEEN %d AND %d AND name LIKE '%%7-%%';"
            "UPDATE counter SET batches = batches + 1; %s",
            first, first + ROWS - 1, first, first + ROWS - 1, batch % 5 == 4 ? "ROLLBACK" : "COMMIT");
        execute(database, sql);
        sqlite3_free(sql);
    }
    sqlite3_close(database);
    return NULL;
}

int main(int argc, char **argv) {
    snprintf(path, sizeof path, "%s/test.db", argv[1]);
    remove(path);
    sqlite3_temp_directory = sqlite3_mprintf("%s", argv[1]);
    sqlite3 *database = open_database();
    execute(database, "CREATE TABLE item(id INTEGER PRIMARY KEY, name TEXT, weight REAL); CREATE INDEX by_name ON item(name);"
                      "CREATE TABLE counter AS SELECT 0 AS batches");
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    execute(database, "VACUUM; PRAGMA integrity_check; SELECT * FROM counter;"
                      "SELECT id % 50 AS class, count(*), sum(weight), max(name) FROM item GROUP BY class ORDER BY class;"
                      "SELECT count(*) FROM item a JOIN item b ON b.id = a.id * 7 % 100000 WHERE a.name < b.name");
    return sqlite3_close(database);
}
