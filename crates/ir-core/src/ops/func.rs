//! The `func` dialect: functions, calls and returns.

use super::prelude::*;
use super::{SYM_NAME, SYM_VISIBILITY, VALUE};
use crate::bytecode::Property;
use crate::marks::Marks;
use crate::{
    Block, Bytes, CallSite, Diagnostic, FunctionType, Inlining, Loc, Module, Op, Visibility,
};

/// A function's type.
pub const FUNCTION_TYPE: Key = "function_type";
/// A dictionary for each argument of a function.
pub const ARG_ATTRS: Key = "arg_attrs";
/// A dictionary for each result of a function.
pub const RES_ATTRS: Key = "res_attrs";
/// The function that a call runs.
pub const CALLEE: Key = "callee";
/// Marks a function or a call that must not be inlined.
pub const NO_INLINE: Key = "no_inline";

pub(super) static DIALECT: Dialect = Dialect::new(
    "func",
    &[Function::DEF, Return::DEF, Call::DEF, CallIndirect::DEF, FuncConstant::DEF],
)
.with_property_layout(|_, key| {
    Property::required_if([CALLEE, FUNCTION_TYPE, SYM_NAME, VALUE].contains(&key))
})
.with_constants(|b, value, ty| {
    value.as_symbol()?;
    Some(b.value(FuncConstant::DEF, &[], ty, dict! { VALUE => value }))
})
.with_inlining(&UnlessMarked);

/// Inlines all that lacks [`NO_INLINE`].
struct UnlessMarked;

impl Inlining for UnlessMarked {
    fn can_inline(&self, ir: &Body, call: Op, callee: &Body) -> bool {
        !ir.has_attr(call, NO_INLINE) && !callee.has_attr(callee.root(), NO_INLINE)
    }

    fn can_move(&self, ir: &Body, op: Op) -> bool {
        !ir.has_attr(op, NO_INLINE)
    }
}

op! {
    /// A function. In a module it is the root of a [`Body`], which has the accessors.
    pub struct Function = "func.func";
}

impl Function {
    /// The declared types of the arguments and of the results.
    pub fn signature(self, ir: &Body) -> (&[Type], &[Type]) {
        let ty = ir.attr(self, FUNCTION_TYPE).and_then(Attr::as_function_type);
        ty.map_or((&[], &[]), |ty| (ty.inputs(), ty.results()))
    }

    fn verify_attr_list(self, ir: &Body, key: Key, len: usize) -> Result {
        if !ir.has_attr(self, key) {
            return Ok(());
        }
        let is_list =
            |list: &&[Attr]| list.len() == len && list.iter().all(|item| item.as_dict().is_some());
        let list = ir.expect_attr(self, key, &format!("{len} dictionaries"), |attr| {
            attr.as_array().filter(is_list)
        })?;
        let dicts = list.iter().filter_map(Attr::as_dict);
        let suspects = dicts.filter(|dict| dict.marks().has(Marks::BARE_KEY));
        match suspects.flat_map(Dict::iter).find(|(name, _)| !name.contains('.')) {
            Some((name, _)) => Err(ir.error(
                self,
                format_args!("has `{name}` in `{key}`, which lacks a dialect's prefix"),
            )),
            None => Ok(()),
        }
    }
}

