//! Reads MLIR text. The parser works on bytes, with no separate token stream.

mod affine;
mod attrs;
mod dense;
mod dialects;
mod lexer;
mod lines;
mod locs;
mod memo;
mod names;
mod numbers;
mod older;
mod ops;
mod regions;
mod resources;
mod table;
mod templates;
mod types;

pub use names::{Operand, RegionArg};

use crate::collections::HashMap;
use crate::limits::{MAX_ALIAS_EXPANSION, MAX_NESTING};
use crate::ops::builtin::ModuleOp;
use crate::resource::Blob;
use crate::{
    Attr, Body, Bytes, Diagnostic, Dict, FileName, Key, Module, Op, Registry, Result, Type, View,
};
use templates::Templates;

/// In a shorter text, waking a thread costs more than it saves.
const MIN_PARALLEL_BYTES: usize = 128 << 10;

/// Reads a module. Ops outside any `module { ... }` are put in one. The result is not verified.
pub fn parse_module(text: &[u8], file: &str, registry: &Registry) -> Result<Module> {
    parse_module_at(text, file, 1, registry)
}

/// [`parse_module`] for text that starts at line `first_line` of its file.
pub fn parse_module_at(
    text: &[u8],
    file: &str,
    first_line: u32,
    registry: &Registry,
) -> Result<Module> {
    let (mut parser, templates) =
        (Parser::new(text, file, first_line, registry), Templates::new(text.len()));
    let scan = templates.lines.scan_ahead(text);
    parser.templates = Some(Box::new(templates));
    if text.len() < MIN_PARALLEL_BYTES || rayon::current_num_threads() == 1 {
        return parser.file();
    }
    rayon::in_place_scope(move |threads| {
        threads.spawn(|_| scan());
        parser.file()
    })
}

/// Reads one type, such as `tensor<2xf32>`.
pub fn parse_type(text: &str, registry: &Registry) -> Result<Type> {
    Parser::new(text.as_bytes(), "<type>", 1, registry).whole(Parser::ty)
}

/// Reads one attribute, such as `dense<1> : tensor<i32>`.
pub fn parse_attr(text: &str, registry: &Registry) -> Result<Attr> {
    Parser::new(text.as_bytes(), "<attribute>", 1, registry).whole(Parser::attr)
}

/// The state of reading one text. Ops with a syntax of their own read it through this.
pub struct Parser<'a> {
    src: &'a [u8],
    /// Always at the start of a token, or at the end.
    cursor: lexer::Cursor,
    file: FileName,
    /// The files that locations name.
    files: HashMap<Vec<u8>, FileName>,
    first_line: u32,
    registry: &'a Registry,
    /// The body of the function, or of the module, that is being read.
    ir: Body,
    scope: names::Scope<'a>,
    /// The functions and modules read so far in the innermost module.
    children: Vec<(Op, Child)>,
    /// Whether the next region is a module's, whose functions get bodies of their own.
    opens_module: bool,
    depth: usize,
    /// The greatest depth reached, counting what aliases stand for.
    deepest: usize,
    /// How many bytes the aliases used so far stand for.
    expanded: Expansion,
    /// Whether an older version's spelling has been met.
    is_older: bool,
    has_made_room: bool,
    type_aliases: HashMap<&'a [u8], Alias<Type>>,
    attr_aliases: HashMap<&'a [u8], Alias<Attr>>,
    read_ahead: locs::ReadAhead,
    /// The bytes of each resource that has been named.
    blobs: HashMap<Bytes, Blob>,
    /// What each `distinct` attribute holds, by its number.
    distinct: HashMap<u64, Attr>,
    keys: HashMap<&'a [u8], Key>,
    op_names: memo::OpNames<'a>,
    stems: table::Stems,
    /// The operands of the generic ops that are being read, outermost first.
    operands: Vec<Operand>,
    /// Only a module has these.
    templates: Option<Box<Templates>>,
    tails: ops::TailMemo<'a>,
    tensor_types: memo::Memo<'a, Type>,
    dicts: memo::Memo<'a, Dict>,
}

enum Child {
    Func(Box<Body>),
    Module(Box<Module>),
}

struct Alias<T> {
    target: T,
    depth: usize,
    /// The length of its text, with the aliases in that written out.
    len: usize,
}

/// Locations stay shared, and real ones repeat long call stacks, so they are counted apart.
#[derive(Clone, Copy, Default, PartialEq)]
struct Expansion {
    locs: usize,
    others: usize,
}

