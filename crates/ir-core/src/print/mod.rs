//! Writes MLIR text, byte for byte as MLIR does.

mod aliases;
mod attrs;
mod locs;
mod names;
mod ops;
mod outlet;
mod parallel;
mod resources;
mod words;

pub use attrs::AttrWriter;

use crate::collections::HashMap;
use crate::{Attr, Body, Dict, Module, OpDef};
use aliases::AttrAliases;
use locs::Aliases;
use names::{ModuleNames, Names};
use outlet::{CHUNK, Drain, Outlet};
use resources::Resources;
use std::{fmt, io};

/// A guess at the length of the text, so that it seldom grows by copying.
const BYTES_PER_VALUE: usize = 256;
const MAX_ROOM: usize = 16 << 20;

/// How to print. The default is what `tf-opt` prints with no flags.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PrintOptions {
    /// Prints every op in generic form.
    pub generic: bool,
    /// Prints locations.
    pub debug_info: bool,
    /// Prints locations and attributes in place rather than through aliases.
    pub local_scope: bool,
    /// Leaves out the elements of any tensor that has more than this many and is no splat.
    pub elide_elements_above: Option<usize>,
    /// Ends any string attribute that is longer than this many bytes there, with `...`.
    pub clip_strings_above: Option<usize>,
}

/// The state of printing. Ops with a syntax of their own write it through this.
pub struct Printer<'a> {
    out: Vec<u8>,
    outlet: Outlet<'a>,
    resources: Resources,
    options: &'a PrintOptions,
    aliases: &'a Aliases<'a>,
    attr_aliases: &'a AttrAliases,
    scope: Scope<'a>,
    indent: usize,
    /// Whether ops of the `func` dialect may drop their prefix here.
    is_in_function: bool,
    /// Whether it renders one run of a long list for another printer.
    is_worker: bool,
    dict_texts: DictTexts,
}

/// The text of each dictionary that ops share, by the kind of op and the identity.
/// Each holds on to its dictionary, so that no other can take the identity.
type DictTexts = HashMap<(Option<&'static OpDef>, usize), (Dict, Box<[u8]>)>;

/// The body that is being printed.
#[derive(Clone, Copy)]
struct Scope<'a> {
    ir: &'a Body,
    names: &'a Names,
    /// The module, if `ir` is its top.
    module: Option<(&'a Module, &'a ModuleNames)>,
}

impl Module {
    /// Writes the module's text to `sink`, a piece at a time.
    pub fn write_to(&self, sink: &mut dyn io::Write, options: &PrintOptions) -> io::Result<()> {
        print(self.top(), Some(self), options, Some(sink)).map(drop)
    }

    /// The module's text.
    pub fn to_text(&self, options: &PrintOptions) -> Vec<u8> {
        print(self.top(), Some(self), options, None).unwrap_or_default()
    }
}

impl Body {
    /// The text of the root op.
    pub fn to_text(&self, options: &PrintOptions) -> Vec<u8> {
        print(self, None, options, None).unwrap_or_default()
    }
}

/// Returns the text that was not handed to `sink`.
fn print(
    ir: &Body,
    module: Option<&Module>,
    options: &PrintOptions,
    sink: Option<&mut dyn io::Write>,
) -> io::Result<Vec<u8>> {
    let name = || ModuleNames::new(ir, module, options.generic);
    let collect = || Aliases::collect(ir, module, options.generic);
    let bodies = module.iter().flat_map(|module| module.bodies());
    let values = ir.value_count() + bodies.map(|(_, ir)| ir.value_count()).sum::<usize>();
    let (names, aliases) = match options.debug_info && !options.local_scope {
        false => (name(), Aliases::default()),
        true if values < parallel::MIN_VALUES => (name(), collect()),
        true => rayon::join(name, collect),
    };
    let room = (BYTES_PER_VALUE * values).min(if sink.is_some() { 2 * CHUNK } else { MAX_ROOM });
    let mut attr_aliases = AttrAliases::default();
    if !options.local_scope {
        attr_aliases.collect(ir, module);
    }
    let mut printer = Printer {
        out: Vec::with_capacity(room),
        outlet: Outlet::new(sink.map(|sink| sink as _)),
        resources: Resources::default(),
        options,
        aliases: &aliases,
        attr_aliases: &attr_aliases,
        is_worker: false,
        scope: Scope { ir, names: &names.top, module: module.map(|module| (module, &names)) },
        indent: 0,
        is_in_function: false,
        dict_texts: HashMap::new(),
    };
    for (attr, alias) in attr_aliases.iter() {
        printer.text(alias);
        printer.text(" = ");
        printer.attrs().unaliased(attr);
        printer.text("\n");
    }
    printer.alias_definitions(false);
    printer.op(ir.root());
    printer.text("\n");
    printer.alias_definitions(true);
    printer.resource_section();
    printer.flush_above(0);
    printer.outlet.error.map_or(Ok(printer.out), Err)
}

impl Printer<'_> {
    #[inline]
    fn flush_above(&mut self, len: usize) {
        self.outlet.drain_above(&mut self.out, len);
    }

    /// A writer of attributes, types and strings into the output.
    #[inline]
    pub fn attrs(&mut self) -> AttrWriter<'_> {
        AttrWriter {
            out: &mut self.out,
            outlet: &mut self.outlet,
            resources: &mut self.resources,
            aliases: Some(self.attr_aliases),
            elide_above: self.options.elide_elements_above,
            clip_above: self.options.clip_strings_above,
        }
    }

    /// Writes `text` as it is.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }
}

fn write_lossy(f: &mut fmt::Formatter<'_>, text: &[u8]) -> fmt::Result {
    f.write_str(&String::from_utf8_lossy(text))
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_lossy(f, &self.to_text(&PrintOptions::default()))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_lossy(f, &self.to_text(&PrintOptions { generic: true, ..Default::default() }))
    }
}

impl fmt::Display for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_lossy(f, &self.to_text(&PrintOptions::default()))
    }
}

impl fmt::Display for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&AttrWriter::render(|w| w.attr(self)))
    }
}
