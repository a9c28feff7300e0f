// Helpers shared by the C tests.

#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <throng.h>

#define CHECK(holds) check((holds), #holds, __FILE__, __LINE__)
#define OK(call) CHECK((call) == THRONG_STATUS_OK)
// Checks that a call fails with a status, and that its message contains some text.
#define FAILS(call, status, text) CHECK((call) == THRONG_STATUS_##status && strstr(throng_message(), text))

static inline void check(bool holds, const char* what, const char* file, int line) {
    if (holds) return;
    fprintf(stderr, "%s:%d: failed: %s\nlast message: %s\n", file, line, what, throng_message());
    exit(1);
}

extern const char* scene_path;
// The number of allocations that the library has made through the host's allocator.
extern size_t allocations;

// A footway and a road that run 400 m east through the origin, given in an engine's axes.
ThrongCityId street(ThrongEngine engine);
ThrongWorldId world_in(ThrongCityId city, uint16_t tag);
// Steps with a camera at the origin, and ignores requests for actors.
ThrongFrame run(ThrongWorldId world, int steps);
ThrongHandle spawn_at(ThrongWorldId world, ThrongPoint position);
uint64_t hash_of(ThrongWorldId world);

void test_misuse(void);
void test_axes(void);
void test_places(void);
void test_classes(void);
void test_explaining(void);
void test_replication(void);
void test_worlds(void);
void test_systems(void);
void print_the_walk(void);
