//! The derive macro for `throng::systems::Component`, to be used through the crate `throng`, and
//! the derive macro with which that crate serialises its own state.

mod persist;

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, LitStr, Member, Result, parse_macro_input};

/// An enum is packed as one byte.
const MAX_VARIANTS: usize = 256;

/// Declares a component: a struct of plain fields, or an enum whose variants have no fields.
///
/// `#[component(name = "...")]` sets the name under which the component is saved and displayed.
#[proc_macro_derive(Component, attributes(component))]
pub fn derive_component(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expand(&parse_macro_input!(input as DeriveInput))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

/// Serialises a kernel type as bytes, field by field. Not a stable API.
///
/// - `#[persist(skip)]` omits a field that is scratch space or output.
/// - `#[persist(in_place)]` is for a type that has no blank value, and so can only be read into an
///   existing value.
/// - `#[persist(named)]` is for data that later versions must read. Fields and variants are
///   identified by name, so they can be added and reordered. A missing field keeps its previous
///   value.
#[doc(hidden)]
#[proc_macro_derive(Persist, attributes(persist))]
pub fn derive_persist(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    persist::expand(&parse_macro_input!(input as DeriveInput))
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let (ident, name) = (&input.ident, name_of(input)?);
    if !input.generics.params.is_empty() {
        let message =
            format!("the component `{ident}` cannot be generic: each name must have one layout");
        return Err(Error::new_spanned(&input.generics, message));
    }
    let members = match &input.data {
        Data::Struct(data) => of_struct(&data.fields),
        Data::Enum(data) => of_enum(input, data)?,
        Data::Union(_) => {
            return Err(Error::new_spanned(ident, format!("the component `{ident}` is a union")));
        }
    };
    let no_drop =
        format!("the component `{ident}` cannot implement Drop: rows are copied as bytes");
    Ok(quote! {
        const _: () = {
            ::core::assert!(!::core::mem::needs_drop::<#ident>(), #no_drop);

            // SAFETY: the type has no destructor and only plain fields, which it packs
            // consecutively.
            #[automatically_derived]
            unsafe impl ::throng::systems::Plain for #ident {
                #members
            }

            #[automatically_derived]
            impl ::throng::systems::Component for #ident {
                const NAME: &'static str = #name;
            }
        };
    })
}

fn name_of(input: &DeriveInput) -> Result<String> {
    let mut name = input.ident.unraw().to_string();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("component")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("name") {
                return Err(meta.error("expected `name = \"...\"`"));
            }
            name = meta.value()?.parse::<LitStr>()?.value();
            if name.is_empty() { Err(meta.error("the name is empty")) } else { Ok(()) }
        })?;
    }
    Ok(name)
}

fn of_struct(fields: &Fields) -> TokenStream {
    let members: Vec<Member> = fields.members().collect();
    let names = members.iter().map(|member| match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    });
    // Use the field type's own span, so that the compiler's error points at the field that is not
    // plain.
    let plain = |syn::Field { ty, .. }: &syn::Field| quote_spanned!(ty.span()=> <#ty as ::throng::systems::Plain>);
    let types: Vec<TokenStream> = fields.iter().map(plain).collect();
    let starts: Vec<TokenStream> = (0..=types.len())
        .map(|count| {
            let before = &types[..count];
            quote!(0 #(+ #before::PACKED_BYTES)*)
        })
        .collect();
    let (total, ends) = (&starts[types.len()], &starts[1..]);
    quote! {
        const PACKED_BYTES: usize = #total;
        const IS_PORTABLE: bool = true #(&& #types::IS_PORTABLE)*;

        #[inline]
        fn pack(&self, bytes: &mut [u8]) {
            let bytes = &mut bytes[..<Self as ::throng::systems::Plain>::PACKED_BYTES];
            #(#types::pack(&self.#members, &mut bytes[#starts..#ends]);)*
        }

        #[inline]
        fn unpack(bytes: &[u8]) -> ::core::option::Option<Self> {
            let bytes = bytes.get(..<Self as ::throng::systems::Plain>::PACKED_BYTES)?;
            ::core::option::Option::Some(Self { #(#members: #types::unpack(&bytes[#starts..#ends])?,)* })
        }

        fn describe(path: &str, offset: usize, fields: &mut ::std::vec::Vec<::throng::systems::Field>) {
            #(#types::describe(
                &::throng::systems::Field::join(path, #names),
                offset + ::core::mem::offset_of!(Self, #members),
                fields,
            );)*
        }
    }
}

fn of_enum(input: &DeriveInput, data: &DataEnum) -> Result<TokenStream> {
    let ident = &input.ident;
    if let Some(variant) = data.variants.iter().find(|variant| !variant.fields.is_empty()) {
        let message = format!("the variants of the component `{ident}` cannot have fields");
        return Err(Error::new_spanned(variant, message));
    }
    if !(1..=MAX_VARIANTS).contains(&data.variants.len()) {
        let message =
            format!("the component `{ident}` must have from 1 to {MAX_VARIANTS} variants");
        return Err(Error::new_spanned(ident, message));
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let names = variants.iter().map(|variant| variant.unraw().to_string());
    let numbers: Vec<u8> = (0..=u8::MAX).take(variants.len()).collect();
    Ok(quote! {
        const PACKED_BYTES: usize = 1;
        const IS_PORTABLE: bool =
            ::core::mem::size_of::<Self>() == 1 #(&& Self::#variants {} as i128 == #numbers as i128)*;

        #[inline]
        fn pack(&self, bytes: &mut [u8]) {
            bytes[0] = match self {
                #(Self::#variants { .. } => #numbers,)*
            };
        }

        #[inline]
        fn unpack(bytes: &[u8]) -> ::core::option::Option<Self> {
            match bytes.first() {
                #(::core::option::Option::Some(#numbers) => ::core::option::Option::Some(Self::#variants {}),)*
                _ => ::core::option::Option::None,
            }
        }

        fn describe(path: &str, offset: usize, fields: &mut ::std::vec::Vec<::throng::systems::Field>) {
            fields.push(::throng::systems::Field::choice(path, offset, &[#(#names),*]));
        }
    })
}
