//! Mistakes that the compiler catches, as doctests. Only a nightly compiler checks the error code,
//! so each test has a twin that compiles and differs only in the mistake.

macro_rules! mistakes {
    ($($name:ident $($code:ident)?: $before:literal [$wrong:literal | $right:literal] $after:literal;)*) => {$(
        #[doc = mistakes!(@block concat!("compile_fail" $(, ",", stringify!($code))?), $before, $wrong, $after)]
        #[doc = mistakes!(@block "no_run", $before, $right, $after)]
        mod $name {}
    )*};
    (@block $kind:expr, $($part:literal),*) => {
        concat!(
            "```", $kind, "\n",
            "use throng::{Handle, systems::*};\n",
            "#[derive(Component)] struct Health(u32);\n",
            "fn add<Marker>(_: impl IntoSystem<Marker>) {}\n",
            $($part,)* "\n```"
        )
    };
}

mistakes! {
    a_field_is_plain E0277: "#[derive(Component)] struct Name(" ["&'static str" | "u8"] ");";
    a_field_has_a_fixed_width E0277: "#[derive(Component)] struct Count(" ["usize" | "u64"] ");";
    a_component_is_not_generic: "#[derive(Component)] struct Of" ["<T>(T)" | "(u8)"] ";";
    a_variant_has_no_fields: "#[derive(Component)] enum Mood { Calm" ["(u8)" | ""] " }";
    a_component_has_no_destructor E0080:
        "" ["#[derive(Component)]" | ""] "struct Door; impl Drop for Door { fn drop(&mut self) {} }";
    a_parameter_is_a_component E0277: "add(|_: &" ["u32" | "Health"] "| {});";
    a_closure_does_not_change_what_it_captures E0525:
        "let mut calls = 0; add(move || " ["calls += 1" | "_ = calls + 1"] ");";
    a_row_does_not_outlive_its_call:
        "fn keep(_: &" ["'static" | ""] " mut Health) {} add(keep);";
    a_query_does_not_outlive_its_call:
        "fn keep(_: Query<" ["'static" | "'_"] ", &Health>) {} add(keep);";
    an_item_does_not_escape_its_call E0521:
        "static KEPT: std::sync::Mutex<Option<&Health>> = std::sync::Mutex::new(None);
        add(|all: Query<&Health>| *KEPT.lock().unwrap() = all.get(Handle::NULL)"
        ["" | ".and(None)"] ");";
    only_one_item_that_writes_lives_at_a_time E0499:
        "add(|mut all: Query<&mut Health>| {
            let first = all.get_mut(Handle::NULL)" ["" | ".is_some()"] ";
            _ = (all.get_mut(Handle::NULL), first);
        });";
    a_query_that_writes_lends_nothing_shared E0277:
        "add(|mut all: Query<&mut Health>| _ = all." ["get" | "get_mut"] "(Handle::NULL));";
    an_item_does_not_outlive_a_change_to_the_world E0499:
        "fn change(world: &mut throng::World) {
            let item = world.query::<&Health>().unwrap().get(Handle::NULL)" ["" | ".is_some()"] ";
            _ = (world.sync(), item);
        }";
}
