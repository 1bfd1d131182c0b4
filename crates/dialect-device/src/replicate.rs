//! `tf_device.replicate`.

use crate::Return;
use crate::prelude::*;
use atoll_dialect_tf::types::shapes_compatible;
use atoll_ir_core::limits::MAX_RESULTS;
use atoll_ir_core::ops::OPERAND_SEGMENT_SIZES;

op! {
    /// Runs its body once for each of `n` replicas.
    ///
    /// The body has an argument for each replicated input, which is `n` operands in a row, and then
    /// one for each packed input, which is one operand for all replicas. Each value that the body
    /// returns becomes `n` results in a row.
    pub struct Replicate = "tf_device.replicate";
}

impl Replicate {
    /// The greatest number of replicas.
    pub const MAX_REPLICAS: usize = 1 << 16;
    /// The number of replicas.
    pub const N: Key = "n";
    /// For each device alias, the device that it stands for in each replica.
    pub const DEVICES: Key = "devices";

    /// Adds the op with an empty body, for the caller to fill and end.
    ///
    /// `replicated` gives the `n` values of each replicated input and the type of its argument.
    /// `outputs` are the types that the body will return. Empty `devices` are left out.
    pub fn build(
        b: &mut Builder<'_>,
        n: usize,
        devices: Dict,
        replicated: &[(&[Value], Type)],
        packed: &[Value],
        outputs: &[Type],
    ) -> Self {
        let operands: Vec<Value> =
            replicated.iter().flat_map(|input| input.0).chain(packed).copied().collect();
        let args: Vec<Type> =
            replicated.iter().map(|input| input.1).chain(b.types(packed)).collect();
        let sizes = segments(operands.len() - packed.len(), packed.len());
        let attrs = dict! { Self::N => n as i32, OPERAND_SEGMENT_SIZES => sizes };
        let attrs = if devices.is_empty() { attrs } else { attrs.with(Self::DEVICES, devices) };
        let op = b.op(Self::DEF, &operands, &repeated(outputs, n).collect::<Vec<_>>(), attrs);
        b.add_body(op, &args);
        Replicate(op)
    }

    /// The number of replicas.
    pub fn n(self, ir: &Body) -> usize {
        ir.int_attr(self, Self::N).expect("a verified replicate has `n`") as usize
    }

    /// For each device alias, an array of `n` devices.
    pub fn devices(self, ir: &Body) -> Option<&Dict> {
        ir.attr(self, Self::DEVICES)?.as_dict()
    }

    /// The operands of the replicated inputs, and those of the packed inputs.
    pub fn inputs(self, ir: &Body) -> (&[Value], &[Value]) {
        ir.operands(self)
            .split_at(self.replicated_operand_count(ir).expect("a verified replicate has segments"))
    }

    /// The body's arguments for the replicated inputs, and those for the packed inputs.
    pub fn args(self, ir: &Body) -> (&[Value], &[Value]) {
        ir.args(ir.body(self)).split_at(self.inputs(ir).0.len() / self.n(ir))
    }

    /// The operands behind the body's argument at `index`: `n` of them, or one if it is packed.
    pub fn arg_operands(self, ir: &Body, index: usize) -> &[Value] {
        let ((replicated, packed), n) = (self.inputs(ir), self.n(ir));
        replicated
            .get(index * n..(index + 1) * n)
            .unwrap_or_else(|| &packed[index - replicated.len() / n..][..1])
    }

    /// The place among the operands of the first of [`Replicate::arg_operands`].
    pub fn first_operand_index(self, ir: &Body, index: usize) -> usize {
        let (replicated, _packed) = self.args(ir);
        index.min(replicated.len()) * self.n(ir) + index.saturating_sub(replicated.len())
    }

    /// What the body's argument at `index` is in one replica.
    pub fn replica_operand(self, ir: &Body, index: usize, replica: usize) -> Value {
        match self.arg_operands(ir, index) {
            [packed] => *packed,
            replicated => replicated[replica],
        }
    }

