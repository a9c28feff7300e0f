//! XML as a stream of elements, within limits on depth and size. Declared entities are never
//! expanded.

mod source;

use std::borrow::Cow;
use std::fmt::Arguments;
use std::io::Read;
use std::str::FromStr;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use crate::Fault;
use crate::open::UNKNOWN_KIND;
use source::Source;

/// The formats need four levels.
const MAX_DEPTH: usize = 31;
/// How many events are read between reports of progress.
const REPORT_EVERY: u64 = 16_384;

/// Whether a file starts with `<`, or with white space that may lead to one.
pub(crate) fn is_xml(head: &[u8]) -> bool {
    crate::text::first_sign(head).is_none_or(|first| first == b'<')
}

/// Receives the elements of a document. The root has depth 1.
pub(crate) trait Visitor {
    fn open(&mut self, depth: usize, tag: &BytesStart) -> Result<(), Fault>;
    fn close(&mut self, depth: usize) -> Result<(), Fault>;
}

pub(crate) struct Reader<'a> {
    parser: quick_xml::Reader<Source<Box<dyn Read + 'a>>>,
    report: &'a mut dyn FnMut(),
    events: u64,
    /// The root's tag, and whether it is empty.
    root: Option<(BytesStart<'static>, bool)>,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: Box<dyn Read + 'a>, report: &'a mut dyn FnMut()) -> Self {
        let parser = quick_xml::Reader::from_reader(Source::new(bytes));
        Self { parser, report, events: 0, root: None }
    }

    /// Reads up to the root element, and returns its name.
    pub fn root(&mut self) -> Result<String, Fault> {
        let (mut buffer, mut has_markup) = (Vec::new(), false);
        loop {
            let (tag, is_empty) = match self.next(&mut buffer)? {
                Event::Start(tag) => (tag, false),
                Event::Empty(tag) => (tag, true),
                Event::Eof => return Err(if has_markup { Fault::CutShort } else { Fault::Empty }),
                Event::Text(text) if has_markup || text.trim().is_empty() => continue,
                Event::Text(_) => return Err(UNKNOWN_KIND),
                // The decoder can be changed only until it has passed the first `>`.
                Event::Decl(declaration) if !has_markup && !declaration.contains('>') => {
                    if let Some(encoding) =
                        declaration.encoder().filter(|it| it.is_ascii_compatible())
                    {
                        self.parser.get_mut().decoder.set_encoding(encoding);
                    }
                    has_markup = true;
                    continue;
                }
                _ => {
                    has_markup = true;
                    continue;
                }
            };
            let name = tag.local_name().as_ref().to_owned();
            self.root = Some((tag.into_owned(), is_empty));
            return Ok(name);
        }
    }

    /// Reads the rest, from the root on.
    pub fn visit(mut self, visitor: &mut impl Visitor) -> Result<(), Fault> {
        let (root, is_empty) = self.root.take().ok_or(UNKNOWN_KIND)?;
        visitor.open(1, &root)?;
        let (mut buffer, mut depth) = (Vec::new(), usize::from(!is_empty));
        loop {
            let event = self.next(&mut buffer)?;
            if let Event::Start(tag) | Event::Empty(tag) = &event {
                depth += 1;
                if depth > MAX_DEPTH {
                    return Err(Fault::PastLimit("XML nests at most 31 deep"));
                }
                visitor.open(depth, tag)?;
            }
            match event {
                Event::End(_) | Event::Empty(_) => {
                    visitor.close(depth)?;
                    depth = depth.saturating_sub(1);
                }
                Event::Eof => break,
                _ => {}
            }
        }
        (self.report)();
        if depth == 0 { Ok(()) } else { Err(Fault::CutShort) }
    }

    fn next<'b>(&mut self, buffer: &'b mut Vec<u8>) -> Result<Event<'b>, Fault> {
        if self.events.is_multiple_of(REPORT_EVERY) {
            (self.report)();
        }
        self.events += 1;
        buffer.clear();
        self.parser.get_mut().start_token();
        self.parser.read_event_into(buffer).map_err(|error| {
            let (place, source) = (self.parser.error_position(), self.parser.get_mut());
            source.failure.take().unwrap_or_else(|| match source.is_at_end {
                true => Fault::CutShort,
                false => Fault::damaged(format_args!("at character {place}, {error}")),
            })
        })
    }
}

pub(crate) type Value<'a> = Option<Cow<'a, str>>;

pub(crate) fn attributes<'a, const N: usize>(
    tag: &'a BytesStart,
    names: [&str; N],
) -> Result<[Value<'a>; N], Fault> {
    let mut values = [const { None }; N];
    // The check for repeated names is quadratic.
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute
            .map_err(|error| Fault::damaged(format_args!("in <{}>, {error}", tag.name().0)))?;
        if let Some(place) = names.iter().position(|&name| name == attribute.key.0) {
            // A reference to a declared entity stays as it is written.
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            values[place] = Some(value.unwrap_or(attribute.value));
        }
    }
    Ok(values)
}

pub(crate) fn number<T: FromStr>(value: Value, name: &str, owner: Arguments) -> Result<T, Fault> {
    let value = value.ok_or_else(|| Fault::damaged(format_args!("{owner} has no {name}")))?;
    let wrong =
        |_| Fault::damaged(format_args!("the {name} of {owner} is not a number: \"{value}\""));
    value.trim().parse().map_err(wrong)
}
