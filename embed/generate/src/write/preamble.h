// Throng keeps an open-world city alive around the player. This is its C API, for C11 and C++11 on
// 64-bit targets. Include this file only: it includes one header per topic from the folder throng/.
//
// Most hosts need just these ten calls. example/minimal.c is a complete host.
//
// @FIRST_CALLS@
//
// Errors. Every call but throng_message returns a ThrongStatus, and writes its result through its
// last parameter. A call that does not return THRONG_STATUS_OK has changed nothing. Panics never
// leave the library, and your callbacks must not throw.
//
// Structs. Initialise each struct that you pass with its throng_default_ function, then change the
// fields that you need. A struct whose first field is `size` may grow in a later release, so set
// `size` even when the struct is an output.
//
// Lists. A call with the parameters `room`, `capacity` and `count` writes up to `capacity` items to
// `room`, and sets `count` to the total number, which may be larger.
//
// Lifetimes. Inputs are copied before the call returns, except for a callback's `user` pointer. A
// "borrowed" result points into the object's own memory. Unless the call says otherwise, it is valid
// until the object's next call that returns the same kind of borrowed result: the bytes of a file
// are one kind, and all other lists and strings are the other.
//
// Coordinates. Points, vectors, headings and instances use the ThrongAxes that the city was made
// with. A heading is the yaw about the host's up axis. A field whose name ends in a unit, such as
// `_m`, is always in that unit.
//
// Threads. Any thread may call. Read-only calls on one object may run concurrently, but a call that
// changes the object or returns a borrowed result needs exclusive access. No call blocks: the second
// of two conflicting calls returns THRONG_STATUS_BUSY.
//
// Names. Comments use the Rust names, as the manual does: `World::step` is `throng_world_step`, and
// `Command::Spawn` is `THRONG_COMMAND_SPAWN`. The manual's glossary defines dot, stub, actor and the
// other terms.
