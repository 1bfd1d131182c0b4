//! What is in each `tf.XlaCallModule`: its platforms, and its StableHLO with the caller's shapes.

use super::json::{list, site};
use super::site::Site;
use super::stablehlo::HloSummary;
use crate::text::printable;
use atoll_dialect_stablehlo::Exported;
use atoll_dialect_tf::ops::XlaCallModule;
use atoll_ir_core::prelude::*;
use serde_json::{Value as Json, json};
use std::fmt;

/// A report on the JAX programs in a module. It displays its first rows, and with `{:#}` all.
#[derive(Default)]
pub struct CalledModules(Vec<Called>);

struct Called {
    /// The first op that calls it in this way.
    site: Site,
    /// How many do.
    calls: usize,
    content: std::result::Result<Content, String>,
}

struct Content {
    platforms: Vec<String>,
    version: String,
    summary: HloSummary,
}

impl CalledModules {
    /// The report on `module`. Ops that give one program the same shapes are listed as one.
    pub fn of(module: &Module) -> CalledModules {
        let mut all = IndexMap::<_, Called>::default();
        for (_, ir) in module.bodies() {
            for op in ir.snapshot::<XlaCallModule>().into_iter().map(Op::from) {
                let Some(artifact) = ir.bytes_attr(op, XlaCallModule::MODULE) else { continue };
                if artifact.is_empty() {
                    continue;
                }
                let key = (artifact, ir.attr(op, XlaCallModule::PLATFORMS), ir.operand_types(op));
                let called = all.entry(key).or_insert_with(|| Called {
                    site: Site::of_op(ir, op),
                    calls: 0,
                    content: Content::of(module, ir, op),
                });
                called.calls += 1;
            }
        }
        CalledModules(all.into_values().collect())
    }

    /// The report on the ops that `query` names, if there are any. See [`HloSummary::narrowed`].
    pub fn narrowed(self, query: &str) -> Option<CalledModules> {
        let narrowed = |called: Called| {
            let content = called.content.ok()?;
            let content = Ok(Content { summary: content.summary.narrowed(query)?, ..content });
            Some(Called { content, ..called })
        };
        let rest = Vec::from_iter(self.0.into_iter().filter_map(narrowed));
        (!rest.is_empty()).then_some(CalledModules(rest))
    }

    /// The whole report as a JSON object.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", json!({ "modules": self.to_value() }))
    }

    /// Writes it below other text.
    pub(super) fn append(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.is_empty() {
            writeln!(f)?;
        }
        fmt::Display::fmt(self, f)
    }

    pub(super) fn to_value(&self) -> Json {
        list(&self.0, |called| {
            let content = called.content.as_ref().ok();
            json!({
                "op": site(&called.site),
                "calls": called.calls,
                "platforms": content.map(|it| &it.platforms),
                "version": content.map(|it| &it.version),
                "stablehlo": content.map(|it| it.summary.to_value()),
                "error": called.content.as_ref().err(),
            })
        })
    }
}

impl Content {
    fn of(outer: &Module, ir: &Body, op: Op) -> std::result::Result<Content, String> {
        let declared = Exported::called_by(ir, op, outer.registry());
        let declared = declared.map_err(|error| error.message().to_owned())?;
        let refined =
            declared.has_symbolic_sizes().then(|| declared.refined(&ir.operand_types(op)));
        let exported = refined.flatten().unwrap_or(declared);
        let (version, summary) = (exported.version.to_string(), HloSummary::of_exported(&exported));
        Ok(Content { platforms: exported.platforms, version, summary })
    }
}

impl fmt::Display for CalledModules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Called { site, calls, content }) in self.0.iter().enumerate() {
            let gap = if index > 0 { "\n" } else { "" };
            let others =
                if *calls > 1 { format!(" and {} more", calls - 1) } else { String::new() };
            write!(f, "{gap}Inside {site}{others}: ")?;
            match content {
                Ok(Content { platforms, version, summary }) => {
                    let platforms =
                        if platforms.is_empty() { "any platform" } else { &platforms.join(", ") };
                    writeln!(f, "for {}, as StableHLO {version}", printable(platforms))?;
                    summary.fmt(f)?;
                }
                Err(problem) => writeln!(f, "{}", printable(problem))?,
            }
        }
        Ok(())
    }
}