    /// Replaces the operands. The caller keeps the body's arguments in step.
    pub fn set_inputs(self, ir: &mut Body, replicated: &[Value], packed: &[Value]) {
        ir.set_operands(self, &[replicated, packed].concat());
        ir.set_attr(self, OPERAND_SEGMENT_SIZES, segments(replicated.len(), packed.len()));
    }

    fn replicated_operand_count(self, ir: &Body) -> Option<usize> {
        let Attr::DenseArray(sizes) = ir.attr(self, OPERAND_SEGMENT_SIZES)? else { return None };
        let (replicated, packed) =
            (usize::try_from(sizes.int(0)?).ok()?, usize::try_from(sizes.int(1)?).ok()?);
        (sizes.len() == 2 && replicated.checked_add(packed)? == ir.operands(self).len())
            .then_some(replicated)
    }

    fn verify_devices(self, ir: &Body, n: usize) -> Result {
        if !ir.has_attr(self, Self::DEVICES) {
            return Ok(());
        }
        let is_list = |list: &[Attr]| {
            list.len() == n && list.iter().all(|device| device.as_bytes().is_some())
        };
        let devices = ir.expect_attr(self, Self::DEVICES, "a dictionary", Attr::as_dict)?;
        match devices.iter().find(|(_, list)| !list.as_array().is_some_and(is_list)) {
            Some((alias, _)) => Err(ir.error(
                self,
                format_args!("needs {n} device names for `{alias}`, one for each replica"),
            )),
            None => Ok(()),
        }
    }

    fn verify_inputs(self, ir: &Body, n: usize) -> Result {
        let replicated = self.replicated_operand_count(ir);
        let replicated = replicated.ok_or_else(|| {
            ir.error(self, "needs two `operandSegmentSizes` that add up to its operands")
        })?;
        if !replicated.is_multiple_of(n) {
            return Err(ir.error(
                self,
                format_args!("has {replicated} replicated operands, which is no multiple of {n}"),
            ));
        }
        let (args, inputs) =
            (ir.args(ir.body(self)), replicated / n + ir.operands(self).len() - replicated);
        if args.len() != inputs {
            return Err(ir.error(
                self,
                format_args!("has {inputs} input(s), but {} block argument(s)", args.len()),
            ));
        }
        for (index, &arg) in args.iter().enumerate() {
            self.verify_fits(ir, self.arg_operands(ir, index), ir.ty(arg), "input", index)?;
        }
        Ok(())
    }

    fn verify_fits(
        self,
        ir: &Body,
        outside: &[Value],
        inside: Type,
        role: &str,
        index: usize,
    ) -> Result {
        let fits = |ty: Type| {
            ty == inside || (ty.element() == inside.element() && shapes_compatible(ty, inside))
        };
        match outside.iter().map(|&value| ir.ty(value)).find(|&ty| !fits(ty)) {
            Some(ty) => Err(ir.error(
                self,
                format_args!("has {role} {index} as `{ty}` outside, but `{inside}` inside"),
            )),
            None => Ok(()),
        }
    }
}

impl Hooks for Replicate {
    const REGIONS: Count = Count::exactly(1);
    const TRAITS: Traits = Traits::CUSTOM_SYNTAX.union(Traits::SINGLE_BLOCK);
    const PROPERTIES: &'static [Key] = &[Self::DEVICES, Self::N, OPERAND_SEGMENT_SIZES];

    fn verify(self, ir: &Body) -> Result {
        let n = ir.expect_attr(self, Self::N, "an `i32` of at least 2", replica_count)?;
        if n > Self::MAX_REPLICAS {
            return Err(ir.error(self, too_many_replicas(n)));
        }
        let returned = ir.operands(ir.expect_terminator::<Return>(self)?);
        self.verify_devices(ir, n)?;
        self.verify_inputs(ir, n)?;
        if ir.results(self).len() != n * returned.len() {
            let (found, each) = (ir.results(self).len(), returned.len());
            return Err(ir.error(
                self,
                format_args!("has {found} result(s), but {n} replicas that each return {each}"),
            ));
        }
        for (index, (results, &value)) in ir.results(self).chunks(n).zip(returned).enumerate() {
            self.verify_fits(ir, results, ir.ty(value), "output", index)?;
        }
        Ok(())
    }

    fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result {
        let (mut replicated, mut packed) = (Vec::new(), Vec::new());
        if p.peek() == Some(b'(') {
            p.list("(", ")", |p| {
                let is_replicated = p.eat("[");
                let operands = if is_replicated {
                    p.operand_list()?
                } else {
                    [p.operand()?].into_iter().collect()
                };
                if is_replicated {
                    p.expect("]")?;
                }
                p.expect_keyword("as")?;
                let inputs = if is_replicated { &mut replicated } else { &mut packed };
                p.region_arg().map(|arg| inputs.push((operands, arg)))
            })?;
        }
        let attrs = p.optional_dict()?;
        let loc = op.loc.clone();
        let error = |message: String| {
            Diagnostic::error(loc.clone(), format!("`tf_device.replicate` {message}"))
        };
        let n = attrs.get(Self::N).and_then(replica_count);
        let n =
            n.ok_or_else(|| error("needs an `i32` of at least 2 as its attribute `n`".into()))?;
        if n > Self::MAX_REPLICAS {
            return Err(error(too_many_replicas(n)));
        }
        if let Some(index) = replicated.iter().position(|(operands, _)| operands.len() != n) {
            return Err(error(format!(
                "has {n} replicas, but {} values for input {index}",
                replicated[index].0.len()
            )));
        }
        op.attrs = attrs.with(OPERAND_SEGMENT_SIZES, segments(n * replicated.len(), packed.len()));
        let mut args = Vec::new();
        for (operands, arg) in replicated.into_iter().chain(packed) {
            p.resolve_all(&operands, &vec![arg.ty; operands.len()], op)?;
            args.push(arg);
        }
        let region = p.region(&args)?;
        p.ensure_terminator(region, Return::DEF, &loc);
        let ir = p.ir();
        let end = if let [block] = ir.blocks(region) {
            ir.cast::<Return>(ir.block_terminator(*block))
        } else {
            None
        };
        let outputs = ir.operand_types(
            end.ok_or_else(|| error("has one block, which ends in `tf_device.return`".into()))?,
        );
        if n * outputs.len() > MAX_RESULTS {
            return Err(error(format!("would have more results than the limit of {MAX_RESULTS}")));
        }
        op.results.extend(repeated(&outputs, n));
        op.regions.push(region);
        Ok(())
    }

    fn print(self, ir: &Body, p: &mut Printer<'_>) {
        let args = ir.args(ir.body(self));
        if !args.is_empty() {
            p.text("(");
            p.list(args.iter().enumerate(), |p, (index, &arg)| {
                let operands = self.arg_operands(ir, index);
                p.text(if operands.len() > 1 { "[" } else { "" });
                p.values(operands);
                p.text(if operands.len() > 1 { "] as " } else { " as " });
                p.value(arg);
                p.text(": ");
                p.value_types(&[arg]);
            });
            p.text(")");
        }
        p.attr_dict(self, &[OPERAND_SEGMENT_SIZES]);
        p.text(" ");
        p.region(ir.regions(self)[0]);
    }
}

fn replica_count(attr: &Attr) -> Option<usize> {
    attr.as_int().filter(|&n| n >= 2 && attr.ty() == Some(Type::I32)).map(|n| n as usize)
}

fn too_many_replicas(n: usize) -> String {
    format!("has {n} replicas, more than the limit of {}", Replicate::MAX_REPLICAS)
}

fn segments(replicated: usize, packed: usize) -> Attr {
    Attr::dense_array(Type::I32, &[replicated as i64, packed as i64])
}

fn repeated(types: &[Type], n: usize) -> impl Iterator<Item = Type> {
    types.iter().flat_map(move |&ty| std::iter::repeat_n(ty, n))
}
