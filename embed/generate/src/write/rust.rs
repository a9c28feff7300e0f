//! Assertions that Rust lays out the twins as the C headers do.

use heck::ToSnakeCase;

use super::{NOTICE, Page};
use crate::model::{Api, Field, Shape, VARIANT_OFFSET};

fn offsets(page: &mut Page, of: &str, fields: &[Field]) {
    for Field { name, offset, .. } in fields {
        page.line(format!("assert!(offset_of!({of}, {name}) == {offset});"));
    }
}

pub fn assertions(api: &Api) -> String {
    let mut page = Page::default();
    page.block(format!("// {NOTICE}\nconst _: () = {{"), "};", |page| {
        page.line("use std::mem::offset_of;\n\nuse crate::calls::library::Version;");
        for declaration in &api.declarations {
            let (rust, size, align) = (&declaration.rust, declaration.size, declaration.align);
            page.line(format!(
                "assert!(size_of::<{rust}>() == {size} && align_of::<{rust}>() == {align});"
            ));
            match &declaration.shape {
                Shape::Record { fields, .. } => offsets(page, rust, fields),
                Shape::List(_) => page.line(format!("assert!(offset_of!({rust}, count) == 8);")),
                Shape::Union { variants, .. } => {
                    page.line(format!("assert!(offset_of!({rust}, fields) == {VARIANT_OFFSET});"));
                    for it in variants {
                        offsets(
                            page,
                            &format!("{}::{}::Fields", rust.to_snake_case(), it.name),
                            &it.fields,
                        );
                    }
                }
                Shape::Number { .. } => {}
            }
        }
    });
    page.text
}
