//! `launch_func` and `cluster_func`: a launch or a cluster whose body has become a function.

use crate::prelude::*;
use atoll_ir_core::CallSite;
use atoll_ir_core::ops::func::expect_function;

/// The function that a `launch_func` or a `cluster_func` runs.
pub const FUNC: Key = "func";

op! {
    /// Runs a function on one device.
    pub struct LaunchFunc = "tf_device.launch_func";
}

impl LaunchFunc {
    /// Adds a launch of the function called `callee` on `device`.
    pub fn build(
        b: &mut Builder<'_>,
        device: &Bytes,
        callee: &Bytes,
        args: &[Value],
        results: &[Type],
    ) -> Self {
        LaunchFunc(b.op(
            Self::DEF,
            args,
            results,
            dict! { DEVICE => device, FUNC => Attr::symbol(callee) },
        ))
    }

    /// The name of the function.
    pub fn callee(self, ir: &Body) -> &Bytes {
        ir.symbol_attr(self, FUNC).expect("a verified launch_func names a function")
    }
}

impl Hooks for LaunchFunc {
    const PROPERTIES: &'static [Key] = &[DEVICE, FUNC];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, DEVICE, "a string", Attr::as_bytes)?;
        ir.expect_attr(self, FUNC, "a symbol", Attr::as_symbol).map(drop)
    }
}

op! {
    /// Runs a function that is compiled as one.
    pub struct ClusterFunc = "tf_device.cluster_func";
}

impl ClusterFunc {
    /// Adds a call of the function called `callee`, with the cluster's `attrs`.
    pub fn build(
        b: &mut Builder<'_>,
        callee: &Bytes,
        args: &[Value],
        results: &[Type],
        attrs: &Dict,
    ) -> Self {
        ClusterFunc(b.op(Self::DEF, args, results, attrs.with(FUNC, Attr::symbol(callee))))
    }

    /// The name of the function.
    pub fn callee(self, ir: &Body) -> &Bytes {
        ir.symbol_attr(self, FUNC).expect("a verified cluster_func names a function")
    }
}

impl Hooks for ClusterFunc {
    const PROPERTIES: &'static [Key] = &[FUNC];

    fn verify(self, ir: &Body) -> Result {
        ir.expect_attr(self, FUNC, "a symbol", Attr::as_symbol).map(drop)
    }

    fn verify_symbols(self, ir: &Body, module: &Module) -> Result {
        expect_function(ir, self.op(), FUNC, module).map(drop)
    }

    fn call_site(self, ir: &Body) -> Option<CallSite<'_>> {
        CallSite::once(ir.attr(self, FUNC)?, ir.operands(self))
    }
}