impl<'a> Parser<'a> {
    fn new(src: &'a [u8], file: &str, first_line: u32, registry: &'a Registry) -> Self {
        let mut parser = Parser {
            src,
            cursor: lexer::Cursor { pos: 0, token_end: 0, line: first_line, line_start: 0 },
            file: FileName::new(file),
            files: HashMap::new(),
            first_line,
            registry,
            ir: Body::rootless(),
            scope: Default::default(),
            children: Vec::new(),
            opens_module: false,
            depth: 0,
            deepest: 0,
            expanded: Expansion::default(),
            is_older: false,
            has_made_room: false,
            type_aliases: HashMap::new(),
            attr_aliases: HashMap::new(),
            read_ahead: Default::default(),
            blobs: HashMap::new(),
            distinct: HashMap::new(),
            keys: HashMap::new(),
            op_names: memo::OpNames::new(),
            stems: table::Stems::new(),
            operands: Vec::new(),
            templates: None,
            tails: Default::default(),
            tensor_types: Default::default(),
            dicts: Default::default(),
        };
        parser.advance(0);
        parser
    }

    fn file(mut self) -> Result<Module> {
        self.ir = Body::new(ModuleOp::DEF, Dict::EMPTY, self.file.at(0, 0));
        let block = self.ir.add_block(self.ir.func_region());
        while let Some(byte) = self.peek() {
            match byte {
                b'#' => self.attr_alias_definition()?,
                b'!' => self.type_alias_definition()?,
                b'{' if self.rest().starts_with(b"{-#") => self.file_metadata()?,
                b'*' if self.rest().starts_with(b"*** IR Dump ") => self.skip_line(),
                _ => self.op(block, true)?,
            }
        }
        self.close_scope()?;
        if self.ir.op_count() == 2
            && let [(_, Child::Module(_))] = self.children[..]
            && let Some((_, Child::Module(module))) = self.children.pop()
        {
            return Ok(*module);
        }
        let top = std::mem::replace(&mut self.ir, Body::rootless());
        Ok(assemble(top, std::mem::take(&mut self.children), self.registry))
    }

    fn whole<T>(mut self, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        let item = read(&mut self)?;
        if self.peek().is_some() { Err(self.expected("the end of the text")) } else { Ok(item) }
    }

    /// The body that ops are being read into.
    #[inline]
    pub fn ir(&mut self) -> &mut Body {
        &mut self.ir
    }

    /// The dialects that the text may use.
    pub fn registry(&self) -> &'a Registry {
        self.registry
    }

    /// Runs `read` one level deeper. All recursion goes through here, which bounds the stack.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(self.error(format!("nesting is deeper than the limit of {MAX_NESTING}")));
        }
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads the target of an alias, and measures how deep it nests.
    fn alias_target<T>(&mut self, read: fn(&mut Self) -> Result<T>) -> Result<Alias<T>> {
        self.expect("=")?;
        self.deepest = self.depth;
        let (start, before) = (self.cursor.pos, self.expanded);
        let target = read(self)?;
        let inside =
            self.expanded.locs.wrapping_sub(before.locs) + self.expanded.others - before.others;
        let len = self.cursor.token_end - start + inside;
        if len > self.expansion_limit() {
            return Err(self.expansion_error(start));
        }
        // Call stacks make long chains of location aliases, so these get more room.
        if self.deepest - self.depth > 4 * MAX_NESTING {
            return Err(
                self.error(format!("aliases nest deeper than the limit of {}", 4 * MAX_NESTING))
            );
        }
        Ok(Alias { target, depth: self.deepest - self.depth, len })
    }

    /// Counts a use, at `start`, of an alias with this depth and length.
    fn count_alias(&mut self, start: usize, (depth, len): (usize, usize), is_loc: bool) -> Result {
        self.deepest = self.deepest.max(self.depth + depth);
        if is_loc {
            self.expanded.locs = self.expanded.locs.wrapping_add(len);
            return Ok(());
        }
        if self.depth + depth > MAX_NESTING + 1 {
            let message = format!("nesting is deeper than the limit of {MAX_NESTING}");
            return Err(self.error_at(start, message));
        }
        self.expanded.others += len;
        if self.expanded.others > self.expansion_limit() {
            return Err(self.expansion_error(start));
        }
        Ok(())
    }

    fn expansion_limit(&self) -> usize {
        self.src.len().saturating_mul(64).saturating_add(MAX_ALIAS_EXPANSION)
    }

    fn expansion_error(&self, start: usize) -> Diagnostic {
        let limit = self.expansion_limit() >> 20;
        self.error_at(start, format!("aliases stand for more text than the limit of {limit} MiB"))
    }

    fn skip_line(&mut self) {
        self.advance(lexer::line_len(self.rest()));
    }
}

fn assemble(top: Body, children: Vec<(Op, Child)>, registry: &Registry) -> Module {
    let mut module = Module::with_top(top, registry);
    for (stub, child) in children {
        match child {
            Child::Func(function) => module.adopt_func(stub, *function),
            Child::Module(nested) => module.adopt_module(stub, *nested),
        }
    }
    module
}
