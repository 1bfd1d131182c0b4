//! The attributes of the `tf_type` dialect: shapes, functions with attributes, and placeholders.

use atoll_ir_core::{Attr, AttrDef, AttrWriter, Bytes, DYNAMIC, Dict, Parser, Result, Type};

pub(crate) static ALL: [&AttrDef; 3] = [&SHAPE, &FUNC, &PLACEHOLDER];

/// Has no parameter if the rank is unknown, and else one array of sizes.
static SHAPE: AttrDef = AttrDef::new("tf_type.shape", parse_shape, print_shape);
/// Has a symbol, or an empty string, and a dictionary.
static FUNC: AttrDef = AttrDef::new("tf_type.func", parse_func, print_params);
/// Has one string.
static PLACEHOLDER: AttrDef = AttrDef::new("tf_type.placeholder", parse_placeholder, print_params);

/// `#tf_type.shape<2x?>`, or `#tf_type.shape<*>` for `None`.
pub fn shape(sizes: Option<&[i64]>) -> Attr {
    Attr::dialect(&SHAPE, Vec::from_iter(sizes.map(|sizes| Attr::dense_array(Type::I64, sizes))))
}

/// The sizes in a shape attribute; the inner `None` is an unknown rank.
pub fn as_shape(attr: &Attr) -> Option<Option<Vec<i64>>> {
    Some(attr.as_dialect(&SHAPE)?.first().and_then(Attr::to_ints))
}

/// Whether `attr` is a shape attribute.
pub(crate) fn is_shape(attr: &Attr) -> bool {
    attr.as_dialect(&SHAPE).is_some()
}

/// `#tf_type.func<@name, {attrs}>`. The name may be empty.
pub fn func(name: &Bytes, attrs: Dict) -> Attr {
    Attr::dialect(
        &FUNC,
        [if name.is_empty() { name.into() } else { Attr::symbol(name) }, attrs.into()],
    )
}

/// The name and the attributes in a function attribute.
pub fn as_func(attr: &Attr) -> Option<(&Bytes, &Dict)> {
    match attr.as_dialect(&FUNC)? {
        [Attr::Symbol(symbol), Attr::Dict(attrs)] => Some((symbol.root(), attrs)),
        [Attr::Str(name), Attr::Dict(attrs)] => Some((name, attrs)),
        _ => None,
    }
}

/// `#tf_type.placeholder<"name">`, which stands for an attribute of the enclosing function.
pub fn placeholder(name: Bytes) -> Attr {
    Attr::dialect(&PLACEHOLDER, [name.into()])
}

/// The name in a placeholder attribute.
pub fn as_placeholder(attr: &Attr) -> Option<&Bytes> {
    attr.as_dialect(&PLACEHOLDER)?.first()?.as_bytes()
}

fn parse_shape(p: &mut Parser<'_>) -> Result<Vec<Attr>> {
    p.expect("<")?;
    if p.eat("*") {
        return p.expect(">").map(|()| Vec::new());
    }
    let mut sizes = Vec::new();
    while !p.eat(">") {
        if !sizes.is_empty() {
            p.expect("x")?;
        }
        sizes.push(p.dimension()?);
    }
    Ok(vec![Attr::dense_array(Type::I64, &sizes)])
}

fn print_shape(params: &[Attr], w: &mut AttrWriter<'_>) {
    w.text(if params.is_empty() { "<*" } else { "<" });
    for (i, size) in params.first().and_then(Attr::to_ints).into_iter().flatten().enumerate() {
        w.text(if i == 0 { "" } else { "x" });
        if size == DYNAMIC { w.text("?") } else { w.int(size) }
    }
    w.text(">");
}

fn parse_func(p: &mut Parser<'_>) -> Result<Vec<Attr>> {
    p.expect("<")?;
    let name = match p.peek() {
        Some(b'@') => p.attr()?,
        Some(b'#') => Attr::symbol(p.symbol_name()?),
        _ if p.eat("\"\"") => "".into(),
        _ => return Err(p.expected("a symbol or an empty string")),
    };
    p.expect(",")?;
    let attrs = p.dict()?;
    p.expect(">")?;
    Ok(vec![name, attrs.into()])
}

fn parse_placeholder(p: &mut Parser<'_>) -> Result<Vec<Attr>> {
    p.expect("<")?;
    let name = p.string()?;
    p.expect(">")?;
    Ok(vec![name.into()])
}

fn print_params(params: &[Attr], w: &mut AttrWriter<'_>) {
    w.text("<");
    w.list(params, AttrWriter::attr);
    w.text(">");
}
