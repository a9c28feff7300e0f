//! A Godot 4 extension that keeps a city alive round its cameras. It adds the node `Throng`, the nodes that
//! feed it and draw it, and those that a level is made of.

mod body;
mod cast;
mod convert;
mod crowd;
mod files;
mod kit;
mod level;
mod node;
mod observer;
mod running;
mod streets;

#[allow(unsafe_code, missing_docs, reason = "it is the entry that Godot calls")]
mod entry {
    use godot::prelude::{ExtensionLibrary, gdextension};

    struct Extension;

    // SAFETY: Godot's objects are used only on the thread that calls in.
    #[gdextension]
    unsafe impl ExtensionLibrary for Extension {}
}

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
