//! Turns a region into a function.

use crate::prelude::*;
use atoll_dialect_tpu::ops::XlaSharding;
use atoll_ir_core::ops::func::Return;

/// A private function that does what `region` does. The region is left as it is, and the function
/// is in no module yet: [`Module::add`] makes its name unique.
///
/// Its arguments are those of the region's entry block, and then `captured`, which must hold every
/// value that the region takes from outside ([`Body::captured_values`]) and may hold more. Each
/// terminator that leaves the region becomes a `return` of the same values. The region must have a
/// block.
pub(crate) fn outline(
    ir: &Body,
    region: Region,
    captured: &[Value],
    name: impl Into<Bytes>,
) -> Body {
    let loc = ir.region_owner(region).map_or(Loc::Unknown, |owner| ir.loc(owner).clone());
    let mut function = Body::function(name, &[], &[], loc);
    function.set_visibility(Visibility::Private);
    let (target, entry) = (function.func_region(), function.body(function.root()));

    let size = ir.walk_region(region).count();
    function.reserve(size, size + captured.len());
    let mut map = ValueMap::with_capacity(size + captured.len());
    for &value in ir.args(ir.blocks(region)[0]).iter().chain(captured) {
        map.insert(value, function.add_arg(entry, ir.ty(value), ir.value_loc(value).clone()));
    }
    function.import_region(ir, region, target, &mut map);

    // The copy of the entry block has no arguments, and nothing branches to an entry block.
    let mut blocks = function.blocks(target).to_vec();
    let copy = blocks.remove(1);
    while let Some(op) = function.first_op(copy) {
        function.move_to(op, Position::End(entry));
    }
    function.set_blocks(target, &blocks);

    for block in blocks {
        if let Some(end) =
            function.last_op(block).filter(|&end| function.successors(end).is_empty())
        {
            function.set_kind(end, Return::DEF);
            function.set_attrs(end, Dict::EMPTY);
        }
    }
    function.sync_func_type();
    if function.contains(XlaSharding::DEF) {
        reverse_shardings(ir, &mut function, &map, captured);
    }
    function
}

/// Of an argument's shardings, the newest use counts. TensorFlow hands the uses of a captured value
/// to its argument newest first, which reverses them.
fn reverse_shardings(ir: &Body, function: &mut Body, map: &ValueMap, captured: &[Value]) {
    for &value in captured {
        let Some(arg) = map.get(value) else { continue };
        if function.users(arg).filter(|&user| function.isa::<XlaSharding>(user)).nth(1).is_some() {
            let shardings = ir.users(value).filter_map(|user| ir.cast::<XlaSharding>(user));
            for copy in shardings.filter_map(|sharding| map.get(sharding.output(ir))) {
                let copy: XlaSharding =
                    function.defined_by(copy).expect("a copy is of the same kind");
                copy.set_input(function, arg);
            }
        }
    }
}
