//! The derive of `throng_layouts::persist::Persist`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Data, DataEnum, DeriveInput, Error, Fields, Ident, Member, Result, Type};

/// A field, and the name that the generated code binds it to.
struct Part<'a> {
    member: Member,
    binding: Ident,
    ty: &'a Type,
    tag: u32,
    is_skipped: bool,
}

/// The fields of a struct or a variant.
struct Record<'a> {
    parts: Vec<Part<'a>>,
    is_named: bool,
}

/// The bodies of the traits' items.
struct Bodies {
    shapes: Vec<TokenStream>,
    write: TokenStream,
    read: TokenStream,
    blank: TokenStream,
    lists: TokenStream,
}

/// FNV-1a.
fn tag_of(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

fn has_option(attributes: &[Attribute], option: &str) -> Result<bool> {
    let mut has = false;
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("persist")) {
        attribute.parse_nested_meta(|meta| {
            has |= meta.path.is_ident(option);
            match ["named", "in_place", "skip"].iter().any(|known| meta.path.is_ident(known)) {
                true => Ok(()),
                false => Err(meta.error("expected `named`, `in_place` or `skip`")),
            }
        })?;
    }
    Ok(has)
}

impl<'a> Record<'a> {
    fn new(fields: &'a Fields, is_named: bool) -> Result<Self> {
        let part = |(index, (field, member)): (usize, (&'a syn::Field, Member))| {
            Ok(Part {
                tag: tag_of(&quote!(#member).to_string()),
                member,
                binding: format_ident!("field_{index}"),
                ty: &field.ty,
                is_skipped: has_option(&field.attrs, "skip")?,
            })
        };
        let parts = fields.iter().zip(fields.members()).enumerate().map(part);
        Ok(Self { parts: parts.collect::<Result<_>>()?, is_named })
    }

    fn kept(&self) -> impl Iterator<Item = &Part<'a>> {
        self.parts.iter().filter(|part| !part.is_skipped)
    }

    fn pattern(&self) -> TokenStream {
        let fields = self.kept().map(|Part { member, binding, .. }| quote!(#member: #binding));
        quote!({ #(#fields,)* .. })
    }

    fn blank(&self) -> TokenStream {
        let fields = self.parts.iter().map(|Part { member, is_skipped, .. }| match is_skipped {
            true => quote!(#member: Default::default()),
            false => quote!(#member: Value::blank()),
        });
        quote!({ #(#fields,)* })
    }

    fn shapes(&self) -> impl Iterator<Item = TokenStream> {
        self.kept().map(|Part { ty, tag, .. }| quote!(mix(<#ty as Persist>::SHAPE, #tag as u64)))
    }

    fn write(&self) -> TokenStream {
        let (bindings, tags): (Vec<_>, Vec<_>) =
            self.kept().map(|part| (&part.binding, part.tag)).unzip();
        let count = bindings.len() as u8;
        match self.is_named {
            true => quote!(out.push(#count); #(write_tagged(#tags, #bindings, out);)*),
            false => quote!(#(Persist::write(#bindings, out);)*),
        }
    }

    fn read(&self) -> TokenStream {
        let (bindings, tags): (Vec<_>, Vec<_>) =
            self.kept().map(|part| (&part.binding, part.tag)).unzip();
        if !self.is_named {
            return quote!(#(Persist::read(#bindings, from)?;)*);
        }
        quote! {
            for _ in 0..from.get::<u8>()? {
                let (_tag, mut _field) = from.tagged()?;
                #(if _tag == #tags { Persist::read(#bindings, &mut _field)?; })*
            }
        }
    }
}

fn of_struct(fields: &Fields, is_named: bool) -> Result<Bodies> {
    let record = Record::new(fields, is_named)?;
    let (pattern, write, read, blank) =
        (record.pattern(), record.write(), record.read(), record.blank());
    Ok(Bodies {
        shapes: record.shapes().collect(),
        write: quote!(let Self #pattern = self; #write),
        read: quote!(let Self #pattern = self; #read),
        blank: quote!(Self #blank),
        lists: quote!(),
    })
}

fn of_enum(data: &DataEnum, is_named: bool) -> Result<Bodies> {
    let (mut shapes, mut writes, mut reads) = (Vec::new(), Vec::new(), Vec::new());
    let (mut blanks, mut keys) = (Vec::new(), Vec::new());
    for (variant, number) in data.variants.iter().zip(0..=u8::MAX) {
        let (name, record) = (&variant.ident, Record::new(&variant.fields, is_named)?);
        let tag = tag_of(&name.to_string());
        let key = if is_named { quote!(#tag) } else { quote!(#number) };
        let (pattern, write, read, blank) =
            (record.pattern(), record.write(), record.read(), record.blank());
        shapes.extend([quote!(#tag as u64)].into_iter().chain(record.shapes()));
        writes.push(quote!(Self::#name #pattern => { Persist::write(&#key, out); #write }));
        reads.push(quote!(Self::#name #pattern => { #read }));
        blanks.push(quote!(Self::#name #blank));
        keys.push(key);
    }
    // A list of field-less variants takes one byte each, which is worth a specialised loop.
    let is_plain = !is_named && data.variants.iter().all(|variant| variant.fields.is_empty());
    let lists = is_plain.then(|| {
        quote! {
            fn write_all(items: &[Self], out: &mut Vec<u8>) {
                out.extend(items.iter().map(|item| match item { #(#blanks => #keys,)* }));
            }

            fn read_all(items: &mut Vec<Self>, count: usize, from: &mut Reader) -> PersistOutcome {
                let (bytes, all) = (from.take(count)?, [#(#blanks),*]);
                if bytes.iter().fold(0, |max, &byte| byte.max(max)) as usize >= all.len() {
                    return Err(Malformed);
                }
                items.clear();
                items.extend(bytes.iter().map(|&byte| match byte { #(#keys => #blanks,)* _ => all[0] }));
                Ok(())
            }
        }
    });
    Ok(Bodies {
        shapes,
        write: quote!(match self { #(#writes)* }),
        read: quote! {
            *self = match from.get()? { #(#keys => #blanks,)* _ => return Err(Malformed) };
            match self { #(#reads)* }
        },
        blank: blanks[0].clone(),
        lists: lists.unwrap_or_default(),
    })
}

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let (ident, is_named) = (&input.ident, has_option(&input.attrs, "named")?);
    let Bodies { shapes, write, read, blank, lists } = match &input.data {
        Data::Struct(data) => of_struct(&data.fields, is_named)?,
        Data::Enum(data) if (1..=256).contains(&data.variants.len()) => of_enum(data, is_named)?,
        _ => return Err(Error::new_spanned(ident, "expected a struct, or 1 to 256 variants")),
    };
    let parameters: Vec<_> = input.generics.type_params().map(|it| &it.ident).collect();
    let value = (!has_option(&input.attrs, "in_place")?).then(|| {
        quote! {
            #[automatically_derived]
            impl<#(#parameters: Value),*> Value for #ident<#(#parameters),*> {
                fn blank() -> Self { #blank }
                #lists
            }
        }
    });
    Ok(quote! {
        const _: () = {
            use ::throng_layouts::persist::{Malformed, Persist, Reader, Value, mix, write_tagged};
            type PersistOutcome = ::core::result::Result<(), Malformed>;

            #[automatically_derived]
            impl<#(#parameters: Value),*> Persist for #ident<#(#parameters),*> {
                const SHAPE: u64 = {
                    let shape = 0;
                    #(let shape = mix(shape, #shapes);)*
                    shape
                };

                fn write(&self, out: &mut Vec<u8>) { #write }

                fn read(&mut self, from: &mut Reader) -> PersistOutcome {
                    #read
                    Ok(())
                }
            }

            #value
        };
    })
}
