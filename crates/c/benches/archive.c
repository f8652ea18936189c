// The C half of archive.rs: loads the entities in a file, and times saving and loading them.

#define _POSIX_C_SOURCE 199309L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <hubsave.h>

typedef struct {
    float x, y, z;
} vec3;

typedef struct {
    uint32_t id;
    uint16_t kind;
    vec3 position, velocity;
    float angle;
    int32_t health;
    uint32_t flags;
    uint16_t state;
    int32_t tics;
    uint32_t target;
    uint8_t threshold;
    bool awake;
    uint64_t spawned_at;
} entity;

typedef struct {
    entity *items;
    size_t count;
} entities;

static inline void sync_vec3(hubsave_archive *ar, const char *name, vec3 *v) {
    hubsave_begin_record(ar, name);
    hubsave_sync_f32(ar, "x", &v->x);
    hubsave_sync_f32(ar, "y", &v->y);
    hubsave_sync_f32(ar, "z", &v->z);
    hubsave_end(ar);
}

static void sync_entities(hubsave_archive *ar, void *user) {
    entities *all = user;
    all->count = hubsave_begin_list(ar, NULL, all->count, SIZE_MAX / sizeof(entity));
    if (hubsave_is_loading(ar)) all->items = malloc(all->count * sizeof(entity));
    for (entity *e = all->items; e < all->items + all->count; e++) {
        hubsave_begin_record(ar, NULL);
        hubsave_sync_u32(ar, "id", &e->id);
        hubsave_sync_u16(ar, "kind", &e->kind);
        sync_vec3(ar, "position", &e->position);
        sync_vec3(ar, "velocity", &e->velocity);
        hubsave_sync_f32(ar, "angle", &e->angle);
        hubsave_sync_i32(ar, "health", &e->health);
        hubsave_sync_u32(ar, "flags", &e->flags);
        hubsave_sync_u16(ar, "state", &e->state);
        hubsave_sync_i32(ar, "tics", &e->tics);
        hubsave_sync_u32(ar, "target", &e->target);
        hubsave_sync_u8(ar, "threshold", &e->threshold);
        hubsave_sync_bool(ar, "awake", &e->awake);
        hubsave_sync_u64(ar, "spawned_at", &e->spawned_at);
        hubsave_end(ar);
    }
    hubsave_end(ar);
}

static void check(bool holds) {
    if (holds) return;
    fprintf(stderr, "the bytes differ from serde's, or: %s\n", hubsave_last_message());
    exit(1);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

// Takes the encoded size and a number of runs, and prints the seconds of each save and load.
int main(int argc, char **argv) {
    check(argc == 3);
    size_t size = strtoul(argv[1], NULL, 10);
    char *data = malloc(size);
    check(fread(data, 1, size, stdin) == size);

    for (int runs = atoi(argv[2]); runs > 0; runs--) {
        entities all = {0};
        const hubsave_bytes *saved;
        double start = now();
        check(!hubsave_decode((hubsave_bytes){data, size}, 1, sync_entities, &all));
        double loaded = now();
        check(!hubsave_encode(1, sync_entities, &all, &saved));
        printf("%.9f %.9f\n", now() - loaded, loaded - start);
        check(saved->size == size && !memcmp(saved->data, data, size));
        hubsave_bytes_free(saved);
        free(all.items);
    }
    free(data);
    return 0;
}
