//! A Godot 4 extension that keeps a city populated around its cameras. It adds the `Throng` node, the nodes that give
//! it input and draw it, and the nodes that a level is made of.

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

#[allow(unsafe_code, missing_docs, reason = "this is the entry point that Godot calls")]
mod entry {
    use godot::prelude::{ExtensionLibrary, gdextension};

    struct Extension;

    // SAFETY: Godot's objects are used only on the thread that calls in.
    #[gdextension]
    unsafe impl ExtensionLibrary for Extension {}
}

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
