//! Ops that cross between hosts: `remote_run`, `send` and `receive`.

use crate::prelude::*;
use atoll_ir_core::ops::func::CALLEE;

const HOST: Key = "host";
const KEY: Key = "key";
const DST_HOST: Key = "dst_host";
const SRC_HOST: Key = "src_host";

op! {
    /// Runs a function on another host.
    pub struct RemoteRun = "tf_device.remote_run";
}

impl RemoteRun {
    /// Adds a run of the function called `callee` on `host`.
    pub fn build(
        b: &mut Builder<'_>,
        host: &Bytes,
        callee: &Bytes,
        args: &[Value],
        results: &[Type],
    ) -> Self {
        RemoteRun(b.op(
            Self::DEF,
            args,
            results,
            dict! { HOST => host, CALLEE => Attr::symbol(callee) },
        ))
    }
}

impl Hooks for RemoteRun {
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const PROPERTIES: &'static [Key] = &[CALLEE, HOST];

    fn verify(self, ir: &Body) -> Result {
        verify_strings(ir, self.op(), &[HOST])?;
        ir.expect_attr(self, CALLEE, "a symbol", Attr::as_symbol).map(drop)
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let attrs = dict! { HOST => p.string()?, CALLEE => Attr::symbol(p.symbol_name()?) };
        let args = p.enclosed_operands()?;
        op.attrs = p.optional_dict()?.merged(&attrs);
        p.expect(":")?;
        let inputs;
        (inputs, op.results) = p.signature()?;
        p.resolve_all(&args, &inputs, op)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        print_attrs(ir, self.op(), p, &[HOST, CALLEE]);
        p.text("(");
        p.values(ir.operands(self));
        p.text(")");
        p.attr_dict(self, Self::PROPERTIES);
        p.text(" : ");
        p.op_signature(self);
    }
}

op! {
    /// Sends a value to the `receive` with the same key on another host.
    pub struct Send = "tf_device.send";
}

impl Send {
    /// Adds a send of `value` to `host`.
    pub fn build(b: &mut Builder<'_>, value: Value, key: &Bytes, host: &Bytes) -> Self {
        Send(b.op(Self::DEF, &[value], &[], dict! { KEY => key, DST_HOST => host }))
    }
}

impl Hooks for Send {
    const OPERANDS: Count = Count::exactly(1);
    const RESULTS: Count = Count::NONE;
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const PROPERTIES: &'static [Key] = &[KEY, DST_HOST];

    fn verify(self, ir: &Body) -> Result {
        verify_strings(ir, self.op(), Self::PROPERTIES)
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let value = p.operand()?;
        let ty = parse_transfer(p, op, DST_HOST)?;
        p.resolve_all(&[value], &[ty], op)
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        p.text(" ");
        p.values(ir.operands(self));
        print_transfer(ir, self.op(), p, ir.operand(self, 0));
    }
}

op! {
    /// Takes the value of the `send` with the same key on another host.
    pub struct Receive = "tf_device.receive";
}

impl Receive {
    /// Adds a receipt of a `ty` from `host`.
    pub fn build(b: &mut Builder<'_>, ty: Type, key: &Bytes, host: &Bytes) -> Self {
        Receive(b.op(Self::DEF, &[], &[ty], dict! { KEY => key, SRC_HOST => host }))
    }
}

impl Hooks for Receive {
    const OPERANDS: Count = Count::NONE;
    const RESULTS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX;
    const PROPERTIES: &'static [Key] = &[KEY, SRC_HOST];

    fn verify(self, ir: &Body) -> Result {
        verify_strings(ir, self.op(), Self::PROPERTIES)
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        parse_transfer(p, op, SRC_HOST).map(|ty| op.results.push(ty))
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        print_transfer(ir, self.op(), p, ir.result(self, 0));
    }
}

fn verify_strings(ir: &Body, op: Op, keys: &[Key]) -> Result {
    for key in keys {
        ir.expect_attr(op, key, "a string", Attr::as_bytes)?;
    }
    Ok(())
}

/// Reads `"key" "host" {attrs} : type`, and returns the type.
fn parse_transfer(p: &mut Parser<'_>, op: &mut NewOp, host: Key) -> Result<Type> {
    let attrs = dict! { KEY => p.string()?, host => p.string()? };
    op.attrs = p.optional_dict()?.merged(&attrs);
    p.colon_type()
}

fn print_transfer(ir: &Body, op: Op, p: &mut Printer<'_>, value: Value) {
    print_attrs(ir, op, p, ir.def(op).properties());
    p.attr_dict(op, ir.def(op).properties());
    p.colon_type(ir.ty(value));
}

fn print_attrs(ir: &Body, op: Op, p: &mut Printer<'_>, keys: &[Key]) {
    for attr in keys.iter().filter_map(|key| ir.attr(op, key)) {
        p.text(" ");
        p.attrs().attr(attr);
    }
}
