//! Reflection and saving, which both follow from a component's one declaration.

mod damage;
mod evolution;
mod inspecting;
mod loading;
mod support;
