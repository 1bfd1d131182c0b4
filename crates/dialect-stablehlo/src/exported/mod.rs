//! A program as JAX exports it: a portable artifact with a `@main`, made for some platforms.

mod custom_calls;
mod refine;

use crate::portable::{self, Version};
use crate::types::is_token;
use atoll_ir_core::{
    Attr, Body, Bytes, Dense, Diagnostic, Func, Loc, Module, Op, Registry, Result, Type,
};
use refine::Refiner;

/// A verified module of StableHLO, and how it is called.
#[derive(Clone)]
#[non_exhaustive]
pub struct Exported {
    /// The module.
    pub module: Module,
    /// Its `@main`.
    pub main: Func,
    /// The version of the artifact that held it.
    pub version: Version,
    /// What it was made for, such as `CPU` and `TPU`. With none, it is for any.
    pub platforms: Vec<String>,
}

/// What an argument of `@main` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// The place of the platform that runs it in the list. It is there if the list has several.
    PlatformIndex,
    /// The order of effects, which the caller neither gives nor gets back.
    Token,
    /// The caller's next operand.
    Operand,
}

impl Exported {
    /// The name of the function that is called.
    pub const MAIN: &str = "main";

    /// Reads `artifact`, whose weights the module then shares. `platforms` is an array of strings.
    pub fn read(
        artifact: &Bytes,
        platforms: Option<&Attr>,
        registry: &Registry,
    ) -> Result<Exported> {
        let Some(version) = portable::version_of(artifact) else {
            return Err(Diagnostic::error(Loc::Unknown, "it is no portable artifact of StableHLO"));
        };
        let module =
            portable::read(&bytes::Bytes::from_owner(artifact.clone()), "<module>", registry)?;
        module.verify()?;
        let main = module.lookup(Self::MAIN).filter(|&main| !module[main].is_declaration());
        let main = main.ok_or_else(|| module.error("it does not define `@main`"))?;
        let names = platforms.and_then(Attr::as_array).unwrap_or_default();
        let platforms =
            names.iter().filter_map(Attr::as_str).map(str::to_ascii_uppercase).collect();
        Ok(Exported { module, main, version, platforms })
    }

    /// The program that `op` calls, which has it in the attributes `module` and `platforms`.
    pub fn called_by(ir: &Body, op: Op, registry: &Registry) -> Result<Exported> {
        let artifact = ir.bytes_attr(op, "module").cloned().unwrap_or_default();
        let exported =
            Exported::read(&artifact, ir.attr(op, "platforms"), registry).map_err(|inner| {
                let mut error = ir.error(
                    op,
                    format_args!("has a module that cannot be used: {}", inner.message()),
                );
                if inner.loc().position().is_some_and(|(_, line, _)| line > 0) {
                    error = error.note(inner.loc(), "in the module, that comes from here");
                }
                inner.advice().into_iter().fold(error, Diagnostic::help)
            })?;
        let given = ir.operands(op).len();
        let taken = exported.operands().len();
        if given != taken {
            return Err(
                ir.error(op, format_args!("has {given} operands, but its module takes {taken}"))
            );
        }
        Ok(exported)
    }

    /// What each argument of `@main` stands for.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter> {
        Parameter::of(&self.module[self.main], self.platforms.len())
    }

    /// The types of the operands that the caller gives.
    pub fn operands(&self) -> Vec<Type> {
        let all = self.parameters().zip(self.module[self.main].func_inputs());
        all.filter(|(it, _)| *it == Parameter::Operand).map(|(_, &ty)| ty).collect()
    }

    /// The types of the results that the caller gets.
    pub fn results(&self) -> Vec<Type> {
        self.module[self.main].func_results().iter().copied().filter(|&ty| !is_token(ty)).collect()
    }

    /// Whether some sizes in it are symbols, which take their values from the caller's shapes.
    pub fn has_symbolic_sizes(&self) -> bool {
        self.module.attrs().get("jax.uses_shape_polymorphism") == Some(&Attr::Bool(true))
    }

    /// The program with the shapes that follow from these types of the operands. There is none if
    /// it does not take them.
    pub fn refined(&self, operands: &[Type]) -> Option<Exported> {
        let mut refined = self.clone();
        Refiner::default().main(&mut refined.module, self.main, self.arguments(operands, None)?);
        refined.module.verify().is_ok().then_some(refined)
    }

    /// Calls `visit` on each op that may run on the platform with this index, at least once.
    pub fn visit_ops_on(&self, platform: usize, visit: &mut dyn FnMut(&Body, Op)) {
        let args = self.arguments(&[], Some(platform)).unwrap_or_default();
        Refiner::visiting(visit).main(&mut self.module.clone(), self.main, args);
    }

    /// What is known about the arguments of `@main`.
    fn arguments(&self, operands: &[Type], platform: Option<usize>) -> Option<Vec<refine::Known>> {
        let (mut operands, mut known) = (operands.iter(), Vec::new());
        for (parameter, &declared) in self.parameters().zip(self.module[self.main].func_inputs()) {
            known.push(match (parameter, platform) {
                (Parameter::PlatformIndex, Some(index))
                    if declared == Type::scalar(Type::I32)
                        || declared == Type::scalar(Type::I64) =>
                {
                    (declared, Some(Dense::scalar(declared.element(), index as i64).into()))
                }
                (Parameter::Operand, _) => {
                    (refine::meet(declared, *operands.next().unwrap_or(&declared))?, None)
                }
                _ => (declared, None),
            });
        }
        Some(known)
    }
}

impl Parameter {
    /// What each argument of `main` stands for, in a program for so many platforms.
    pub fn of(main: &Body, platforms: usize) -> impl Iterator<Item = Parameter> {
        main.func_inputs().iter().enumerate().map(move |(index, &ty)| match index {
            0 if platforms > 1 => Parameter::PlatformIndex,
            _ if is_token(ty) => Parameter::Token,
            _ => Parameter::Operand,
        })
    }
}