impl Hooks for Function {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = Count::NONE;
    const REGIONS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::ISOLATED).union(Traits::SYMBOL);
    const PROPERTIES: &'static [Key] =
        &[ARG_ATTRS, FUNCTION_TYPE, NO_INLINE, RES_ATTRS, SYM_NAME, SYM_VISIBILITY];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, SYM_NAME, "a string", Attr::as_bytes)?;
        let ty = ir.expect_attr(self, FUNCTION_TYPE, "a function type", Attr::as_function_type)?;
        let (inputs, results) = (ty.inputs(), ty.results());
        if ir.has_attr(self, SYM_VISIBILITY) {
            let read = |attr: &Attr| {
                matches!(attr.as_str()?, "public" | "private" | "nested").then_some(())
            };
            ir.expect_attr(self, SYM_VISIBILITY, r#""public", "private" or "nested""#, read)?;
        }
        self.verify_attr_list(ir, ARG_ATTRS, inputs.len())?;
        self.verify_attr_list(ir, RES_ATTRS, results.len())?;
        match ir.blocks(ir.regions(self)[0]).first() {
            Some(&entry) => {
                ir.expect_types(self, "block argument", ir.args(entry), inputs, "its type")
            }
            None if ir.symbol_visibility(self.op()) == Visibility::Public => Err(ir
                .error(self, "has no body, so it cannot be public")
                .help("declare it `private`")),
            None => Ok(()),
        }
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        // A function can have a hundred thousand arguments, so each goes straight into its block.
        let (mark, mut entry) = (p.mark(), None);
        op.attrs = parse_header(p, &op.loc, &mut entry)?;
        let has_body = p.peek() == Some(b'{');
        let region =
            if has_body { p.region_from(mark, entry)? } else { p.empty_region(mark, entry)? };
        if has_body && p.ir().blocks(region).is_empty() {
            return Err(Diagnostic::error(op.loc.clone(), "the function's body is empty")
                .help("end it with `return`"));
        }
        op.regions.push(region);
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        if let Some(visibility) = ir.str_attr(self, SYM_VISIBILITY) {
            p.text(visibility);
            p.text(" ");
        }
        p.attrs().symbol(ir.bytes_attr(self, SYM_NAME).map_or(&[], |name| name));
        let ((inputs, results), region) = (self.signature(ir), ir.regions(self)[0]);
        let [arg_attrs, result_attrs] =
            [ARG_ATTRS, RES_ATTRS].map(|key| ir.array_attr(self, key).unwrap_or_default());
        let typed = |p: &mut Printer<'_>, list, (index, ty): (usize, &Type)| {
            p.text(ty.text());
            p.prefixed_dict(" ", dict_at(list, index), &[]);
        };
        p.text("(");
        match ir.blocks(region).first() {
            Some(&entry) => {
                let args = ir.args(entry);
                p.long_list(args.len(), &|p, i| p.region_arg(args[i], dict_at(arg_attrs, i)));
            }
            None => p.list(inputs.iter().enumerate(), |p, input| typed(p, arg_attrs, input)),
        }
        p.text(")");
        if let [first, rest @ ..] = results {
            let is_bare = rest.is_empty()
                && first.signature().is_none()
                && dict_at(result_attrs, 0).is_empty();
            p.text(if is_bare { " -> " } else { " -> (" });
            p.list(results.iter().enumerate(), |p, result| typed(p, result_attrs, result));
            p.text(if is_bare { "" } else { ")" });
        }
        p.prefixed_dict(
            " attributes ",
            ir.attrs(self),
            &[ARG_ATTRS, FUNCTION_TYPE, RES_ATTRS, SYM_NAME, SYM_VISIBILITY],
        );
        if !ir.blocks(region).is_empty() {
            p.text(" ");
            p.region(region);
        }
    }
}

fn dict_at(list: &[Attr], index: usize) -> &Dict {
    static EMPTY: Dict = Dict::EMPTY;
    list.get(index).and_then(Attr::as_dict).unwrap_or(&EMPTY)
}

