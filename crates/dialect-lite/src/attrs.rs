//! The attributes of the `tfl` dialect.

use crate::schema;
use atoll_ir_core::{Attr, AttrDef, AttrWriter, Bytes, Parser, Result, Type};

pub(crate) static ALL: [&AttrDef; 5] =
    [&CONST_BYTES, &KERNEL_TYPE.def, &MIRROR_MODE.def, &SPARSITY, &EXTERNAL_BUFFER];

/// Has one string.
static CONST_BYTES: AttrDef = AttrDef::new("tfl.const_bytes", parse_bytes, print_bytes).enclosed();

/// `#tfl<const_bytes : "0x...">`.
pub(crate) fn const_bytes(bytes: &[u8]) -> Attr {
    Attr::dialect(&CONST_BYTES, [Attr::string(bytes)])
}

pub(crate) fn as_const_bytes(attr: &Attr) -> Option<&Bytes> {
    attr.as_dialect(&CONST_BYTES)?.first()?.as_bytes()
}

fn parse_bytes(p: &mut Parser<'_>) -> Result<Vec<Attr>> {
    p.expect(":")?;
    let text = p.string()?;
    if !text.starts_with(b"0x") {
        return Ok(vec![text.into()]);
    }
    let bytes = const_hex::decode(text).map_err(|_| p.error("expected pairs of hex digits"))?;
    Ok(vec![Attr::string(bytes)])
}

fn print_bytes(params: &[Attr], w: &mut AttrWriter<'_>) {
    w.text(" : \"0x");
    let bytes = params.first().and_then(Attr::as_bytes);
    w.text(&bytes.map(const_hex::encode_upper).unwrap_or_default());
    w.text("\"");
}

/// An attribute that is one word of a list. It has that word as a string.
pub(crate) struct Enum {
    def: AttrDef,
    pub(crate) cases: &'static [&'static str],
}

pub(crate) static KERNEL_TYPE: Enum = Enum {
    def: AttrDef::new(
        "tfl.lstm_kernel_type_attr",
        |p| parse_case(p, &schema::LSTM_KERNEL_TYPE),
        print_case,
    )
    .enclosed(),
    cases: &schema::LSTM_KERNEL_TYPE,
};

pub(crate) static MIRROR_MODE: Enum = Enum {
    def: AttrDef::new(
        "tfl.mirror_pad_attr",
        |p| parse_case(p, &schema::MIRROR_PAD_MODE),
        print_case,
    )
    .enclosed(),
    cases: &schema::MIRROR_PAD_MODE,
};

impl Enum {
    pub(crate) fn attr(&'static self, index: usize) -> Option<Attr> {
        Some(Attr::dialect(&self.def, [Attr::from(*self.cases.get(index)?)]))
    }

    pub(crate) fn index(&'static self, attr: &Attr) -> Option<usize> {
        let word = attr.as_dialect(&self.def)?.first()?.as_str()?;
        self.cases.iter().position(|&case| case == word)
    }
}

fn parse_case(p: &mut Parser<'_>, cases: &[&str]) -> Result<Vec<Attr>> {
    match cases.iter().find(|case| p.eat_keyword(case)) {
        Some(&case) => Ok(vec![case.into()]),
        None => Err(p.expected(&cases.join(" or "))),
    }
}

fn print_case(params: &[Attr], w: &mut AttrWriter<'_>) {
    w.text(" ");
    w.text(params.first().and_then(Attr::as_str).unwrap_or_default());
}

/// How the elements of a sparse constant are stored.
pub(crate) struct Sparsity {
    pub(crate) traversal_order: Vec<i64>,
    pub(crate) block_map: Vec<i64>,
    pub(crate) dimensions: Vec<Dimension>,
}

pub(crate) struct Dimension {
    /// Whether it has compressed rows, and so `segments` and `indices`.
    pub(crate) is_sparse: bool,
    pub(crate) dense_size: i64,
    pub(crate) segments: Vec<i64>,
    pub(crate) indices: Vec<i64>,
}

/// Has the order, the block map, and then an array for each dimension.
static SPARSITY: AttrDef = AttrDef::new(
    "tfl.sparsity_parameter",
    |p| Sparsity::parse(p).map(|sparsity| sparsity.params()),
    |params, w| Sparsity::of_params(params).map_or((), |sparsity| sparsity.print(w)),
);

impl Sparsity {
    pub(crate) fn attr(&self) -> Attr {
        Attr::dialect(&SPARSITY, self.params())
    }

    pub(crate) fn of(attr: &Attr) -> Option<Sparsity> {
        Sparsity::of_params(attr.as_dialect(&SPARSITY)?)
    }

    fn params(&self) -> Vec<Attr> {
        let list = |ints: &[i64]| Attr::dense_array(Type::I32, ints);
        let dimensions = self.dimensions.iter().map(|it| {
            Attr::array([
                it.is_sparse.into(),
                it.dense_size.into(),
                list(&it.segments),
                list(&it.indices),
            ])
        });
        [list(&self.traversal_order), list(&self.block_map)].into_iter().chain(dimensions).collect()
    }

