// Throng keeps an open-world city alive around the player. This is its C API, for C11 and C++11 on
// 64-bit targets. The manual's page on C shows a whole host. Comments name things as the manual does:
// `World::step` is `throng_world_step`, and `Command::Spawn` is `THRONG_COMMAND_SPAWN`.
//
// Statuses. Every call gives a ThrongStatus. One that is not THRONG_STATUS_OK has changed nothing,
// and throng_message tells why. No panic and no exception may cross in either direction.
//
// Structs. Start each that you give from its throng_default_ function, and change what you need. One
// that begins with `size` may grow in a later release, so set that even where a call fills it.
//
// Lists. A call with `room`, `capacity` and `count` writes as many items as fit, and counts them all.
// What a call "lends" is the object's own memory, and lasts until its next call that lends the like.
// What you give is copied before the call returns, but for a callback's `user`.
//
// Space. Points, vectors, headings and instances are in the ThrongAxes that the city was made with. A
// heading is the host's yaw about its up axis. A field whose name ends in a unit stays in that unit.
//
// Threads. Any thread may call. Questions may be asked of one object at once, but a call that changes
// or lends needs it alone. Nothing waits: the call that comes second gives THRONG_STATUS_BUSY.

#ifndef THRONG_H
#define THRONG_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// C++ tells one kind of id from another.
#ifdef __cplusplus
#define THRONG_ID(name, bits) enum class name : bits {}
#define THRONG_AS(name, value) static_cast<name>(value)
extern "C" {
#else
#define THRONG_ID(name, bits) typedef bits name
#define THRONG_AS(name, value) ((name)(value))
#endif

// Why the last call on this thread that failed did so. It lasts until the next fails, and is never null.
const char* throng_message(void);