/// Reads up to the body of the function at `loc`, and adds each named argument to `entry`.
fn parse_header(p: &mut Parser<'_>, loc: &Loc, entry: &mut Option<Block>) -> Result<Dict> {
    let mut attrs = Vec::new();
    if let Some(word) = ["private", "public", "nested"].into_iter().find(|word| p.eat_keyword(word))
    {
        attrs.push((SYM_VISIBILITY, word.into()));
    }
    attrs.push((SYM_NAME, p.symbol_name()?.into()));
    let (mut is_named, mut inputs, mut arg_attrs) = (false, Vec::new(), Vec::new());
    p.list("(", ")", |p| {
        is_named |= inputs.is_empty() && p.peek() == Some(b'%');
        if !is_named {
            inputs.push(p.ty()?);
            arg_attrs.push(p.optional_dict()?);
            return p.optional_loc().map(drop);
        }
        let mut arg = p.region_arg()?;
        inputs.push(arg.ty);
        arg_attrs.push(p.optional_dict()?);
        if let Some(loc) = p.optional_loc()? {
            arg.loc = loc;
        }
        p.entry_arg(entry, arg)
    })?;
    let (results, result_attrs) = parse_results(p)?;
    attrs.push((FUNCTION_TYPE, FunctionType::new(&inputs, &results).into()));
    for (key, list) in [(ARG_ATTRS, arg_attrs), (RES_ATTRS, result_attrs)] {
        if !list.iter().all(Dict::is_empty) {
            attrs.push((key, Attr::array(list)));
        }
    }
    let extra = if p.eat_keyword("attributes") { p.dict()? } else { Dict::EMPTY };
    let is_misplaced = |key: &Key| extra.contains(key) && !(*key == SYM_VISIBILITY && p.is_older());
    if let Some(key) = [SYM_NAME, SYM_VISIBILITY, FUNCTION_TYPE].into_iter().find(is_misplaced) {
        return Err(Diagnostic::error(
            loc.clone(),
            format!("`{key}` comes from the function's header, not its attributes"),
        ));
    }
    Ok(extra.merged(&Dict::from_entries(attrs)))
}

fn parse_results(p: &mut Parser<'_>) -> Result<(Vec<Type>, Vec<Dict>)> {
    let (mut types, mut attrs) = (Vec::new(), Vec::new());
    match (p.eat("->"), p.peek()) {
        (false, _) => {}
        (true, Some(b'(')) => p.list("(", ")", |p| {
            types.push(p.ty()?);
            p.optional_dict().map(|dict| attrs.push(dict))
        })?,
        (true, _) => types.push(p.ty()?),
    }
    Ok((types, attrs))
}

op! {
    /// Leaves a function with its results.
    pub struct Return = "func.return";
}

impl Return {
    /// Adds a `return` of `values`.
    pub fn build(b: &mut Builder<'_>, values: &[Value]) -> Self {
        Return(b.op(Self::DEF, values, &[], Dict::EMPTY))
    }
}

impl Hooks for Return {
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::TERMINATOR);
    const EFFECTS: Effects = Effects::None;

    fn verify(self, ir: &Body) -> Result {
        let function: Function = ir.expect_parent(self)?;
        ir.expect_types(
            self,
            "operand",
            ir.operands(self),
            function.signature(ir).1,
            "the function's result list",
        )
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        op.attrs = p.optional_dict()?;
        p.typed_operands(op)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.attr_dict(self, &[]);
        p.typed_values(ir.operands(self));
    }
}

op! {
    /// Runs a function of the same module.
    pub struct Call = "func.call";
}

impl Call {
    /// Adds a call of the function called `callee`.
    pub fn build(b: &mut Builder<'_>, callee: &Bytes, args: &[Value], results: &[Type]) -> Self {
        Call(b.op(Self::DEF, args, results, dict! { CALLEE => Attr::symbol(callee) }))
    }

    /// The name of the function.
    pub fn callee(self, ir: &Body) -> &Bytes {
        ir.symbol_attr(self, CALLEE).expect("a verified call has a callee")
    }
}

