//! Orders a program's transfers by name, as a GraphDef has no tokens to order them with.

use crate::prelude::*;
use atoll_ir_core::{Key, LocKind};

const OWN_NAME: Key = "_xla_original_oc_node_name";
const AWAITED_NAMES: Key = "_xla_token_input_nodes";
/// What the first transfer of a block waits for.
const START: &str = "_xla_token_arg_node";

const TRANSFERS: [Tf; 3] = [Tf::XlaHostCompute, Tf::XlaSendToHost, Tf::XlaRecvFromHost];

/// Names each op that is or runs a transfer, and makes it wait for the one before it in its block.
pub(super) fn chain(module: &mut Module) -> Result {
    let chained = transferring_ops(module)?;
    if chained.is_empty() {
        return Ok(());
    }
    let mut names = Names::default();
    for func in module.funcs() {
        let ir = &mut module[func];
        let mut previous = HashMap::new();
        for op in ir.all_ops().filter(|&op| chained.contains(&(func, op))).collect::<Vec<_>>() {
            let name = names.fresh(wanted_name(ir, op));
            let awaited = previous.insert(ir.parent_block(op), name.clone());
            ir.set_attr(op, AWAITED_NAMES, Attr::array([awaited.unwrap_or_else(|| START.into())]));
            ir.set_attr(op, OWN_NAME, name);
        }
    }
    Ok(())
}

/// The transfers, and the ops that run one in a region or through a call.
fn transferring_ops(module: &Module) -> Result<HashSet<(Func, Op)>> {
    let mut pending = Vec::new();
    for (func, ir) in module.bodies() {
        pending.extend(ir.snapshot_of(&TRANSFERS).into_iter().map(|op| (func, op)));
    }
    let mut found: HashSet<_> = pending.iter().copied().collect();
    if found.is_empty() {
        return Ok(found);
    }
    let mut users = HashMap::<Bytes, Vec<_>>::new();
    for (func, ir) in module.bodies() {
        for op in ir.nested(ir.root()) {
            let mut add = |name: &Bytes| users.entry(name.clone()).or_default().push((func, op));
            ir.attrs(op).for_each_symbol(&mut |symbol| add(symbol.root()));
        }
    }
    while let Some((func, op)) = pending.pop() {
        let ir = &module[func];
        let runners = match ir.parent_op(op).filter(|&parent| parent != ir.root()) {
            Some(parent) => vec![(func, parent)],
            None => users.remove(ir.func_name()).unwrap_or_default(),
        };
        for (func, runner) in runners.into_iter().filter(|&it| found.insert(it)) {
            if !can_pass_token(&module[func], runner) {
                return Err(module[func]
                    .error(
                        runner,
                        "runs a transfer to or from the host, which it cannot keep in order",
                    )
                    .note(ir.loc(op), "the transfer comes from here"));
            }
            pending.push((func, runner));
        }
    }
    Ok(found)
}

fn can_pass_token(ir: &Body, op: Op) -> bool {
    use Tf::*;
    matches!(
        Tf::of(ir, op),
        Some(
            IfRegion
                | CaseRegion
                | WhileRegion
                | PartitionedCall
                | StatefulPartitionedCall
                | LegacyCall
                | XlaCallModule
        )
    )
}

/// The names in the location of `op`, or else the name of its kind.
fn wanted_name(ir: &Body, op: Op) -> Vec<u8> {
    let (mut parts, mut pending) = (Vec::new(), vec![ir.loc(op)]);
    while let Some(loc) = pending.pop() {
        match loc.kind() {
            // A name that ends in a colon is the node's type.
            Some(LocKind::Name(name, _)) if !name.ends_with(b":") => {
                parts.extend(name.split(|&byte| byte == b'@').next().filter(|it| !it.is_empty()));
            }
            Some(LocKind::CallSite(callee, _)) => pending.push(callee),
            Some(LocKind::Fused(all, _)) => pending.extend(all.iter().rev()),
            _ => {}
        }
    }
    if parts.is_empty() { ir.name(op).into() } else { parts.join(&b';') }
}

/// The names given so far, each with the next number to try after it.
#[derive(Default)]
struct Names(HashMap<Vec<u8>, usize>);

impl Names {
    fn fresh(&mut self, wanted: Vec<u8>) -> Bytes {
        let mut name = wanted.clone();
        while self.0.contains_key(&name) {
            let number = self.0.entry(wanted.clone()).or_insert(1);
            name = [&wanted, number.to_string().as_bytes()].concat();
            *number += 1;
        }
        self.0.insert(name.clone(), 1);
        name.into()
    }
}