    fn of_params(params: &[Attr]) -> Option<Sparsity> {
        let [order, block_map, dimensions @ ..] = params else { return None };
        let dimension = |attr: &Attr| {
            let [is_sparse, size, segments, indices] = attr.as_array()? else { return None };
            Some(Dimension {
                is_sparse: is_sparse.as_bool()?,
                dense_size: size.as_int()?,
                segments: segments.to_ints()?,
                indices: indices.to_ints()?,
            })
        };
        Some(Sparsity {
            traversal_order: order.to_ints()?,
            block_map: block_map.to_ints()?,
            dimensions: dimensions.iter().map(dimension).collect::<Option<_>>()?,
        })
    }

    fn parse(p: &mut Parser<'_>) -> Result<Sparsity> {
        let traversal_order = ints(named(p, "<", "traversal_order")?)?;
        let block_map = ints(named(p, ",", "block_map")?)?;
        let mut dimensions = Vec::new();
        named(p, ",", "dim_metadata")?;
        while p.peek() == Some(b'<') {
            let is_sparse = named(p, "<", "format")?.eat_keyword("SPARSE_CSR");
            if !is_sparse {
                p.expect_keyword("DENSE")?;
            }
            let dense_size = named(p, ",", "dense_size")?.integer()?;
            let segments = ints(named(p, ",", "segments")?)?;
            let indices = ints(named(p, ",", "indices")?)?;
            dimensions.push(Dimension { is_sparse, dense_size, segments, indices });
            p.expect(">")?;
            p.eat(",");
        }
        p.expect(">")?;
        Ok(Sparsity { traversal_order, block_map, dimensions })
    }

    fn print(&self, w: &mut AttrWriter<'_>) {
        fn list(w: &mut AttrWriter<'_>, label: &str, ints: &[i64]) {
            w.text(label);
            w.text(" = [");
            w.list(ints, |w, &int| w.int(int));
            w.text("]");
        }
        list(w, "<traversal_order", &self.traversal_order);
        list(w, ", block_map", &self.block_map);
        w.text(", dim_metadata = ");
        w.list(&self.dimensions, |w, dimension| {
            w.text(if dimension.is_sparse { "<format =  SPARSE_CSR" } else { "<format =  DENSE" });
            w.text(", dense_size = ");
            w.int(dimension.dense_size);
            list(w, ", segments", &dimension.segments);
            list(w, ", indices", &dimension.indices);
            w.text(">");
        });
        w.text(">");
    }
}

/// Where the elements of a constant are, in another file than the model's.
#[derive(PartialEq)]
pub(crate) struct External {
    pub(crate) group: Bytes,
    pub(crate) offset: i64,
    pub(crate) length: i64,
    pub(crate) packing: Bytes,
}

/// Has the fields of [`External`].
static EXTERNAL_BUFFER: AttrDef =
    AttrDef::new("tfl.external_buffer", parse_external, print_external);

impl External {
    pub(crate) fn attr(self) -> Attr {
        let External { group, offset, length, packing } = self;
        Attr::dialect(
            &EXTERNAL_BUFFER,
            [group.into(), offset.into(), length.into(), packing.into()],
        )
    }

    pub(crate) fn of(attr: &Attr) -> Option<External> {
        match attr.as_dialect(&EXTERNAL_BUFFER)? {
            [Attr::Str(group), Attr::Int(offset, _), Attr::Int(length, _), Attr::Str(packing)] => {
                let (group, packing) = (group.clone(), packing.clone());
                Some(External { group, offset: *offset, length: *length, packing })
            }
            _ => None,
        }
    }
}

fn parse_external(p: &mut Parser<'_>) -> Result<Vec<Attr>> {
    let params = vec![
        named(p, "<", "group_name")?.string()?.into(),
        named(p, ",", "offset")?.integer()?.into(),
        named(p, ",", "length")?.integer()?.into(),
        named(p, ",", "packing")?.string()?.into(),
    ];
    p.expect(">").map(|()| params)
}

fn print_external(params: &[Attr], w: &mut AttrWriter<'_>) {
    let labels = ["<group_name = ", ", offset = ", ", length = ", ", packing = "];
    for (label, param) in labels.into_iter().zip(params) {
        w.text(label);
        match *param {
            Attr::Int(number, _) => w.int(number),
            _ => w.attr(param),
        }
    }
    w.text(">");
}

/// Takes `before name =`.
fn named<'p, 'a>(p: &'p mut Parser<'a>, before: &str, name: &str) -> Result<&'p mut Parser<'a>> {
    p.expect(before)?;
    p.expect_keyword(name)?;
    p.expect("=")?;
    Ok(p)
}

fn ints(p: &mut Parser<'_>) -> Result<Vec<i64>> {
    let mut ints = Vec::new();
    p.list("[", "]", |p| p.integer().map(|int| ints.push(int)))?;
    Ok(ints)
}