impl Hooks for Call {
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const PROPERTIES: &'static [Key] = &[ARG_ATTRS, CALLEE, NO_INLINE, RES_ATTRS];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, CALLEE, "a symbol", Attr::as_symbol).map(drop)
    }

    fn verify_symbols(self, ir: &Body, module: &Module) -> Result {
        let callee = expect_function(ir, self.op(), CALLEE, module)?;
        ir.expect_types(self, "operand", ir.operands(self), callee.func_inputs(), "the callee")?;
        ir.expect_types(self, "result", ir.results(self), callee.func_results(), "the callee")
    }

    fn call_site(self, ir: &Body) -> Option<CallSite<'_>> {
        CallSite::once(ir.attr(self, CALLEE)?, ir.operands(self))
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let callee = Attr::symbol(p.symbol_name()?);
        let args = p.enclosed_operands()?;
        op.attrs = p.optional_dict()?.with(CALLEE, callee);
        p.expect(":")?;
        let inputs;
        (inputs, op.results) = p.signature()?;
        p.resolve_all(&args, &inputs, op)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.attrs().symbol(self.callee(ir));
        p.text("(");
        p.values(ir.operands(self));
        p.text(")");
        p.attr_dict(self, &[CALLEE]);
        p.text(" : ");
        p.op_signature(self);
    }
}

/// The function that the attribute `key` of `op` names, or an error if the module has none.
pub fn expect_function<'m>(ir: &Body, op: Op, key: Key, module: &'m Module) -> Result<&'m Body> {
    let symbol = ir.expect_attr(op, key, "a symbol", Attr::as_symbol_ref)?;
    module.resolve(symbol).ok_or_else(|| {
        ir.error(
            op,
            format_args!("names `@{}`, which is no function of this module", symbol.leaf()),
        )
    })
}

op! {
    /// Runs the function that its first operand stands for.
    pub struct CallIndirect = "func.call_indirect";
}

impl Hooks for CallIndirect {
    const OPERANDS: Count = Count::at_least(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const PROPERTIES: &'static [Key] = &[ARG_ATTRS, RES_ATTRS];

    fn verify(self, ir: &Body) -> Result {
        let signature = ir.ty(ir.operand(self, 0)).signature();
        let (inputs, results) =
            signature.ok_or_else(|| ir.error(self, "needs a function as its first operand"))?;
        ir.expect_types(self, "argument", &ir.operands(self)[1..], inputs, "the callee")?;
        ir.expect_types(self, "result", ir.results(self), results, "the callee")
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let (callee, args) = (p.operand()?, p.enclosed_operands()?);
        op.attrs = p.optional_dict()?;
        p.expect(":")?;
        let inputs;
        (inputs, op.results) = p.signature()?;
        op.operands.push(p.resolve(callee, Type::function(&inputs, &op.results))?);
        p.resolve_all(&args, &inputs, op)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.value(ir.operand(self, 0));
        p.text("(");
        p.values(&ir.operands(self)[1..]);
        p.text(")");
        p.attr_dict(self, &[]);
        p.colon_type(ir.ty(ir.operand(self, 0)));
    }

    fn canonicalize(self, ir: &mut Body) -> bool {
        let Some(callee) = ir.constant(ir.operand(self, 0)).and_then(Attr::as_symbol).cloned()
        else {
            return false;
        };
        let (args, results) = (ir.operands(self)[1..].to_vec(), ir.result_types(self));
        let call = Call::build(&mut ir.before(self), &callee, &args, &results);
        ir.replace_with_op(self, call);
        true
    }
}

op! {
    /// A function as a value.
    pub struct FuncConstant = "func.constant";
}

impl Hooks for FuncConstant {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::CONSTANT);
    const EFFECTS: Effects = Effects::None;
    const PROPERTIES: &'static [Key] = &[VALUE];

    fn verify_symbols(self, ir: &Body, module: &Module) -> Result {
        let function = expect_function(ir, self.op(), VALUE, module)?;
        let ty = Type::function(function.func_inputs(), function.func_results());
        ir.expect_types(self, "result", ir.results(self), &[ty], "the function")
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        op.attrs = p.optional_dict()?.with(VALUE, Attr::symbol(p.symbol_name()?));
        p.colon_type().map(|ty| op.results.push(ty))
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.attr_dict(self, &[VALUE]);
        p.text(" ");
        p.attrs().attr(ir.attr(self, VALUE).unwrap_or(&Attr::Unit));
        p.colon_type(ir.ty(ir.result(self, 0)));
    }

    fn result_name(self, _: &Body, _: usize) -> Option<Cow<'static, str>> {
        Some("f".into())
    }
}
