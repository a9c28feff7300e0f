//! A test cannot skip itself while it runs, so whether its data is there is decided when it is
//! compiled. Cargo rebuilds this crate when the variable changes, and with it only tests and examples.

use proc_macro::TokenStream;

/// In place of `#[test]`, for one that reads the folder `THRONG_MAPS`. It is ignored if that is not set.
#[proc_macro_attribute]
pub fn test_on_real_maps(_: TokenStream, function: TokenStream) -> TokenStream {
    let attributes = match option_env!("THRONG_MAPS") {
        None | Some("") => r#"#[test] #[ignore = "THRONG_MAPS is not set"]"#,
        Some(_) => "#[test]",
    };
    let attributes: TokenStream = attributes.parse().expect("they are valid tokens");
    attributes.into_iter().chain(function).collect()
}
